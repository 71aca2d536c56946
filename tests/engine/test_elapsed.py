"""Stopwatches."""

import pytest

from fsm_games import (
    Machine,
    Row,
    State,
    Table,
)  # fmt: skip
from helpers import errors_of, regions, start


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


@pytest.mark.parametrize(
    "column",
    [
        {"conditions": "elapsed"},
        {"conditions": "elapsed > 1"},
        {"after": "note"},
        {"conditions": "cooldown(3)"},
        {"conditions": "weight(1) > 2"},
    ],
)
def test_a_word_that_the_data_has_too_is_an_error_only_where_the_table_uses_it(column):
    class Runner:
        elapsed = 9

        def cooldown(self, seconds): ...
        def weight(self, load): ...
        def note(self, *, elapsed=None): ...

    assert Machine(Table(["a"], [Row("go", "a", None)]), Runner).start(Runner()).send("go")
    assert "rename" in errors_of(Machine, Table(["a"], [Row("go", "a", None, **column)]), Runner)[0]


def test_a_trigger_named_elapsed_is_not_taken_for_the_stopwatch():
    actor = Machine(Table([State("a", timed=True), "b"], [["elapsed", "a", "b"]])).start()
    assert actor.why_not("elapsed") is None and actor.options()[0].time_left is None
