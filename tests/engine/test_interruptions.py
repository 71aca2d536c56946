"""A second thread, and Ctrl-C."""

import itertools
import sys
import threading
from contextlib import suppress
from functools import partial

import pytest
from greenlet import greenlet

from fsm_games import (
    Machine,
    Outcome,
    Row,
    State,
    Table,
    World,
    dump_snapshot,
    pop,
    push,
    record,
    replay,
    tick,
    timeout,
)
from helpers import start


def on_another_thread(work):
    results = []

    def run():
        try:
            results.append(work())
        except RuntimeError as error:
            results.append(error)

    thread = threading.Thread(target=run)
    thread.start()
    thread.join()
    return results[0]


@pytest.mark.parametrize("trigger", ["go", tick()])
@pytest.mark.parametrize("queues_first", [False, True])
def test_a_second_thread_is_refused_while_a_step_runs(trigger, queues_first):
    def meanwhile(log, *, actor):
        if queues_first:
            assert actor.send("own") is Outcome.QUEUED
        # This one is inside a step too, but of another actor.
        other = start(["a"], [Row("go", "a", None, after=lambda: actor.send("stray"))])
        for work in (lambda: actor.send("stray"), lambda: actor.tick(1), lambda: other.send("go")):
            log.append(type(on_another_thread(work)))

    rows = [Row(trigger, "a", None, after=meanwhile), ["own", "a", None], ["stray", "a", "b"]]
    actor = start(["a", "b"], rows, [])
    actor.send("go") if trigger == "go" else actor.tick(1)
    assert actor.data == [RuntimeError] * 3 and actor.state == "a"
    assert on_another_thread(lambda: actor.send("stray")) is Outcome.FIRED


def test_a_second_thread_cannot_spawn_into_a_busy_world():
    world = World()
    effect = lambda log: log.append(on_another_thread(lambda: world.spawn(machine, [])))  # noqa: E731
    machine = Machine(Table(["a"], [Row("go", "a", None, after=effect)]))
    actor = world.spawn(machine, [])
    actor.send("go")
    assert isinstance(actor.data[0], RuntimeError) and len(world) == 1


def test_a_send_from_a_greenlet_inside_an_effect_is_queued():
    def switch(log, *, actor):
        log.append(greenlet(actor.send).switch("on"))

    actor = start(["a", "b"], [Row("go", "a", None, after=switch), ["on", "a", "b"]], [])
    actor.send("go")
    assert (actor.data, actor.state) == ([Outcome.QUEUED], "b")


def interrupted_at(moment, work):
    """Raise KeyboardInterrupt at the nth call or return, which is where Python takes signals."""
    count = itertools.count()

    def strike(frame, event, _):
        is_ours = frame.f_globals.get("__name__", "").startswith(("fsm_games", "transitions"))
        if event in ("call", "c_return") and is_ours and next(count) == moment:
            raise KeyboardInterrupt

    sys.setprofile(strike)
    try:
        work()
    except KeyboardInterrupt:
        return True
    finally:
        sys.setprofile(None)
    return None if next(count) > moment else False  # None: it struck, and was swallowed


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("in_a_world", [False, True])
@pytest.mark.parametrize("by_send", [False, True])
def test_after_ctrl_c_anywhere_nothing_is_lost_and_all_can_be_saved(in_a_world, by_send):
    machine = Machine(
        Table(
            ["up", State("stunned", defer="coin"), "rested"],
            [
                Row("stun", "up", push("stunned")),
                Row(timeout(1), "stunned", pop()),
                Row("cure", "stunned", pop()),
                Row("coin", "up", None, update=lambda purse, coin: f"{purse}{coin}"),
                Row(timeout(5), "up", "rested"),
                Row(tick(), "up", None, conditions=lambda: False),
            ],
        )
    )
    for moment in itertools.count():
        world = World()
        actors = [world.spawn(machine, "") for _ in "ab"] if in_a_world else [machine.start("")]
        clock = world if in_a_world else actors[0]
        for actor in actors:
            actor.send("stun"), actor.send("coin", 1), actor.send("coin", 2)
        work = (lambda: actors[0].send("cure")) if by_send else (lambda: clock.tick(1.5))  # noqa: B023
        was_struck = interrupted_at(moment, work)
        for actor in actors:
            dump_snapshot(machine, actor.snapshot())
        clock.tick(1)
        assert [(actor.state, actor.data) for actor in actors] == [("up", "12")] * len(actors), (
            moment
        )
        clock.tick(5)
        assert {actor.state for actor in actors} == {"rested"}
        if was_struck is False:
            break
    assert moment > 40


@pytest.mark.parametrize("in_a_world", [False, True])
def test_ctrl_c_is_never_swallowed_and_leaves_a_recording_that_plays(tmp_path, in_a_world):
    rows = [Row("go", "a", "b", update="n += 1"), Row("go", "b", "a", update="n += 1")]
    machine, path = Machine(Table(["a", "b"], rows, data={"n": 0})), tmp_path / "run.jsonl"
    for moment in itertools.count():
        actor = World().spawn(machine) if in_a_world else machine.start()
        with record(actor, path):
            actor.send("go"), actor.send("go")
            was_struck = interrupted_at(moment, partial(actor.send, "go"))
            actor.send("go")
        assert was_struck is not None and replay(machine, path) == actor.snapshot(), moment
        if not was_struck:
            break
    assert moment > 40


@pytest.mark.parametrize("in_a_world", [False, True])
def test_each_send_from_many_threads_counts_or_raises(in_a_world):
    rows = [Row("go", "even", "odd", update="n += 1"), Row("go", "odd", "even", update="n += 1")]
    machine = Machine(Table(["even", "odd"], rows, data={"n": 0}))
    actor, fired, wrong = World().spawn(machine) if in_a_world else machine.start(), [], []
    actor.listen(
        lambda step: (actor.data.n % 2 == 1) == (actor.state == "odd") or wrong.append(step)
    )

    def send():
        for _ in range(4000):
            with suppress(RuntimeError):
                fired.append(actor.send("go"))

    threads, usual = [threading.Thread(target=send) for _ in range(4)], sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    [each.start() for each in threads], [each.join() for each in threads]
    sys.setswitchinterval(usual)
    assert fired == [Outcome.FIRED] * actor.data.n and not wrong
