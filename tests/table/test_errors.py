import enum
import gc
import pickle
import weakref

import pytest

from fsm_games import (
    Machine,
    Row,
    State,
    Table,
    TableError,
    UnknownTrigger,
    always,
    finished,
    in_state,
    pop,
    push,
)
from helpers import errors_of, final, regions, start


def test_every_error_comes_at_once_with_its_place_and_the_nearest_name():
    rows = [
        ["hit", "passive", "atacking"],
        {"trigger": "calm", "source": "pasive", "dest": None, "unles": "x"},
    ]
    assert set(errors_of(Table, ["passive", "attacking"], rows, "Passive")) == {
        "table: unknown initial state 'Passive'; did you mean 'passive'?",
        "row 1 ('hit'): unknown dest 'atacking'; did you mean 'attacking'?",
        "row 2 ('calm'): unknown key 'unles'; did you mean 'unless'?",
        "row 2 ('calm'): unknown source 'pasive'; did you mean 'passive'?",
    }


NESTED = [State("p", children=["a", "b"]), "c"]


@pytest.mark.parametrize(
    ("states", "rows", "cause"),
    [
        ([], [], "at least one state"),
        (["a", State("p", children=["a"])], [], "declared twice"),
        ([State("p", children=["a"], initial="c"), "c"], [], "not inside"),
        ([State("p", children=["a"], parallel=["b"])], [], "both children and parallel"),
        ([State("p", children=["a"], final=True)], [], "final state cannot hold"),
        ([{"name": "a", "on_entr": "x"}], [], "did you mean 'on_enter'"),
        ([{"final": True}], [], "needs a 'name'"),
        (["a"], [["go", "a"]], "a row is"),
        (["a"], [{"trigger": "go", "source": "a"}], "needs a 'dest'"),
        (["a"], [["go", [], "a"]], "source is empty"),
        (["a"], [["timeout(-1)", "a", "a"]], "takes seconds"),
        (["a"], [["timeout(nan)", "a", "a"]], "takes seconds"),
        (["a"], [["pop()", "a", "a"]], "bad trigger"),
        (["a"], [Row("go", "a", "a", conditions=in_state("b"))], "unknown state 'b'"),
        (["a"], [Row("go", "a", "a", after=in_state("a"))], "cannot stand in after"),
        (["a"], [Row("go", "a", "a", after=3)], "takes callables"),
        (["a", final("z")], [["go", "z", "a"]], "no row can leave it"),
        (["a", "b"], [["go", "b", pop()]], "nothing to return to"),
        (NESTED, [["go", "c", push("a")]], "never active"),
        ([regions(x=["a"], y=["b"])], [["go", "a", push("y")]], "is a region"),
        (["a", final("z")], [["go", "a", push("z")]], "ends the machine"),
        (["a"], [[always(), "a", None]], "loop for ever"),
        (["a", "b"], [[always(), "a", "b"], [always(), "b", "a"]], "then row 2"),
        (NESTED, [[always(), "p", "c"], [always(), "c", "b"]], "loop for ever"),
        ([State("p", children=[final("f")])], [[finished(), "p", "="]], "loop for ever"),
        ([regions(x=["a"], y=["b"])], [[always(), "b", "="]], "loop for ever"),
    ],
)
def test_a_broken_table_is_refused(states, rows, cause):
    [error] = errors_of(Table, states, rows)
    assert cause in error


def test_a_loop_with_a_guarded_way_out_is_no_error():
    rows = [
        Row(always(), "a", "z", conditions=lambda count: count == 3),
        Row(always(), "a", "=", update=lambda count: count + 1),
    ]
    assert start(["a", final("z")], rows, 0).data == 3


def test_a_loop_that_another_region_ends_is_no_error():
    rows = [[always(), "b", "="], [always(), "a", "z"]]
    assert start([regions(x=["a"], y=["b"]), final("z")], rows).done


def test_tables_past_the_limits_are_refused():
    deep = "leaf"
    for level in range(64):
        deep = State(f"s{level}", children=[deep])
    assert start(deep.children, []).state == "leaf"
    assert "nest more than 64" in errors_of(Table, [deep], [])[0]
    assert "at most 100,000" in errors_of(Table, map(str, range(100_001)), [])[0]
    assert "at most 200,000" in errors_of(Table, ["a"], [None] * 200_001)[0]
    wide = [State("p", children=map(str, range(2000)))]
    assert "too big" in errors_of(Table, wide, [["go", "p", None]] * 501)[0]


def test_the_error_prints_every_line_and_pickles():
    error = pickle.loads(pickle.dumps(TableError(["one", "two"])))
    assert str(error) == "2 errors:\n  one\n  two"


def test_messages_spell_out_control_characters():
    assert "\x1b" not in errors_of(Table, ["a"], [["\x1b[2J", "a", "\x1b[31m"]])[0]


Key, Mouse = enum.Enum("Key", "UP DOWN"), enum.Enum("Mouse", "UP")


def test_members_of_two_enums_are_never_taken_for_each_other():
    rows = [Row(Key.UP, "a", None), Row(Mouse.UP, "a", None)]
    assert "rename one" in errors_of(Table, ["a"], rows)[0]
    with pytest.raises(UnknownTrigger, match="the table's is <Key.UP"):
        Machine(Table(["a"], rows[:1])).start().send(Mouse.UP)
    assert "unknown source" in errors_of(Table, Key, [Row("go", Mouse.UP, None)])[0]


def test_an_enum_inside_an_enum_is_no_leaf():
    outer = enum.Enum("Outer", {"IDLE": 0, "PRESSED": Key})
    assert "children=Key" in errors_of(Table, outer, [])[0]


def test_the_classes_of_declared_data_do_not_pile_up():
    def used_once(number):
        table = Table(
            ["a"], [Row("go", "a", None, update=f"n{number} += 1")], data={f"n{number}": 0}
        )
        (actor := Machine(table).start()).send("go")
        return weakref.ref(type(actor.snapshot().data))

    classes = list(map(used_once, range(900)))
    gc.collect()
    assert sum(each() is not None for each in classes) <= 520
