"""What a snapshot holds of an ordinary object, with no list."""

import copy
import logging
import pickle
import queue
import sqlite3
import threading
import weakref
from dataclasses import dataclass, field
from unittest import mock

import attrs
import pydantic
import pytest

from fsm_games import Machine, Row, State, Table, TableError, World, always, diagram, record

ORC = Table(
    ["alive", State("dead", final=True)],
    [
        Row("hit", "alive", None, after=lambda orc, damage: setattr(orc, "hp", orc.hp - damage)),
        Row(always(), "alive", "dead", conditions=lambda orc: orc.hp <= 0),
    ],
)


class Orc:
    hp = 10


class Slots:
    __slots__ = ("hp",)

    def __init__(self):
        self.hp = 10


class Guarded:
    _hp = 10
    hp = property(lambda self: self._hp, lambda self, hp: setattr(self, "_hp", max(0, hp)))


@attrs.define
class WithAttrs:
    hp: int = 10


class Model(pydantic.BaseModel):
    hp: int = 10


def a_mock():
    return mock.Mock(hp=10)


@pytest.mark.parametrize("make", [Orc, Slots, Guarded, WithAttrs, Model, a_mock])
def test_undo_brings_back_the_hit_points_with_the_life(make):
    actor = Machine(ORC).start(orc := make())
    before = actor.snapshot()
    actor.send("hit", 10)
    assert actor.done and before.data.hp == 10
    actor.restore(before)
    assert (actor.state, orc.hp) == ("alive", 10) and actor.data is orc


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"hp": 10, "fps": 60}),
        ({"ignore": "fps"}, {"hp": 10, "fps": 1}),
        ({"keep": "hp"}, {"hp": 10, "fps": 1, "scar": True}),
        ({"keep": ()}, {"hp": 1, "fps": 1, "scar": True}),
    ],
)
def test_ignore_and_keep_narrow_it(options, expected):
    orc = Orc()
    vars(orc).update(hp=10, fps=60)
    actor = Machine(ORC, Orc, **options).start(orc)
    before = actor.snapshot()
    vars(orc).update(hp=1, fps=1, scar=True)
    actor.restore(before)
    assert vars(orc) == expected


def test_a_world_refuses_to_keep_nothing_and_nobody_takes_both_lists():
    with pytest.raises(TableError, match="leave keep out"):
        World(Orc(), keep=())
    with pytest.raises(TableError, match="not both"):
        Machine(ORC, Orc, keep="hp", ignore="fps")


def test_a_resource_is_pointed_at_again_and_never_entered():
    orc, jobs = Orc(), queue.Queue()
    orc.tools = tools = [jobs, threading.Lock(), logging.getLogger(), sqlite3.connect(":memory:")]
    world, expected = World(orc), list(tools)
    before = world.snapshot()
    jobs.put("later"), tools.clear()
    world.restore(before)
    assert orc.tools == expected and jobs.get_nowait() == "later"
    tools[-1].close()


def test_a_frozen_class_with_a_list_inside_is_an_object():
    @dataclass(frozen=True)
    class Pack:
        hp: int = 10
        loot: list = field(default_factory=list)

    actor = Machine(ORC).start(pack := Pack())
    before = actor.snapshot()
    pack.loot.append("axe")
    actor.restore(before)
    assert pack.loot == []


def test_what_would_be_half_right_is_refused_by_its_path():
    actor = Machine(ORC).start(orc := Orc())
    orc.past = [actor.snapshot()]
    with pytest.raises(ValueError, match=r"Orc.past\[0\] is a snapshot of this very.*ignore"):
        actor.snapshot()
    orc.past = {"boss": Machine(ORC).start(Orc())}
    with pytest.raises(ValueError, match=r"Orc.past\['boss'\] is another actor.*World"):
        actor.snapshot()
    orc.past = [(step for step in "abc")]
    with pytest.raises(TypeError, match=r"Orc.past\[0\] is a generator.*ignore"):
        actor.snapshot()


def test_a_listener_never_fails_a_step_and_a_stored_step_never_lies():
    actor, stored, read = Machine(ORC).start(orc := Orc()), [], []
    actor.listen(stored.append)
    actor.send("hit", 1)
    actor.listen(lambda step: read.append(step.snapshot))
    actor.send("hit", 1)
    orc.moves = (step for step in "abc")
    assert actor.send("hit", 1) and (orc.hp, read[0].data.hp) == (7, 8)
    with pytest.raises(ValueError, match="read step.snapshot inside the listener"):
        _ = stored[0].snapshot.data
    with pytest.raises(TypeError, match="Orc.moves"):
        _ = read[1].data


def test_resume_leaves_alone_an_object_that_another_actor_runs():
    machine = Machine(ORC)
    actor = machine.start(orc := Orc())
    before = actor.snapshot()
    actor.send("hit", 3)
    twin = machine.resume(before)
    twin.send("hit", 1)
    assert (orc.hp, twin.data.hp) == (7, 9)


def test_a_snapshot_of_an_object_copies_and_pickles():
    rows = [Row("hit", "alive", None, update="hp -= 1")]
    machine = Machine(Table(["alive"], rows), Orc)
    now = machine.step(machine.initial(Orc()), "hit")
    assert pickle.loads(pickle.dumps(now)).data.hp == copy.deepcopy(now).data.hp == 9


def test_data_that_no_snapshot_can_hold_is_still_drawn_and_recorded(tmp_path):
    actor = Machine(ORC).start(game := Orc())
    game.world, game.moves = World(), (step for step in "abc")
    with record(actor, tmp_path / "run.jsonl"):
        actor.send("hit", 4)
    assert "alive" in diagram(actor) and '"hp", "6"' in (tmp_path / "run.jsonl").read_text()


def test_declared_data_that_is_given_a_list_is_an_object():
    table = Table(["a"], [Row("take", "a", None, update="bag = payload")], data={"bag": None})
    (actor := Machine(table).start()).send("take", ["rope"])
    before = actor.snapshot()
    actor.data.bag.append("lamp"), actor.restore(before)
    assert actor.data.bag == ["rope"]


class Button:
    def __init__(self):
        self.clicks, self.log = 0, []
        self.on_click = lambda: setattr(self, "clicks", self.clicks + 1)
        self.on_press = lambda log=self.log: log.append("press")
        self.me = weakref.proxy(self)

    def press(self):
        self.on_click()
        self.on_press()
        self.me.clicks += 10


@pytest.mark.parametrize("what_ifs", [0, 1])
def test_the_closures_and_weak_references_of_a_copy_lead_to_the_copy(what_ifs):
    machine = Machine(Table(["up"], [Row("press", "up", None, update="press")]), Button)
    first = machine.start(Button())
    snapshot = machine.step(first.snapshot(), "press") if what_ifs else first.snapshot()
    snapshot.data.press()
    second = machine.resume(snapshot)
    second.send("press")
    assert (first.data.clicks, first.data.log) == (0, [])
    assert (second.data.clicks, len(second.data.log)) == (11 + 11 * what_ifs, 1 + what_ifs)
