import json
from importlib.metadata import entry_points
from xml.etree import ElementTree

import pytest

from fsm_games import (
    Machine,
    Row,
    State,
    Table,
    TableError,
    diagram,
    dump_table,
    history,
    load_table,
)
from fsm_games._cli.main import main

pytestmark = pytest.mark.filterwarnings("ignore::fsm_games.TableWarning")


@pytest.fixture
def xstate(tmp_path):
    def load(states, **root):
        config = {"id": "m", "initial": next(iter(states)), "states": states, **root}
        (tmp_path / "m.json").write_text(json.dumps(config))
        return load_table(tmp_path / "m.json")

    return load


@pytest.fixture
def scxml(tmp_path):
    def load(body, head=""):
        spaces = 'xmlns="http://www.w3.org/2005/07/scxml" xmlns:qt="urn:editor"'
        (tmp_path / "m.scxml").write_text(f'{head}<scxml {spaces} qt:v="1">\n{body}</scxml>')
        return load_table(tmp_path / "m.scxml")

    return load


def differences(table):
    return [warning for warning in table.warnings if "differs from" in warning]


@pytest.mark.parametrize("runner", [None, "compiled"])
def test_a_machine_as_an_editor_saves_it(xstate, runner):
    class Game:
        def __init__(self):
            self.log, self.gold, self.nap = [], 3, 500

        def has(self, least):
            return self.gold >= least

        def say(self, word):
            self.log.append(word)

    def say(word):
        return {"type": "say", "params": {"word": word}}

    buy = {"target": "B", "guard": {"type": "has", "params": {"least": 2}}, "actions": say("go")}
    table = xstate(
        {
            "b": {"on": {"buy": buy | {"description": "Pay"}}, "exit": say("out"), "tags": ["t"]},
            "B": {"entry": [say("in")], "after": {"nap": "b"}, "meta": {"x": 1}},
            "end": {"type": "final"},
        },
        on={"quit": ".end"},
    )
    actor = Machine(table, Game, runner=runner).start(Game())
    actor.send("buy")
    assert actor.data.log == ["out", "go", "in"] and actor.next_timeout == 0.5
    actor.send("quit")
    assert actor.done and not differences(table)
    assert {"description": "Pay"} in [row.meta for row in table.transitions]


def test_a_document_as_an_editor_saves_it(scxml):
    table = scxml("""<qt:layout x="1"/><datamodel><data id="n" expr="0"/></datamodel>
      <state id="top"><initial><transition target="b"/></initial>
        <onentry><assign location="n" expr="n + 10"/><log expr="'hi'"/></onentry>
        <state id="a"><transition event="ping" target="c"/></state>
        <state id="b"><onexit><assign location="n" expr="n * 2"/></onexit>
          <transition event="x y" cond="In('top') &amp;&amp; !(n &lt; 10)" target="a">
            <qt:route/><raise event="ping"/></transition></state>
        <final id="c"/><transition event="done.state.top" target="end"/></state>
      <final id="end"/>""")
    actor = Machine(table).start()
    actor.send("y")
    assert (actor.state, actor.data.n) == ("end", 20)
    assert "m.scxml:8: differs from SCXML: raising" in differences(table)[0]


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ({"invoke": {}}, r"states\.a\.invoke: the source None has no meaning"),
        ({"on": {"go": {"cond": "x"}}}, r"states\.a\.on\.go: 'cond' is from XState 4"),
        ({"on": {"go": ["a", "zz"]}}, r"on\.go\[1\]: unknown target 'zz'"),
        ({"on": {"go": {"guard": "x => x.ok"}}}, "is JavaScript"),
        ({"on": {"go": {"guard": "a < b < c"}}}, "would mean something else"),
        ({"entry": {"type": "xstate.assign"}}, "'xstate.assign' has no meaning"),
        ({"type": "history", "states": {"b": {}}}, "holds no states"),
        ({"on": [1]}, "expected an object"),
        ({"after": {"-1": "a"}}, "milliseconds"),
    ],
)
def test_xstate_with_no_meaning_here_is_refused_by_its_path(xstate, state, message):
    with pytest.raises(TableError, match=message):
        xstate({"a": state})


