"""Exact odds for an infinite deck, from the hand table and the payout rule that play uses."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache

from fsm_games import Machine, Row, Snapshot, State, Table, always
from fsm_games.analysis import Move, Solution, solve

from .cards import RANKS, Card
from .hand import Dealer, Tally, payout
from .table import HAND_TABLE

# Whole hands would make millions of snapshots, so the same table runs on tallies.
TALLY = Machine(HAND_TABLE, Tally)
EMPTY = TALLY.initial(Tally())

# fmt: off
# The solver sees all the data, so the hole card is drawn only after the player has acted.
DUEL_TABLE = Table(
    name="blackjack odds",
    states=["upcard", "drawing", "deciding", "dealers_turn", State("settled", final=True)],
    transitions=[
        Row("card",   "upcard",       "drawing",      update="give_dealer"),
        Row("card",   "drawing",      "deciding",     update="give_player"),
        Row(always(), "deciding",     "drawing",      conditions="is_being_dealt"),
        Row(always(), "deciding",     "settled",      conditions="is_bust"),
        Row(always(), "deciding",     "dealers_turn", conditions="has_played"),
        Row("hit",    "deciding",     "drawing"),
        Row("stay",   "deciding",     None,           update="stand"),
        Row("card",   "dealers_turn", None,           update="give_dealer"),
        Row(always(), "dealers_turn", "settled",      unless="dealer_must_draw"),
    ],
)
# fmt: on


@dataclass(frozen=True)
class Duel:
    rule: Dealer = Dealer.TO_17
    player: Snapshot[Tally] = EMPTY
    dealer: Snapshot[Tally] = EMPTY

    def is_being_dealt(self) -> bool:
        return self.player.is_in("first_turn")

    def is_bust(self) -> bool:
        return self.player.is_in("bust")

    def has_played(self) -> bool:
        return self.player.done

    def dealer_must_draw(self) -> bool:
        return self.rule.must_draw(self.dealer.data)

    def give_player(self, card: Card) -> "Duel":
        return replace(self, player=TALLY.step(self.player, "draw", card))

    def stand(self) -> "Duel":
        return replace(self, player=TALLY.step(self.player, "stay"))

    def give_dealer(self, card: Card) -> "Duel":
        return replace(self, dealer=TALLY.step(self.dealer, "draw", card))


DUEL = Machine(DUEL_TABLE, Duel)

# The ten stands for the J, Q and K too.
DRAWS = tuple(
    Move("card", Card(rank), Fraction(4 if rank == "10" else 1, 13)) for rank in RANKS[:10]
)
CHOICES = (Move("stay"), Move("hit"))


def moves(snapshot: Snapshot[Duel]) -> tuple[Move, ...]:
    return CHOICES if snapshot.is_in("deciding") else DRAWS


def reward(end: Snapshot[Duel]) -> Fraction:
    return payout(end.data.player, end.data.dealer)


@cache
def solved(rule: Dealer) -> Solution[Duel]:
    return solve(DUEL, DUEL.initial(Duel(rule)), moves, reward)


def advice(rule: Dealer, upcard: Card, cards: tuple[Card, ...]) -> tuple[str, float]:
    """Return "hit" or "stay" for an unfinished hand, and the value of best play from there."""
    snapshot = DUEL.step(DUEL.initial(Duel(rule)), "card", upcard)
    for number, card in enumerate(cards):
        if number >= 2:
            snapshot = DUEL.step(snapshot, "hit")
        snapshot = DUEL.step(snapshot, "card", card)
    solution = solved(rule)
    return str(solution.best(snapshot).trigger), float(solution.value_at(snapshot))
