"""What `simulate` and `fsm_games.players` share: chance moves, many games, and their mean."""

from __future__ import annotations

import math
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from random import Random
from typing import TYPE_CHECKING, TypeVar

from ._moves import Move
from ._progress import Progress, reporting

if TYPE_CHECKING:
    from concurrent.futures import Executor

DEFAULT_MOVE_LIMIT = 100_000
_MOST_BATCHES = 64

Result = TypeVar("Result")


@dataclass(frozen=True)
class Estimate:
    """A mean over games, and its standard error (nan after a single game)."""

    mean: float
    stderr: float


def estimate_of(scores: Sequence[float]) -> Estimate:
    stderr = statistics.stdev(scores) / math.sqrt(len(scores)) if len(scores) > 1 else math.nan
    return Estimate(statistics.fmean(scores), stderr)


def chance_move(moves: Sequence[Move], rng: Random) -> Move:
    totals = list(accumulate(float(move.chance or 0) for move in moves))
    return rng.choices(moves, cum_weights=totals)[0]


def play_all(
    play: Callable[[range], list[Result]], games: int, executor: Executor | None, progress: Progress
) -> Iterator[Result]:
    """Yield each game's result, in order on any executor. `play` takes some games' numbers."""
    if games < 1:
        raise ValueError(f"games must be 1 or more, not {games}")
    size = math.ceil(games / _MOST_BATCHES)
    batches = [range(first, min(first + size, games)) for first in range(0, games, size)]
    with reporting(progress, f"of {games:,} games played") as report:
        for numbers, batch in zip(
            batches, (executor.map if executor else map)(play, batches), strict=True
        ):
            yield from batch
            report(numbers.stop)
