import os
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import BUNDLED, ROOT

GATE = """trigger,source,dest,conditions,unless
push,shut,open,is_free,
push,shut,jammed,,is_oiled
timeout(2),open,shut,,
melt,ice,final(gone),,
"""
APP = """
import transitions
from fsm_games import Row, Table
stock = transitions.Machine(states=["solid", "liquid"], initial="solid", finalize_event="log",
                            transitions=[["melt", "solid", "liquid"], ["cool", "*", "solid"]])
typo = transitions.Machine(states=["solid"], initial="solid",
                           transitions=[["melt", "solid", "soild"]])
async def later(data): ...
table = Table(["a"], [Row("go", "a", None, after=later)])
number = 3
"""


@pytest.fixture(autouse=True)
def files(cli):
    Path("gate.csv").write_text(GATE)
    Path("my_app.py").write_text(APP)
    Path("broken.py").write_text("\n1 / 0")


def test_check_finds_nothing_in_the_bundled_tables(cli):
    assert cli("check", *BUNDLED) == (0, "".join(f"{name}: ok\n" for name in BUNDLED), "")


def test_check_prints_every_error_and_warning_of_every_target(cli):
    status, out, _ = cli("check", "gate.csv", "nowhere.csv", "my_app.py:typo", "my_app:table")
    assert status == 1
    for finding in (
        "warning: gate.csv:3 (state 'jammed'): a dead end",
        "'ice'): unreachable",
        "did you mean 'solid'",
        "async",
    ):
        assert finding in out


def test_a_stock_machine_is_checked_and_drawn_unchanged(cli):
    status, out, _ = cli("check", "my_app.py:stock")
    assert "not carried over" not in out and "'log'" in out and status == 1
    dot = cli("diagram", "my_app.py:stock").out
    assert dot.startswith("digraph") and "melt" in dot and "to_solid" not in dot


def test_diagram_writes_a_file(cli):
    assert cli("diagram", "gate.csv", "-o", "gate.mmd") == (0, "", "")
    assert Path("gate.mmd").read_text().startswith("stateDiagram-v2")


def test_run_asks_about_guards_that_it_cannot_run(cli):
    status, out, err = cli("run", "gate.csv", "push", "push", "tick(2)", stdin="n\nwhat\ny\nY\n")
    assert (status, out) == (0, "shut\npush -> shut (refused)\npush -> open\ntick(2) -> shut\n")
    assert "is_oiled? [y/n]" in err and "Answer y or n" in err


def test_run_prompts_when_given_no_events_and_survives_mistakes(cli):
    status, out, err = cli("run", "gate.csv", stdin="psuh\nmelt\npush\ny\n")
    assert (status, out) == (0, "shut\npush -> open\n")
    assert (
        "did you mean 'push'" in err
        and "no row for 'melt'" in err
        and "event (tick(SECONDS))" in err
    )


def test_run_uses_real_guards_while_it_knows_the_data(cli):
    assert (
        cli("run", "monster", "hit=60", "hit=40").out
        == "passive\nhit=60 -> special\nhit=40 -> dead\n"
    )
    assert cli("run", "monster", "hit", stdin="y\nn\nn\n").out == "passive\nhit -> attacking\n"
    assert cli("run", "hero", "stun", "land").out.endswith("land -> stunned, unarmed (held)\n")


def test_explore_reports_stuck_snapshots_and_idle_rows_and_what_it_assumed(cli):
    assert cli("explore", "gate.csv").out.splitlines() == [
        "Assumed: Each guard but in_state() can go either way. "
        "There is no default data to run them on, or effects may change it.",
        "Reachable snapshots: 3",
        "Stuck snapshots: 1",
        "  'jammed', after push [not is_free and not is_oiled]",
        "Rows that never fire: 1",
        "  gate.csv:5 ('melt')",
        "Never ends in 'gone'",
        "Snapshots from which it can no longer end: 3",
        "  'shut', at the start",
    ]


def test_explore_tries_every_start_and_knows_that_one_guard_has_one_answer(cli):
    Path("t.csv").write_text(
        "trigger,source,dest,conditions,unless\nalways(),a,b,x,\nalways(),a,c,,x\ngo,a,d,,\n"
    )
    assert cli("explore", "t.csv").out.splitlines()[1:] == [
        *(
            "Reachable snapshots: 2",
            "Stuck snapshots: 2",
            "  'b', at the start",
            "  'c', at the start",
        ),
        *("Rows that never fire: 1", "  t.csv:4 ('go')"),
    ]


