"""Buffered events."""

import pytest

from fsm_games import (
    Machine,
    Outcome,
    Row,
    State,
    Table,
    World,
    cooldown,
    dump_snapshot,
    load_snapshot,
    pop,
    push,
    record,
    replay,
)  # fmt: skip
from helpers import boom, errors_of, start


def machine(states, rows, **data):
    return Machine(Table(states, rows, data=data, name="t"))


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


@pytest.mark.parametrize("presses", [("jump", "attack"), ("attack", "jump")])
def test_presses_keep_their_order_in_one_frame_and_through_a_push_and_a_save(presses):
    air = State("air", buffer={presses[0]: 1})
    hero = State("hero", children=[air, "stunned"], buffer={presses[1]: 1})
    rows = [
        ["stun", "air", push("stunned")],
        ["wake", "stunned", pop()],
        [*presses[:1], "done", None],
    ]
    machine = Machine(Table([hero, "done"], [*rows, [presses[1], "done", None]]))
    actor = machine.start()
    for trigger in (*presses, "stun"):
        actor.send(trigger)
    actor.tick(0.5)  # only the later press ages
    actor = machine.resume(load_snapshot(machine, dump_snapshot(machine, actor.snapshot())))
    actor.send("wake")
    assert actor.held == presses
