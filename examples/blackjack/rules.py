"""A round: its seats, bets and hands. Each hand is a snapshot of the hand machine.

The data is frozen, and each update returns a new value, because this game is solved exactly, which
is fastest on values. For a game written with ordinary classes, see the monster or Crazy Eights.
"""

from dataclasses import dataclass, replace
from fractions import Fraction

from fsm_games import Machine, Snapshot

from .cards import Card
from .hand import HAND, Dealer, Hand, payout
from .table import ROUND_TABLE

MOST_PLAYERS = 7  # one deck cannot run out for so many
LONGEST_NAME = 20
LARGEST_BET = 10**12

EMPTY_HAND = HAND.initial(Hand())


@dataclass(frozen=True)
class Seat:
    name: str
    bet: int = 0
    hand: Snapshot[Hand] = EMPTY_HAND

    def __post_init__(self) -> None:
        if not self.name.isprintable():  # an edited save could hold anything
            raise ValueError(f"the name {self.name!r} cannot be printed")


@dataclass(frozen=True)
class Round:
    seed: int = 0  # of the deck; it is here so that a save has the same cards to come
    dealer_rule: Dealer = Dealer.TO_17
    seats: tuple[Seat, ...] = ()
    dealer: Snapshot[Hand] = EMPTY_HAND

    # What to tell a player whose entry is refused

    def why_not_seat(self, names: tuple[str, ...]) -> str | None:
        if not 1 <= len(names) <= MOST_PLAYERS:
            return f"The table seats 1 to {MOST_PLAYERS} players."
        if not all(0 < len(name) <= LONGEST_NAME and name.isprintable() for name in names):
            return f"Each name needs 1 to {LONGEST_NAME} printable characters."
        if len({name.casefold() for name in (*names, "dealer")}) <= len(names):
            return "Names must differ from each other, and from the dealer's."
        return None

    def why_not_bet(self, amount: int) -> str | None:
        return None if 1 <= amount <= LARGEST_BET else f"A bet is from 1 to {LARGEST_BET:,}."

    # Guards

    def may_seat(self, names: tuple[str, ...]) -> bool:
        return self.why_not_seat(names) is None

    def may_bet(self, amount: int) -> bool:
        return self.why_not_bet(amount) is None

    def all_have_bet(self) -> bool:
        return all(seat.bet for seat in self.seats)

    def all_are_dealt(self) -> bool:
        return self.dealer.data.has_two_cards()

    def all_have_played(self) -> bool:
        return all(seat.hand.done for seat in self.seats)

    def dealer_must_draw(self) -> bool:
        return self.dealer_rule.must_draw(self.dealer.data)

    # Updates

    def seat(self, names: tuple[str, ...]) -> "Round":
        return replace(self, seats=tuple(Seat(name) for name in names))

    def place_bet(self, amount: int) -> "Round":
        return self._with(replace(self.bettor, bet=amount))

    def deal(self, card: Card) -> "Round":
        """One card to each player and then to the dealer, twice round."""
        turn = self.cards_out % (len(self.seats) + 1)
        if turn == len(self.seats):
            return self.give_dealer(card)
        return self._step(self.seats[turn], "draw", card)

    def give_player(self, card: Card) -> "Round":
        return self._step(self.player, "draw", card)

    def stand(self) -> "Round":
        return self._step(self.player, "stay")

    def give_dealer(self, card: Card) -> "Round":
        return replace(self, dealer=HAND.step(self.dealer, "draw", card))

    def _step(self, seat: Seat, trigger: str, card: Card | None = None) -> "Round":
        return self._with(replace(seat, hand=HAND.step(seat.hand, trigger, card)))

    def _with(self, changed: Seat) -> "Round":
        seats = (changed if seat.name == changed.name else seat for seat in self.seats)
        return replace(self, seats=tuple(seats))

    # Questions

    @property
    def bettor(self) -> Seat:
        return next(seat for seat in self.seats if not seat.bet)

    @property
    def player(self) -> Seat:
        return next(seat for seat in self.seats if not seat.hand.done)

    @property
    def cards_out(self) -> int:
        return len(self.dealer.data.cards) + sum(len(seat.hand.data.cards) for seat in self.seats)

    def profits(self) -> dict[str, Fraction]:
        """The dealer's, and then each player's."""
        players = {seat.name: seat.bet * payout(seat.hand, self.dealer) for seat in self.seats}
        return {"Dealer": -sum(players.values(), Fraction(0)), **players}


ROUND = Machine(ROUND_TABLE, Round)
