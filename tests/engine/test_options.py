"""`Actor.options`, and the advice in errors."""

import pytest

from fleeing_ghost import Ghost
from fsm_games import (
    LimitError,
    Machine,
    Row,
    State,
    Table,
    always,
    finished,
    in_state,
    tick,
    timeout,
)
from helpers import errors_of, final, never, regions, start


def test_options_list_each_row_in_the_order_tried_with_why_it_is_closed():
    rows = [
        Row("talk", "p", "z", meta={"line": "Bye"}),
        Row(tick(), "p", None),
        Row("talk", "a", None, conditions="alert"),
        Row("talk", "a", None),
        Row("bribe", "a", None, conditions=lambda _, coins: coins > 5),
        Row("bribe", "a", "z"),
        Row(timeout(1), "a", "z", conditions=never),
        Row(timeout(3), "a", "z"),
        Row(tick(), "a", "z", unless=lambda: "it is asleep"),
        Row(finished(), "p", "z"),
    ]
    actor = start([State("p", children=["a"]), final("z")], rows, Ghost())
    actor.tick(1.5)
    assert list(map(str, actor.options())) == [
        "talk -> (stay): closed: the condition 'alert' is false",
        "talk -> (stay): open",
        "bribe -> (stay): '<lambda>' needs a payload to tell",
        "bribe -> z: row 5 ('bribe') goes first, and needs a payload to tell",
        "timeout(1) -> z: closed: its timer has run out; it starts when 'a' is entered",
        "timeout(3) -> z (1.5 s left): open",
        "tick() -> (stay): open",
        "talk -> z: closed: row 4 ('talk') is open, and goes first",
        "tick() -> z: closed: it is asleep",
        "finished() -> z: closed: the condition 'finished()' is false",
    ]
    assert [option.open for option in actor.options()[:4]] == [False, True, None, None]
    assert actor.why_not(tick()) is None and actor.can(tick())
    assert actor.why_not("timeout(3.0)") == "row 8 ('timeout(3)'): its timer has 1.5 s left"
    assert "finished()" in actor.why_not(finished()) and "no row" in actor.why_not(always())


def test_a_row_on_a_parallel_state_is_open_if_any_region_leaves_it_the_event():
    def parents_option(*sources):
        rows = [["go", source, None] for source in ("both", *sources)]
        return start([regions(x=["a"], y=["b"])], rows).options()[-1].open

    assert parents_option("a") and not parents_option("a", "b")


def test_a_wildcard_row_that_enters_its_own_dest_for_ever_proposes_in_state():
    advice = "add unless=in_state('dead')"
    assert advice in errors_of(Table, ["up", "dead"], [[always(), "*", "dead"]])[0]
    table = Table(["up", "dead"], [Row(always(), "*", "dead", conditions=bool)])
    assert advice in table.warnings[0]
    with pytest.raises(LimitError, match=r"unless=in_state\('dead'\)"):
        Machine(table).initial(1)
    mended = Table(
        ["up", "dead"], [Row(always(), "*", "dead", conditions=bool, unless=in_state("dead"))]
    )
    assert not mended.warnings and Machine(mended).start(1).state == "dead"
