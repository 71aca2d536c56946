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

import pytest
from markdown_it import MarkdownIt

from fsm_games._core import limits as engine_limits
from fsm_games._files import text
from fsm_games._inspector import server
from fsm_games._table import frozen
from fsm_games._table import limits as table_limits
from fsm_games.analysis._solving import precision
from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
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


def test_the_page_of_limits_has_each_limit():
    page = (ROOT / "docs/limits.md").read_text("utf-8")
    constants = vars(table_limits) | vars(engine_limits) | vars(text)
    constants |= vars(precision) | vars(server) | vars(frozen)
    constants["MAX_FILE_BYTES"] //= 2**20
    for name, value in constants.items():
        assert not name.startswith("MAX_") or f" {value:,} " in page, name


def test_the_reference_is_not_stale():
    made = runpy.run_path(str(ROOT / "docs/make_reference.py"))
    assert made["PAGE"].read_text("utf-8") == made["reference"]()


def test_the_manual_plays_the_shop_quest_that_is_shipped():
    quest = (ROOT / "examples/shop/quest.csv").read_text("utf-8")
    assert quest in (ROOT / "docs/tasks/sheet.md").read_text("utf-8")
