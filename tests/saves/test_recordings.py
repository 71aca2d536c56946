import json
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from unittest import mock

import pytest
from hypothesis import given
from transitions import MachineError

from fsm_games import (
    Machine,
    ReplayError,
    Row,
    SaveError,
    State,
    Table,
    World,
    always,
    load_snapshot,
    load_world,
    record,
    replay,
    tick,
    timeout,
)
from fsm_games._inspector.timeline import read_timeline
from fsm_games._table.chart import chart_of
from helpers import ROOT, boom
from random_tables import Counter, act, actions, machines


@dataclass(frozen=True)
class Spell:
    cost: int


@dataclass(frozen=True)
class Mage:
    mana: int = 10

    def pay(self, spell: Spell):
        return Mage(self.mana - spell.cost)


STATES = [State("awake", children=["idle", "casting"]), State("dazed", defer="cast"), "asleep"]
ROWS = [
    Row("cast", "idle", "casting", update="pay"),
    Row(timeout(2), "casting", "idle"),
    Row("sleep", "awake", "asleep"),
    Row("wake", "asleep", "history(awake)"),
    Row("daze", ["awake", "asleep"], "push(dazed)"),
    Row(timeout(1), "dazed", "pop()"),
]


def mage(rows=ROWS):
    return Machine(Table(STATES, rows, name="mage"), Mage)


def a_day_in_the_life(actor):
    actor.send("cast", Spell(3))
    actor.tick(0.5)
    actor.send("daze")
    actor.tick(1.5)
    actor.send("sleep")
    actor.send("daze")
    actor.send("cast", Spell(4))
    actor.tick(0.25)
    return actor.snapshot()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.jsonl"


@pytest.fixture
def day(path):
    actor = mage().start(Mage())
    with record(actor, path):
        return a_day_in_the_life(actor)


def test_a_recording_is_json_lines_and_replays_to_an_equal_snapshot(day, path):
    first = json.loads(path.read_text().splitlines()[1])
    assert (first["trigger"], first["payload"], first["rows"]) == ("cast", {"cost": 3}, [1])
    assert replay(mage(), path) == day


def test_the_version_1_save_and_recording_always_load():
    """These two files stand for what users have on disk. Never write them again."""
    machine, fixtures = mage(), ROOT / "tests/fixtures"
    expected = a_day_in_the_life(machine.start(Mage()))
    assert load_snapshot(machine, (fixtures / "v1-save.json").read_text("utf-8")) == expected
    assert replay(machine, fixtures / "v1-recording.jsonl") == expected


def test_added_rows_that_change_nothing_do_not_matter(day, path):
    assert replay(mage([Row("yawn", "idle", None), *ROWS]), path).states == day.states


@pytest.mark.parametrize(
    ("index", "change", "step", "difference"),
    [
        (0, {"update": ()}, 1, r"data was Mage\(mana=7\), and is now Mage\(mana=10\)"),
        (0, {"conditions": boom}, 1, "now raises ZeroDivisionError"),
        (1, {"trigger": timeout(0.5)}, 2, "now runs out in 'casting'"),
        (5, {"trigger": timeout(3)}, 4, "no such timer"),
        (2, {"dest": "idle"}, 6, "now fires .*awake -> idle"),
        (2, {"trigger": "doze"}, 6, "not in the table"),
    ],
)
def test_a_replay_on_a_changed_table_names_the_first_step_that_differs(
    day, path, index, change, step, difference
):
    rows = [replace(row, **change) if n == index else row for n, row in enumerate(ROWS)]
    with pytest.raises(
        ReplayError, match=f"run.jsonl:{step + 1}: step {step} .*{difference}"
    ) as caught:
        replay(mage(rows), path)
    assert caught.value.step == step


