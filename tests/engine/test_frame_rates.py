"""What happens does not depend on how time is cut into frames, nor on saves, rewinds and edits."""

from contextlib import suppress
from dataclasses import replace
from random import Random

import pytest
from hypothesis import given, reject
from hypothesis import strategies as st
from transitions import MachineError

from fsm_games import (
    Machine,
    Row,
    State,
    Table,
    TableError,
    World,
    dump_world,
    load_world,
    tick,
    timeout,
)
from random_tables import TRIGGERS, Counter, machines

pytestmark = pytest.mark.usefixtures("low_limits")
RATES = [1, 24, 30, 60, 120, 144]


@pytest.mark.parametrize("fps", RATES)
@pytest.mark.parametrize("restarts", [False, True])
def test_timers_that_are_due_together_go_in_row_order(fps, restarts):
    rows = [Row(timeout(2), "quiz", "over"), Row(timeout(1), "ask", "=", update="n += 1")]
    states = [State("quiz", children=["ask"]), "over"]
    quiz = Machine(Table(states, [*rows, ["again", "ask", "="]], data={"n": 0})).start()
    for frame in range(3 * fps):
        if restarts and frame == fps:
            quiz.send("again")
        quiz.tick(1 / fps)
    assert quiz.data.n == 1


@pytest.mark.parametrize("fps", RATES)
def test_actors_that_are_due_together_go_in_spawn_order(fps):
    def sleeper(seconds):
        return Machine(Table(["a", "b"], [Row(timeout(seconds), "a", "b"), ["snooze", "a", "="]]))

    world, order = World(), []
    actors = [world.spawn(sleeper(seconds)) for seconds in (3, 2, 3)]
    world.listen(lambda step: step.snapshot.state == "b" and order.append(step.actor.id))
    for frame in range(3 * fps):
        if frame == fps:
            actors[1].send("snooze")
        world.tick(1 / fps)
    assert order == [0, 1, 2]


def test_a_lone_actor_in_slow_motion_has_the_same_future_after_a_rewind():
    actor = Machine(Table(["a", "b"], [Row(timeout(9), "a", "b")])).start()
    actor.speed, start, futures = 0.3, actor.snapshot(), set()
    for _ in range(10):
        actor.restore(start)
        actor.tick(1 / 60)
        futures.add(actor.snapshot())
    assert len(futures) == 1


def without_frames(table):
    """Less what is meant to go by frames: `tick()` rows, and a buffer's look at `elapsed`."""
    has_buffers = "buffer=" in repr(table.states)
    return [
        row
        for row in table.transitions
        if row.trigger != tick() and not (has_buffers and "elapsed >= 1" in row.conditions)
    ]


def play(machine, edited, seed, speed, luck, disturbs):
    """Pass half seconds of the actors' time, with events between. Give the rows and the end."""
    script, fired = Random(seed), []
    world = World(seed=1)
    for _ in range(2):
        world.spawn(machine, Counter()).speed = speed

    def hear(step):
        fired.extend((step.actor.id, number) for number in step.rows)

    world.listen(hear)
    for _ in range(12):
        world.broadcast(script.choice(TRIGGERS))
        frames = luck.choice([1, 2, 3, 7, 12])
        for _ in range(frames):
            world.tick(0.5 / speed / frames)
            disturbance = disturbs.choice(["save", "rewind", "edit", *[None] * 9])
            if disturbance == "save":
                world = load_world(dump_world(world), [machine])
                world.listen(hear)
            elif disturbance == "rewind":
                count, snapshot = len(fired), world.snapshot()
                with suppress(MachineError):
                    world.tick(1.3)
                world.restore(snapshot)
                del fired[count:]
            elif disturbance == "edit":
                world.swap(machine, edited)
                machine, edited = edited, machine
    return fired, [actor.snapshot() for actor in world]


class Calm:
    def choice(self, _):
        return None


@given(machines(), st.integers(0, 2**32), st.sampled_from([1, 0.3, 2, 1 / 3]))
def test_any_frames_speed_save_rewind_or_harmless_edit_fire_the_same_rows(machine, seed, speed):
    rows = without_frames(machine.table)
    try:
        machine, edited = (
            Machine(replace(machine.table, transitions=each), Counter)
            for each in (rows, [*rows, Row("unused", "*", None)])
        )
        plain, _ = play(machine, edited, seed, 1, Random(0), Calm())
    except (TableError, MachineError):
        reject()
    undisturbed = play(machine, edited, seed, speed, Random(seed), Calm())
    assert undisturbed[0] == plain
    assert play(machine, edited, seed, speed, Random(seed), Random(seed)) == undisturbed
