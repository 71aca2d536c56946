"""What is kept is restored in place, and reading it leaves the live objects alone."""

import copy
import gc
import itertools
import pickle
import sys
import threading
import warnings
from collections import Counter, OrderedDict, defaultdict, deque
from dataclasses import dataclass, field
from functools import partial
from random import Random
from types import SimpleNamespace

import pygame
import pytest

from fsm_games import Machine, Row, Table, TableError, TableWarning, World, always, timeout
from helpers import boom, final


def unit(kind, keep, *rows):
    table = Table(["alive", final("dead")], [["die", "alive", "dead"], *rows], name="unit")
    return Machine(table, kind, keep=keep)


class Holder:
    def __init__(self, it=None):
        self.it, self.hp = it, 10


@dataclass(slots=True)
class Slotted:
    it: object = None
    hp: int = 10


class Stack(list):
    label = "old"


@pytest.mark.parametrize(
    ("value", "change", "look"),
    [
        ([1, [2]], lambda it: it[1].append(3), repr),
        ({"a": 1, "b": 2}, lambda it: it.update(a=it.pop("a")), repr),
        ({1}, set.clear, repr),
        (deque([1, 2], 2), lambda it: it.append(3), repr),
        (OrderedDict(a=1, b=2), lambda it: it.move_to_end("a"), repr),
        (defaultdict(list), lambda it: it["x"], repr),
        (Counter("aab"), lambda it: it.update("b"), repr),
        (bytearray(b"ab"), bytearray.reverse, repr),
        (Random(1), Random.random, Random.getstate),
        (SimpleNamespace(a=1), lambda it: setattr(it, "b", 2), repr),
        (
            Slotted([]),
            lambda it: (it.it.append(1), delattr(it, "hp")),
            lambda it: (*it.it, hasattr(it, "hp")),
        ),
        (Stack([1]), lambda it: (it.pop(), setattr(it, "label", "")), lambda it: (*it, it.label)),
        (([1], "fixed"), lambda it: it[0].clear(), repr),
    ],
)
def test_a_value_is_restored_in_place_and_read_as_a_copy(value, change, look):
    actor, before = unit(Holder, "it").start(Holder(value)), look(value)
    then = actor.snapshot()
    change(value)
    changed = look(value)
    assert look(then.data.it) == before != changed and type(then.data.it) is type(value)
    change(then.data.it)
    assert look(value) == changed
    actor.restore(then)
    assert actor.data.it is value and look(value) == before


def test_what_python_cannot_see_into_is_replaced_by_a_copy_that_stays_shared():
    world, machine, spot = World(), unit(Holder, "it"), pygame.Vector2(1, 2)
    one, two = world.spawn(machine, Holder(spot)), world.spawn(machine, Holder([(spot,)]))
    then, bag = world.snapshot(), two.data.it
    for _ in range(2):
        one.data.it.x = 9
        world.restore(then)
        assert one.data.it == (1, 2) and bag[0][0] is one.data.it and two.data.it is bag


def test_a_class_that_says_how_it_is_copied_is_obeyed():
    class Level:
        def __deepcopy__(self, memo):
            return self

    level = Level()
    level.lock, level.visits = threading.Lock(), 0
    actor = unit(Holder, "it").start(Holder(level))
    then, level.visits = actor.snapshot(), 1
    actor.restore(then)
    assert actor.data.it is level and level.visits == 1


def test_the_result_of_a_pure_step_is_restored_in_place_too():
    machine = unit(Holder, ("it", "hp"), Row("hit", "alive", None, update="hp -= 1"))
    actor = machine.start(holder := Holder(bag := ["rope"]))
    bag.append(holder)
    later = machine.step(machine.step(actor.snapshot(), "hit"), "hit")
    bag.clear()
    actor.restore(later)
    assert (holder.hp, holder.it is bag, bag) == (8, True, ["rope", holder])


