"""Kept attributes, and a world's ids, broadcasts, snapshots and swaps."""

import copy
import pickle
from dataclasses import dataclass
from random import Random

import pytest
from transitions import MachineError

from fsm_games import Machine, Row, SaveError, State, Table, World, always, tick, timeout
from helpers import errors_of, final, note


class Sprite:
    def __init__(self, target=None, luck=None):
        self.x, self.trail, self.target, self.luck = 0, [], target, luck
        self.image = object()

    def walk(self):
        self.x += 1
        self.trail.append(self.luck.random() if self.luck else self.x)

    def is_far(self):
        return self.x > 1


def walker(walking="walk", seconds=3, *more):
    rows = [
        Row(tick(), walking, None, after="walk"),
        Row(timeout(seconds), walking, "rest"),
        Row("shoot", walking, "dead", unless="is_far"),
        *more,
    ]
    table = Table([walking, "rest", final("dead")], rows, name="walker")
    return Machine(table, Sprite, keep=("x", "trail", "target", "luck"))


def picture(world):
    return world.time, [
        (a.id, a.state, a.next_timeout, a.data.x, list(a.data.trail)) for a in world
    ]


def test_a_snapshot_copies_what_is_kept_and_restore_writes_it_back_any_number_of_times():
    machine, sprite = walker(), Sprite()
    actor, image = machine.start(sprite), sprite.image
    actor.tick(1)
    then = actor.snapshot()
    for _ in range(2):
        actor.tick(1)
        assert (then.data.trail, sprite.trail) == ([1], [1, 2]) and actor.snapshot() != then
        actor.restore(then)
        assert (
            actor.data is sprite
            and (sprite.x, sprite.image) == (1, image)
            and actor.snapshot() == then
        )
    sprite.x = 9
    assert (machine.resume(then).data.x, sprite.x) == (1, 9)  # another actor still runs it
    other = machine.start(Sprite())
    other.restore(then)
    assert other.data is not sprite and other.data.trail == [1]


def test_step_judges_the_kept_values_and_leaves_the_object_alone():
    machine, sprite = walker("walk", 3, Row("hop", "walk", None, update="x += 5")), Sprite()
    near = machine.initial(sprite)
    sprite.x = 7
    assert machine.step(near, "shoot").done
    far = machine.step(near, "hop")
    assert (far.data.x, sprite.x, machine.step(far, "shoot").done) == (5, 7, False)


def test_keep_is_checked():
    assert "did you mean 'trail'" in errors_of(Machine, Table(["a"], []), Sprite, keep="trial")[0]
    assert "mutable" in errors_of(Machine, Table(["a"], []), tuple, keep="x")[0]


def test_a_rewind_brings_back_the_dead_and_the_same_inputs_give_the_same_game():
    world, machine, luck = World(), walker(), Random(1)
    first, second = (world.spawn(machine, Sprite(luck=luck)) for _ in "ab")
    world.tick(0.5)
    then, seen = world.snapshot(), picture(world)

    def play():
        first.send("shoot")
        late = world.spawn(machine, Sprite(luck=second.data.luck))
        world.tick(1), world.tick(2)
        return late, picture(world)

    late, once = play()
    future = world.snapshot()
    world.restore(then)
    assert picture(world) == seen and list(world) == [first, second] and late not in world
    assert first.data.luck is second.data.luck and first.data.luck is not None
    assert play()[1] == once
    world.restore(future)
    assert picture(world) == once and world[late.id] is late
    with pytest.raises(KeyError, match="no actor"):
        world[first.id]
    with pytest.raises(ValueError, match="another world"):
        World().restore(then)


def test_references_to_actors_their_data_and_the_world_stay_references_even_to_the_dead():
    world, machine = World(), walker()
    prey = world.spawn(machine, Sprite())
    hunter = world.spawn(machine, Sprite(target=[prey, prey.data, world]))
    prey.send("shoot")
    for restore, snapshot in (
        (world.restore, world.snapshot()),
        (hunter.restore, hunter.snapshot()),
    ):
        hunter.data.target = None
        restore(snapshot)
        assert hunter.data.target == [prey, prey.data, world]


def test_a_world_cannot_be_rewound_from_inside_its_own_step():
    world = World()
    actor = world.spawn(
        Machine(Table(["a"], [Row("go", "a", None, after=lambda: world.snapshot())]))
    )
    with pytest.raises(MachineError, match="inside a callback"):
        actor.send("go")


