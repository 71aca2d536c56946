from __future__ import annotations

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from random import Random
from typing import TYPE_CHECKING, Any

from .._core.errors import LimitError
from .._core.run import Value
from .._runtime.machine import Machine, planners_of
from .._runtime.snapshot import Snapshot
from .._runtime.stepper import stepper_for
from .._table.parts import Data
from ._moves import Game, Move, Moves, Number
from ._progress import Progress, reporting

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
    progress: Progress = True,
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
    with reporting(progress, f"of {games:,} games played") as report:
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
        game = Game(stepper_for(planners_of(self.machine).pure), self.start, self.moves)
        # Each game has its own generator, so it does not matter where or when it is played.
        return [self._play_one(game, Random(f"{self.seed}/{number}")) for number in numbers]

    def _play_one(self, game: Game, rng: Random) -> float:
        value = game.first(rng)
        for _ in range(self.limit + 1):
            after = self._next(game, value, rng)
            if after is None:
                return float(self.reward(Snapshot(value)))
            value = after
        cause = f"a game took more than {self.limit:,} moves, and reached {Snapshot(value)!r}"
        raise LimitError(cause)

    def _next(self, game: Game, value: Value, rng: Random) -> Value | None:
        moves = game.moves(value)
        if moves and moves[0].chance is not None:
            return game.after(value, _draw(moves, rng))
        if self.policy is None:
            shuffled = rng.sample(moves, len(moves))
            return next(filter(None, (game.after(value, move) for move in shuffled)), None)
        if not any(game.after(value, move) for move in moves):
            return None
        snapshot: Snapshot[Any] = Snapshot(value)
        move = self.policy(snapshot, rng)
        after = game.after(value, move)
        if after is None:
            raise ValueError(f"the policy chose {move!r}, which the table refuses in {snapshot!r}")
        return after


def _draw(moves: Sequence[Move], rng: Random) -> Move:
    totals = list(accumulate(float(move.chance or 0) for move in moves))
    return rng.choices(moves, cum_weights=totals)[0]
