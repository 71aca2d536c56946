"""Liar's dice as a game with seats, and its bots."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from random import Random

from fsm_games import Snapshot
from fsm_games.analysis import Move
from fsm_games.players import Game, search_bot

from .rules import FACES, LIARS_DICE, Bid, Cups, Hand, View, view

DIE = tuple(Move("roll", face, Fraction(1, 6)) for face in FACES)
GATHER, CALL = (Move("gather", chance=1),), Move("call")
TRUST = 4  # how much likelier a die is imagined to show the face that its owner last bid


def moves(now: Snapshot[Cups]) -> Sequence[Move]:
    if now.is_in("bidding"):
        return choices(len(now.data.rolled), now.data.bids[-1][1] if now.data.bids else Bid(0, 0))
    return DIE if now.is_in("rolling") else GATHER


@cache
def choices(dice: int, last: Bid) -> tuple[Move, ...]:
    bids = (Bid(count, face) for count in range(1, dice + 1) for face in FACES)
    return (CALL, *(Move("bid", bid) for bid in bids if bid > last))


def turn(now: Snapshot[Cups]) -> int:
    return now.data.turn


def shares(cups: Cups) -> list[float]:
    """Each seat's share of the dice. At the end, the winner's is 1."""
    return [count / sum(cups.counts) for count in cups.counts]


def scores(end: Snapshot[Cups]) -> list[float]:
    return shares(end.data)


def imagine(seen: View, rng: Random) -> Snapshot[Cups]:
    """Fill the other cups at random. People tend to bid what they hold."""
    claims = {seat: bid.face for seat, bid in seen.bids}
    rolled: list[int] = []
    for seat, count in enumerate(seen.counts):
        odds = [TRUST if face == claims.get(seat) else 1 for face in FACES]
        rolled += seen.hand if seat == seen.seat else rng.choices(FACES, odds, k=count)
    cups = Cups(seen.counts, tuple(rolled), seen.bids, seen.turn)
    return LIARS_DICE.at("raising" if seen.bids else "opening", cups)


def game_for(counts: tuple[int, ...]) -> Game[Cups]:
    start = LIARS_DICE.initial(Cups(counts))
    return Game(
        LIARS_DICE, start, moves, len(counts), turn=turn, scores=scores, view=view, imagine=imagine
    )


def by_thumb(hand: Hand, dice: int, last: Bid) -> Bid | None:
    """Expect a sixth of the unseen dice. Raise if that seems safer than calling, which is None."""

    def slack(bid: Bid) -> float:
        return hand.count(bid.face) + (dice - len(hand)) / 6 - bid.dice + 0.5

    lowest = (Bid(max(1, last.dice + (face <= last.face)), face) for face in FACES)
    best = max((bid for bid in lowest if bid.dice <= dice), key=slack, default=None)
    return best if best and (not last.dice or slack(best) > -slack(last)) else None


def rule_of_thumb(seen: View, _moves: Sequence[Move], _rng: Random) -> Move:
    bid = by_thumb(seen.hand, sum(seen.counts), seen.bids[-1][1] if seen.bids else Bid(0, 0))
    return CALL if bid is None else Move("bid", bid)


def after_this_round(now: Snapshot[Cups]) -> list[float]:
    """To look further would add more noise than sense. The round is finished by rule of thumb."""
    cups = now.data
    if not cups.bids:
        return shares(cups)
    while bid := by_thumb(cups.hand(cups.turn), len(cups.rolled), cups.bids[-1][1]):
        cups = cups.bid(bid)
    return shares(cups.take_a_die())


def searching(
    game: Game[Cups], simulations: int = 1000
) -> Callable[[View, list[Move], Random], Move]:
    return search_bot(game, simulations=simulations, evaluate=after_this_round)
