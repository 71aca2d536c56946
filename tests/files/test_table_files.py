import enum
import json
import os
import tracemalloc
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fsm_games import Machine, Row, State, Table, TableError, dump_table, load_table
from fsm_games_examples.sentry.rules import SENTRY, Sentry
from helpers import ROOT, errors_of, final
from random_tables import machines

TRAP = Table(
    ["set", "튀다", final("spent")],
    [
        Row("step", "set", "튀다", conditions=["is_heavy", "is_close"]),
        Row("timeout(0.5)", "튀다", "set"),
        Row("poke", "set", None),
        Row("cut", ["set", "튀다"], "spent"),
    ],
)
CSV = """trigger,source,dest,conditions
step,set,튀다,"is_heavy, is_close"
timeout(0.5),튀다,set,
poke,set,,
cut,"set, 튀다",final(spent),
"""
YAML = """states: [set, 튀다, {name: spent, final: yes}]
transitions:
  - {trigger: step, source: set, dest: 튀다, conditions: [is_heavy, is_close]}
  - [timeout(0.5), 튀다, set]
  - [poke, set, null]
  - [cut, [set, 튀다], spent]
"""
JSON = json.dumps(
    {
        "states": ["set", "튀다", {"name": "spent", "final": True}],
        "transitions": [vars(row) for row in TRAP.transitions],
    },
    indent="\t",
)


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(name, text, /, **overrides):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_table(name, **overrides)

    return load


@pytest.mark.parametrize(
    ("name", "text"), [("t.csv", CSV), ("t.yaml", YAML), ("t.YML", YAML), ("t.json", JSON)]
)
def test_each_format_gives_the_same_table_also_from_windows(load, name, text):
    assert load(name, text) == load(name, "\ufeff" + text.replace("\n", "\r\n")) == TRAP


@pytest.mark.parametrize(
    "text",
    [
        CSV.replace(", ", "~").replace(",", ";").replace("~", ","),
        CSV.replace(", ", "~").replace(",", "\t").replace("~", ","),
        "sep=,\n" + CSV,
        '"Traps; second draft",,\n,,,\n' + CSV.replace("\npoke", "\n\n,,,\npoke"),
        CSV.replace("trigger,source", " Trigger , SOURCE").replace(
            '",final(spent)', '" , Final (spent) '
        ),
        CSV.replace("conditions\n", "conditions,notes,description,date\n") + ",,,,only a note\n",
        CSV.replace("\npoke", "\ntrigger,source,dest,conditions\npoke").replace(
            "timeout", "Timeout"
        ),
        CSV.replace(",\n", "\n").replace("\n", "\r").rstrip(),
    ],
)
def test_a_sheet_as_people_save_it(load, text):
    assert load("t.csv", text) == TRAP


@pytest.mark.parametrize("heading", ["Conditons", "cond", "guard 1", "conditions 2", "unles"])
def test_a_guard_column_never_vanishes(load, heading):
    [error] = errors_of(load, "t.csv", CSV.replace("conditions", heading))
    assert error.startswith("t.csv:1: unknown column") and "did you mean" in error


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "t.csv",
            CSV.replace('"is_heavy, is_close"', "is_heavy, is_close"),
            "t.csv:2: 'is_close' is in a column with no heading",
        ),
        ("t.csv", CSV.replace("conditions", "dest"), "t.csv:1: the column 'dest' is doubled"),
        (
            "t.csv",
            CSV.replace("dest", "dst"),
            "t.csv:1: the header has no column 'dest' (is it 'dst'?)",
        ),
        ("t.csv", CSV.replace("poke,", ","), "t.csv:4: the trigger must be filled in"),
        ("t.csv", CSV + 'go,set,"set\n', "t.csv:6: not valid CSV"),
        ("t.csv", CSV.replace("poke,set", "poke,Set"), "t.csv:4: 'Set' looks like the state 'set'"),
        ("t.yaml", "states:\n\t- a", "has a tab"),
        ("t.csv", "", "t.csv: no header"),
        ("t.csv", CSV.encode("cp949"), "t.csv:2: the file is not UTF-8. Save it again"),
        ("t.json", JSON.encode("utf-16"), "t.json:1: the file is not UTF-8"),
        (
            "t.json",
            '{"states": ["a"],\n"transitions": [\n["go", "a", "b"]]}',
            "t.json:3 ('go'): unknown dest 'b'",
        ),
        (
            "t.json",
            '{"states": ["a"],\n"states": ["a"], "transitions": []}',
            "t.json:2: the key 'states' is doubled",
        ),
        ("t.json", '{"states": ["a",]}', "trailing comma"),
        ("t.json", "[" * 100_000, "nest more than"),
        ("t.yaml", "[" * 200 + "]" * 200, "nest more than"),
        (
            "t.yaml",
            YAML + "  - [go, *, set]\n",
            "t.yaml:7: a bare * starts an alias in YAML; quote it",
        ),
        (
            "t.yaml",
            YAML + "states: [x]\n",
            "t.yaml:7: the key 'states' is doubled; it is also on line 1",
        ),
        ("t.yaml", YAML + "name: !!python/name:os.getcwd x\n", "t.yaml:7: the tag"),
        ("t.yaml", YAML + "---\n" + YAML, "a second document"),
        ("t.yaml", YAML.replace("yes", "maybe"), "t.yaml:1: final is true or false"),
        ("t.yaml", "states: &a [*a]", "no earlier anchor"),
        ("t.yaml", "states: [a]", "'transitions' is missing"),
        ("t.yaml", "", "is a mapping"),
        ("t.xls", "", "save a spreadsheet as"),
        ("t.xlsx", "", "not a workbook"),
        ("t.ods", "", "not a workbook"),
    ],
    ids=lambda value: ascii(value)[-30:],
)
def test_a_bad_file_is_refused_with_the_place_and_the_cause(load, name, text, message):
    assert message in "\n".join(errors_of(load, name, text))


