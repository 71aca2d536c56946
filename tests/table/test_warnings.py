from unittest import mock

import pytest
from hypothesis import given
from transitions import MachineError

from fsm_games import Machine, Row, State, Table, TableWarning, always, finished, history, tick
from fsm_games.analysis import Move, explore
from helpers import final, regions
from random_tables import Counter, machines

BACK = ["back", "*", "a"]
P = State("p", children=["a", "b"])


@pytest.mark.parametrize(
    ("states", "rows", "warning"),
    [
        (["a", State("attic", children=["x"])], [BACK], "state 'attic': unreachable"),
        (["a", "b"], [["go", "a", "b"]], "state 'b': a dead end"),
        (["a"], [BACK, Row("back", "a", None, unless="x")], "row 2 ('back'): never fires: row 1"),
        ([P], [["go", "a", "b"], ["go", "b", "a"], ["go", "p", "="]], "row 3 ('go'): never fires"),
        (["a"], [BACK, [finished(), "a", None]], "holds no states to finish"),
        ([State("a", defer="bakc")], [BACK], "did you mean 'back'"),
    ],
)
def test_an_idle_part_is_named(states, rows, warning):
    [said] = Table(states, rows).warnings
    assert warning in said


@pytest.mark.parametrize(
    ("states", "rows"),
    [
        (["a"], [Row("back", "a", None, conditions="x"), BACK]),
        (["a", "b"], [["go", "a", "b"], ["go", "*", "a"]]),
        ([P], [["go", "a", "b"], ["go", "p", "="]]),
        ([P], [["go", "a", "b"], [tick(), ["a", "b"], None], [tick(), "p", None]]),
        ([regions(x=["a"], y=["b"])], [["go", "a", None]]),
        (
            [State("p", children=["a", final("f")]), final("z")],
            [["go", "a", "f"], [finished(), "p", "z"], Row(always(), "p", "z", conditions="x")],
        ),
        (
            [State("p", children=[State("q", children=["a", "b"])], initial="b")],
            [["go", "p", history("p")]],
        ),
    ],
)
def test_no_warning_where_there_is_doubt(states, rows):
    assert Table(states, rows).warnings == ()


def test_a_machine_issues_the_warnings_at_the_callers_line():
    with pytest.warns(TableWarning, match="dead end") as caught:
        Machine(Table(["a"], []))
    assert caught[0].filename == __file__ and issubclass(TableWarning, UserWarning)


@pytest.mark.usefixtures("low_limits")
@given(machines())
def test_a_warning_is_never_wrong(machine):
    def moves(snapshot):
        return [Move(name) for name in "abc" if name not in snapshot.held] + [Move(tick(), 1)]

    try:
        with mock.patch("fsm_games.analysis._draws.MOST_OUTCOMES_OF_A_MOVE", 50):
            graph = explore(machine, machine.initial(Counter(), seed=1), moves, limit=400)
    except MachineError:
        return
    for warning in machine.table.warnings:
        if "unreachable" in warning:
            assert not any(snapshot.is_in(warning.split("'")[1]) for snapshot in graph)
        if "never fires" in warning:
            assert machine.table.transitions[int(warning.split()[1]) - 1] in graph.unused_rows
