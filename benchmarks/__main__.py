import argparse
import platform
import warnings
from importlib.metadata import version
from pathlib import Path

from fsm_games import TableWarning

from . import events, footprint, frames, search
from .chart import draw_chart
from .timing import at_least, at_most, race

PEERS = ("transitions", "python-statemachine", "Automat", "sismic")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description="Prints Markdown.")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="also draw the event times")
    parser.add_argument("--rounds", type=int, default=40, help="samples of each contender")
    options = parser.parse_args()
    warnings.simplefilter("ignore", TableWarning)
    rounds = options.rounds

    flat = race(events.flat_contenders(), rounds)
    nested = race(events.nested_contenders(), rounds)
    frame = race(frames.contenders(), rounds, check=3)
    peers = ", ".join(f"{name} {version(name)}" for name in PEERS)
    print(f"Python {platform.python_version()} on {platform.system()}; {peers}.\n")
    print(
        "| One event with a guard and an effect | Flat | Nested, beside a region |\n|---|--:|--:|"
    )
    for name in sorted(flat, key=flat.get):
        cells = [f"{times[name] * 1e6:.3g} µs" if name in times else "" for times in (flat, nested)]
        print(f"| {name} | {' | '.join(cells)} |")
    if options.chart:
        draw_chart({"Flat table": flat, "Nested state beside a region": nested}, options.chart)

    ours, loop = flat[events.OURS], frame[frames.PLAIN_LOOP]
    figures = [
        at_least("Flat event: speed, against `transitions`", flat[events.STOCK] / ours, 10),
        at_least("Flat event: speed, against Automat", flat[events.AUTOMAT] / ours, 1.2),
        at_most("Flat event: cost, against hand-written classes", ours / flat[events.BY_HAND], 6),
        at_least(
            "Nested event: speed, against `HierarchicalMachine`",
            nested[events.HIERARCHICAL] / nested[events.OURS],
            60,
        ),
        at_most(
            "Frame of 10,000 guarded `tick()` rows: cost, against an `if` loop",
            frame[frames.TICKING] / loop,
            8,
        ),
        at_most(
            "Frame of 10,000 actors waiting on timeouts: cost, against that loop",
            100 * frame[frames.WAITING] / loop,
            2,
            "%",
        ),
    ]
    for data, on_tuples in (("frozen dataclasses", False), ("bare tuples", True)):
        times = race(search.contenders(on_tuples), rounds, check=1)
        work = f"`explore` on {data}: cost, against a hand-written search"
        figures.append(at_most(work, times[search.EXPLORE] / times[search.BY_HAND], 4))
    figures += [*footprint.actor_sizes(), footprint.import_time(rounds // 2 + 1)]
    figures += [*footprint.growth(rounds // 8 + 1), *footprint.leaks(1_000_000)]
    print("\n| Work | Measured | Target | |\n|---|--:|---|---|")
    for work, measured, target, met in figures:
        print(f"| {work} | {measured} | {target} | {'met' if met else '**missed**'} |")


main()
