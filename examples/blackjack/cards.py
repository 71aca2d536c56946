from dataclasses import dataclass
from random import Random

RANKS = ("A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K")
SUITS = ("♠", "♥", "♦", "♣")


@dataclass(frozen=True)
class Card:
    rank: str
    suit: str = "♠"

    def __post_init__(self) -> None:
        if self.rank not in RANKS or self.suit not in SUITS:
            raise ValueError(f"there is no card {self.rank!r} of {self.suit!r}")

    @property
    def points(self) -> int:
        """An ace is 1 here; the hand counts it as 11 when that helps."""
        return min(RANKS.index(self.rank) + 1, 10)

    def __str__(self) -> str:
        return self.rank + self.suit


Deck = tuple[Card, ...]

NEW_DECK: Deck = tuple(Card(rank, suit) for suit in SUITS for rank in RANKS)


def shuffled(seed: int) -> Deck:
    return tuple(Random(seed).sample(NEW_DECK, len(NEW_DECK)))


def stacked(*top: Card) -> Deck:
    """The 52 cards, with these first."""
    if len(set(top)) < len(top):
        raise ValueError("a deck has each card once")
    return (*top, *(card for card in NEW_DECK if card not in top))
