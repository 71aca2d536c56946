"""What keeping and saving cost, and how that grows."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from fsm_games import Actor, Machine, Row, Table, World, dump_snapshot, dump_world, timeout

from .timing import Contender, Figure, race, ratio


class Sprite:
    def __init__(self, number: int = 0) -> None:
        self.x, self.y, self.hp, self.bag = float(number), 0.0, 3, ["rope"]


SPRITE = Machine(
    Table(["idle"], [Row("poke", "idle", None), Row(timeout(5), "idle", "=")]),
    Sprite,
)


@dataclass
class Say:
    text: str
    next: "Say | Give | None"


@dataclass
class Give:
    item: str
    next: "Say | Give | None"


def sprites(count: int) -> World:
    world = World()
    for number in range(count):
        world.spawn(SPRITE, Sprite(number))
    return world


def compared(rounds: int, one: Callable[[], object], other: Callable[[], object]) -> float:
    def repeating(work: Callable[[], object]) -> Contender:
        return Contender(lambda times: [work() and None for _ in range(times)], lambda: None)

    times = race({"one": repeating(one), "other": repeating(other)}, rounds, check=1)
    return times["one"] / times["other"]


def for_each(count: int, work: Callable[[Actor], object]) -> Callable[[], object]:
    world = sprites(count)
    world.listen(lambda step: None)
    return lambda: [work(actor) and None for actor in world]


def saving_a_chain(links: int) -> Callable[[], object]:
    chain = None
    for number in range(links):
        chain = (Give, Say)[number % 2]("word", chain)
    machine = Machine(Table(["talking"], []), Say)
    return lambda: dump_snapshot(machine, machine.initial(chain))


def figures(rounds: int) -> Iterator[Figure]:
    world = sprites(200)
    objects = [actor.data for actor in world]
    cost = compared(rounds, lambda: dump_world(world), lambda: copy.deepcopy(objects))
    yield ratio("`dump_world` of 200 small sprites: cost, against their `deepcopy`", cost)
    works = {
        "a snapshot": Actor.snapshot,
        "a save": lambda actor: dump_snapshot(SPRITE, actor.snapshot()),
        "a heard step": lambda actor: actor.send("poke"),
    }
    for name, work in works.items():
        cost = compared(rounds // 5 + 1, for_each(3_000, work), for_each(300, work))
        yield ratio(f"300 to 3,000 kept actors, {name} of each: time", cost)
    cost = compared(rounds, saving_a_chain(100), saving_a_chain(10))
    yield ratio("A chain of 10 to 100 unions, saved: time", cost)