class Walker(pygame.sprite.Sprite):
    def __init__(self, *groups):
        super().__init__(*groups)
        self.rect, self.hp, self.lock = pygame.Rect(0, 0, 1, 1), 10, threading.Lock()

    @property
    def x(self):
        return self.rect.x

    @x.setter
    def x(self, value):
        self.rect.x = value

    def is_far(self):
        return self.rect.x > 3


@pytest.mark.parametrize("keep", ["x", "hp"])
def test_a_step_does_not_move_a_sprite_whose_x_wraps_its_rect(keep):
    rows = (
        Row("hop", "alive", None, update="x += 5"),
        Row(always(), "*", "dead", conditions="is_far"),
    )
    machine, sprite = unit(Walker, keep, *rows), Walker()
    assert machine.step(machine.initial(sprite), "hop").done and sprite.rect.x == 0


def test_a_property_that_stores_outside_the_object_is_refused_and_left_as_it_was():
    store = {"hp": 10}

    class Outside:
        hp = property(lambda _: store["hp"], lambda _, value: store.update(hp=value))

    then, store["hp"] = unit(Outside, "hp").initial(Outside()), 3
    with pytest.raises(TypeError, match="Outside.hp stores its value outside"):
        _ = then.data
    assert store == {"hp": 3}


def test_an_update_changes_a_sprite_in_place_and_only_a_failed_step_is_undone():
    machine = unit(
        Walker,
        "hp",
        Row("hit", "alive", None, update="hp -= 5"),
        Row("trip", "alive", None, update=["hp -= 1", "hp *= 2"], before="x = 7", after=boom),
    )
    actor = machine.start(sprite := Walker(group := pygame.sprite.Group()))
    actor.send("hit")
    with pytest.raises(ZeroDivisionError):
        actor.send("trip")
    assert (actor.data, sprite.hp, sprite.x) == (sprite, 5, 7)
    actor.data.kill()
    assert not group


@pytest.mark.parametrize("kind", [Holder, Slotted])
@pytest.mark.parametrize(
    "clone", [lambda it: it, copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))]
)
def test_the_dead_are_rewound_while_someone_refers_to_them(kind, clone):
    world, machine = World(), unit(kind, ("it", "hp"))
    prey = world.spawn(machine, kind())
    world.spawn(machine, kind(prey.data))
    prey.send("die")
    world = clone(world)
    dead, then = world[1].data.it, world.snapshot()
    dead.hp, world[1].data.it = 0, None
    world.restore(then)
    assert world[1].data.it is dead and dead.hp == 10


def test_one_actors_restore_leaves_the_others_alone():
    world, machine = World(), unit(Holder, ("it", "hp"))
    prey = world.spawn(machine, Holder())
    world.spawn(machine, Holder([])).snapshot()
    late = world.spawn(machine, Holder())
    hunter = world.spawn(machine, Holder([prey.data, late.data]))
    prey.send("die")
    then, prey.data.hp, late.data.hp = hunter.snapshot(), 1, 2
    hunter.restore(then)
    assert [each.hp for each in hunter.data.it] == [1, 2]


@dataclass
class Score:
    points: int = 0
    log: list[str] = field(default_factory=list)


def test_a_worlds_own_data_is_rewound_whole_or_as_kept():
    whole, part, number = World(Score()), World(Score(), keep="points"), World(0)
    moments = [(each, each.snapshot()) for each in (whole, part, number)]
    number.data += 1
    for score in (whole.data, part.data):
        score.points = 5
        score.log.append("goal")
    for world, then in moments:
        world.restore(then)
    assert (whole.data, part.data, number.data) == (Score(), Score(0, ["goal"]), 0)
    with pytest.raises(TableError, match="did you mean 'points'"):
        World(Score(), keep="point")


def test_an_actor_knows_its_world_until_it_leaves():
    actor = World("tag").spawn(machine := unit(Holder, ()), Holder())
    gc.collect()
    assert actor.world.data == "tag" and machine.start(Holder()).world is None
    actor.send("die")
    assert actor.world is None


