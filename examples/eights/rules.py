"""The cards, the players and the rules, as ordinary classes."""

from enum import Enum
from random import Random

from fsm_games import Machine

from .table import EIGHTS_TABLE

RANKS = ["A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K"]


class Suit(Enum):
    CLUBS = "C"
    DIAMONDS = "D"
    HEARTS = "H"
    SPADES = "S"


class Card:
    def __init__(self, rank: str, suit: Suit) -> None:
        self.rank, self.suit = rank, suit

    def __repr__(self) -> str:
        return f"{self.rank}{self.suit.value}"


class Deck:
    """Two packs, so each card is there twice."""

    def __init__(self) -> None:
        self.cards = [Card(rank, suit) for _ in range(2) for suit in Suit for rank in RANKS]

    def take(self, count: int) -> list[Card]:
        return [self.cards.pop() for _ in range(count)]


class Player:
    def __init__(self, name: str) -> None:
        self.name = name
        self.hand: list[Card] = []


class Eights:
    def __init__(self, seats: int) -> None:
        self.players = [Player("You"), *(Player(f"Bot {n}") for n in range(1, seats))]
        self.deck = Deck()
        self.pile: list[Card] = []
        self.suit = Suit.CLUBS  # to follow: that of the top card, or the one named for an eight
        self.turn = 0

    @property
    def hand(self) -> list[Card]:
        return self.players[self.turn].hand

    # Guards

    def is_wild(self, card: Card) -> bool:
        return card.rank == "8"

    def may_play(self, card: Card) -> bool:
        matches = card.suit is self.suit or card.rank == self.pile[-1].rank
        return card in self.hand and (matches or self.is_wild(card))

    def is_stuck(self) -> bool:
        return not any(self.may_play(card) for card in self.hand)

    def may_draw(self) -> bool:
        return bool(self.deck.cards) or len(self.pile) > 1

    def is_out(self) -> bool:
        return not self.hand

    # Updates. One that takes `rng` gets the game's own, which undo and saves take with them.

    def deal(self, *, rng: Random) -> None:
        rng.shuffle(self.deck.cards)
        for player in self.players:
            player.hand = self.deck.take(7 if len(self.players) == 2 else 5)
        while self.is_wild(self.deck.cards[-1]):  # the pile never starts with an eight
            rng.shuffle(self.deck.cards)
        self.pile = self.deck.take(1)
        self.suit = self.pile[-1].suit

    def play(self, card: Card) -> None:
        self.hand.remove(card)
        self.pile.append(card)
        self.suit = card.suit

    def name_suit(self, suit: Suit) -> None:
        self.suit = suit

    def draw(self, *, rng: Random) -> None:
        if not self.deck.cards:
            self.deck.cards, self.pile = self.pile[:-1], self.pile[-1:]
            rng.shuffle(self.deck.cards)
        self.hand.extend(self.deck.take(1))

    def next_turn(self) -> None:
        self.turn = (self.turn + 1) % len(self.players)


EIGHTS = Machine(EIGHTS_TABLE, Eights)