@pytest.mark.parametrize("name", BUNDLED)
def test_explore_finds_nothing_amiss_in_the_bundled_tables(cli, name):
    out = cli("explore", name, "--limit", 2000).out
    assert out.startswith("Assumed") and out.endswith(
        "Stuck snapshots: 0\nRows that never fire: 0\n"
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("check monstr", "did you mean 'monster'"),
        ("diagram nowhere.yaml", "nowhere.yaml: No such file"),
        ("diagram my_app.py", "add the name"),
        ("diagram my_app.py:stok", "did you mean 'stock'"),
        ("diagram my_app.py:number", "give a Table"),
        ("diagram broken.py:x", "ZeroDivisionError: division by zero (broken.py, line 2)"),
        ("diagram no_such_module:x", "No module named"),
        ("diagram monster -o x.gif", "must end in"),
        ("diagram monster -o nowhere/x.dot", "No such file"),
        ("diagram monster -o x.html --recording gate.csv", "gate.csv:1 is not from fsm_games"),
        ("run gate.csv melt", "no row for 'melt' in 'shut'"),
        ("run gate.csv push", "got no answer"),
        ("run monster hit=hard", "expected int"),
        ("explore gate.csv --limit 1", "more than 1 snapshots"),
        (r"check C:\\g\\door", "no such file"),
        ("check quests/door", "no such file"),
        ("run gate.csv --data gold", "lacks a name"),
        ("run monster --data hpp=3", "--data does not fit"),
        ("convert monster -o x.csv", "must end in"),
        ("play chest", "did you mean 'chess'"),
        ("", "required"),
    ],
)
def test_a_mistake_gets_a_short_message_and_a_failing_status(cli, arguments, message):
    status, _, err = cli(*arguments.split())
    assert status != 0 and message in err and len(err.splitlines()) <= 4


def test_names_cannot_act_on_the_terminal(cli):
    Path("t.csv").write_text("trigger,source,dest\ngo\x07,\x1b[2Ja,b\n")
    for command in ("run", "check", "explore"):
        assert not {"\x1b", "\x07"} & set("".join(cli(command, "t.csv")[1:]))


def test_another_package_can_add_a_game(cli, monkeypatch, tmp_path):
    Path("pong-1.dist-info").mkdir()
    Path("pong-1.dist-info/METADATA").write_text("Name: pong\nVersion: 1\n")
    Path("pong-1.dist-info/entry_points.txt").write_text(
        "[fsm_games.games]\npong = pong_game:main\n"
    )
    Path("pong_game.py").write_text("def main(argv): print(argv)")
    monkeypatch.syspath_prepend(tmp_path)
    assert cli("play", "pong", "--fast") == (0, "['--fast']\n", "")


def test_help_and_version(cli):
    assert all(
        command in cli("--help").out for command in ("check", "diagram", "run", "explore", "play")
    )
    assert "--odds" in cli("play", "blackjack", "--help").out
    assert subprocess.check_output([sys.executable, "-m", "fsm_games", "--version"]).startswith(
        b"fsm-games 0."
    )


def test_check_can_leave_out_kinds_of_warning_and_knows_a_stock_machines_model(cli):
    assert cli("check", "gate.csv", "--ignore", "dead-end").out.count("warning") == 2
    assert cli("check", "gate.csv", "--ignore", "dead-end", "--ignore", "unreachable").status == 0
    assert cli("check", "--errors-only", "gate.csv") == (0, "gate.csv: ok\n", "")
    Path("slip.py").write_text(
        "import transitions\nclass Door:\n    def is_free(self): ...\n"
        "m = transitions.Machine(Door(), ['a'], 'a', [['go', 'a', 'a', 'is_fre']])"
    )
    status, out, _ = cli("check", "slip.py:m", "--errors-only")
    assert status == 1 and "did you mean 'is_free'" in out


QUEST = [
    ROOT / "examples/shop/quest.csv",
    "--column",
    "Only if=conditions",
    "--column",
    "Text=meta",
]
PURSE = ["--data", "gold=8", "--data", "armed=no"]


def test_with_declared_data_check_finds_a_misspelt_name(cli):
    assert cli("check", *QUEST, *PURSE).status == 0
    status, out, _ = cli("check", *QUEST, "--data", "gould=8", "--data", "armed=false")
    assert status == 1 and "quest.csv:3 ('sweep'): guard" in out and "did you mean 'gould'" in out
    assert "'Text' goes to meta" in cli("run", QUEST[0], *PURSE, "enter").err


