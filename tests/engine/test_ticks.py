"""`on_tick` effects and `tick()` rows."""

from dataclasses import dataclass, replace

import pytest

from fsm_games import (
    Machine,
    Row,
    State,
    Table,
    World,
    pop,
    push,
    tick,
    timeout,
)  # fmt: skip
from helpers import boom, note


@dataclass(frozen=True)
class Ghost:
    flee: object = 2
    alert: bool = False

    def doubled(self):
        return replace(self, flee=self.flee * 2)

    def long_flee(self):
        return self.flee + 10


def ghost(length="flee", **columns):
    rows = [Row("scare", "chase", "fleeing", **columns), Row(timeout(length), "fleeing", "chase")]
    more = [
        Row("brave", "fleeing", None, update="doubled"),
        ["stun", "fleeing", push("out")],
        ["up", "out", pop()],
    ]
    return Machine(Table(["chase", "fleeing", "out"], rows + more), Ghost)


def test_a_worlds_next_timeout_is_the_soonest_that_still_runs():
    world, machine = World(), ghost()
    assert world.next_timeout is None
    crowd = [world.spawn(machine, Ghost(seconds)) for seconds in (5, 2, None)]
    world.broadcast("scare")
    world.tick(0.5)
    assert world.next_timeout == 1.5
    crowd[1].send("stun")
    assert world.next_timeout == 4.5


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
    actor = world.spawn(machine := Machine(Table(states, rows)), [])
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
