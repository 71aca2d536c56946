"""A small game with luck and time. It prints its save, which must be the same everywhere."""

from fsm_games import Machine, Row, State, Table, World, cooldown, dump_world, timeout, weight

ROWS = [
    Row(timeout(0.3), "idle", "biting", conditions=[weight(3), cooldown(1.1)], update="bites += 1"),
    Row(timeout(0.3), "idle", "=", conditions=weight(1)),
    Row(timeout(0.7), "biting", "idle", update="fed += elapsed"),
]
WOLF = Machine(Table(["idle", State("biting")], ROWS, name="wolf", data={"bites": 0, "fed": 0.0}))


def save():
    world = World(seed=7)
    for number in range(1, 6):
        world.spawn(WOLF).speed = number / 3
    for _ in range(1_000):
        world.tick(1 / 60)
    return dump_world(world)
