"""`Machine.at`."""

import pytest

from fleeing_ghost import Ghost
from fsm_games import (
    Machine,
    State,
    Table,
    UnknownTrigger,
    always,
    timeout,
)
from helpers import boom, regions


def test_at_puts_the_rest_in_their_initial_states_with_fresh_timers_and_no_callbacks():
    states = ["menu", regions(x=["a", State("b", on_enter=boom)], y=["c", "d"])]
    machine = Machine(
        Table(states, [[timeout(3), "both", "menu"], [timeout("flee"), "d", "c"]]), Ghost
    )
    there = machine.at("b", Ghost())
    assert (there.states, there.next_timeout) == (("b", "c"), 3)
    assert machine.at(["b", "d"], Ghost()).next_timeout == 2
    for states, cause in ((["a", "b"], "active together"), ("mnu", "did you mean 'menu'")):
        with pytest.raises(ValueError, match=cause):
            machine.at(states, Ghost())


def test_a_state_that_always_moves_on_does_so_at_the_first_event_after_at():
    machine = Machine(Table(["a", "b", "c", "d"], [[always(), "b", "c"], ["go", "c", "d"]]))
    actor = machine.resume(machine.at("b"))
    assert actor.state == "b" and actor.can("go")
    with pytest.raises(UnknownTrigger):
        actor.send("og")
    assert (
        actor.state == "b" and actor.send("go") and machine.step(machine.at("b"), "go").state == "d"
    )
