"""Crazy Eights as a game with seats. A bot gets only a `View`, so it cannot see your hand."""

from dataclasses import dataclass
from random import Random

from fsm_games import Snapshot
from fsm_games.analysis import Move
from fsm_games.players import Game

from .rules import EIGHTS, Card, Eights, Suit


@dataclass
class View:
    """All that one seat may know."""

    state: str
    seat: int
    hand: list[Card]
    pile: list[Card]
    suit: Suit
    counts: list[int]  # of the cards in each hand


def view(now: Snapshot[Eights], seat: int) -> View:
    game = now.data
    counts = [len(player.hand) for player in game.players]
    return View(str(now.state), seat, game.players[seat].hand, game.pile, game.suit, counts)


def imagine(seen: View, rng: Random) -> Snapshot[Eights]:
    """Make up a whole game that fits a view, by dealing the unseen cards at random."""
    game = Eights(len(seen.counts))
    game.pile, game.suit, game.turn = seen.pile, seen.suit, seen.seat
    unseen = game.deck.cards
    names = [str(card) for card in unseen]
    for card in seen.hand + seen.pile:
        index = names.index(str(card))
        del unseen[index], names[index]
    rng.shuffle(unseen)
    for seat, player in enumerate(game.players):
        player.hand = seen.hand if seat == seen.seat else game.deck.take(seen.counts[seat])
    return EIGHTS.at(seen.state, game)


def moves(now: Snapshot[Eights]) -> list[Move]:
    """All that a seat might try. The table says which are legal."""
    if now.is_in("naming"):
        return [Move("name", suit) for suit in Suit]
    return [*(Move("play", card) for card in now.data.hand), Move("draw"), Move("pass")]


def scores(end: Snapshot[Eights]) -> list[int]:
    return [0 if player.hand else 1 for player in end.data.players]


def game_for(seats: int) -> Game[Eights]:
    start = EIGHTS.at("dealing", Eights(seats))
    return Game(
        EIGHTS,
        start,
        moves,
        seats,
        turn=lambda now: now.data.turn,
        scores=scores,
        view=view,
        imagine=imagine,
    )
