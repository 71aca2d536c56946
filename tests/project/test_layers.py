"""The layers of docs/architecture.md, and what the package promises."""

import ast
import re
import subprocess
import sys
import tomllib
from collections import Counter
from graphlib import TopologicalSorter
from importlib.util import resolve_name

import grimp
import pytest

import fsm_games
from fsm_games import aio, analysis, players
from helpers import ROOT

NOTEBOOK = "fsm_games._diagram.notebook"  # Jupyter asks the objects themselves for a picture

# The order of the layers is import-linter's to check; these are the libraries that each may use.
MAY_IMPORT = {
    "_table": {"typing_extensions"},  # for type checkers alone
    "_core": {"transitions"},
    "_runners": {"transitions"},
    "_runtime": {"transitions", "typing_extensions"},
    "_files": {"yaml", "openpyxl", "odfdo"},
    "_saves": {"pydantic", "pydantic_core"},
    "_converting": {"transitions"},
    "_tracking": {"transitions"},
    "_diagram": {"graphviz", "pygraphviz"},
    "players": {"matplotlib", "numpy", "gymnasium", "pettingzoo"},
    "_pyinstaller": {"PyInstaller"},
    "_cli": {"transitions", "rich"},
}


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


def test_each_layer_imports_only_the_libraries_that_it_may():
    standard = sys.stdlib_module_names | {"annotationlib", "fsm_games"}
    for path in sources("fsm_games"):
        layer = path.relative_to(ROOT).with_suffix("").parts[1]
        used = {name.split(".")[0] for name in imports(path)}
        assert used - standard <= MAY_IMPORT.get(layer, set()), path


def test_no_files_import_each_other_in_a_circle_when_they_run():
    graph = grimp.build_graph("fsm_games", cache_dir=None, exclude_type_checking_imports=True)
    TopologicalSorter(
        {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    ).prepare()


def test_no_circle_of_imports_has_over_three_files_even_counting_those_for_types():
    graph = grimp.build_graph("fsm_games", cache_dir=None)
    for module in graph.find_modules_that_directly_import(NOTEBOOK):
        graph.remove_import(importer=module, imported=NOTEBOOK)
    for module in graph.modules:
        circle = graph.find_upstream_modules(module) & graph.find_downstream_modules(module)
        assert len(circle | {module}) <= 3, circle


def test_no_folder_has_over_fourteen_files():
    sizes = Counter(path.parent for path in sources("fsm_games"))
    assert max(sizes.values()) <= 14, sizes.most_common(1)


def test_no_two_classes_share_a_name():
    texts = (path.read_text("utf-8") for path in sources("fsm_games"))
    names = Counter(name for text in texts for name in re.findall(r"^class ([A-Z]\w*)", text, re.M))
    assert [name for name, count in names.items() if count > 1] == []


def test_a_private_field_is_reached_only_from_the_file_that_declares_it():
    exempt = [
        (path, name)
        for path in sources("fsm_games")
        for line in path.read_text("utf-8").splitlines()
        if "noqa: SLF" in line
        for name in re.findall(r"\.(_\w+)", line)
    ]
    assert exempt
    for path, name in exempt:
        assert re.search(rf"self\.{name}\b|^    {name}:", path.read_text("utf-8"), re.M), path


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
            if node.attr[0] == "_" != node.attr[1]
            and node.attr != "_replace"
            and ast.unparse(node.value) != "self"
        ]
        assert not private and not [name for name in imports(path) if "._" in name], path
        assert path.parent.name == "chess" or not any(
            name.startswith("chess") for name in imports(path)
        )


def test_importing_the_library_loads_nothing_heavy():
    script = "import sys, fsm_games, fsm_games.analysis, fsm_games.players; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "transitions" in loaded
    assert loaded.isdisjoint(
        {
            "graphviz",
            "pygraphviz",
            "pydantic",
            "yaml",
            "rich",
            "openpyxl",
            "asyncio",
            "matplotlib",
            "numpy",
            "fsm_games_examples",
        }
    )


@pytest.mark.parametrize("module", [fsm_games, analysis, aio, players])
def test_the_public_names_are_those_in_all_and_the_manual_has_each(module):
    assert {name for name in dir(module) if name[0] != "_"} - {"analysis", "aio", "players"} == set(
        module.__all__
    )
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
