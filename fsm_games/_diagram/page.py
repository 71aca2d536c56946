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
from .render import render

# The start and then each step: its time, trigger, payload, rows, states and data, ready to show.
Timeline = Sequence[Mapping[str, object]]


def to_html(picture: Picture, timeline: Timeline = ()) -> str:
    svg = render(to_dot(picture._replace(title=""), linked=True), "svg").decode()
    # Graphviz makes tooltips and links of our ids, and a prologue that HTML has no use for.
    svg = re.sub(r"<title>\w*(&#45;&gt;\w+)?</title>|<!--.*?-->", "", svg[svg.index("<svg") :])
    svg = re.sub(r"</?a\b[^>]*>", "", svg)
    model = {
        "states": [
            {"id": box.id, "name": box.name, "parent": box.parent and box.parent.id}
            for box in picture.root.descendants()
        ],
        "headings": ROW_HEADINGS,
        "rows": picture.entries,
        "timeline": timeline,
    }
    assets = files(__package__) / "assets"
    return Template((assets / "page.html").read_text("utf-8")).substitute(
        title=html.escape(picture.title or "State machine"),
        style=(assets / "page.css").read_text("utf-8"),
        script=(assets / "page.js").read_text("utf-8"),
        svg=svg,
        model=json.dumps(model, separators=(",", ":")).replace("<", "\\u003c"),
    )
