"""A whole game's frame: a thousand raiders march on a wall, batter it, and are shot at.

It is written as the manual teaches: an ordinary class, whose rules are updates. It has what any
game's enemies have: `tick()` rows, an `always()` row, timeouts, a cooldown and a subclass.
The same game is written by hand beside it.
"""

from collections.abc import Iterator
from dataclasses import replace

from fsm_games import Machine, Row, State, Table, World, always, cooldown, tick, timeout

from .timing import Contender, Figure, race, ratio

RAIDERS, DT = 1000, 1 / 64  # a power of two, so that countdowns in floats are exact too


class Raider:
    stride = 48.0

    def __init__(self, number: int) -> None:
        self.distance, self.wounds, self.blows = 16.0 + number % 96, 0, 0

    def march(self, dt: float) -> None:
        self.distance -= self.stride * dt

    def fall_back(self, dt: float) -> None:
        self.distance += 2 * self.stride * dt

    def is_at_the_wall(self) -> bool:
        return self.distance <= 0

    def is_dead(self) -> bool:
        return self.wounds < 0

    def batter(self) -> None:
        self.blows += 1

    def bleed(self) -> None:
        self.wounds += 1


class Rider(Raider):
    stride = 96.0


RAIDER = State("raider", children=["marching", "swinging", "retreating", "reeling"])
ROWS = [
    Row(tick(), "marching", None, update="march"),
    Row(tick(), "retreating", None, update="fall_back"),
    Row(always(), "marching", "swinging", conditions=["is_at_the_wall", cooldown(1.5)]),
    Row(timeout(0.25), "swinging", "retreating", update="batter"),
    Row(timeout(0.5), ["retreating", "reeling"], "marching"),
    Row("arrow", "raider", "reeling", update="bleed"),
]
KEPT = ("distance", "wounds", "blows")


class HandWritten:
    def __init__(self, raider: Raider) -> None:
        self.raider, self.state, self.wait, self.rest = raider, "marching", 0.0, 0.0

    def arrow(self) -> None:
        self.state, self.wait = "reeling", 0.5
        self.raider.bleed()

    def update(self, dt: float) -> None:
        raider = self.raider
        if self.rest > 0:
            self.rest -= dt
            if self.rest <= 0 and self.state == "marching":
                self.swing_if_able()
        if self.wait > 0:
            self.wait -= dt
            if self.wait <= 0 and self.state == "swinging":
                self.state, self.wait = "retreating", 0.5
                raider.batter()
            elif self.wait <= 0:
                self.state = "marching"
                self.swing_if_able()
        if self.state == "marching":
            raider.march(dt)
            if raider.is_at_the_wall() and self.rest <= 0:
                self.state, self.wait, self.rest = "swinging", 0.25, 1.5
        elif self.state == "retreating":
            raider.fall_back(dt)

    def swing_if_able(self) -> None:
        if self.raider.is_at_the_wall() and self.rest <= 0:
            self.state, self.wait, self.rest = "swinging", 0.25, 1.5

    def saved(self) -> tuple[object, ...]:
        raider = self.raider
        return self.state, self.wait, self.rest, raider.distance, raider.wounds, raider.blows


def raiders() -> list[Raider]:
    return [(Raider if number % 5 else Rider)(number) for number in range(RAIDERS)]


def repeated(work, outcome) -> Contender:
    def run(times: int) -> None:
        for _ in range(times):
            work()

    return Contender(run, outcome)


def as_a_table(state=RAIDER, rows=ROWS, keep=None, speed=1) -> dict[str, Contender]:
    machine, world = Machine(Table([state], rows), Raider, keep=keep), World()
    actors = [world.spawn(machine, each) for each in raiders()]
    for actor in actors:
        actor.speed = speed

    def half_a_second() -> None:
        for frame in range(32):
            for actor in actors[frame::128]:
                actor.send("arrow")
            world.tick(DT / speed)

    def volley() -> None:
        for actor in actors:
            actor.send("arrow")

    def outcome() -> object:
        return tuple((each.states[0], each.data.distance, each.data.blows) for each in actors)

    jobs = {"frame": half_a_second, "event": volley, "snapshot": world.snapshot}
    return {name: repeated(work, outcome) for name, work in jobs.items()}


def by_hand() -> dict[str, Contender]:
    mobs = [HandWritten(each) for each in raiders()]

    def half_a_second() -> None:
        for frame in range(32):
            for mob in mobs[frame::128]:
                mob.arrow()
            for mob in mobs:
                mob.update(DT)

    def volley() -> None:
        for mob in mobs:
            mob.arrow()

    def outcome() -> object:
        return tuple((mob.state, mob.raider.distance, mob.raider.blows) for mob in mobs)

    jobs = {"frame": half_a_second, "event": volley, "snapshot": lambda: [m.saved() for m in mobs]}
    return {name: repeated(work, outcome) for name, work in jobs.items()}


SHAPES = {
    "beside a second region": {"state": State("both", parallel=[RAIDER, "banner"])},
    "with a buffer": {"state": replace(RAIDER, buffer={"arrow": 0.1})},
    "with a second `always()` row": {
        "rows": [*ROWS, Row(always(), "raider", None, conditions="is_dead")]
    },
    "with a guard on `elapsed`": {
        "rows": [Row(tick(), "retreating", None, conditions="elapsed > 9"), *ROWS]
    },
    "in slow motion": {"speed": 0.5},
}


def figures(rounds: int) -> Iterator[Figure]:
    def cost(job: str, ours: dict[str, Contender], peer: dict[str, Contender]) -> float:
        times = race({"ours": ours[job], "peer": peer[job]}, rounds, check=5)
        return times["ours"] / times["peer"]

    for job, work in (
        ("frame", "A frame of 1,000 raiders"),
        ("event", "An event in a world, which restarts a timer"),
        ("snapshot", "`world.snapshot()`"),
    ):
        yield ratio(f"{work}: cost, against hand-written code", cost(job, as_a_table(), by_hand()))
    for name, shape in SHAPES.items():
        work = f"That frame, {name}: cost, against the plain one"
        yield ratio(work, cost("frame", as_a_table(**shape), as_a_table()))
    work = "That snapshot, with `keep`: cost, against hand-written code"
    yield ratio(work, cost("snapshot", as_a_table(keep=KEPT), by_hand()))
