"""A game that uses the library, as people ship one."""

import os
import runpy
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pydantic_core
import pytest

import fsm_games
from fsm_games import Machine, Row, Table, TableError
from helpers import ROOT

HERE = Path(__file__).parent
PYODIDE_PACKAGES = ROOT / "tests/node_modules/.pyodide-packages"
FROZEN_GAME = """
from urllib.request import urlopen
from fsm_games import Machine, Table, diagram, dump_snapshot, watch

LAMP = Machine(Table(["off", "on"], [["flip", "off", "on"]]))
with watch(LAMP.start(), open_browser=False) as page:
    print("class Timeline" in urlopen(page.url).read().decode(), end=" ")
print("stateDiagram" in diagram(LAMP, "mmd"), "off" in dump_snapshot(LAMP, LAMP.initial()))
"""


def test_a_frozen_game_needs_no_flag_for_the_page_diagrams_and_saves(tmp_path):
    pytest.importorskip("PyInstaller")
    (tmp_path / "game.py").write_text(FROZEN_GAME)
    # Only to be quick, leave out what pydantic would bring along from this environment.
    unused = ("hypothesis", "mypy", "numpy", "matplotlib", "PIL", "pygraphviz", "pytest", "rich")
    command = [sys.executable, "-m", "PyInstaller", "game.py", "--log-level", "ERROR"]
    command += [f"--exclude-module={each}" for each in unused]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(ROOT)}, check=True)
    assert subprocess.check_output([tmp_path / "dist/game/game"], text=True) == "True True True\n"


@pytest.mark.skipif(not (shutil.which("node") and PYODIDE_PACKAGES.exists()), reason="see .ci/run")
def test_a_seeded_game_has_the_same_save_under_pyodide():
    command = ["node", HERE / "play_in_pyodide.mjs", HERE, ROOT, PYODIDE_PACKAGES]
    native = runpy.run_path(str(HERE / "seeded_game.py"))["save"]()
    assert subprocess.check_output(command, text=True) == native and '"cooldowns"' in native


@pytest.mark.parametrize(
    ("missing", "hiding"),
    [
        ("pydantic", "sys.modules['pydantic'] = None"),
        ("pydantic_core", "sys.modules['pydantic_core'] = None"),
        ("pydantic_core", "sys.path.insert(0, 'core.zip')"),  # its compiled part cannot load there
    ],
)
def test_without_pydantic_tables_run_and_saving_says_what_is_missing(missing, hiding, tmp_path):
    installed = Path(pydantic_core.__file__).parents[1]
    shutil.make_archive(tmp_path / "core", "zip", installed, "pydantic_core")
    script = f"""
import sys
{hiding}
from fsm_games import *
machine = Machine(Table(["a"], []))
print(machine.start().state, "digraph" in diagram(machine))
dump_snapshot(machine, machine.initial())
"""
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    last_line = done.stderr.splitlines()[-1]
    assert done.stdout == "a True\n"
    assert f"needs the package {missing}" in last_line and "saves" in last_line


@pytest.mark.parametrize("compiler", ["compiled_function", "cython_function_or_method"])
@pytest.mark.parametrize("guard", ["alive", "not alive"])
def test_a_name_that_a_compiled_class_hides_asks_for_an_annotation(compiler, guard):
    orc = type("Orc", (), {"__init__": type(compiler, (), {})()})
    table = Table(["a"], [Row("hit", "a", None, conditions=guard)])
    with pytest.raises(TableError, match="compiled class needs an annotation"):
        Machine(table, orc)
    Machine(table, type("Orc", (orc,), {"__annotations__": {"alive": bool}}))


def test_the_version_and_the_description_for_a_package_index(cli):
    assert cli("--version").out == f"fsm-games {fsm_games.__version__}\n"
    text = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["readme"]["text"]
    assert "](" not in text and "<img" not in text
    exec(text.split("```")[1].removeprefix("python"), {})


def test_a_target_may_be_typed_in_capitals(cli):
    Path("GAME.PY").write_text("from fsm_games import Table\nX = Table(['a'], [['go', 'a', 'a']])")
    assert cli("check", "GAME.PY:X").status == 0
