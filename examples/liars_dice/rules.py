"""The dice, the bids, and what each seat may see of them."""

from typing import NamedTuple

from fsm_games import Machine, Snapshot

from .table import LIARS_DICE_TABLE

FACES = range(1, 7)

Hand = tuple[int, ...]


class Bid(NamedTuple):
    """At least `dice` dice show `face`. A later bid must be the greater tuple."""

    dice: int
    face: int


class Cups(NamedTuple):
    counts: tuple[int, ...] = (5, 5)  # the dice that each seat has left
    rolled: tuple[int, ...] = ()  # seat after seat
    bids: tuple[tuple[int, Bid], ...] = ()  # of this round, each with its seat
    turn: int = 0
    people: int = 0  # they have the first seats
    seed: int = 0  # it gives a resumed save the same dice to come

    def hand(self, seat: int) -> Hand:
        first = sum(self.counts[:seat])
        return tuple(sorted(self.rolled[first : first + self.counts[seat]]))

    def next_with_dice(self, seat: int) -> int:
        following: list[int] = [*range(seat + 1, len(self.counts)), *range(seat + 1)]
        return next(each for each in following if self.counts[each])

    @property
    def loser(self) -> int:
        """Who loses a die if the seat on turn calls."""
        bidder, bid = self.bids[-1]
        return self.turn if self.rolled.count(bid.face) >= bid.dice else bidder

    # Guards

    def all_have_rolled(self) -> bool:
        return len(self.rolled) == sum(self.counts)

    def one_is_left(self) -> bool:
        return self.counts.count(0) == len(self.counts) - 1

    def may_bid(self, bid: Bid) -> bool:
        return self.why_not_bid(bid) is None

    def why_not_bid(self, bid: Bid) -> str | None:
        if bid.face not in FACES or not 1 <= bid.dice <= len(self.rolled):
            return f"Bid from 1 to {len(self.rolled)} dice, of a face from 1 to 6."
        if self.bids and bid <= self.bids[-1][1]:
            return "Bid more dice than the last bid, or as many of a higher face."
        return None

    # Updates

    def add_die(self, face: int) -> "Cups":
        return self._replace(rolled=(*self.rolled, face))

    def bid(self, bid: Bid) -> "Cups":
        return self._replace(
            bids=(*self.bids, (self.turn, bid)), turn=self.next_with_dice(self.turn)
        )

    def take_a_die(self) -> "Cups":
        loser = self.loser
        counts = tuple(count - (seat == loser) for seat, count in enumerate(self.counts))
        cups = self._replace(counts=counts, rolled=(), bids=())
        return cups._replace(turn=loser if counts[loser] else cups.next_with_dice(loser))


LIARS_DICE = Machine(LIARS_DICE_TABLE, Cups)


class View(NamedTuple):
    """All that one seat may know. Bots and the screen get nothing else."""

    seat: int
    hand: Hand
    counts: tuple[int, ...]
    bids: tuple[tuple[int, Bid], ...]
    turn: int
    shown: tuple[Hand, ...] = ()  # every hand, after a call


def view(now: Snapshot[Cups], seat: int) -> View:
    cups = now.data
    shown = tuple(map(cups.hand, range(len(cups.counts)))) if now.is_in("showing") else ()
    return View(seat, cups.hand(seat), cups.counts, cups.bids, cups.turn, shown)
