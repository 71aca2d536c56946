"""Cooldowns, and the checks on guard forms."""

import json
from datetime import timedelta

import pytest

from fsm_games import (
    Machine,
    Row,
    State,
    Table,
    World,
    always,
    cooldown,
    dump_snapshot,
    load_snapshot,
    push,
    timeout,
    weight,
)  # fmt: skip
from helpers import boom, errors_of, start


def machine(states, rows, **data):
    return Machine(Table(states, rows, data=data, name="t"))


def gun(length=2, dest=None, *more):
    row = Row("fire", "a", dest, conditions=cooldown(length), update="shots += 1")
    return machine(["a", "b"], [*more, row, ["back", "b", "a"]], shots=0, wait=3)


def test_forms_spell_themselves():
    assert cooldown(timedelta(seconds=2), "dodge") == "cooldown(2, dodge)"
    assert (cooldown("max(a, b)"), weight(0.5)) == ("cooldown(max(a, b))", "weight(0.5)")


@pytest.mark.parametrize(("length", "seconds"), [(2, 2), ("wait", 3), ("max(shots, 0.5)", 1)])
def test_a_cooldown_is_exact_to_the_frame_and_is_read_after_the_update(length, seconds):
    actor = gun(length).start()
    actor.send("fire")
    assert actor.options()[0].time_left == seconds == actor.next_timeout
    frames = 0
    while not actor.send("fire"):
        actor.tick(1 / 30)
        frames += 1
    assert frames == 30 * seconds


def test_rows_share_a_cooldown_by_name_and_a_failed_step_starts_none():
    rows = [Row(on, "a", None, conditions=cooldown(1, "global")) for on in "xy"]
    actor = start(["a"], [*rows, Row("z", "a", None, conditions=cooldown(1, "global"), after=boom)])
    with pytest.raises(ZeroDivisionError):
        actor.send("z")
    assert actor.send("x") and not actor.send("y")
    with pytest.raises(ValueError, match="did you mean 'global'"):
        actor.time_left("globl")


@pytest.mark.parametrize(
    ("edited", "left"), [((5,), 4), ((0.5,), 0), ((2, "b", ["x", "a", "a"]), 1)]
)
def test_a_cooldown_keeps_its_spent_time_through_an_edit(edited, left):
    actor = gun().start()
    actor.send("fire"), actor.tick(1)
    assert gun(*edited).adopt(actor.snapshot()).next_timeout == left


def test_a_machine_that_is_done_has_no_cooldown_left():
    rows = [Row(on, "a", dest, conditions=cooldown(1)) for on, dest in (("x", None), ("y", "end"))]
    actor = start(["a", State("end", final=True)], rows)
    assert actor.send("x") and actor.send("y") and actor.next_timeout is None


def test_a_timeout_as_long_as_its_cooldown_always_passes():
    rows = [Row(timeout(1), "a", "=", conditions=cooldown(1), update="n += 1")]
    actor = machine(["a"], rows, n=0).start()
    actor.tick(5)
    assert actor.data.n == 5


def test_a_waiting_actor_with_a_cooldown_is_not_visited():
    world, asked = World(), []
    rows = [Row(always(), "a", None, conditions=[lambda: asked.append(1) or True, cooldown(1)])]
    world.spawn(Machine(Table(["a"], rows)))
    asked.clear()
    for _ in range(59):
        world.tick(1 / 60)
    assert not asked
    world.tick(1 / 60)
    assert asked


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"after": cooldown(1)}, "goes under conditions"),
        ({"unless": weight(1)}, "cannot stand in unless"),
        ({"conditions": [weight(1), weight(2)]}, "two weights"),
        ({"conditions": "n > 1 and cooldown(1)"}, "a guard of its own"),
        ({"conditions": weight(-1)}, "0 or more"),
        ({"conditions": weight("m")}, "did you mean|not an attribute"),
    ],
)
def test_a_form_that_cannot_work_is_refused(columns, cause):
    [error] = errors_of(machine, ["a"], [Row("go", "a", None, **columns)], n=0)
    assert any(part in error for part in cause.split("|"))


