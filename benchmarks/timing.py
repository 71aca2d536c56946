"""Time several ways of doing the same work, in turns, and check that they agree."""

import gc
import time
from collections.abc import Callable
from typing import NamedTuple

SECONDS_PER_SAMPLE = 0.02


class Contender(NamedTuple):
    run: Callable[[int], object]  # does the work this many times
    outcome: Callable[[], object]  # where that left it


Figure = tuple[str, str]  # the work, and what was measured


def ratio(work: str, value: float, unit: str = "×") -> Figure:
    return work, f"{float(f'{value:.3g}'):,g}{unit}"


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
        raise SystemExit(f"the contenders did not end in the same state: {outcomes!r:.500}")
    best = dict.fromkeys(contenders, float("inf"))
    gc.collect()
    for _ in range(rounds):
        for name, contender in contenders.items():
            best[name] = min(best[name], seconds(contender.run, counts[name]) / counts[name])
    return best
