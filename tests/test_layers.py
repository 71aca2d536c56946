"""The layers of docs/architecture.md, and what the package promises."""

import ast
import subprocess
import sys
import tomllib
from importlib.util import resolve_name

import pytest

import fsm_games
from fsm_games import analysis
from helpers import ROOT

MAY_IMPORT = {
    "_table": set(),
    "_engine": {"_table", "transitions"},
    "_formats": {"_table", "_engine", "transitions", "yaml", "pydantic", "pydantic_core"},
    "analysis": {"_table", "_engine"},
    "_diagram": {"_table", "graphviz", "pygraphviz"},
    "_drawing": {"_table", "_engine", "_formats", "_diagram"},
    "_cli": {"_table", "_engine", "_formats", "analysis", "_diagram", "_drawing", "transitions"},
}
# Jupyter asks the objects themselves for a picture; the other is for type checkers alone.
EXEMPT = ("fsm_games._diagram.notebook.mime_bundle", "typing_extensions.TypeVar")


def imports(path):
    package = ".".join(path.relative_to(ROOT).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def sources(folder):
    return [
        path
        for path in (ROOT / folder).rglob("*.py")
        if path.parent != ROOT / folder or not path.name.startswith("__")
    ]


def test_each_layer_imports_only_what_it_may():
    for path in sources("fsm_games"):
        layer = path.relative_to(ROOT).with_suffix("").parts[1]
        used = {
            name.removeprefix("fsm_games.").split(".")[0]
            for name in imports(path)
            if name not in EXEMPT
        }
        assert used - sys.stdlib_module_names - {layer} <= MAY_IMPORT[layer], path


def test_examples_use_only_public_names_and_only_chess_imports_chess():
    for path in sources("examples"):
        attributes = [
            node
            for node in ast.walk(ast.parse(path.read_text("utf-8")))
            if isinstance(node, ast.Attribute)
        ]
        private = [
            node.attr
            for node in attributes
            if node.attr[0] == "_" != node.attr[1] and ast.unparse(node.value) != "self"
        ]
        assert not private and not [name for name in imports(path) if "._" in name], path
        assert path.parent.name == "chess" or not any(
            name.startswith("chess") for name in imports(path)
        )


def test_importing_the_library_loads_nothing_heavy():
    script = "import sys, fsm_games, fsm_games.analysis; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "transitions" in loaded
    assert loaded.isdisjoint(
        {"graphviz", "pygraphviz", "pydantic", "yaml", "rich", "fsm_games_examples"}
    )


@pytest.mark.parametrize("module", [fsm_games, analysis])
def test_the_public_names_are_those_in_all_and_the_manual_has_each(module):
    assert {name for name in dir(module) if name[0] != "_"} - {"analysis"} == set(module.__all__)
    manual = "".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))
    assert [name for name in module.__all__ if getattr(module, name).__name__ not in manual] == []


def test_every_package_is_shipped_and_none_is_named_examples():
    shipped = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"][
        "packages"
    ]
    for path in sources("fsm_games") + sources("examples"):
        top, *rest = path.relative_to(ROOT).parts[:-1]
        assert ".".join([top.replace("examples", "fsm_games_examples"), *rest]) in shipped
    assert all(name.startswith("fsm_games") for name in shipped)
