"""`check_rewind`, and the warnings about what a rewind or a what-if would get wrong."""

import random
import warnings
from dataclasses import dataclass, field

import pytest

from fsm_games import (
    Machine,
    Row,
    State,
    Table,
    TableWarning,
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
    assert [each is world for each in played] == [True, True, False]


def test_it_finds_luck_that_is_not_kept():
    world = cave("x", lambda bat: setattr(bat, "x", random.random()))
    assert report(world) == ["Bat.x differs when the same play is repeated (actor 0)"]


def test_it_finds_a_kept_bound_method_of_a_random():
    world = cave(("x", "roll"), lambda bat: bat.roll(), roll=random.Random(1).random)
    assert report(world)[0].startswith("Bat.roll.__self__")


def test_it_finds_a_view_that_a_rewind_has_cut_off_from_its_array():
    grid = pytest.importorskip("numpy").zeros((2, 2))
    world = cave(("grid", "row"), lambda bat: bat.row.fill(1), grid=grid, row=grid[0])
    assert report(world)[0].startswith("Bat.grid")


def test_it_finds_a_physics_body_that_is_kept_without_its_space():
    pymunk = pytest.importorskip("pymunk")
    space, body = pymunk.Space(), pymunk.Body(1, 1)
    space.add(body)
    body.velocity = 1, 0
    world = cave("body", lambda bat, dt: space.step(dt), body=body)
    assert report(world)[0].startswith("Bat.body")


def test_it_finds_what_only_a_load_loses():
    stale = cave(("x", "hp"))
    held = stale[0].data
    with pytest.raises(ValueError, match="Bat.x differs when a loaded save is played"):
        check_rewind(stale, lambda _: held.flap(1), ignore="image")


@pytest.mark.parametrize("update", ["hp -= 1", "heal"])
def test_an_update_of_what_is_not_kept_gets_a_warning(update):
    with pytest.warns(TableWarning, match="sets 'hp', which is not kept"):
        Machine(Table(["a"], [Row("hit", "a", None, update=update)]), Bat, keep="x")


@dataclass(frozen=True)
class Board:
    cells: list = field(default_factory=lambda: [0, 0, 0])

    def mark(self, cell):
        self.cells[cell] = 1
        return self

    def marked(self, cell):
        return Board([*self.cells[:cell], 1, *self.cells[cell + 1 :]])


@pytest.mark.parametrize("column", ["update", "conditions"])
def test_a_what_if_that_changes_the_real_data_gets_a_warning(column):
    rows = [Row(name, "a", None, **{column: name}) for name in ("mark", "marked")]
    machine = Machine(Table(["a"], rows), Board)
    with warnings.catch_warnings(action="error"):
        machine.step(machine.initial(Board()), "marked", 1)
    with pytest.warns(TableWarning, match=r"'mark' changed data.cells\[1\] in place"):
        machine.step(machine.initial(Board()), "mark", 1)


def test_a_swap_from_a_machine_that_was_replaced_already_gets_a_warning():
    wolves = [Machine(Table(["a"], [Row(timeout(n), "a", "=")], name="wolf")) for n in (1, 2, 3)]
    world = World()
    world.spawn(wolves[0])
    world.swap(wolves[0], wolves[1])
    with pytest.warns(TableWarning, match="swap moved nothing.*'wolf'"):
        world.swap(wolves[0], wolves[2])


def test_a_world_with_no_seed_has_the_same_luck_at_each_load():
    rows = [Row("toss", "a", None, conditions=weight(1)) for _ in range(2)]
    coin, text = Machine(Table(["a"], rows)), dump_world(World())
    assert len({load_world(text, []).spawn(coin).snapshot() for _ in range(3)}) == 1
