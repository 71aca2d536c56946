import pytest

from fsm_games import Row, State, in_state
from helpers import heard, logged, never, note, regions, start

X = logged("x", children=[logged("x1"), logged("x2")])
Y = logged("y", children=[logged("y1"), logged("y2")])
STATES = [logged("both", parallel=[X, Y]), logged("out")]


def after_go(*rows):
    return heard(start(STATES, rows, []), "go")


def test_states_are_the_leaves_and_state_is_what_holds_them():
    actor = start([State("top", children=[STATES[0]])], [], [])
    assert (actor.states, actor.state) == (("x1", "y1"), "both")
    assert actor.data == ["+both", "+x", "+x1", "+y", "+y1"]


def test_later_regions_exit_first():
    assert after_go(["go", "x1", "out"]) == "-y1 -y -x1 -x -both +out"


def test_rows_that_fire_together_are_judged_first_and_then_run_whole_in_region_order():
    rows = [
        Row(
            "go",
            f"{r}1",
            f"{r}2",
            conditions=in_state("x1"),
            prepare=note(f"{r}?"),
            after=note(f"{r}!"),
        )
        for r in "yx"
    ]
    assert after_go(*rows) == "x? y? -x1 +x2 x! -y1 +y2 y!"


def test_a_row_on_the_parallel_state_fires_once_if_any_region_leaves_the_event_to_it():
    shared = Row("go", "both", None, prepare=note("?"), after=note("shared"))
    assert after_go(shared) == "? shared"
    assert after_go(shared, ["go", "x1", "x2"]) == "? -x1 +x2 shared"
    assert after_go(shared, ["go", "x1", None], ["go", "y1", None]) == ""
    assert after_go(Row("go", "both", None, prepare=note("?"), conditions=never)) == "?"


@pytest.mark.parametrize(
    ("rows", "states"),
    [
        ([["go", "both", "out"], ["go", "y1", "y2"]], ("x1", "y2")),
        ([["go", "both", "out"], ["go", "x1", "x2"]], ("x2", "y1")),
        ([["go", "y1", "y2"], ["go", "x1", "out"]], ("out",)),
        ([["go", "y1", "out"], ["go", "x1", "x2"]], ("x2", "y1")),
    ],
)
def test_in_a_conflict_the_inner_row_wins_or_else_the_earlier_region(rows, states):
    actor = start(STATES, rows, [])
    actor.send("go")
    assert actor.states == states


def test_a_row_on_a_region_leaves_the_other_regions_alone():
    assert after_go(["go", "y", "="]) == "-y1 -y +y +y1"
    assert after_go(["go", "y", "y2"]) == "-y1 +y2"


def test_a_row_across_regions_enters_the_parallel_state_again():
    assert after_go(["go", "x1", "y2"]) == "-y1 -y -x1 -x -both +both +x +x1 +y +y2"


def test_a_row_to_a_leaf_enters_every_region():
    actor = start(STATES, [["go", "out", "y2"]], [], initial="out")
    assert heard(actor, "go") == "-out +both +x +x1 +y +y2"


def test_many_regions_do_not_multiply():
    state = regions(**{f"r{n}": [f"a{n}", f"b{n}"] for n in range(300)})
    actor = start([state], [["go", f"a{n}", f"b{n}"] for n in range(300)])
    actor.send("go")
    assert actor.states == tuple(f"b{n}" for n in range(300))