def test_ids_are_never_used_again_and_a_world_hears_whose_step_it_is():
    world, machine, steps = World(), walker(), []
    world.listen(steps.append)
    world.spawn(machine, Sprite()).send("shoot")
    second = world.spawn(machine, Sprite())
    then = world.snapshot()
    world.tick(1)
    world.restore(then)
    assert (second.id, machine.start(Sprite()).id, len(steps[0])) == (1, None, 10)
    assert list(map(str, steps)) == [
        "0.000s #0 shoot -> dead (row 3)",
        "1.000s #1 tick() 1 -> walk (row 1)",
        "0.000s #1 restore() -> walk",
    ]
    assert steps[1].actor is second


def test_a_broadcast_goes_in_spawn_order_to_those_who_have_a_row_or_defer_it():
    world, log = World(), []
    hearing = Machine(
        Table(["a", "b"], [Row("boo", "a", "b", after=lambda name, n: log.append((name, n)))])
    )
    actors = [world.spawn(hearing, name) for name in "xy"]
    holder = world.spawn(Machine(Table([State("a", defer="boo")], [])))
    crier = world.spawn(
        Machine(Table(["a"], [Row("cry", "a", None, after=lambda: world.broadcast("boo", 2))]))
    )
    actors[0].send("boo", 1)
    heard = []
    actors[0].listen(heard.append)
    world.spawn(hearing, "z")
    crier.send("cry")
    assert (log, holder.held, heard) == ([("x", 1), ("y", 2), ("z", 2)], ("boo",), [])


def test_a_swap_moves_all_or_none_and_keeps_the_time_spent():
    world, old = World(), walker()
    resting = world.resume(old, old.at("rest", Sprite()))
    actor, bystander = world.spawn(old, Sprite()), world.spawn(walker(), Sprite())
    world.tick(2)
    new = walker("stroll", 5, Row(always(), "rest", "dead"))
    with pytest.raises(SaveError, match="actor 1 .*\n.*'walk'"):
        world.swap(old, new)
    world.tick(0)
    assert resting.state == "rest"
    sprite = actor.data
    world.swap(old, new, {"walk": "stroll"})
    assert (actor.state, actor.next_timeout, actor.data, bystander.state) == (
        "stroll",
        3,
        sprite,
        "walk",
    )
    world.tick(1)
    assert resting.done and (actor.state, bystander.state) == ("stroll", "rest")


def test_adopt_carries_one_snapshot_over_with_newly_declared_data():
    old = Machine(Table(["a"], [Row("go", "a", None, update="gold += 1")], data={"gold": 0}))
    new = Machine(Table(["b"], [[timeout("wait"), "b", None]], data={"gold": 0, "wait": 4}))
    adopted = new.adopt(old.step(old.initial(), "go"), {"a": "b"})
    assert (adopted.state, adopted.data.gold, adopted.next_timeout) == ("b", 1, 4)
    with pytest.raises(SaveError, match="wait"):
        old.adopt(adopted, {"b": "a"})


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))]
)
def test_a_copy_of_a_world_leaves_the_original_alone_and_keeps_ids(clone):
    world, machine = World(), Machine(Table(["a", "b"], [[timeout(2), "a", "b"]]))
    world.remove(world.spawn(machine))
    actor = world.spawn(machine)
    world.tick(1)
    twin = clone(world)
    twin.tick(1)
    assert (twin[1].state, twin.spawn(machine).id, actor.state, actor in world) == (
        "b",
        2,
        "a",
        True,
    )
    world.tick(1)
    assert actor.state == "b"


def test_a_long_chain_of_actors_deep_copies():
    @dataclass
    class Link:
        target: object = None

    world, machine = World(), Machine(Table(["a"], [Row("go", "a", None, after=note("x"))]))
    actors = [world.spawn(machine, Link()) for _ in range(2000)]
    for actor, target in zip(actors, actors[1:] + actors[:1], strict=True):
        actor.data.target = target
    twin = copy.deepcopy(world)
    assert twin[1999].data.target is twin[0] is not actors[0]


class Crate:
    def __init__(self):
        self.hp, self.dents = 3, 0


def test_kept_snapshots_compare_and_print_by_their_values_and_adopt_needs_the_same_keep():
    table = Table([State("a", defer="later"), "b"], [["go", "a", "b"], ["later", "b", None]])
    machine = Machine(table, Crate, keep=("hp",))
    actor = machine.start(Crate())
    actor.send("later", 5)
    before = actor.snapshot()
    assert len({before, actor.snapshot(), machine.adopt(before)}) == 1
    assert "Crate(hp=3)" in repr(before)
    actor.data.hp = 2
    assert actor.snapshot() != before
    with pytest.raises(SaveError, match="did not keep 'dents'"):
        Machine(table, Crate, keep=("hp", "dents")).adopt(before)
