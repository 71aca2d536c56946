"""One hand: how it counts, when the dealer draws to it, and what it wins."""

from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from typing import Any

from fsm_games import Machine, Snapshot

from .cards import Card
from .table import HAND_TABLE


@dataclass(frozen=True)
class Tally:
    """All that the rules need to know of some cards. The odds are solved on this alone."""

    hard: int = 0
    has_ace: bool = False
    count: int = 0  # no rule tells three cards from more

    def add(self, card: Card) -> "Tally":
        has_ace = self.has_ace or card.rank == "A"
        return Tally(self.hard + card.points, has_ace, min(self.count + 1, 3))

    @property
    def is_soft(self) -> bool:
        return self.has_ace and self.hard <= 11

    @property
    def total(self) -> int:
        return self.hard + 10 if self.is_soft else self.hard

    def has_two_cards(self) -> bool:
        return self.count == 2

    def is_natural(self) -> bool:
        return self.has_two_cards() and self.total == 21

    def is_over_21(self) -> bool:
        return self.total > 21


@dataclass(frozen=True)
class Hand(Tally):
    """A tally that also keeps its cards, to show them."""

    cards: tuple[Card, ...] = ()

    def add(self, card: Card) -> "Hand":
        tally = super().add(card)
        return Hand(tally.hard, tally.has_ace, tally.count, (*self.cards, card))

    def __str__(self) -> str:
        return f"{' '.join(map(str, self.cards))} ({self.total})".lstrip()


HAND = Machine(HAND_TABLE, Hand)


class Dealer(StrEnum):
    TO_17 = "to-17"
    ONE_CARD = "one-card"

    def must_draw(self, tally: Tally) -> bool:
        return tally.total <= 16 and (self is Dealer.TO_17 or tally.count < 3)


def payout(player: Snapshot[Any], dealer: Snapshot[Any]) -> Fraction:
    """The player's profit for each unit bet."""
    if player.is_in("bust"):
        return Fraction(-1)
    if player.is_in("blackjack"):
        return Fraction(0) if dealer.is_in("blackjack") else Fraction(3, 2)
    if dealer.is_in("blackjack"):
        return Fraction(-1)
    if dealer.is_in("bust"):
        return Fraction(1)
    mine, theirs = player.data.total, dealer.data.total
    return Fraction((mine > theirs) - (mine < theirs))
