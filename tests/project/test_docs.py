"""Run the manual. Each page starts in an empty folder, and its blocks run in order.

`python` blocks are executed, `pycon` blocks are doctests, a block with `title=NAME` is saved as
that file, and the `$` lines of a `console` block must print what follows them.
"""

import doctest
import os
import re
import runpy
import shlex
import subprocess
import sys
import types
from importlib import import_module

import pytest
from markdown_it import MarkdownIt

from helpers import ROOT

PAGES = [ROOT / name for name in ("README.md", "CONTRIBUTING.md", "examples/README.md")]
PAGES += sorted((ROOT / "docs").rglob("*.md"))
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def run_commands(session):
    for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", session, re.MULTILINE):
        program, *arguments = shlex.split(command)
        module = {"fsm-games": "fsm_games", "pytest": "pytest"}[program]
        printed = subprocess.run(
            [sys.executable, "-m", module, *arguments],
            input="",
            capture_output=True,
            encoding="utf-8",
            env=os.environ | {"PYTHONUTF8": "1"},
        )
        assert doctest.OutputChecker().check_output(expected, printed.stdout, FLAGS), printed
        assert expected or printed.returncode == 0, printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_examples_run_and_the_links_lead_somewhere(page, tmp_path, monkeypatch):
    markdown = page.read_text("utf-8")
    prose = re.sub(r"```html.*?```", "", markdown, flags=re.DOTALL)
    for link, anchor in re.findall(r'(?:\]\(|src=")(?!http)([^)#"]*)#?([^)"]*)', prose):
        target = page.parent / link if link else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (link, anchor)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    module = types.ModuleType("manual")
    monkeypatch.setitem(sys.modules, "manual", module)
    for block in (token for token in MarkdownIt().parse(markdown) if token.type == "fence"):
        language, _, title = block.info.partition(" title=")
        if title:
            (tmp_path / title).write_text(block.content, "utf-8")
        elif language == "python":
            exec(block.content, vars(module))
        elif language == "console":
            run_commands(block.content)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(block.content, {}, page.name, None, 0)
            test.globs = vars(module)
            assert not doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed


# For each limit, how its sentence or its row reads on the page.
LIMITS = {
    "MAX_STATES": "| States in a table | {} |",
    "MAX_ROWS": "below a workbook's header | {} |",
    "MAX_DEPTH": "| Depth of states | {} |",
    "MAX_ROW_LEAF_PAIRS": "each leaf that they apply to | {} |",
    "MAX_FILE_BYTES": "a line of a recording | {} MiB |",
    "MAX_SAVED_CONTAINERS": "| Lists and objects in a save | {} |",
    "MAX_VALUES": "XML elements and attributes | {} |",
    "MAX_NESTING": "or of XML elements | {} |",
    "MAX_DATA_DEPTH": "declared data, and of `meta` | {} |",
    "MAX_EXPRESSION_LENGTH": "| Characters in an expression | {} |",
    "MAX_EXPRESSION_DEPTH": "| Depth of an expression | {} |",
    "MAX_ALWAYS_ROUNDS": "`always()` rows in one step | {} |",
    "MAX_QUEUED_EVENTS": "| Events queued from one step | {} plus",
    "MAX_QUEUED_EVENTS_PER_ACTOR": "plus {} for each actor",
    "MAX_TIMEOUTS_IN_A_TICK": "one actor in one tick | {} |",
    "MAX_HELD_EVENTS": "| Held events | {} |",
    "MAX_STACK_DEPTH": "on one stack | {} |",
    "MAX_LAYOUT_SECONDS": "Graphviz gets {} seconds",
    "MAX_PRODUCT_DIGITS": "a whole number of over {} digits",
    "MAX_BROWSERS": "serves {} pages",
    "MAX_SEARCH_BYTES": "for each million of that limit | {} GiB |",
    "MAX_EXACT_DIGITS": "fractions pass {} digits",
    "MAX_EXACT_WORK": "over {} multiplications",
}
UNITS = {"MAX_FILE_BYTES": 2**20, "MAX_SEARCH_BYTES": 2**30}


def test_each_limit_in_the_code_stands_in_its_own_row_of_the_page():
    page, found = " ".join((ROOT / "docs/limits.md").read_text("utf-8").split()), set()
    for path in (ROOT / "fsm_games").rglob("*.py"):
        for name in re.findall(r"^(MAX_\w+) =", path.read_text("utf-8"), re.MULTILINE):
            module = import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
            assert LIMITS[name].format(f"{vars(module)[name] // UNITS.get(name, 1):,}") in page
            found.add(name)
    assert found == LIMITS.keys()


def test_the_reference_is_not_stale():
    made = runpy.run_path(str(ROOT / "docs/make_reference.py"))
    assert made["PAGE"].read_text("utf-8") == made["reference"]()


def test_the_manual_plays_the_shop_quest_that_is_shipped():
    quest = (ROOT / "examples/shop/quest.csv").read_text("utf-8")
    assert quest in (ROOT / "docs/tasks/sheet.md").read_text("utf-8")