@pytest.mark.parametrize(
    ("body", "head", "message"),
    [
        ("<script>x</script>", "", "m.scxml:2: <script> has no meaning"),
        ('<datamodel><data id="a" src="x.json"/></datamodel>', "", "<data src=...>"),
        ('<state id="&a;"/>', '<!DOCTYPE x [<!ENTITY a "b">]>', "entities"),
        ("", '<!DOCTYPE x SYSTEM "x.dtd">', "outside references"),
        ("<state>" * 5000, "", "nest more than"),
        ("<state>", "", "m.scxml:2: not valid XML"),
    ],
    ids=range(6),
)
def test_scxml_with_no_meaning_here_is_refused_by_its_line(scxml, body, head, message):
    with pytest.raises(TableError, match=message):
        scxml(body, head)


def test_a_javascript_file_says_how_to_export(tmp_path):
    (tmp_path / "m.ts").write_text("export const m = createMachine({})")
    with pytest.raises(TableError, match="JSON.stringify"):
        load_table(tmp_path / "m.ts")


def test_a_history_has_its_default_only_until_its_state_is_first_left():
    inner = Table(
        ["off", State("on, lit", children=["dim", "bright"])],
        [
            ["flip", "off", history("on, lit", "bright")],
            ["flip", "on, lit", "off"],
            ["down", "bright", "dim"],
        ],
    )
    table = Table([State("lamp", table=inner)], [])
    actor, seen = Machine(table).start(), []
    for event in ("flip", "down", "flip", "flip"):
        actor.send(event)
        seen.append(actor.state)
    assert seen == ["lamp.bright", "lamp.dim", "lamp.off", "lamp.dim"]
    assert not table.warnings and "at first to" in diagram(table)
    with pytest.raises(TableError, match="not inside"):
        Table(inner.states, [["flip", "off", history("on, lit", "off")]])


def test_names_stay_text_and_expressions_come_back(tmp_path):
    rows = [Row("buy", "a", None, conditions="not gold < 2", update="gold -= 2")]
    table = Table(["a"], rows, name='<b>&"', data={"gold": 3, "note": "</data>"})
    (tmp_path / "t.scxml").write_text(text := dump_table(table, "scxml"))
    assert ElementTree.fromstring(text).get("{urn:fsm-games}name") == table.name
    actor = Machine(load_table(tmp_path / "t.scxml")).start()
    assert actor.send("buy") and not actor.send("buy")
    assert (actor.data.gold, actor.data.note) == (1, "</data>")


@pytest.mark.parametrize("format", ["xstate", "scxml"])
@pytest.mark.parametrize("entry", entry_points(group="fsm_games.tables"), ids=lambda e: e.name)
def test_each_bundled_table_is_written_or_refused_by_name(entry, format):
    found = entry.load()
    table = getattr(found, "table", found)
    try:
        assert table.initial in dump_table(table, format)
    except TableError as error:
        reasons = ("cannot hold", "is a callable", "would play differently")
        assert all(any(map(each.__contains__, reasons)) for each in error.errors)


def test_the_commands_take_both(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text("trigger,source,dest\ngo,a,b\ngo,b,a\n")
    assert main(["convert", "t.csv", "--to", "xstate", "-o", "x.json"]) == 0
    assert main(["convert", "x.json", "-o", "s.scxml"]) == 0
    assert "on" in json.loads((tmp_path / "x.json").read_text())["states"]["a"]
    for command in ("check", "diagram", "explore"):
        assert main([command, "x.json"]) == main([command, "s.scxml"]) == 0
    assert main(["convert", "t.csv", "--to", "xstate", "-o", "x.yaml"]) != 0
    assert "must end in .json" in capsys.readouterr().err
