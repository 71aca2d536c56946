"""A bot that picks any move, and one that searches."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from random import Random

from .._runtime.snapshot import Snapshot
from .._table.parts import Data
from ..analysis._moves import Move, Number
from ._game import Game, rules_of
from ._referee import Bot, Referee, Rules
from ._search import Evaluate, TreeSearch


def random_bot(view: object, moves: Sequence[Move], rng: Random) -> Move:
    """A bot that picks any of the legal `moves` with `rng`, whatever its `view`."""
    return rng.choice(moves)


def search_bot(
    game: Game[Data],
    *,
    simulations: int | None = 1000,
    seconds: float | None = None,
    evaluate: Callable[[Snapshot[Data]], Sequence[Number]] | None = None,
) -> Bot:
    """Return a bot that chooses by Monte Carlo tree search, from what its seat can see.

    Args:
        game: The one that it plays. If that has a `view`, it needs `imagine` too.
        simulations: The most imagined games for one move, or None.
        seconds: The most time for one move, or None. It stops at whichever comes first.
        evaluate: `evaluate(snapshot)` gives the scores to expect, in place of a random playout.
    """
    rules = rules_of(game)
    if rules.view is not None and rules.imagine is None:
        raise ValueError("a search needs whole snapshots, so a game with a view needs imagine too")
    limits = [each for each in (simulations, seconds) if each is not None]
    if not limits or not all(0 < each < math.inf for each in limits):
        raise ValueError(
            f"give simulations or seconds above 0, not {simulations!r} and {seconds!r}"
        )
    return _SearchBot(rules, simulations, seconds, evaluate)


class _SearchBot:
    def __init__(
        self,
        rules: Rules,
        simulations: int | None,
        seconds: float | None,
        evaluate: Evaluate | None,
    ) -> None:
        self.__name__ = f"search_bot({simulations if seconds is None else f'{seconds:g} s'})"
        self._rules, self._evaluate = rules, evaluate
        self._simulations, self._seconds = simulations or math.inf, seconds or math.inf

    def __call__(self, view: object, moves: Sequence[Move], rng: Random) -> Move:
        if len(moves) == 1:
            return moves[0]
        search = TreeSearch(
            Referee(self._rules), self._evaluate, rng, time.monotonic() + self._seconds
        )
        return search.best(view, moves, self._simulations)
