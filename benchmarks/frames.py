"""A frame of 10,000 monsters in which nothing happens."""

from fsm_games import Machine, Row, Table, World, tick, timeout

from .timing import Contender

MONSTERS = 10_000
PLAIN_LOOP, TICKING, WAITING = "plain if loop", "guarded tick() row", "waiting on timeouts"
WAITING_APART = "waiting, each on its own timeout"


class Monster:
    def __init__(self) -> None:
        self.distance = 100
        self.state = "idle"
        self.patience = 1e9 + id(self) % 1e6

    def sees_hero(self) -> bool:
        return self.distance < 10


WATCHER = Machine(
    Table(
        ["idle", "chasing"],
        [Row(tick(), "idle", "chasing", conditions="sees_hero"), Row("lose", "chasing", "idle")],
    ),
    Monster,
)
SLEEPER = Machine(
    Table(["idle", "chasing"], [Row(timeout(1e9), "idle", "chasing"), Row("lose", "*", "idle")])
)


PATIENT = Machine(
    Table(
        ["idle", "chasing"], [Row(timeout("patience"), "idle", "chasing"), Row("lose", "*", "idle")]
    ),
    Monster,
)


def plain_loop() -> Contender:
    monsters = [Monster() for _ in range(MONSTERS)]

    def run(frames: int) -> None:
        for _ in range(frames):
            for monster in monsters:
                if monster.sees_hero():
                    monster.state = "chasing"

    return Contender(run, lambda: tuple(monster.state for monster in monsters))


def crowd(machine: Machine, size: int) -> World:
    world = World()
    for _ in range(size):
        world.spawn(machine, Monster())
    return world


def in_a_world(machine: Machine) -> Contender:
    world = crowd(machine, MONSTERS)

    def run(frames: int) -> None:
        for _ in range(frames):
            world.tick(1 / 60)

    return Contender(run, lambda: tuple(actor.state for actor in world))


def contenders() -> dict[str, Contender]:
    return {
        PLAIN_LOOP: plain_loop(),
        TICKING: in_a_world(WATCHER),
        WAITING: in_a_world(SLEEPER),
        WAITING_APART: in_a_world(PATIENT),
    }
