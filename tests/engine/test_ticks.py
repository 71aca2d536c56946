"""`on_tick` effects and `tick()` rows."""

import pytest

from fsm_games import (
    Machine,
    Outcome,
    Row,
    State,
    Table,
    World,
    tick,
)  # fmt: skip
from helpers import boom, note


def test_on_tick_runs_outermost_first_before_its_own_rows_and_not_in_a_state_just_entered():
    states = [
        State(
            "p",
            on_tick=note("p"),
            children=[State("a", on_tick=note("a")), State("b", on_tick=note("b"))],
        )
    ]
    rows = [Row(tick(), "p", None, after=note("row")), Row(tick(), "a", "b")]
    world = World()
    actor = world.spawn(machine := Machine(Table(states, rows), cosmetic_effects=True), [])
    world.tick(1), world.tick(1)
    assert actor.data == ["p", "row", "a", "p", "row", "b"]
    assert machine.step(machine.initial([]), tick(), 1).data == []


def test_on_tick_alone_keeps_an_actor_ticking_and_its_error_rolls_back_the_pass():
    world = World()
    busy = world.spawn(Machine(Table([State("a", on_tick=lambda log, dt: log.append(dt))], [])), [])
    states = [State("p", children=[State("a", on_tick=boom)])]
    broken = world.spawn(
        Machine(Table(states, [Row(tick(), "p", None, update=lambda n: n + 1)])), 0
    )
    with pytest.raises(ZeroDivisionError):
        world.tick(2)
    assert (busy.data, broken.data) == ([2], 0)


def test_a_gated_tick_row_is_judged_once_a_frame_and_heard_by_those_who_listen():
    def is_third(log):
        log.append("asked")
        return 1 / (4 - len(log)) == 1

    world, steps = World(), []
    machine = Machine(
        Table(
            ["a"],
            [Row(tick(), "a", None, conditions=is_third, after=lambda: steps.append("fired"))],
        )
    )
    actor = world.spawn(machine, [])
    for _ in range(3):
        world.tick(1)
    with pytest.raises(ZeroDivisionError):
        world.tick(1)
    assert (len(actor.data), steps) == (4, ["fired"])
    for listen in (actor.listen, world.listen):
        stop = listen(steps.append)
        world.tick(1)
        stop()
    assert [step.outcome for step in steps[1:]] == [Outcome.REFUSED] * 2
