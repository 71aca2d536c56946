import shutil
import sys

import pytest

from crowded_tables import CROWDED, tangle
from drawings import Drawing, texts
from fsm_games import RenderError, Table, diagram
from fsm_games._diagram.views import picture_of
from fsm_games._table.chart import chart_of
from helpers import BUNDLED

pytestmark = pytest.mark.skipif(not shutil.which("dot"), reason="dot is not on PATH")
TABLES = CROWDED | {f"tangle {n}": tangle(n, 20 + 2 * n, boxes=n % 3 * 2) for n in range(10)}


@pytest.mark.parametrize("name", TABLES)
def test_it_can_be_read(name):
    drawing = Drawing(diagram(TABLES[name]))
    assert drawing.crossings() <= 25 and max(drawing.size) <= 2_400 and drawing.pieces() <= 3
    assert not drawing.arrows_through_states() and not drawing.labels_on_labels()


@pytest.mark.parametrize("name", TABLES)
def test_every_row_is_shown_with_all_its_sources(name):
    chart = chart_of(TABLES[name])
    shown = {pair for label in picture_of(chart).labels() for pair in label.covers}
    assert shown == {(each.number, each.source.order) for each in chart.transitions}


@pytest.mark.parametrize("name", TABLES)
def test_each_way_out_is_at_its_own_state(name):
    chart = chart_of(TABLES[name])
    picture = picture_of(chart)
    placed = [(box, box.lines) for box in picture.boxes]
    placed += [(arrow.source, arrow.labels) for arrow in picture.arrows if arrow.source]
    seen = {(label.row, box.number) for box, labels in placed for label in labels}
    own = [each for each in chart.transitions if each.row.source != "*"]
    assert {(each.number, each.source.order) for each in own} <= seen


@pytest.mark.parametrize("name", ["]", "]]", "a]"])
def test_a_bracket_is_a_name_like_any_other(name):
    assert texts(Table([name, "b"], [[name, name, "b"]])).count(name) == 2


@pytest.mark.parametrize("name", BUNDLED)
def test_a_table_that_reads_well_keeps_its_arrows(name):
    assert "__by" not in diagram(BUNDLED[name].load()) and "__by" in diagram(CROWDED["knight"])


def test_a_png_that_graphviz_shrinks_is_warned_of():
    names = [f"a_state_with_a_very_long_name_{n}" * 3 for n in range(60)]
    wide = Table(["top", *names], [[name, "top", name] for name in names])
    with pytest.warns(UserWarning, match="too large.*write an SVG"):
        diagram(wide, "png", direction="down")


def test_a_layout_that_takes_too_long_is_stopped(monkeypatch):
    monkeypatch.setattr(
        sys.modules["fsm_games._diagram.formats.render"], "MAX_LAYOUT_SECONDS", 0.001
    )
    with pytest.raises(RenderError, match="no layout.*focus or depth"):
        diagram(tangle(0, 60, extra_rows=540), "svg")
