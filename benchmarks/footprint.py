"""Memory, how time and memory grow with size, and the time to import."""

import gc
import os
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path

from fsm_games import Machine, Row, State, Table, World, load_table, timeout

from .frames import SLEEPER, WATCHER, crowd
from .timing import Figure, ratio, seconds

SWITCH = Machine(
    Table(["off", "on"], [["toggle", "off", "on"], ["toggle", "on", "off"]]), runner="compiled"
)


def memory_of(work: Callable[..., object], *arguments: object) -> tuple[int, int]:
    """Bytes still held by the result of `work`, and the most that were held at once."""
    gc.collect()
    tracemalloc.start()
    result = work(*arguments)
    gc.collect()
    held, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del result
    return held, peak


def actor_sizes() -> Iterator[Figure]:
    count = 10_000
    actors, world = [None] * count, World()

    def alone() -> None:
        for index in range(count):
            actors[index] = SWITCH.start()

    def together() -> None:
        for _ in range(count):
            world.spawn(SWITCH)

    for work, start in (("A lone actor", alone), ("An actor in a `World`", together)):
        size = memory_of(start)[0] / count
        yield ratio(f"{work}, with no timer and without its data", size, " bytes")


def many_actors(size: int) -> object:
    world = crowd(WATCHER, size)
    for _ in range(10):
        world.tick(1 / 60)
    return world


def many_states(size: int) -> object:
    rows = [Row("next", f"s{n}", f"s{(n + 1) % size}") for n in range(size)]
    actor = Machine(Table([f"s{n}" for n in range(size)], rows), runner="compiled").start()
    for _ in range(size):
        actor.send("next")
    return actor


def many_rows(size: int) -> object:
    rows = [Row(f"t{n}", f"s{n % 10}", f"s{(n + 1) % 10}") for n in range(size)]
    actor = Machine(Table([f"s{n}" for n in range(10)], rows), runner="compiled").start()
    for n in range(size):
        actor.send(f"t{n}")
    return actor


def many_regions(size: int) -> object:
    regions = [State(f"r{n}", children=[f"a{n}", f"b{n}"]) for n in range(size)]
    rows = [Row("flip", f"{a}{n}", f"{b}{n}") for n in range(size) for a, b in ("ab", "ba")]
    actor = Machine(Table([State("all", parallel=regions)], rows), runner="compiled").start()
    for _ in range(100):
        actor.send("flip")
    return actor


def _file_loader(folder: Path, sizes: tuple[int, int]) -> Callable[[int], object]:
    for size in sizes:
        lines = [f"states: [{', '.join(f's{n}' for n in range(size))}]", "transitions:"]
        lines += [f"- [t{k}, s{n}, s{(n + k + 1) % size}]" for n in range(size) for k in range(5)]
        (folder / f"{size}.yaml").write_text("\n".join(lines))
    return lambda size: Machine(load_table(folder / f"{size}.yaml"))


def growth(rounds: int) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        jobs = [
            ("actors, spawned and ticked", many_actors, 10_000),
            ("states, built and walked", many_states, 1_000),
            ("rows, built and fired", many_rows, 2_000),
            ("regions, built and all fired", many_regions, 100),
            (
                "states with 5 rows each, from YAML",
                _file_loader(Path(folder), (1_000, 10_000)),
                1_000,
            ),
        ]
        for what, work, size in jobs:
            times: dict[int, list[float]] = {size: [], 10 * size: []}
            for _ in range(rounds):
                for each in times:
                    gc.collect()
                    # Samples of one length, or the short ones would catch more quiet moments.
                    repeats = 10 * size // each
                    times[each].append(sum(seconds(work, each) for _ in range(repeats)) / repeats)
            title = f"{size:,} to {10 * size:,} {what}"
            yield ratio(f"{title}: time", min(times[10 * size]) / min(times[size]))
            yield ratio(
                f"{title}: memory", memory_of(work, 10 * size)[1] / memory_of(work, size)[1]
            )


def leaks(count: int) -> Iterator[Figure]:
    world, switch = World(), SWITCH.start()
    sleeper = world.spawn(SLEEPER)
    mayfly = Machine(Table(["a", State("b", final=True)], [Row(timeout(1), "a", "b")]))

    def cancel_a_timer() -> None:
        sleeper.send("lose")
        world.tick(1)

    def spawn() -> None:
        world.spawn(mayfly)
        world.tick(1)

    def repeat(work: Callable[[], object]) -> None:
        for _ in range(count):
            work()

    works = {
        "events": lambda: switch.send("toggle"),
        "spawns": spawn,
        "cancelled timers": cancel_a_timer,
    }
    for what, work in works.items():
        yield ratio(
            f"Most memory held over {count:,} {what}", memory_of(repeat, work)[1] / 1e3, " kB"
        )


def import_time(rounds: int) -> Figure:
    script = "import time; t = time.perf_counter(); import {}; print(time.perf_counter() - t)"
    times: dict[str, list[float]] = {"fsm_games": [], "transitions": []}
    with tempfile.TemporaryDirectory() as cache:
        # Both load from bytecode, and -S keeps an editable install's hook from preloading modules.
        environment = os.environ | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
        for _ in range(rounds + 1):
            for module in times:
                command = [sys.executable, "-S", "-c", script.format(module)]
                times[module].append(float(subprocess.check_output(command, env=environment)))
    ours, stock = map(min, times.values())
    return ratio("`import fsm_games`, against `import transitions`", ours / stock)