def test_queued_events_failed_steps_and_undo_replay_too(path):
    rows = [
        Row(timeout(1), "idle", "asleep", after=boom),
        Row(timeout(2), "idle", None, after=lambda _, *, actor: actor.send("cast", Spell(1))),
        *ROWS,
    ]
    actor = mage(rows).start(Mage())
    with record(actor, path):
        with pytest.raises(ZeroDivisionError):
            actor.tick(3)
        casting = actor.snapshot()
        actor.send("sleep")
        actor.restore(casting)
    with pytest.raises(ReplayError, match="is given the actor"):
        replay(mage(rows), path)
    trusting = Machine(mage(rows).table, Mage, cosmetic_effects=True)
    assert replay(trusting, path) == casting and casting.data == Mage(9)


def test_a_payload_that_cannot_be_saved_ends_the_recording_and_says_so(path):
    actor = mage().start(Mage())
    with record(actor, path):
        with pytest.raises(SaveError, match="payload of 'sleep'"):
            actor.send("sleep", object())
        actor.send("wake")
    assert replay(mage(), path).state == "idle"


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[:-30] + "\n{}", r"run.jsonl:\d+ is truncated"),
        (lambda text: "", "not an fsm_games recording"),
        (lambda text: text.replace('"version": 6', '"version": 9'), "newer"),
        (lambda text: text.replace('"rows": [1]', '"rows": [99]'), "run.jsonl:2 is damaged"),
        (lambda text: text.replace('"cost"', '"price"'), "step 1 does not fit"),
    ],
)
def test_a_bad_recording_says_where_and_why(day, path, spoil, cause):
    path.write_text(spoil(path.read_text()))
    with pytest.raises(SaveError, match=cause):
        replay(mage(), path)


@pytest.mark.usefixtures("low_limits")
@pytest.mark.parametrize("in_a_world", [False, True])
@given(machine=machines(), script=actions)
def test_any_run_replays_to_an_equal_snapshot(path, in_a_world, machine, script):
    world = World(seed=1)
    try:
        actor = world.spawn(machine, Counter()) if in_a_world else machine.start(Counter(), seed=1)
    except MachineError:
        return
    with record(actor, path):
        for action in script:
            with suppress(MachineError):
                act(world if in_a_world and not isinstance(action, str) else actor, action)
    assert replay(machine, path) == actor.snapshot()


def test_a_recording_cut_anywhere_replays_to_its_last_whole_step(path):
    machine = Machine(Table(["a"], [Row("say", "a", None, update=lambda said, word: said + word)]))
    actor = machine.start("")
    with record(actor, path):
        for word in "é튀x":
            actor.send("say", word)
    whole = path.read_bytes()
    for cut in range(whole.index(b"\n"), len(whole) - 1):
        path.write_bytes(whole[:cut])
        with pytest.warns(UserWarning, match="cut off"):
            assert replay(machine, path).data == "é튀x"[: whole[: cut + 1].count(b"\n") - 1]


def test_after_a_failed_write_the_recording_stops_and_leaves_no_gap(path):
    actor = mage().start(Mage())
    with record(actor, path) as recorder:
        actor.send("sleep")
        with (
            mock.patch.object(recorder._file, "write", side_effect=OSError),
            pytest.raises(OSError),
        ):
            actor.send("wake")
        actor.send("daze")
    with pytest.warns(UserWarning, match="cut off"):
        assert replay(mage(), path).state == "asleep"


@pytest.mark.parametrize(
    ("was", "now", "field"),
    [
        ({"defer": "b"}, {}, "outcome"),
        ({"defer": "b"}, {"defer": "b", "inner": ["y", "x"]}, "entered"),
        ({"defer": "b", "then": "b"}, {"defer": "b"}, "held"),
        ({"extra": ["k"]}, {"extra": ["k"], "more": True}, "states"),
    ],
)
def test_a_replay_compares_each_part_of_a_step(path, was, now, field):
    def machine(defer=(), inner=("x", "y"), then=(), extra=(), more=False):
        main = State(
            "main", children=[State("s", defer=defer), State("p", children=inner, defer=then)]
        )
        beside = [State(name) for name in (*extra, *["added"] * more)]
        rows = [["a", "s", "p"], ["b", "y", None]]
        return Machine(
            Table([State("all", parallel=[main, *beside])], rows, ignore_invalid_triggers=True)
        )

    actor = machine(**was).start()
    with record(actor, path):
        actor.send("b"), actor.send("a")
    with pytest.raises(ReplayError, match=f"differs: {field} was"):
        replay(machine(**now), path)


