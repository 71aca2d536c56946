"""A picture as one self-contained HTML page. The page shows steps; it never works one out."""

import html
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.resources import files
from string import Template

from ..._table.chart import Scope, entry_set
from ..._table.names import printable
from .. import RenderError
from ..picture import ENTRY_HEADINGS, Box, Picture
from ..themes import css_for_both_themes
from ..ways import Way, Ways
from .dot import Links, to_dot
from .render import fingerprint, render

# The start and then each step: its time, trigger, payload, rows, states and data, ready to show.
Timeline = Sequence[Mapping[str, object]]

_SCRIPTS = ("elements", "diagram", "explorer", "viewport", "tree", "timeline", "live", "main")


def to_html(picture: Picture, timeline: Timeline = ()) -> str:
    table = table_model(picture)
    svg = str(table.pop("svg"))
    model = {"table": table, "timeline": timeline}
    return _page(picture.title, svg, model, "'none'", picture.theme)


def live_page(is_a_world: bool) -> str:
    return _page("", "", {"live": "world" if is_a_world else "actor"}, "'self'", None)


def table_model(picture: Picture, or_none: bool = False) -> dict[str, object]:
    """All that the page needs to know of a table. With `or_none`, it can do without Graphviz."""
    links: Links = {}
    try:
        drawn = {"svg": inline_svg(picture, links)}
    except RenderError as error:
        if not or_none:
            raise
        drawn = {"fault": str(error)}
    return {
        **drawn,
        "title": picture.title,
        "states": _states(picture),
        "start": _start(picture.root).id,
        "links": links,
        "headings": ENTRY_HEADINGS,
        "rows": picture.entries,
        "hiddenRows": picture.hidden_entries,
    }


def _start(box: Box) -> Box:
    return _start(box.initial or box.children[0]) if box.children else box


def _states(picture: Picture) -> list[dict[str, object]]:
    """Every state of the table, in order. Those that the view leaves out have no id."""
    chart, boxes = picture.chart, {box.number: box for box in picture.boxes}
    ways, at_the_start = Ways(chart), set(entry_set(Scope(chart.root, False), []))
    around_initials = {
        node.initial or node.children[0]: node.order
        for node in chart.states
        if node.children and not node.parallel
    }
    return [
        {
            "id": box.id if (box := boxes.get(node.order)) else None,
            "name": printable(node.key),
            "label": box.label if box else "",
            "parent": node.parent.order,
            "isAtTheStart": node in at_the_start,
            "initialOf": around_initials.get(node),
            "into": list(map(_as_numbers, ways.into[node])),
            "out": list(map(_as_numbers, ways.out_of[node])),
        }
        for node in chart.states[1:]
    ]


def _as_numbers(way: Way) -> tuple[int, ...]:
    row = way.transition
    return row.number, row.source.order, row.target.order, way.rank


def inline_svg(picture: Picture, links: Links | None = None) -> str:
    """Render the picture in light colours, which `css_for_both_themes` can restyle."""
    dot = to_dot(replace(picture, title="", theme="light"), links)
    svg = render(dot, "svg").decode().partition("<svg")[2]
    # Graphviz makes tooltips and links of our ids, and a prologue that HTML has no use for.
    svg = re.sub(r"<title>[^<]*</title>|<!--.*?-->|</?a\b[^>]*>", "", svg)
    return f'<svg id="{fingerprint(dot)}-page" class="diagram"{svg}'


def _page(
    title: str, svg: str, model: Mapping[str, object], may_connect_to: str, theme: str | None
) -> str:
    assets = files(__package__) / "assets"
    return Template((assets / "page.html").read_text("utf-8")).substitute(
        title=html.escape(title or "State machine"),
        connect=may_connect_to,
        style=css_for_both_themes(theme) + (assets / "page.css").read_text("utf-8"),
        script="".join((assets / f"{name}.js").read_text("utf-8") for name in _SCRIPTS),
        svg=svg,
        model=json.dumps(model, separators=(",", ":")).replace("<", "\\u003c"),
    )
