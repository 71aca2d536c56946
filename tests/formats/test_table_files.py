import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fsm_games import Machine, Row, State, Table, TableError, load_table
from fsm_games_examples.sentry.rules import SENTRY, Sentry
from helpers import ROOT, errors_of, final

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


@pytest.mark.parametrize(
    "heading", ["condition", "Conditons", "cond", "guard", "conditions 2", "unles"]
)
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
            CSV.replace("dest", "destination"),
            "t.csv:1: the header has no column 'dest' (is it 'destination'?)",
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
        ("t.xlsx", "", "save a spreadsheet as"),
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
