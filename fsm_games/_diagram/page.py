"""A picture as one self-contained HTML page. The page shows steps; it never works one out."""

import html
import json
import re
from collections.abc import Mapping, Sequence
from importlib.resources import files
from string import Template

from .dot import to_dot
from .markdown import ROW_HEADINGS
from .picture import Picture
from .render import RenderError, render

# The start and then each step: its time, trigger, payload, rows, states and data, ready to show.
Timeline = Sequence[Mapping[str, object]]

_SCRIPTS = ("elements", "diagram", "viewport", "tree", "timeline", "live", "main")


def to_html(picture: Picture, timeline: Timeline = ()) -> str:
    table = table_model(picture)
    svg = str(table.pop("svg"))
    return _page(picture.title, svg, {"table": table, "timeline": timeline}, "'none'")


def live_page(is_a_world: bool) -> str:
    return _page("", "", {"live": "world" if is_a_world else "actor"}, "'self'")


def table_model(picture: Picture, or_none: bool = False) -> dict[str, object]:
    """All that the page needs to know of a table. With `or_none`, it can do without Graphviz."""
    try:
        drawn = {"svg": inline_svg(picture)}
    except RenderError as error:
        if not or_none:
            raise
        drawn = {"fault": str(error)}
    return {
        **drawn,
        "title": picture.title,
        "states": [
            {"id": box.id, "name": box.name, "parent": box.parent and box.parent.id}
            for box in picture.root.descendants()
        ],
        "sources": [arrow.source and arrow.source.id for arrow in picture.arrows],
        "headings": ROW_HEADINGS,
        "rows": picture.entries,
    }


def inline_svg(picture: Picture) -> str:
    svg = render(to_dot(picture._replace(title=""), linked=True), "svg").decode()
    # Graphviz makes tooltips and links of our ids, and a prologue that HTML has no use for.
    return re.sub(r"<title>[^<]*</title>|<!--.*?-->|</?a\b[^>]*>", "", svg[svg.index("<svg") :])


def _page(title: str, svg: str, model: Mapping[str, object], may_connect_to: str) -> str:
    assets = files(__package__) / "assets"
    return Template((assets / "page.html").read_text("utf-8")).substitute(
        title=html.escape(title or "State machine"),
        connect=may_connect_to,
        style=(assets / "page.css").read_text("utf-8"),
        script="".join((assets / f"{name}.js").read_text("utf-8") for name in _SCRIPTS),
        svg=svg,
        model=json.dumps(model, separators=(",", ":")).replace("<", "\\u003c"),
    )
