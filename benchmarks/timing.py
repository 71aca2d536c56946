"""Time several ways of doing the same work, in turns, and check that they agree."""

import gc
import time
from collections.abc import Callable
from typing import NamedTuple

SECONDS_PER_SAMPLE = 0.02


class Contender(NamedTuple):
    run: Callable[[int], object]  # does the work this many times
    outcome: Callable[[], object]  # where that left it


class Figure(NamedTuple):
    """A measured number that has a target."""

    work: str
    measured: str
    target: str
    met: bool


def at_most(work: str, value: float, limit: float, unit: str = "×") -> Figure:
    return Figure(work, f"{value:.3g}{unit}", f"at most {limit:g}{unit}", value <= limit)


def at_least(work: str, value: float, limit: float) -> Figure:
    return Figure(work, f"{value:.3g}×", f"at least {limit:g}×", value >= limit)


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def race(contenders: dict[str, Contender], rounds: int, check: int = 101) -> dict[str, float]:
    """Return each contender's best time for one unit of work. Noise only ever adds time."""
    counts = {}
    for name, contender in contenders.items():
        counts[name] = max(1, round(SECONDS_PER_SAMPLE * check / seconds(contender.run, check)))
    outcomes = {name: contender.outcome() for name, contender in contenders.items()}
    if len(set(outcomes.values())) != 1:
        raise SystemExit(f"the contenders did not end in the same state: {outcomes}")
    best = dict.fromkeys(contenders, float("inf"))
    gc.collect()
    for _ in range(rounds):
        for name, contender in contenders.items():
            best[name] = min(best[name], seconds(contender.run, counts[name]) / counts[name])
    return best
