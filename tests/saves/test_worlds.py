import gc
import json
import weakref
from collections import deque
from dataclasses import dataclass
from random import Random

import pytest

from fsm_games import (
    Machine,
    Row,
    SaveError,
    State,
    Table,
    World,
    dump_snapshot,
    dump_world,
    load_snapshot,
    load_world,
    tick,
    timeout,
)  # fmt: skip
from helpers import ROOT, final


@dataclass
class Chest:
    coins: int = 0


class Sprite:
    luck: Random

    def __init__(self, luck=None, target=None):
        self.at, self.luck, self.target, self.image = (0, 0), luck or Random(0), target, object()

    def walk(self):
        self.at = (self.at[0] + self.luck.randrange(100), self.at[1])


def walker(walking="walk", name="walker"):
    rows = [
        Row(tick(), walking, None, after="walk"),
        [timeout(3), walking, "rest"],
        ["shoot", "*", "dead"],
    ]
    table = Table([State(walking, defer="later"), "rest", final("dead")], rows, name=name)
    return Machine(table, Sprite, keep=("at", "luck", "target"))


CHEST = Machine(Table(["shut"], [], name="chest"), Chest)


def a_small_world():
    world, machine, luck = World(), walker(), Random(7)
    world.spawn(machine, Sprite()).send("shoot")
    first = world.spawn(machine, Sprite(luck))
    chest = world.spawn(CHEST, Chest(5))
    second = machine.attach(Sprite(luck, [first, first.data, chest.data, world]), world=world)
    first.data.target = second.data
    first.send("later", 1, key="x")
    world.tick(2)
    return world


def future_of(world):
    world.tick(0.5), world.tick(0.5)
    late = world.spawn(CHEST, Chest())
    return world.time, late.id, [(a.id, a.state, a.held, getattr(a.data, "at", 0)) for a in world]


@pytest.mark.parametrize("from_the_fixture", [False, True])
def test_a_loaded_world_goes_on_the_same_with_its_references_and_what_was_shared(from_the_fixture):
    world = a_small_world()
    fixture = ROOT / "tests/fixtures/v1-world.json"
    loaded = load_world(
        fixture.read_bytes() if from_the_fixture else dump_world(world), [CHEST, walker()]
    )
    first, chest, second = loaded
    assert first.data.target is second.data and second.data.target[2] is chest.data
    assert second.data.target == [first, first.data, chest.data, loaded]
    assert future_of(loaded) == future_of(world)
    assert second.data.shoot() and second.data.state == "dead" and second not in loaded


def test_make_renamed_and_migrate():
    made = []
    loaded = load_world(
        dump_world(a_small_world()),
        [CHEST, walker("stroll", "stroller")],
        make=lambda machine, kind: made.append(machine.table.name) or kind(),
        renamed={"walk": "stroll", "walker": "stroller"},
        migrate={"chest": lambda old: {"coins": old["coins"] * 2}},
    )
    assert (made, loaded[1].state, loaded[2].data) == (
        ["stroller", "chest", "stroller"],
        "stroll",
        Chest(10),
    )


def test_what_does_not_fit_is_named_with_its_actor():
    text = dump_world(a_small_world())
    doubled = json.dumps(json.loads(text) | {"next_id": 1})
    for arguments, cause in [
        ((text, [CHEST]), "no machine has a table named 'walker'"),
        ((text, [CHEST, walker("stroll")]), "(?s)actor 1: .*'walk'.*actor 3: "),
        ((text, [CHEST, walker(), walker("stroll")]), "two different machines"),
        ((doubled, [CHEST, walker()]), "out of range"),
        ((dump_snapshot(CHEST, CHEST.initial(Chest())), [CHEST]), "load_snapshot opens it"),
    ]:
        with pytest.raises(SaveError, match=cause):
            load_world(*arguments)


def test_what_could_not_be_loaded_is_refused_when_saving():
    world = a_small_world()
    world.spawn(walker(), Sprite())
    assert dump_world(world)
    rival = world.spawn(walker("stroll"), Sprite())
    with pytest.raises(SaveError, match="two different machines are named 'walker'"):
        dump_world(world)
    world.remove(rival)
    with pytest.raises(SaveError, match="data.target: it refers to an actor.*dump_world"):
        dump_snapshot(walker(), world[1].snapshot())
    world[3].send("shoot")
    world[1].data.target = walker().start(Sprite())
    with pytest.raises(SaveError, match="actor 1: data.target: .*actors that are in one world"):
        dump_world(world)


def test_a_sprite_that_has_died_is_saved_for_as_long_as_another_refers_to_it():
    world, machine = World(), walker()
    oldest, older, forgotten = (world.spawn(machine, Sprite()) for _ in range(3))
    older.data.target, oldest.data.at = oldest.data, (7, 7)
    for _ in range(2):
        world.spawn(machine, Sprite(target=older.data))
    for each in (oldest, older, forgotten):
        each.send("shoot")
    for _ in range(2):  # what was loaded saves again
        text = dump_world(world)
        world = load_world(text, [machine])
        assert len(world) == len(json.loads(text)["departed"]) == 2
        assert world[3].data.target is world[4].data.target
        assert world[3].data.target.target.at == (7, 7)


def test_a_rewind_buffer_does_not_keep_the_dead_for_ever():
    world, machine, past = World(), walker(), deque(maxlen=3)
    first = weakref.ref(world.spawn(machine, Sprite()).data)
    for _ in range(10):
        world.spawn(machine, Sprite())
        past.append(world.snapshot())
        next(iter(world)).send("shoot")
    gc.collect()
    assert first() is None


def test_a_save_holds_only_what_is_kept_and_loads_for_a_new_object():
    machine = walker()
    actor = machine.start(old := Sprite())
    old.target = [old]
    actor.tick(1)
    text = dump_snapshot(machine, actor.snapshot())
    assert json.loads(text)["data"].keys() == {"at", "luck", "target"}
    snapshot = load_snapshot(machine, text, into=(new := Sprite()))
    assert new.at == (0, 0) and machine.resume(snapshot).data is new
    assert (new.at, new.target, new.luck.random()) == (old.at, [new], old.luck.random())
    old.at = None
    actor.restore(load_snapshot(machine, text))
    assert actor.data is old and (old.at, old.target) == (new.at, [old])
