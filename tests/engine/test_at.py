"""`Machine.at`."""

from dataclasses import dataclass, replace

import pytest

from fsm_games import (
    Machine,
    State,
    Table,
    timeout,
)  # fmt: skip
from helpers import boom, errors_of, regions


@dataclass(frozen=True)
class Ghost:
    flee: object = 2
    alert: bool = False

    def doubled(self):
        return replace(self, flee=self.flee * 2)

    def long_flee(self):
        return self.flee + 10


@dataclass
class Hit:
    damage: int


def test_two_event_classes_cannot_share_a_name():
    rows = [[Hit, "a", None], [type("Hit", (), {}), "a", None]]
    assert "two different classes" in errors_of(Table, ["a"], rows)[0]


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
