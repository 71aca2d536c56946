"""`check_rewind` finds what a rewind or a load does not put back."""

import random

import pytest

from fsm_games import (
    Machine,
    Row,
    SaveError,
    State,
    Table,
    World,
    check_rewind,
    dump_world,
    load_world,
    timeout,
    weight,
)


class Bat:
    def __init__(self):
        self.x, self.hp, self.image = 0.0, 3, object()

    def flap(self, dt):
        self.x, self.hp, self.image = self.x + dt, self.hp + 1, object()

    def heal(self):
        self.hp = 3
        return self


def cave(keep, effect="flap", bats=1, **attributes):
    kind = type("Bat", (Bat,), {"__annotations__": dict.fromkeys(attributes, object)})
    machine, world = Machine(Table([State("fly", on_tick=effect)], []), kind, keep=keep), World()
    for _ in range(bats):
        vars(world.spawn(machine, kind()).data).update(attributes)
    return world


def a_second(world):
    for _ in range(60):
        world.tick(1 / 60)


def report(world, **options):
    with pytest.raises(ValueError, match="does not rewind whole") as caught:
        check_rewind(world, a_second, **options)
    return [line.strip() for line in str(caught.value).splitlines()[1:-1]]


def test_it_names_each_attribute_once_and_leaves_the_world_rewound():
    world = cave("x", bats=50)
    assert report(world, ignore="image") == ["Bat.hp is not put back by a rewind (actor 0)"]
    assert (world.time, world[0].data.x) == (0, 0)


def test_a_sound_game_passes_and_is_played_from_a_save_too():
    world, played = cave(("x", "hp")), []
    check_rewind(world, lambda each: (played.append(each), a_second(each)), ignore=["image"])
    assert played == [world] * 3


def test_it_finds_luck_that_is_not_kept():
    world = cave("x", lambda bat: setattr(bat, "x", random.random()))
    dice, difference = report(world)
    assert "the module random" in dice and "rng" in dice
    assert difference == "Bat.x differs when the same play is repeated (actor 0)"


def test_it_says_why_a_world_cannot_be_saved_unless_told_that_it_never_is():
    world = cave(("x", "roll"), lambda bat: bat.roll(), roll=random.Random(1).random)
    with pytest.raises(SaveError, match="data.roll(.|\\n)*saves=False"):
        check_rewind(world, a_second)
    check_rewind(world, a_second, saves=False)


def test_a_view_goes_back_with_its_array():
    grid = pytest.importorskip("numpy").zeros((2, 2))
    world = cave(("grid", "row"), lambda bat: bat.row.fill(1), grid=grid, row=grid[0])
    check_rewind(world, lambda world: world.tick(1), saves=False, ignore=["x", "hp", "image"])
    assert not grid.any()


def test_it_finds_a_physics_body_that_is_kept_without_its_space():
    pymunk = pytest.importorskip("pymunk")
    space, body = pymunk.Space(), pymunk.Body(1, 1)
    space.add(body)
    body.velocity = 1, 0
    world = cave("body", lambda bat, dt: space.step(dt), body=body)
    with pytest.raises(TypeError, match="Bat.body is a Body whose Space is outside"):
        check_rewind(world, lambda world: world.tick(1), saves=False)


def test_it_finds_what_only_a_load_loses():
    world = cave(("x", "hp", "trail"), trail=[])
    trail = world[0].data.trail
    with pytest.raises(ValueError, match=r"Bat.trail\[0\] differs when a loaded save is played"):
        check_rewind(world, lambda _: trail.append(1), ignore="image")


def test_a_swap_from_a_machine_that_was_replaced_already_is_refused():
    wolves = [Machine(Table(["a"], [Row(timeout(n), "a", "=")], name="wolf")) for n in (1, 2, 3)]
    world = World()
    world.spawn(wolves[0])
    world.swap(wolves[0], wolves[1])
    with pytest.raises(ValueError, match="swap would move nothing.*'wolf'"):
        world.swap(wolves[0], wolves[2])


def test_a_world_with_no_seed_has_the_same_luck_at_each_load():
    rows = [Row("toss", "a", None, conditions=weight(1)) for _ in range(2)]
    coin, text = Machine(Table(["a"], rows)), dump_world(World())
    assert len({load_world(text, []).spawn(coin).snapshot() for _ in range(3)}) == 1


def test_a_default_of_the_class_is_no_fault():
    class Moth:
        x = 0

    world = World()
    world.spawn(Machine(Table([State("fly", on_tick="x += 1")], []), Moth, keep="x"), Moth())
    check_rewind(world, a_second)
    assert world[0].data.x == 0
