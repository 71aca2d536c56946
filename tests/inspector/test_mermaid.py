"""Mermaid itself, in a browser, draws what we write for it."""

import re
from pathlib import Path

import pytest

from crowded_tables import CROWDED
from fsm_games import State, Table, diagram
from random_tables import seeded_table, walk

MODULES = Path(__file__).parents[1] / "node_modules"
DRAW = """async (text) => {
    const { svg } = await mermaid.render(`drawing${window.count = (window.count ?? 0) + 1}`, text);
    const holder = Object.assign(document.createElement("div"), { innerHTML: svg });
    const labels = holder.querySelectorAll("foreignObject, text");
    return [...labels].map((each) => each.textContent).join(" ");
}"""


@pytest.fixture(scope="module", params=["mermaid11", "mermaid"])
def page(browser, request):
    script = MODULES / request.param / "dist" / "mermaid.min.js"
    if not script.exists():
        pytest.skip("run: npm install --prefix tests")
    page = browser.new_page()
    page.add_script_tag(path=script)
    yield page
    page.close()


def test_a_row_to_a_parent_inside_a_region(page):
    legs = State("legs", children=["stand", State("move", children=["walk", "run"])])
    table = Table(
        [State("body", parallel=[legs, State("arms", children=["empty"])])],
        [["go", "stand", "move"], ["halt", "move", "stand"]],
    )
    assert {"go", "halt", "walk"} <= set(page.evaluate(DRAW, diagram(table, "mmd")).split())


@pytest.mark.parametrize("seed", [*range(14), 16, 47, 64, 98, 187, 256])
def test_a_random_table_is_drawn_with_all_its_states(page, seed):
    table = seeded_table(seed)
    drawn = page.evaluate(DRAW, diagram(table, "mmd"))
    assert [state.name for state, _ in walk(table.states) if state.name not in drawn] == []


def test_a_tidied_table_is_drawn(page):
    assert "stop → idle" in page.evaluate(DRAW, diagram(CROWDED["knight"], "mmd"))


def test_every_colour_of_x11_becomes_one_that_a_browser_knows(browser):
    names = sorted(pytest.importorskip("pygame.colordict").THECOLORS)
    table = Table([State(name, meta={"color": name}) for name in names], [])
    fills = re.findall(r"fill:([^,]+)", diagram(table, "mmd"))
    unknown = "fills => fills.filter((fill) => !CSS.supports('color', fill))"
    assert len(fills) == len(names) and browser.new_page().evaluate(unknown, fills) == []
