"""Timeouts whose length is read from the data."""

import math
from datetime import timedelta

import pytest

from fleeing_ghost import Ghost, ghost
from fsm_games import (
    Row,
    State,
    World,
    timeout,
)
from helpers import errors_of, start


def scared(machine, data):
    actor = machine.start(data)
    actor.send("scare")
    return actor


@pytest.mark.parametrize(
    ("length", "flee", "left"),
    [("flee", 3, 3), ("long_flee", 3, 13), ("flee * 2", 3, 6), ("flee", timedelta(minutes=1), 60),
     ("flee", 0, 0), ("flee", None, None), ("flee", math.inf, None), (timedelta(seconds=4), 0, 4)],
)  # fmt: skip
def test_a_timeout_takes_its_length_from_the_data(length, flee, left):
    machine = ghost(length)
    assert scared(machine, Ghost(flee)).next_timeout == left
    assert machine.step(machine.initial(Ghost(flee)), "scare").next_timeout == left


def test_the_length_is_read_once_after_the_update_and_waits_while_suspended():
    actor = scared(ghost(update="doubled"), Ghost(2))
    actor.send("brave"), actor.tick(1), actor.send("stun"), actor.tick(99)
    assert actor.next_timeout is None
    actor.send("up")
    assert actor.next_timeout == 3
    actor.tick(3)
    assert actor.state == "chase"


def test_the_length_is_read_after_on_enter_and_before_after():
    class Fuse:
        length = 1

    states = ["a", State("lit", on_enter="length = 5")]
    actor = start(
        states, [Row("go", "a", "lit", after="length = 9"), [timeout("length"), "lit", "a"]], Fuse()
    )
    actor.send("go")
    assert actor.next_timeout == 5


@pytest.mark.parametrize(
    ("flee", "kind"), [(-1, ValueError), (math.nan, ValueError), ("2", TypeError)]
)
def test_a_bad_length_names_the_row_and_rolls_back(flee, kind):
    actor = ghost().start(Ghost(flee))
    with pytest.raises(kind, match=r"row 2 \('timeout\(flee\)'\)"):
        actor.send("scare")
    assert actor.state == "chase"


def test_a_misspelt_length_is_an_error_at_build():
    assert "did you mean 'flee'" in errors_of(ghost, "flea")[0]


def test_a_worlds_next_timeout_is_the_soonest_that_still_runs():
    world, machine = World(), ghost()
    assert world.next_timeout is None
    crowd = [world.spawn(machine, Ghost(seconds)) for seconds in (5, 2, None)]
    world.broadcast("scare")
    world.tick(0.5)
    assert world.next_timeout == 1.5
    crowd[1].send("stun")
    assert world.next_timeout == 4.5
