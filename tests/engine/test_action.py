"""Cooldowns, weights, buffers, stopwatches and slow motion."""

import copy
from collections import Counter
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction

import pytest

from fsm_games import (
    Machine,
    Outcome,
    Row,
    State,
    Table,
    World,
    always,
    cooldown,
    dump_snapshot,
    dump_world,
    load_snapshot,
    load_world,
    pop,
    push,
    record,
    replay,
    tick,
    timeout,
    weight,
)  # fmt: skip
from helpers import boom, errors_of, regions, start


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


def loot(trigger="open", **data):
    rows = [
        Row(trigger, "a", None, conditions="sure", update="got = 'sure'"),
        Row(trigger, "a", None, conditions=weight("n"), update="got = 'x'"),
        Row(trigger, "a", None, unless="n", update="got = 'plain'"),
        Row(trigger, "a", None, conditions=weight(1), update="got = 'y'"),
        Row(trigger, "p", None, conditions=weight(99), update="got = 'outer'"),
    ]
    return machine(
        [State("p", children=["a"])],
        rows[: 5 if trigger == "open" else 4],
        **{"sure": False, "n": 3, "got": ""} | data,
    )


@pytest.mark.parametrize("trigger", ["open", tick()])
@pytest.mark.parametrize(
    ("data", "shares"),
    [({}, {"x": 0.75, "y": 0.25}), ({"n": 0}, {"plain": 1}), ({"sure": True}, {"sure": 1})],
)
def test_luck_picks_only_when_the_first_passing_row_has_a_weight_and_within_its_source(
    trigger, data, shares
):
    actor, found = World(seed=3).spawn(loot(trigger, **data)), Counter()
    for _ in range(1000):
        actor.send(trigger) if trigger == "open" else actor.world.tick(1)
        found[actor.data.got] += 1 / 1000
    assert found == pytest.approx(shares, abs=0.04)


def test_options_have_chances_and_still_unpack_into_five():
    options = loot().start().options()
    assert [each.chance for each in options] == [None, 0.75, None, 0.25, None]
    assert not options[4].open and len(options[0]) == 5


def test_a_negative_weight_from_the_data_is_an_error():
    with pytest.raises(ValueError, match="row 2 .*'weight\\(n\\)' is -1"):
        loot(n=-1).start().send("open")


def draws(actor):
    return "".join(actor.send("open") and actor.data.got for _ in range(24))


def test_a_seed_gives_the_same_draws_on_every_python_and_no_seed_differs():
    assert draws(loot().start(seed=1)) == "xyyxyxxxxxxxxxxxxxxxxxxx"
    assert len({draws(loot().start()) for _ in range(5)}) > 1


def test_an_actor_spawned_after_a_rewind_a_load_or_a_copy_has_the_same_luck():
    world, chest = World(), loot()
    world.spawn(chest)
    then, others = world.snapshot(), [load_world(dump_world(world), [chest]), copy.deepcopy(world)]
    once = draws(world.spawn(chest))
    world.restore(then)
    assert {draws(each.spawn(chest)) for each in (world, *others)} == {once}


def sword(*more, **data):
    return machine(
        [State("up", buffer={"hit": 1}, children=["busy", "free"]), "down"],
        [Row("hit", "free", "busy", update="last = payload"), ["ready", "busy", "free"], *more],
        last=0, **data,
    )  # fmt: skip


def test_only_the_latest_press_is_held_and_it_fires_as_a_step_of_its_own():
    actor, steps = sword().start(), []
    assert actor.why_not("hit").endswith("'up' buffers it for 1 s")
    actor.send("hit", 1), actor.tick(0.9), actor.send("hit", 2), actor.tick(0.9)
    actor.listen(steps.append)
    actor.send("ready")
    assert [(each.trigger, each.payload) for each in steps] == [("ready", None), ("hit", 2)]
    assert (actor.state, actor.held) == ("busy", ())


@pytest.mark.parametrize(("dest", "back", "last"), [("down", "up", 0), (push("down"), pop(), 7)])
def test_a_press_goes_when_its_state_is_left_and_waits_while_that_is_suspended(dest, back, last):
    game = sword(["fall", "up", dest], ["rise", "down", back])
    actor = game.start()
    actor.send("hit", 7), actor.send("fall"), actor.tick(5)
    actor = game.resume(load_snapshot(game, dump_snapshot(game, actor.snapshot())))
    actor.send("rise"), actor.send("ready")
    assert actor.data.last == last


@pytest.mark.parametrize("guard", ["elapsed >= 0.5", cooldown(0.5, "c")])
@pytest.mark.parametrize("frames", [1, 60])
def test_a_press_fires_when_time_opens_a_guard_and_that_replays(guard, frames, tmp_path):
    rows = [Row("hit", "a", "=", conditions=guard, update="n += 1")]
    game, world = machine([State("p", buffer={"hit": 0.6}, children=["a"])], rows, n=0), World()
    actor = world.spawn(game)
    with record(actor, tmp_path / "r"):
        while actor.send("hit") is Outcome.FIRED:
            pass
        before = actor.data.n
        for _ in range(frames):
            world.tick(1 / frames)
    assert actor.data.n == before + 1 and replay(game, tmp_path / "r") == actor.snapshot()


