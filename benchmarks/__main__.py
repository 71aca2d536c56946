import argparse
import platform
import warnings
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from fsm_games import TableWarning

from . import (
    action,
    bots,
    events,
    expressions,
    footprint,
    frames,
    objects,
    pig,
    rooms,
    saves,
    search,
    shapes,
    siege,
    sprites,
    strength,
)
from .chart import draw_chart
from .timing import Figure, race, ratio

PEERS = ("transitions", "python-statemachine", "Automat", "sismic")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description="Prints Markdown.")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="also draw the event times")
    parser.add_argument("--rounds", type=int, default=40, help="samples of each contender")
    parser.add_argument(
        "--pig", type=int, metavar="GOAL", help="only solve Pig; to 100 takes minutes"
    )
    parser.add_argument("--bots", type=int, metavar="GAMES", help="only measure the bot's strength")
    options = parser.parse_args()
    warnings.simplefilter("ignore", TableWarning)
    rounds = options.rounds
    if options.bots:
        print_figures(strength.figures(options.bots))
        return
    if options.pig:
        print_figures(pig.figures(options.pig))
        return

    flat = race(events.flat_contenders(), rounds)
    nested = race(events.nested_contenders(), rounds)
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

    print_figures(figures(flat, nested, rounds))


def print_figures(figures: Iterator[Figure]) -> None:
    print("\n| Work | Measured |\n|---|--:|")
    for work, measured in figures:
        print(f"| {work} | {measured} |", flush=True)


def figures(flat: dict[str, float], nested: dict[str, float], rounds: int) -> Iterator[Figure]:
    yield from siege.figures(rounds)
    yield from objects.figures(rounds)
    compiled, on_stock = flat[events.COMPILED], flat[events.ON_STOCK]
    yield ratio(
        "Flat event on `transitions`: cost, against that used directly",
        on_stock / flat[events.STOCK],
    )
    yield ratio("Compiled flat event: speed, against `transitions`", flat[events.STOCK] / compiled)
    yield ratio("Compiled flat event: speed, against Automat", flat[events.AUTOMAT] / compiled)
    yield ratio(
        "Compiled flat event: cost, against hand-written classes", compiled / flat[events.BY_HAND]
    )
    for name, runner in (
        (events.ON_STOCK, "Nested event on `transitions`"),
        (events.COMPILED, "Compiled nested event"),
    ):
        yield ratio(
            f"{runner}: speed, against `HierarchicalMachine`",
            nested[events.HIERARCHICAL] / nested[name],
        )

    yield from shapes.figures(rounds)

    frame = race(frames.contenders(), rounds, check=3)
    loop = frame[frames.PLAIN_LOOP]
    yield ratio(
        "Frame of 10,000 guarded `tick()` rows: cost, against an `if` loop",
        frame[frames.TICKING] / loop,
    )
    for name, what in (
        (frames.WAITING, "a fixed timeout"),
        (frames.WAITING_APART, "their own timeouts"),
    ):
        yield ratio(
            f"Frame of 10,000 actors waiting on {what}: cost, against that loop",
            100 * frame[name] / loop,
            "%",
        )

    yield from action.figures(rounds)
    yield from expressions.figures(rounds)
    yield from sprites.rewinding(rounds)
    yield from saves.figures(rounds)
    yield sprites.watching(rounds)
    for data, on_tuples in (("frozen dataclasses", False), ("bare tuples", True)):
        times = race(search.contenders(on_tuples), rounds, check=1)
        work = f"`explore` on {data}: cost, against a hand-written search"
        yield ratio(work, times[search.EXPLORE] / times[search.BY_HAND])
    yield from rooms.figures()
    yield from bots.figures(rounds)
    yield from footprint.actor_sizes()
    yield footprint.import_time(rounds // 2 + 1)
    yield from footprint.growth(rounds // 20 + 1)
    yield from footprint.leaks(100_000)


if __name__ == "__main__":
    main()
