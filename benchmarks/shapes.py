"""The same compiled event, with callbacks and data in the shapes that people write."""

from collections.abc import Iterator
from typing import NamedTuple

from fsm_games import Machine, Row, Table, World

from .events import Lamp
from .timing import Contender, Figure, race, ratio


class Shapes(Lamp):
    def with_actor(self, *, actor) -> None:
        self.toggles += 1

    def with_default(self, by: int = 1) -> None:
        self.toggles += by

    def with_event(self, *, event) -> None:
        self.toggles += 1


class Subclass(Shapes): ...


class Overriding(Shapes):
    def count(self) -> None:
        self.toggles += 1


def lamps(effect: str = "count") -> Machine:
    rows = [
        Row("toggle", source, dest, conditions="has_power", after=effect)
        for source, dest in (("off", "on"), ("on", "off"))
    ]
    return Machine(Table(["off", "on"], rows), Shapes, runner="compiled")


def toggling(effect: str = "count", kind: type = Shapes, with_keyword: bool = False) -> Contender:
    actor = lamps(effect).start(kind())

    def run(times: int) -> None:
        for _ in range(times):
            actor.send("toggle")

    def run_with_keyword(times: int) -> None:
        for _ in range(times):
            actor.send("toggle", by=1)

    return Contender(run_with_keyword if with_keyword else run, lambda: actor.data.toggles)


def world_of(*kinds: type) -> Contender:
    world, machine = World(), lamps()
    actors = [world.spawn(machine, kinds[number % len(kinds)]()) for number in range(300)]

    def run(times: int) -> None:
        for _ in range(times):
            for actor in actors:
                actor.send("toggle")

    return Contender(run, lambda: sum(actor.data.toggles for actor in actors))


class Tally(NamedTuple):
    powered: bool = True
    toggles: int = 0

    def has_power(self) -> bool:
        return self.powered

    def count(self) -> "Tally":
        return Tally(self.powered, self.toggles + 1)


def stepping() -> Contender:
    rows = [
        Row("toggle", source, dest, conditions="has_power", update="count")
        for source, dest in (("off", "on"), ("on", "off"))
    ]
    machine = Machine(Table(["off", "on"], rows), Tally)
    last = [machine.initial(Tally())]

    def run(times: int) -> None:
        now = last[0]
        for _ in range(times):
            now = machine.step(now, "toggle")
        last[0] = now

    return Contender(run, lambda: (last[0].state, last[0].data))


def stepping_by_hand() -> Contender:
    def step(position: tuple[str, Tally], trigger: str) -> tuple[str, Tally]:
        state, tally = position
        if trigger == "toggle" and tally.has_power():
            return "on" if state == "off" else "off", tally.count()
        return position

    last = [("off", Tally())]

    def run(times: int) -> None:
        now = last[0]
        for _ in range(times):
            now = step(now, "toggle")
        last[0] = now

    return Contender(run, lambda: last[0])


def figures(rounds: int) -> Iterator[Figure]:
    shapes = {
        "the data is a subclass": toggling(kind=Subclass),
        "the effect takes `*, actor`": toggling("with_actor"),
        "the effect has a parameter with a default": toggling("with_default"),
        "the effect takes `*, event`": toggling("with_event"),
        '`send("toggle", by=1)`': toggling("with_default", with_keyword=True),
    }
    times = race({"plain": toggling(), **shapes}, rounds, check=301)
    for shape in shapes:
        yield ratio(
            f"Compiled event, {shape}: cost, against the plain one", times[shape] / times["plain"]
        )
    times = race(
        {"one": world_of(Shapes), "mixed": world_of(Shapes, Subclass, Overriding)}, rounds, check=3
    )
    yield ratio(
        "Events in a world of mixed subclasses: cost, against one class",
        times["mixed"] / times["one"],
    )
    times = race({"ours": stepping(), "by hand": stepping_by_hand()}, rounds, check=301)
    work = "`Machine.step` on a named tuple: cost, against a hand-written function"
    yield ratio(work, times["ours"] / times["by hand"])