def test_every_error_in_a_file_comes_at_once(load):
    text = "states: [idle, chase]\ninitial: idel\nnmae: x\ntransitions:\n- [see, idle, chas]\n"
    assert errors_of(load, "t.yaml", text) == (
        "t.yaml:3: unknown key 'nmae'; did you mean 'name'?",
        "t.yaml:2: unknown initial state 'idel'; did you mean 'idle'?",
        "t.yaml:5 ('see'): unknown dest 'chas'; did you mean 'chase'?",
    )


def test_warnings_and_callback_errors_keep_the_line(load):
    table = load("t.csv", CSV + "go,set,sett,\n")
    assert table.warnings[0].startswith("t.csv:6 (state 'sett'): a dead end")
    assert "did you mean 'set'" in table.warnings[0]
    assert errors_of(Machine, table, object)[0].startswith("t.csv:2 ('step')")


def test_names_stay_text_as_typed(load):
    table = load(
        "t.yaml",
        "states: [on, off, 007, 1.10, null]\ntransitions: [[yes, on, 007], [no, null, 'null']]",
    )
    assert [state.name for state in table.states] == ["on", "off", "007", "1.10", "null"]
    assert table.transitions == (Row("yes", "on", "007"), Row("no", "null", "null"))
    assert load("t.json", '{"states": [1.10], "transitions": []}').initial == "1.10"


def test_anchors_work_but_a_bomb_of_them_is_refused(load):
    table = load(
        "t.yaml",
        "states: [a]\ntransitions:\n- &r {trigger: x, source: a, dest: a}\n- {<<: *r, trigger: y}",
    )
    assert table.transitions[1] == Row("y", "a", "a")
    bomb = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
    assert "aliases expand" in errors_of(load, "t.yaml", bomb)[0]


def test_a_huge_file_is_refused_unread(tmp_path):
    with open(tmp_path / "t.csv", "wb") as file:
        file.truncate(65 * 2**20)
    assert "larger than 64 MiB" in errors_of(load_table, tmp_path / "t.csv")[0]


def test_overrides_are_keywords_of_the_table(load):
    table = load(
        "t.csv", CSV, states=[State("live", children=["튀다", "set"]), "spent"], name="trap"
    )
    assert (table.name, table.initial, table.states[1]) == ("trap", "live", final("spent"))
    assert load("t.yaml", YAML, initial="튀다").initial == "튀다"
    with pytest.raises(TypeError, match="initial"):
        load("t.yaml", YAML, inital="set")


def test_the_sentry_example_plays():
    sentry = SENTRY.start(Sentry())
    sentry.tick(8)
    for _ in range(2):
        assert sentry.send("noise") and sentry.state == "searching"
        sentry.tick(4)
        assert sentry.state == "on_wall"
    assert sentry.send("noise") and sentry.state == "chasing"
    assert sentry.send("dart") and sentry.done


