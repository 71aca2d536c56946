from __future__ import annotations

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from random import Random
from typing import TYPE_CHECKING, Any

from .._engine.errors import LimitError
from .._engine.machine import Machine
from .._engine.position import Situation, Snapshot
from .._table.parts import Data
from ._moves import Game, Move, Moves, Number
from ._progress import progress

if TYPE_CHECKING:
    from concurrent.futures import Executor

DEFAULT_MOVE_LIMIT = 100_000
_MOST_BATCHES = 64


@dataclass(frozen=True)
class Estimate:
    """The mean reward, and its standard error (nan after a single game). `simulate` makes it."""

    mean: float
    stderr: float


def simulate(
    machine: Machine[Data],
    snapshot: Snapshot[Data],
    moves: Moves | None,
    reward: Callable[[Snapshot[Data]], Number],
    *,
    games: int,
    seed: int | str,
    policy: Callable[[Snapshot[Data], Random], Move] | None = None,
    executor: Executor | None = None,
    limit: int = DEFAULT_MOVE_LIMIT,
) -> Estimate:
    """Play `games` games and estimate the mean `reward`. `limit` bounds the moves in one game.

    `policy` picks a player's moves; by default, each that the table takes is as likely. The same
    `seed` gives the same result with any `executor`, or none.
    """
    if games < 1:
        raise ValueError(f"games must be 1 or more, not {games}")
    size = math.ceil(games / _MOST_BATCHES)
    batches = [range(first, min(first + size, games)) for first in range(0, games, size)]
    player = _Player(machine, snapshot, moves, reward, policy, seed, limit)
    rewards: list[float] = []
    with progress(f"of {games:,} games played") as report:
        for batch in (executor.map if executor else map)(player.play, batches):
            rewards += batch
            report(len(rewards))
    stderr = statistics.stdev(rewards) / math.sqrt(games) if games > 1 else math.nan
    return Estimate(statistics.fmean(rewards), stderr)


@dataclass(frozen=True, eq=False)
class _Player:
    """All that a worker needs, in one value that pickles."""

    machine: Machine[Any]
    start: Snapshot[Any]
    moves: Moves | None
    reward: Callable[[Snapshot[Any]], Number]
    policy: Callable[[Snapshot[Any], Random], Move] | None
    seed: int | str
    limit: int

    def play(self, numbers: range) -> list[float]:
        game = Game(self.machine, self.start, self.moves)
        # Each game has its own generator, so it does not matter where or when it is played.
        return [self._play_one(game, Random(f"{self.seed}/{number}")) for number in numbers]

    def _play_one(self, game: Game, rng: Random) -> float:
        snapshot = game.start
        for _ in range(self.limit + 1):
            situation = self._next(game, snapshot, rng)
            if situation is None:
                return float(self.reward(snapshot))
            snapshot = Snapshot(self.machine, situation)
        raise LimitError(f"a game took more than {self.limit:,} moves, and reached {snapshot!r}")

    def _next(self, game: Game, snapshot: Snapshot[Any], rng: Random) -> Situation | None:
        moves = game.moves(snapshot)
        if moves and moves[0].chance is not None:
            return game.after(snapshot, _draw(moves, rng))
        if self.policy is None:
            shuffled = rng.sample(moves, len(moves))
            return next(filter(None, (game.after(snapshot, move) for move in shuffled)), None)
        if not any(game.after(snapshot, move) for move in moves):
            return None
        move = self.policy(snapshot, rng)
        situation = game.after(snapshot, move)
        if situation is None:
            raise ValueError(f"the policy chose {move!r}, which the table refuses in {snapshot!r}")
        return situation


def _draw(moves: Sequence[Move], rng: Random) -> Move:
    totals = list(accumulate(float(move.chance or 0) for move in moves))
    return rng.choices(moves, cum_weights=totals)[0]
