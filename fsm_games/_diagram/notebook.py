"""How a table, an actor or a snapshot shows itself in Jupyter."""

from collections.abc import Iterable

from .._table.chart import Chart
from .._table.names import Name
from .dot import to_dot
from .markdown import to_markdown
from .picture import picture_of
from .render import RenderError, render


def mime_bundle(chart: Chart, active: Iterable[Name]) -> dict[str, str]:
    picture = picture_of(chart, active)
    try:
        return {"image/svg+xml": render(to_dot(picture), "svg").decode()}
    except RenderError as error:
        return {"text/markdown": f"{to_markdown(picture)}\n{error}\n"}