SAMPLES = [
    ("t.csv", CSV),
    ("t.json", JSON),
    ("t.yaml", YAML),
    ("t.yaml", (ROOT / "examples/sentry/sentry.yaml").read_text()),
]
JUNK = st.sampled_from(
    [*'[]{}:,"*&!-\n\t\0=()', "null", "<<: ", "[]", "{}", "\\ud800", "children: "]
).map(str.encode) | st.binary(max_size=3)


@given(
    st.sampled_from(SAMPLES),
    st.lists(st.tuples(st.integers(0, 999), st.integers(0, 12), JUNK), min_size=1, max_size=4),
)
def test_a_damaged_file_loads_or_raises_only_our_own_error(tmp_path, sample, edits):
    content = bytearray(sample[1].encode())
    for at, length, junk in edits:
        at %= len(content)
        content[at : at + length] = junk
    (tmp_path / sample[0]).write_bytes(content)
    try:
        assert isinstance(load_table(tmp_path / sample[0]).warnings, tuple)
    except TableError as error:
        assert all(message.startswith(str(tmp_path)) for message in error.errors)


def test_of_several_merged_mappings_the_first_wins(load):
    rows = "- &p {trigger: p, source: a, dest: a}\n"
    rows += "- &q {trigger: q, source: a, dest: null, after: x}\n"
    table = load("t.yaml", f"states: [a]\ntransitions:\n{rows}- {{<<: [*p, *q]}}")
    assert table.transitions[2] == Row("p", "a", "a", after="x")


SHOP = """Event,source,dest,Only if,And if,update,Text,Notes
buy,"guard's post, hall",,"has('a, b', 2), gold > 1",max(gold) < 3,\
"gold -= 1, x = [1, 2]","say ""hi"" ,x" ,
"""
SHOP_COLUMNS = {"event": "trigger", "ONLY IF": "conditions", "And if": "Conditions", "Text": "meta"}


def test_columns_say_what_headings_mean_and_lists_split_outside_brackets_and_quotes(load):
    table = load("t.csv", SHOP, columns=SHOP_COLUMNS)
    [row] = table.transitions
    guards, changes = ["has('a, b', 2)", "gold > 1", "max(gold) < 3"], ["gold -= 1", "x = [1, 2]"]
    assert row == Row("buy", ["guard's post", "hall"], None, conditions=guards, update=changes)
    assert row.meta == {"Text": 'say "hi" ,x', "Notes": ""}
    assert "column" not in [warning.kind for warning in table.warnings]


@pytest.mark.parametrize("heading", ["speaker", "Pre-condition"])
def test_a_column_that_is_not_understood_goes_to_meta_with_a_warning(load, heading):
    table = load("t.csv", CSV.replace("conditions", heading) + ",,,stray\n")
    assert table.transitions[0].meta == {heading: "is_heavy, is_close"}
    assert heading in table.warnings[0] and "t.csv:6: 'stray'" in table.warnings[1]


def test_a_misspelt_column_is_an_error(load):
    assert (
        "no column 'txt'"
        in errors_of(load, "t.csv", SHOP, columns=SHOP_COLUMNS | {"Txt": "meta"})[0]
    )
    with pytest.raises(ValueError, match="did you mean 'conditions'"):
        load("t.csv", SHOP, columns={"Only if": "condition"})


def test_declared_data_is_typed_and_overrides_change_only_what_they_name(load):
    text = "data: {HP: 3, r: .5, a: no, b: 'no', c: 007, d: [1, x], e: ~}\nstates: [a]\n"
    text += "transitions: [{trigger: t, source: a, dest: a, meta: {Line: No, n: 2}}]"
    table = load("t.yaml", text, data={"HP": 4})
    assert table.data == {
        "HP": 4,
        "r": 0.5,
        "a": False,
        "b": "no",
        "c": "007",
        "d": (1, "x"),
        "e": None,
    }
    assert table.transitions[0].meta == {"Line": "No", "n": 2}
    assert "did you mean 'HP'" in errors_of(load, "t.yaml", text, data={"hp": 1})[0]


@pytest.mark.parametrize(
    "part", ["states: [{name: a, on_tick: _x}]", "states: [{name: a, task: _x}]",
             "transitions: [[t, a, a, _x]]", "transitions: [[timeout(_x), a, a]]"],
)  # fmt: skip
def test_a_file_cannot_name_what_is_private(load, part):
    rest = "transitions: []" if part.startswith("states") else "states: [a]"
    table = load("t.yaml", f"{part}\n{rest}")
    assert "private" in errors_of(Machine, table, type("Data", (), {"_x": lambda self: 1}))[0]