def test_arguments_event_objects_and_exact_ticks_replay(path):
    def add(total, spell: Spell, *, times: Fraction):
        return total + spell.cost * times

    rows = [
        Row("add", "a", None, update=add),
        Row(Spell, "a", None, update=lambda total, spell: total + spell.cost),
        Row(tick(), "a", None, update=lambda total, dt: total + dt),
    ]
    machine = Machine(Table(["a"], rows), Fraction)
    actor = machine.start(Fraction(0))
    with record(actor, path):
        actor.send("add", Spell(2), times=Fraction(1, 4)), actor.send(Spell(1))
        actor.tick(Fraction(1, 60))
    assert replay(machine, path).data == Fraction(91, 60)


def test_an_actor_removed_at_the_instant_of_its_own_timer_replays(path):
    world = World()
    world.spawn(
        Machine(Table(["a"], [Row(timeout(2), "a", None, after=lambda: world.remove(actor))]))
    )
    actor = world.spawn(mage(), Mage())
    with record(actor, path):
        actor.send("cast", Spell(1))
        world.tick(5)
    assert replay(mage(), path) == actor.snapshot() and actor.state == "casting"


def test_a_worlds_rewind_and_a_waking_replay(path):
    machine, world = mage([Row(always(), "asleep", "idle"), *ROWS]), World()
    actor = world.resume(machine, machine.at("asleep", Mage()))
    with record(actor, path):
        actor.send("cast", Spell(1))
        then = world.snapshot()
        world.tick(5)
        later = world.snapshot()
        world.restore(then), world.restore(later), world.restore(then), world.tick(1)
    assert replay(machine, path) == actor.snapshot()


@pytest.mark.parametrize("keep", [None, "x"])
def test_a_replay_checks_what_updates_do_to_an_object(path, keep):
    class Sprite:
        x = 0

    def hopper(update):
        rows = [Row("hop", "a", None, conditions="x < 2", update=update)]
        return Machine(Table(["a"], rows), Sprite, keep=keep)

    actor = hopper("x += 1").start(Sprite())
    with record(actor, path):
        assert [bool(actor.send("hop")) for _ in range(3)] == [True, True, False]
    assert replay(hopper("x += 1"), path).data.x == 2
    with pytest.raises(ReplayError, match="data.x was 1, and is now 2"):
        replay(hopper("x += 2"), path)


@pytest.mark.parametrize("version", [2, 3, 4])
def test_the_later_saves_and_recordings_always_load(version):
    machine, fixtures = mage(), ROOT / "tests/fixtures"
    expected = a_day_in_the_life(machine.start(Mage()))
    assert load_snapshot(machine, (fixtures / f"v{version}-save.json").read_bytes()) == expected
    assert replay(machine, fixtures / f"v{version}-recording.jsonl") == expected


def test_the_version_2_world_always_loads():
    machine = mage()
    world = load_world((ROOT / "tests/fixtures/v2-world.json").read_bytes(), [machine])
    assert world[0].snapshot() == a_day_in_the_life(machine.start(Mage()))


def test_a_recording_tells_the_page_what_is_suspended():
    timeline = read_timeline(chart_of(mage().table), ROOT / "tests/fixtures/v3-recording.jsonl")
    assert (timeline[0]["suspended"], timeline[-1]["suspended"]) == ([], ["asleep"])


def test_a_save_is_not_called_a_damaged_recording():
    with pytest.raises(SaveError, match="is an fsm_games save, not a recording"):
        replay(mage(), ROOT / "tests/fixtures/v1-save.json")
