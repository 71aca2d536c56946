"""Statecharts in the shapes that published ones have."""

import json

import pytest

from fsm_games import Row, State, Table, TableError, dump_table, finished, load_table, timeout
from helpers import final

FETCH = {
    "predictableActionArguments": True,
    "id": "fetch",
    "initial": "loading",
    "states": {
        "loading": {"invoke": {"src": "fetch user", "onDone": "ready", "onError": "loading"}},
        "ready": {
            "on": {"go": {"guard": "isValid?", "actions": "move snake", "target": "loading"}}
        },
    },
}


@pytest.fixture
def write(tmp_path):
    def write(content):
        if isinstance(content, dict):
            (path := tmp_path / "m.json").write_text(json.dumps(content))
        else:
            head = '<scxml xmlns="http://www.w3.org/2005/07/scxml">'
            text = content if content.startswith("<?xml") else f"{head}{content}</scxml>"
            (path := tmp_path / "m.scxml").write_text(text)
        return path

    return write


def test_an_invoke_is_a_task_both_ways_and_names_become_pythons(write):
    table = load_table(write(FETCH))
    assert table.states[0].task == "fetch_user" and not table.warnings
    assert table.transitions == (
        Row("succeeded()", "loading", "ready"),
        Row("failed()", "loading", None),
        Row("go", "ready", "loading", conditions="isValid", before="move_snake"),
    )
    assert load_table(write(json.loads(dump_table(table, "xstate")))) == table


def test_a_machine_needs_no_states_and_a_source_that_may_be_no_promise_is_told(write):
    table = load_table(write({"id": "clock", "invoke": {"src": "ticks"}, "on": {"TICK": {}}}))
    assert table.transitions == (Row("TICK", "clock", None),) and "promise" in table.warnings[0]


def test_two_names_that_would_collide_are_refused(write):
    with pytest.raises(TableError, match="would both be 'save_it'"):
        load_table(write({"on": {"a": {"actions": ["save it", "save-it"]}}}))


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        (
            {"on": {"a": {"guard": "x => y", "actions": {"type": "xstate.assign"}}}},
            ["x =&gt; y", "xstate.assign"],
        ),
        (
            """<state id="a"><invoke src="x.scxml"/><onentry><script>go()</script></onentry>
            <transition cond="_event.name" target="a b"/>
            <transition event="done.invoke" target="b"/>
            </state><state id="b"><transition target="b"/></state>""",
            ["invoke x.scxml", "&lt;script&gt;", "_event.name", "done.invoke"],
        ),
    ],
)
def test_what_cannot_be_played_is_still_drawn(cli, write, content, texts):
    status, out, err = cli("diagram", write(content))
    assert status == 0 and all(text in out for text in texts) and "could not be played" in err
    with pytest.raises(TableError):
        load_table(write(content))


@pytest.mark.parametrize("event", ["done", "done.state.p"])
def test_an_event_that_takes_another_states_done_is_told(write, event):
    inner = '<state id="p.q"><final id="f"/></state>'
    table = load_table(
        write(f'<state id="p">{inner}<transition event="{event}" target="p"/></state>')
    )
    assert any("takes 'done.state.p.q' too" in each for each in table.warnings)


def test_a_delay_may_be_in_minutes_and_a_bad_one_is_one_error(write):
    text = """<state id="a"><onentry><send id="t" event="e" delay="{}"/></onentry>
    <onexit><cancel sendid="t"/></onexit><transition event="e" target="a"/></state>"""
    assert load_table(write(text.format("2m"))).transitions[0].trigger == timeout(120)
    with pytest.raises(TableError) as caught:
        load_table(write(text.format("soon")))
    assert len(caught.value.errors) == 1


def test_assigns_that_are_copied_to_many_rows_count_against_the_limit(write):
    assigns = '<assign location="n" expr="1"/>' * 3000
    ways = "".join(f'<transition event="e{n}" target="b"/>' for n in range(3000))
    with pytest.raises(TableError, match="rows pass 200,000"):
        load_table(
            write(f'<state id="a">{ways}</state><state id="b"><onentry>{assigns}</onentry></state>')
        )


@pytest.mark.parametrize("format", ["xstate", "scxml"])
@pytest.mark.parametrize("outer", [1, 3])
def test_timeouts_that_would_change_order_are_refused(format, outer):
    rows = [Row(timeout(1), "c", "="), Row(timeout(outer), "p", "x")]
    with pytest.raises(TableError, match="goes first there"):
        dump_table(Table([State("p", children=["c"]), "x"], rows), format)
    assert dump_table(Table([State("p", children=["c"]), "x"], rows[::-1]), format)


NESTED = [State("p", children=[State("p.q", children=["a", final("b")]), final("c")]), "x"]


def guarded(guard, **data):
    return Table(["a"], [Row("go", "a", None, conditions=guard)], data=data or None)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (Table(NESTED, [Row("done", "p", "x")]), "would take 'done.state.p' too"),
        (Table(NESTED, [Row(finished(), "p", "x")]), "would take 'done.state.p.q' too"),
        (guarded("max(payload) > 3"), "max of a list"),
        (guarded("p == q", p=[1], q=[1]), "a collection"),
        (guarded("p", p=[]), "a collection"),
        (guarded("payload.a == payload.b"), "may compare lists"),
        (guarded("p == 1", p=True), "a boolean with a number"),
        (guarded("new > 1", new=0), "JavaScript"),
        (guarded("a > 1", a=0), "a state or JavaScript has that name"),
        (Table([State("p", parallel=["a", final("b")])], []), "itself final"),
    ],
)
def test_what_scxml_would_play_differently_or_reject_is_refused(table, cause):
    with pytest.raises(TableError, match=cause):
        dump_table(table, "scxml")


def test_a_name_with_a_space_is_written_as_a_word_and_comes_back(write):
    text = dump_table(Table(["a"], [], name="my door"), "scxml")
    assert ' name="my_door"' in text and load_table(write(text)).name == "my door"