def test_a_small_file_takes_little_memory(load):
    load("first.csv", CSV)  # so that the imports are done
    tracemalloc.start()
    load("second.csv", CSV)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2**20


def nesting(name):
    return f"states: [{{name: p, table: {name}}}, {{name: q, table: {name}}}]\ntransitions: []"


@pytest.mark.skipif(os.name != "posix", reason="Windows needs a privilege to make a link")
def test_a_link_does_not_lead_out_of_the_folder(load, tmp_path):
    (tmp_path / "link.csv").symlink_to(ROOT / "examples/shop/quest.csv")
    [error] = errors_of(load, "t.yaml", nesting("link.csv"))
    assert "outside" in error


def test_a_file_nests_files_from_its_own_folder_only(load, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/trap.csv").write_text(CSV, "utf-8")
    table = load("t.yaml", nesting("parts/trap.csv"))
    assert table == Table([State("p", table=TRAP), State("q", table=TRAP)], [])
    for name, cause in [
        ("../t.yaml", "outside"), (tmp_path / "parts/trap.csv", "outside"),
        ("u.yaml", "inside itself"), ("none.csv", "No such file"),
    ]:  # fmt: skip
        [error] = errors_of(load, "parts/u.yaml", nesting(name))
        assert error.startswith(f"{Path('parts/u.yaml')}:1") and cause in error


@pytest.mark.parametrize("form", ["yaml", "json"])
def test_a_table_writes_itself_whatever_its_names_and_values_look_like(load, form):
    odd = ["null", "007", "a: b", "~", " x ", "no", "é\n\x1b", "<<"]
    values = {"a": "1e5", "b": [1.5, float("inf"), None, "null"], "c": {"K": True, "<<": 1e22}}
    rows = [Row(name, name, odd[0], conditions="a == 'x, y'", meta=values) for name in odd]
    states = [
        State("p", children=odd, initial="007", on_tick="f", defer=odd, task="t"),
        State("q", table=TRAP),
    ]
    table = Table(states, rows, "q", name="null", data=values, ignore_invalid_triggers=True)
    loaded = load(f"t.{form}", dump_table(table, form))
    assert loaded == table and loaded.transitions[0].meta == values


@given(machines())
def test_any_random_table_writes_itself(load, machine):
    assert load("t.yaml", dump_table(machine.table)) == machine.table


def test_what_a_file_cannot_hold_is_named():
    Light = enum.Enum("Light", "red")
    table = Table(Light, [Row(int, "red", None, after=[print, "_x"], meta={"x": object()})])
    said = " ".join(errors_of(dump_table, table))
    assert all(
        part in said for part in ("'print' is a callable", "private", "Enum", "a class", "meta")
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "t.yaml",
            "states:\n  Shut:\n  open:\n"
            "    children: {ajar: , name: {final: yes}}\ntransitions: []",
        ),
        (
            "t.json",
            '{"states": {"Shut": null, '
            '"open": {"children": {"ajar": {}, "name": {"final": true}}}}, "transitions": []}',
        ),
        ("t.yaml", "states: {Shut: , open: [ajar, {name: name, final: yes}]}\ntransitions: []"),
    ],
)
def test_states_may_be_a_mapping_by_name(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    inside = ["ajar", State("name", final=True)]
    assert load_table(tmp_path / name).states == (State("Shut"), State("open", children=inside))


def test_one_state_still_needs_no_list(tmp_path):
    (tmp_path / "t.yaml").write_text("states: {name: a, final: true}\ntransitions: []")
    assert load_table(tmp_path / "t.yaml").states == (State("a", final=True),)


def test_a_table_and_those_that_it_nests_load_from_a_zip(tmp_path):
    with zipfile.ZipFile(tmp_path / "game.zip", "w") as archive:
        archive.writestr("game/parts/hunt.csv", "trigger,source,dest\ngo,a,b")
        for name, nested in (("wolf", "parts/hunt.csv"), ("stray", "../x.yaml")):
            archive.writestr(
                f"game/{name}.yaml", f"states: {{wolf: {{table: {nested}}}}}\ntransitions: []"
            )
    folder = zipfile.Path(tmp_path / "game.zip", "game/")
    assert load_table(folder / "wolf.yaml").transitions == (Row("go", "wolf.a", "wolf.b"),)
    with pytest.raises(TableError, match="outside this file's folder"):
        load_table(folder / "stray.yaml")
