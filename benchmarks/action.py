"""A weighted choice and a cooldown, beside what a game would write by hand."""

from collections.abc import Iterator
from random import Random

from fsm_games import Machine, Row, Table, World, cooldown, weight

from .timing import Contender, Figure, race, ratio

WEIGHTS = (6, 3, 1)
GUNNERS, SECONDS, FRAME = 1_000, 2, 1 / 60


def choosing() -> Contender:
    rows = [Row("open", "shut", None, conditions=weight(each)) for each in WEIGHTS]
    actor = Machine(Table(["shut"], rows), runner="compiled").start(seed=1)
    return Contender(lambda times: [actor.send("open") for _ in range(times)], lambda: None)


def choosing_by_hand() -> Contender:
    luck, loot = Random(1), ("coins", "gem", "mimic")
    return Contender(
        lambda times: [luck.choices(loot, WEIGHTS) for _ in range(times)], lambda: None
    )


class Gunner:
    def __init__(self) -> None:
        self.shots, self.wait = 0, 0.0

    def shoot(self) -> None:
        self.shots += 1


def cooling() -> Contender:
    rows = [Row("fire", "armed", None, conditions=cooldown(SECONDS), after="shoot")]
    world, machine = World(), Machine(Table(["armed"], rows), Gunner)
    actors = [world.spawn(machine, Gunner()) for _ in range(GUNNERS)]

    def run(times: int) -> None:
        for _ in range(times):
            for actor in actors:
                actor.send("fire")
            for _ in range(round(SECONDS / FRAME)):
                world.tick(FRAME)

    return Contender(run, lambda: sum(actor.data.shots for actor in actors))


def cooling_by_hand() -> Contender:
    gunners = [Gunner() for _ in range(GUNNERS)]

    def run(times: int) -> None:
        for _ in range(times):
            for gunner in gunners:
                if gunner.wait <= 1e-6:
                    gunner.wait = SECONDS
                    gunner.shoot()
            for _ in range(round(SECONDS / FRAME)):
                for gunner in gunners:
                    gunner.wait -= FRAME

    return Contender(run, lambda: sum(gunner.shots for gunner in gunners))


def figures(rounds: int) -> Iterator[Figure]:
    times = race({"ours": choosing(), "by hand": choosing_by_hand()}, rounds)
    work = "An event that picks among three weights: cost, against `random.choices`"
    yield ratio(work, times["ours"] / times["by hand"])
    times = race({"ours": cooling(), "by hand": cooling_by_hand()}, rounds, check=2)
    work = "1,000 cooldowns of 2 s, at 60 frames a second: cost, against counting down by hand"
    yield ratio(work, times["ours"] / times["by hand"])