def test_a_press_is_dropped_with_a_state_that_has_no_timer_of_its_own():
    actor = start([State("a", buffer={"hit": 1}), "b"], [["go", "a", "b"], ["hit", "b", "a"]])
    actor.send("hit"), actor.send("go")
    assert (actor.state, actor.held) == ("b", ())


def test_a_buffered_event_that_raises_is_not_tried_again():
    rows = [Row("hit", "b", None, conditions=boom), ["go", "a", "b"]]
    actor = start([State("p", buffer={"hit": 1}, children=["a", "b"])], rows)
    actor.send("hit")
    with pytest.raises(ZeroDivisionError):
        actor.send("go")
    actor.tick(0.5)
    assert (actor.state, actor.held) == ("b", ())


@pytest.mark.parametrize(
    ("buffer", "cause"),
    [({"hti": 1}, "did you mean 'hit'"), ({"hit": 0}, "above 0"), ("hit", "maps")],
)
def test_a_buffer_is_checked(buffer, cause):
    assert cause in errors_of(Table, [State("a", buffer=buffer)], [["hit", "a", None]])[0]


def test_elapsed_is_of_the_rows_source_or_the_callbacks_own_state():
    def says(word):
        return lambda log, *, elapsed: log.append((word, elapsed))

    states = [State("p", children=[State("a", on_exit=says("exit"), on_enter=says("enter"))])]
    rows = [["redo", "a", "="], Row("go", "p", "=", before=says("before"), after=says("after"))]
    actor = start(states, rows, [])
    actor.tick(2), actor.send("redo"), actor.tick(1), actor.data.clear(), actor.send("go")
    assert actor.data == [("before", 3), ("exit", 1), ("enter", 0), ("after", 3)]
    actor.send("go", elapsed="sent")
    assert actor.data[-1] == ("after", "sent")


def test_only_a_state_that_asks_keeps_a_stopwatch():
    actor = start([regions(x=[State("a", timed=True)], y=["b"])], [])
    for _ in range(6):
        actor.tick(1 / 30)
    assert (actor.elapsed("a"), actor.next_timeout, actor.time_left("a")) == (0.2, None, None)
    with pytest.raises(ValueError, match="timed=True"):
        actor.elapsed("b")


def test_data_with_its_own_words_plays_as_before():
    class Old(list):
        elapsed = 5

        def cooldown(self, seconds):
            self.append(seconds)

        def note(self, *, elapsed="mine"):
            self.append(elapsed)

    actor = start(
        ["a"], [Row("go", "a", None, conditions="elapsed", after=["cooldown(3)", "note"])], Old()
    )
    assert actor.send("go") and actor.data == [3, "mine"]


@pytest.mark.parametrize("speed", [2, 0.25, Fraction(1, 3), 0])
@pytest.mark.parametrize("in_a_world", [False, True])
def test_speed_scales_timers_and_dt_and_is_rewound(speed, in_a_world, tmp_path):
    rows = [
        Row(tick(), "a", None, conditions="true", update="t += payload"),
        Row(timeout(1), "a", "=", update="n += 1"),
    ]
    game, world = machine(["a"], rows, t=0, n=0), World()
    actor = world.spawn(game) if in_a_world else game.start()
    clock = world if in_a_world else actor
    clock.tick(0.5)
    then = world.snapshot()
    with record(actor, tmp_path / "r"):
        actor.speed = speed
        for _ in range(12):
            clock.tick(1)
    assert (actor.data.n, actor.data.t) == (12 * speed, pytest.approx(0.5 + 12 * speed))
    assert actor.next_timeout == 0.5 and replay(game, tmp_path / "r") == actor.snapshot()
    if in_a_world:
        assert world.next_timeout == (pytest.approx(0.5 / speed) if speed else None)
        world.restore(then)
        assert actor.speed == 1


@pytest.mark.parametrize(("dt", "speed"), [(Decimal("0.5"), 0.5), (0.5, Decimal("0.5"))])
def test_a_decimal_and_a_float_scale_each_other(dt, speed):
    actor = machine(["a"], [Row(tick(), "a", None, update="t += payload")], t=0).start()
    actor.speed = speed
    actor.tick(dt)
    assert actor.data.t == 0.25


def test_an_effect_may_set_the_speed_and_a_bad_one_is_refused():
    rows = [
        Row(timeout(1), "a", "b", after=lambda *, actor: setattr(actor, "speed", 0.5)),
        [timeout(1), "b", "a"],
    ]
    actor = World().spawn(Machine(Table(["a", "b"], rows)))
    actor.world.tick(2.5)
    assert (actor.state, actor.next_timeout) == ("b", 0.25)
    with pytest.raises(ValueError, match="speed"):
        actor.speed = -1