def cooled(trigger="use", source="a", dest=None, seconds=10, name=None, guard=()):
    return Row(trigger, source, dest, conditions=[*guard, cooldown(seconds, name)])


SLAM, VOLLEY = cooled(dest="b", guard=["true"]), cooled(dest="c", seconds=3)
EDITS = {
    "retuned, beside a longer one of its name": (
        [cooled(seconds=1, name="arm"), cooled("ult", seconds=60, name="arm")],
        [cooled(seconds=1.5, name="arm"), cooled("ult", seconds=60, name="arm")],
        {0: 1.5, 1: 1.5},
    ),
    "deleted from its row": ([SLAM, VOLLEY], [Row("use", "a", "b"), VOLLEY], {}),
    "deleted with its row": ([SLAM, VOLLEY], [VOLLEY], {}),
    "reordered": (
        [cooled(guard=["true"]), cooled(seconds=1)],
        [cooled(seconds=1), cooled(guard=["true"])],
        {1: 10},
    ),
    "given another dest": ([SLAM, VOLLEY], [cooled(guard=["true"]), VOLLEY], {0: 10}),
    "given another source": ([SLAM], [cooled(source=["a", "c"], dest="b")], {0: 10}),
    "given a name": ([SLAM], [cooled(dest="b", name="slam")], {0: 10}),
    "its row gone, its name not": (
        [cooled(name="arm"), cooled("ult", seconds=60, name="arm")],
        [cooled("ult", seconds=60, name="arm")],
        {0: 10},
    ),
}


def time_left_after_an_edit(old, new, states=("a", "b", "c"), renamed=None):
    """By the index of each row of the new table that is cooling."""
    back = Row("back", "*", "a")
    before, after = (
        Machine(Table(["a", "b", "c"], [*old, back])),
        Machine(Table(states, [*new, back])),
    )
    actor = before.start()
    actor.send("use"), actor.send("back")
    loaded = after.resume(load_snapshot(after, dump_snapshot(before, actor.snapshot()), renamed))
    return {new.index(each.row): each.time_left for each in loaded.options() if each.time_left}


@pytest.mark.parametrize("edit", EDITS)
def test_a_running_cooldown_stays_with_its_row_through_an_edit(edit):
    old, new, cooling = EDITS[edit]
    assert time_left_after_an_edit(old, new) == cooling


def test_a_cooldown_follows_a_renamed_trigger_and_a_renamed_pushed_state():
    old, new = cooled(dest=push("b"), name="use"), cooled("cast", dest=push("menu"), name="use")
    renamed = {"use": "cast", "b": "menu"}
    assert time_left_after_an_edit([old], [new], ["a", "menu", "c"], renamed) == {0: 10}
    old, new = cooled(dest=push("b")), cooled("cast", dest=push("menu"))
    assert time_left_after_an_edit([old], [new], ["a", "menu", "c"], renamed) == {0: 10}


def test_a_timeout_whose_rows_can_all_be_cooling_gets_a_warning():
    rows = [cooled(timeout(1), dest="b"), cooled(timeout(1), dest="c"), Row("back", "*", "a")]
    [warning] = Table(["a", "b", "c"], rows).warnings
    assert warning.kind == "cooldown" and "waits again" in warning
    assert not Table(["a", "b", "c"], [*rows, Row(timeout(1), "a", "=")]).warnings


def test_a_save_holds_only_the_rows_that_its_cooldown_could_be_mistaken_for():
    states = [f"s{number}" for number in range(200)]
    machine = Machine(
        Table(states, [Row("cast", at, None, conditions=cooldown(5)) for at in states])
    )
    (actor := machine.start()).send("cast")
    text = dump_snapshot(machine, actor.snapshot())
    assert len(json.loads(text)["rows"]) == 1 and load_snapshot(machine, text).next_timeout == 5