def test_a_sheet_is_played_with_its_options_and_its_text(cli):
    out = cli("run", *QUEST, *PURSE, stdin="enter\nbuy\nsweep\nbuy\nleave\nhunt\n").out
    for line in (
        "  buy -> (stay): closed: the condition 'gold >= 10 and not armed' is false",
        "buy -> shop (gold=8, armed=False) (refused)",
        "  sweep -> (stay): open  | You sweep the floor for four coins.",
        "hunt -> hero (gold=2, armed=True)",
    ):
        assert line in out.splitlines()


def test_explore_uses_declared_data_and_tells_whether_the_game_can_end(cli):
    assert cli("explore", *QUEST, *PURSE).out.endswith(
        "Ends in 'hero', at the soonest after enter, sweep, buy, leave, hunt\n"
        "Snapshots from which it can no longer end: 0\n"
    )
    Path("poor.csv").write_text(QUEST[0].read_text("utf-8").replace("gold < 10", "gold < 5"))
    assert "Never ends in 'hero'" in cli("explore", "poor.csv", *QUEST[1:], *PURSE).out


def test_convert_writes_a_file_that_needs_no_flags(cli):
    assert cli("convert", *QUEST, *PURSE, "-o", "quest.json") == (0, "", "")
    assert cli("run", "quest.json", "enter").out == cli("run", *QUEST, *PURSE, "enter").out
    assert "is the file to convert" in cli("convert", "quest.json", "-o", "./quest.json").err


def test_a_timeout_from_unknown_data_can_be_walked_and_explored(cli):
    Path("t.csv").write_text("trigger,source,dest\ntimeout(wait),a,final(b)\n")
    assert cli("run", "t.csv", "timeout(wait):a").out.endswith("-> b\n")
    assert "at any moment" in (out := cli("explore", "t.csv").out) and "never fire: 0" in out


@pytest.mark.skipif(os.name != "posix", reason="it needs a POSIX shell")
@pytest.mark.parametrize("closing", ["<&-", ">&-", "<&- >&- 2>&-"])
def test_a_closed_stream_prints_no_internals(closing):
    command = f"'{sys.executable}' -m fsm_games play blackjack {closing}"
    done = subprocess.run(["sh", "-c", command], capture_output=True, input=b"")
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
@pytest.mark.parametrize(
    ("game", "typed"),
    [("blackjack", "A\n5\nn\n"), ("monster", ""), ("bridge --bots 2 --players 0", "")],
)
def test_a_narrow_pipe_gets_plain_characters(game, typed, encoding):
    done = subprocess.run(
        [sys.executable, "-m", "fsm_games", "play", *game.split(), "--seed", "1"],
        input=typed.encode(),
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": encoding, "PYTHONUTF8": "0"},
    )
    assert done.returncode == 0 and len(done.stdout) > 50 and b"\\" not in done.stdout


@pytest.mark.parametrize("command", [("diagram", "old.dot"), ("convert", "old.yaml")])
def test_a_write_that_fails_halfway_leaves_the_old_file(cli, tmp_path, monkeypatch, command):
    def write_half(path, content):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    (old := tmp_path / command[1]).write_text("whole")
    monkeypatch.setattr(type(old), "write_bytes", write_half)
    result = cli(command[0], "sentry", "-o", command[1])
    assert result.status == 1 and f"{command[1]}: No space" in result.err
    assert old.read_text() == "whole" and not list(tmp_path.glob(".*"))


def test_explore_shows_how_a_quest_is_spoilt_and_strict_fails_on_it(cli):
    lines = ["trigger,source,dest,conditions,update", "stroll,town,,,"]
    lines += ["buy,town,final(won),gold >= 5,", "drink,town,,gold > 4,gold -= 5"]
    Path("ale.csv").write_text("\n".join(lines))
    assert cli("explore", "ale.csv", "--data", "gold=10").status == 0
    status, out, _ = cli("explore", "ale.csv", "--data", "gold=10", "--strict")
    assert status == 1 and out.endswith("end: 1\n  'town' with Data(gold=0), after drink, drink\n")
    assert (
        "proves nothing"
        in cli("explore", "ale.csv", "--data", "gold=99", "--limit", 3, "--strict").err
    )
    Path("ale.csv").write_text("\n".join(lines[:-1]))
    assert cli("explore", "ale.csv", "--data", "gold=10", "--strict").status == 0
