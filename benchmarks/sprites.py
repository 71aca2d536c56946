"""A world of 1,000 mutable sprites: rewinding it, and watching it."""

import copy
import subprocess
import sys
from collections.abc import Callable, Iterator

from fsm_games import Machine, Row, State, Table, World, timeout, watch

from .timing import Contender, Figure, race, ratio

SPRITES = 1_000
# It stands for a browser: another process, which reads every update of one chosen actor.
READER = """
import sys, urllib.request
with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(sys.argv[1]) as stream:
    print("linked", flush=True)
    for line in stream: pass
"""


class Sprite:
    def __init__(self, number: int) -> None:
        self.x, self.y, self.hp = float(number), 0.0, 3
        self.stride = 0.5 + number / SPRITES

    def move(self, dt: float) -> None:
        self.x += dt


WALKER = Machine(
    Table(
        [State("left", on_tick="move"), State("right", on_tick="move")],
        [Row(timeout("stride"), "left", "right"), Row(timeout("stride"), "right", "left")],
    ),
    Sprite,
)


def walkers() -> World:
    world = World()
    for number in range(SPRITES):
        world.spawn(WALKER, Sprite(number))
    return world


def repeating(world: World, work: Callable[[], object]) -> Contender:
    def run(times: int) -> None:
        for _ in range(times):
            work()

    return Contender(run, lambda: tuple((actor.state, actor.data.x) for actor in world))


def rewinding(rounds: int) -> Iterator[Figure]:
    world = walkers()
    moment = world.snapshot()
    works = {
        "deepcopy": lambda: copy.deepcopy(world),
        "snapshot": world.snapshot,
        "restore": lambda: world.restore(moment),
    }
    times = race({name: repeating(world, work) for name, work in works.items()}, rounds, check=2)
    for name in ("snapshot", "restore"):
        work = f"`world.{name}` of 1,000 sprites: speed, against `deepcopy`"
        yield ratio(work, times["deepcopy"] / times[name])


def watching(rounds: int) -> Figure:
    def many_frames(world: World) -> Contender:
        """Enough of them that each sample pays for the server's work too."""
        return repeating(world, lambda: [world.tick(1 / 60) for _ in range(120)])

    alone, watched = walkers(), walkers()
    with watch(watched, open_browser=False) as watcher:
        command = [sys.executable, "-c", READER, f"{watcher.url}updates?actor=7"]
        reader = subprocess.Popen(command, stdout=subprocess.PIPE)
        reader.stdout.readline()
        worlds = {"alone": alone, "watched": watched}
        times = race(
            {name: many_frames(each) for name, each in worlds.items()}, rounds // 4 + 1, check=1
        )
    reader.communicate()
    work = "Frame of 1,000 moving sprites under `watch`: cost, against unwatched"
    return ratio(work, times["watched"] / times["alone"])
