import math
import threading

import pytest
from transitions import MachineError

from fsm_games import LimitError, Machine, Row, State, Table, always, pop, push, tick, timeout
from helpers import boom, final, never, note, regions, start


def frames_until_done(seconds, rate):
    actor, frames = start(["lit", final("gone")], [[timeout(seconds), "lit", "gone"]]), 0
    while not actor.done:
        actor.tick(1 / rate)
        frames += 1
    return frames


def test_timers_are_frame_exact():
    rates = range(1, 361)
    assert [frames_until_done(1, rate) for rate in rates] == list(rates)
    assert [frames_until_done(60, rate) for rate in (30, 144, 360)] == [1800, 8640, 21600]
    assert frames_until_done(0.3, 60) == 18


def test_a_repeating_timer_does_not_drift_or_start_a_thread():
    threads = threading.active_count()
    actor = start(["a"], [Row(timeout(0.25), "a", "=", update=lambda n: n + 1)], 0)
    for _ in range(700):
        actor.tick(1 / 7)
    assert (actor.data, threading.active_count()) == (400, threads)


def test_one_long_tick_walks_a_chain_with_each_timer_at_its_own_instant():
    actor = start(list("abc"), [[timeout(1), s, d] for s, d in ("ab", "bc", "ca")])
    steps = []
    actor.listen(steps.append)
    actor.tick(3.5)
    assert [(step.time, step.entered) for step in steps[:3]] == [
        (1, ("b",)),
        (2, ("c",)),
        (3, ("a",)),
    ]


def test_timers_fire_in_time_order_and_ties_in_row_order():
    rows = [
        Row(timeout(t), state, None, after=note(f"{state}{t}"))
        for t, state in ((2, "b"), (2, "a"), (1, "a"))
    ]
    actor = start([regions(x=["a"], y=["b"])], rows, [])
    actor.tick(9)
    assert actor.data == ["a1", "b2", "a2"]


def test_equal_timeouts_on_a_state_share_a_timer_that_is_tried_once():
    rows = [
        Row(timeout(1), "a", None, conditions=never),
        *(Row(timeout(1), s, None, after=note(s)) for s in "aap"),
    ]
    actor = start([State("p", children=["a"])], rows, [])
    actor.tick(9)
    assert actor.data == ["a", "p"]


@pytest.mark.parametrize(("trigger", "state"), [("stay", "z"), ("inner", "z"), ("again", "a")])
def test_only_entering_again_restarts_a_timer(trigger, state):
    rows = [[timeout(1), "p", "z"], ["stay", "p", None], ["inner", "a", "b"], ["again", "p", "="]]
    actor = start([State("p", children=["a", "b"]), "z"], rows)
    actor.tick(0.5)
    actor.send(trigger)
    actor.tick(0.5)
    assert actor.state == state


def test_a_suspended_timer_stands_still():
    actor = start(
        ["cast", "stun", "idle"],
        [[timeout(1), "cast", "idle"], ["hit", "cast", push("stun")], [timeout(5), "stun", pop()]],
    )
    actor.tick(0.75)
    actor.send("hit")
    assert [actor.tick(dt) or actor.state for dt in (5.125, 0.125)] == ["cast", "idle"]


def test_a_failed_timeout_is_used_up_and_later_timers_still_fire():
    actor = start(list("abc"), [Row(timeout(1), "a", "b", after=boom), [timeout(2), "a", "c"]])
    with pytest.raises(ZeroDivisionError):
        actor.tick(3)
    assert actor.state == "c"


def test_runaway_timeouts_are_stopped_and_named():
    actor = start(["a", "b"], [[timeout(0), "a", "="], ["stop", "a", "b"]])
    with pytest.raises(LimitError, match=r"row 1 \('timeout\(0\)'\)"):
        actor.tick(1)
    assert actor.send("stop")


@pytest.mark.parametrize("dt", [-1, math.inf, math.nan])
def test_a_bad_dt_is_a_value_error(dt):
    with pytest.raises(ValueError, match="dt"):
        start(["a"], []).tick(dt)


def test_time_cannot_pass_inside_a_callback():
    with pytest.raises(MachineError, match="inside a callback"):
        start([State("a", on_enter=lambda _, *, actor: actor.tick(1))], [])


def ticking(source, dest=None, **more):
    return Row(tick(), source, dest, after=note(source), **more)


def ticked(states, *rows):
    actor = start(states, rows, [])
    actor.tick(1)
    return " ".join(actor.data), actor.states


def test_every_active_state_ticks_once_outermost_first():
    rows = [ticking(name) for name in ("b", "a", "a", "y", "both")]
    assert ticked([regions(x=["a"], y=["b"])], *rows)[0] == "both a y b"


def test_a_state_left_or_entered_during_the_pass_is_skipped():
    states = [State("p", children=["a", "b"])]
    assert ticked(states, ticking("p", "b"), ticking("a"), ticking("b")) == ("p", ("b",))
    assert ticked(states, ticking("p", "a"), ticking("a")) == ("p", ("a",))
    assert ticked(states, ticking("p", push("b")), ticking("a")) == ("p", ("b",))


def test_always_rows_follow_each_tick_row():
    states = [
        State("p", children=[State("q", children=["a", State("b", on_exit=note("-b"))]), "c"])
    ]
    rows = [ticking("p"), Row(always(), "a", "b", conditions=bool), ticking("q", "c"), ticking("a")]
    assert ticked(states, *rows) == ("p -b q", ("c",))


def test_timers_come_before_the_pass_and_the_pass_is_one_transaction():
    rows = [
        [timeout(1), "z", "p"],
        Row(tick(), "p", None, update=lambda n, dt: n + dt),
        Row(tick(), "a", None, after=boom),
    ]
    actor = start(["z", State("p", children=["a"])], rows, 0)
    with pytest.raises(ZeroDivisionError):
        actor.tick(1)
    assert (actor.state, actor.data) == ("a", 0)


def test_a_tick_pass_goes_on_past_a_state_that_was_left_and_then_releases_what_is_held():
    left = State("left", children=[State("out", children=["in"], defer="go"), "away"])
    right = State("right", children=["first", "second", "third", "last"])
    rows = [
        [tick(), "out", "away"],
        [tick(), "in", "="],
        [tick(), "first", "second"],
        [always(), "second", "third"],
        [always(), "third", "last"],
        ["go", "away", None],
    ]
    actor = Machine(Table([State("both", parallel=[left, right])], rows)).start()
    actor.send("go")
    steps = []
    actor.listen(steps.append)
    actor.tick(1)
    assert [step.rows for step in steps] == [(1, 3, 4, 5), (6,)]
