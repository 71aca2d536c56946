import dataclasses
import enum
import pickle

import pytest

import fsm_games
from fsm_games import Row, State, Table, deep_history, history, in_state, push, timeout
from helpers import errors_of, final, start

Light = enum.Enum("Light", "red green")
Signal = enum.Enum("Signal", "go")


class Mood(enum.StrEnum):
    CALM = "calm"
    WILD = "wild"


def test_dicts_lists_and_values_make_the_same_table():
    values = Table([State("p", children=["a", "b"])], [Row("go", "a", "b", conditions=["ok"])])
    row = {"trigger": "go", "source": ["a"], "dest": "b", "conditions": "ok"}
    assert Table([{"name": "p", "children": ["a", {"name": "b"}]}], [row]) == values
    assert Table([{"name": "p", "states": ["a", "b"]}], [["go", "a", "b", "ok"]], "p") == values


def test_a_list_row_is_in_the_order_of_add_transition():
    table = Table(["a"], [["go", "a", "a", "c", "u", "b", "f", "p"]])
    expected = Row("go", "a", "a", conditions="c", unless="u", before="b", after="f", prepare="p")
    assert table.transitions == (expected,)


def test_tables_are_frozen_hashable_and_pickle():
    table = Table(["a", final("b")], [["go", "a", "b"]], name="t")
    assert {table, pickle.loads(pickle.dumps(table))} == {table}
    assert dataclasses.replace(table, name="u").name == "u"
    for value, field in (
        (table, "name"),
        (table.states[0], "name"),
        (table.transitions[0], "dest"),
    ):
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(value, field, "x")


def test_reprs_rebuild_rows_and_states():
    for part in (Row("go", ["a", "b"], None, unless="x"), State("p", children=["a"], defer="go")):
        assert eval(repr(part)) == part
    assert repr(Table(["a"], [], name="t")) == "<Table 't': 1 states, 0 rows>"


def test_a_member_and_its_name_are_the_same_and_come_back_as_declared():
    actor = start(Light, [[Signal.go, "red", Light.green], ["go", Light.green, "red"]])
    assert actor.state is Light.red and actor.triggers[0] is Signal.go
    actor.send("go")
    assert actor.states[0] is Light.green and actor.is_in("green")
    actor.send(Signal.go)
    assert actor.is_in(Light.red)


def test_a_str_enum_member_is_its_value():
    actor = start(Mood, [["poke", "calm", "wild"]])
    actor.send("poke")
    assert actor.state is Mood.WILD
    assert "twice" in errors_of(Table, [Mood.CALM, "calm"], [])[0]


@pytest.mark.parametrize(
    "name", ["on_ground", "boss:rage", "공격", "a b", "state", "tick", "finished", "f(x)"]
)
def test_ordinary_names(name):
    actor = start(["first", name], [[name, "first", name]])
    actor.send(name)
    assert actor.state == name


@pytest.mark.parametrize(
    "name", ["", "*", "=", "pop()", "always()", "push(a)", "timeout(1)", 7, None]
)
def test_what_cannot_be_a_name(name):
    assert "name" in errors_of(Table, ["a", name], [])[0]


def test_each_form_is_its_spelling():
    bare = [getattr(fsm_games, word)() for word in ("always", "finished", "tick", "pop")]
    assert bare == ["always()", "finished()", "tick()", "pop()"]
    named = [form(Light.red) for form in (in_state, history, deep_history, push)]
    assert named == ["in_state(red)", "history(red)", "deep_history(red)", "push(red)"]
    assert Row("timeout(1.0)", "a", "b") == Row(timeout(1), "a", "b")
    assert timeout(0.3) == "timeout(0.3)"


def test_initial_may_name_any_descendant_and_defaults_to_the_first_child():
    inner = State("q", children=["a", "b"])
    assert start([State("p", children=[inner])], []).state == "a"
    assert start([State("p", children=["z", inner], initial="b")], []).state == "b"
    assert start(["z", State("p", children=[inner])], [], initial="b").state == "b"


def test_a_star_is_each_top_level_state_that_is_not_final():
    actor = start(
        [State("p", children=["a"]), "b", final("z")], [["next", "a", "b"], ["end", "*", "z"]]
    )
    assert actor.can("end") and actor.send("next") and actor.send("end")
    assert actor.triggers == ()