def test_when_idle_waits_for_the_whole_call_and_its_error_reaches_the_caller():
    world, log = World(), []

    def checkpoint():
        world.when_idle(lambda: 1 / 0)
        world.when_idle(lambda: log.append((world.time, world.snapshot() and len(world))))

    machine = unit(None, (), Row(timeout(1), "alive", "dead", after=checkpoint))
    world.spawn(machine)
    with pytest.raises(ZeroDivisionError):
        world.tick(3)
    world.when_idle(lambda: log.append("now"))
    assert log == [(3, 0), "now"]


def test_a_broadcast_of_a_nearly_known_trigger_is_warned_of():
    world = World()
    world.spawn(unit(None, (), ["alarm", "alive", "dead"]))
    with pytest.warns(TableWarning, match="'alram'; did you mean 'alarm'"):
        world.broadcast("alram")
    with warnings.catch_warnings(action="error"):
        world.broadcast("alarm"), world.broadcast("alarm"), world.broadcast("sunrise")


@pytest.mark.parametrize(("seconds", "left"), [(1, None), (2, None), (5, 3)])
def test_a_spent_timeout_from_the_data_is_retuned_as_a_fixed_one_is(seconds, left):
    def napper(length):
        return unit(Holder, "hp", Row(timeout(length), "alive", None, after="hp += 100"))

    world, old, holder = World(), napper("hp"), Holder()
    holder.hp = 2
    actor = world.spawn(old, holder)
    world.tick(2)
    world.swap(old, napper(seconds))
    assert actor.next_timeout == left


class Party:
    def __init__(self, make):
        self.seats = [Random(1), Random(2), Random(3)]
        self.turns = make(self.seats)


CYCLE = pytest.param(
    itertools.cycle,
    marks=pytest.mark.skipif(sys.version_info >= (3, 14), reason="Python cannot copy it"),
)


def test_a_value_that_cannot_be_copied_is_named():
    party = Party(lambda seats: (seat for seat in seats))
    actor = Machine(Table(["a"], []), Party, keep=("turns", "seats")).start(party)
    with pytest.raises(TypeError, match=r"Party\.turns is a generator, which cannot.*ignore"):
        actor.snapshot()


@pytest.mark.parametrize("keep", [("turns", "seats"), ("seats", "turns")])
@pytest.mark.parametrize("make", [iter, reversed, CYCLE, enumerate])
def test_a_value_that_is_replaced_by_a_copy_still_refers_to_the_kept_objects(make, keep):
    actor = Machine(Table(["a"], []), Party, keep=keep).start(party := Party(make))
    next(party.turns)
    before, expected = actor.snapshot(), next(party.turns)
    party.seats.clear()
    actor.restore(before)
    assert next(party.turns) == expected  # a Random equals only itself


def test_a_kept_partial_acts_on_the_kept_list():
    party = Party(lambda seats: partial(list.append, seats))
    actor = Machine(Table(["a"], []), Party, keep=("turns", "seats")).start(party)
    actor.restore(actor.snapshot())
    party.turns("guest")
    assert party.seats[-1] == "guest"


@pytest.mark.parametrize("base", ["Rect", "Vector2"])
def test_a_subclass_of_a_pygame_value_keeps_its_attributes(base):
    class Tagged(getattr(pytest.importorskip("pygame"), base)):
        def __init__(self, tags):
            super().__init__(*[1] * (4 if base == "Rect" else 2))
            self.tags = tags

    actor = Machine(Table(["a"], []), Party, keep=("turns", "seats")).start(party := Party(Tagged))
    before, party.turns.x = actor.snapshot(), 5
    actor.restore(before)
    assert (type(party.turns), party.turns.x) == (Tagged, 1) and party.turns.tags is party.seats


def test_a_set_that_did_not_change_keeps_its_order():
    party = Party(lambda _: set(range(100)))
    for number in set(range(100)) - {3, 64, 70}:
        party.turns.remove(number)
    actor, order = Machine(Table(["a"], []), Party, keep="turns").start(party), list(party.turns)
    actor.restore(actor.snapshot())
    assert list(party.turns) == order != list(set(order))
