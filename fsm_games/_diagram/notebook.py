"""How a table, an actor or a snapshot shows itself in Jupyter."""

from collections.abc import Iterable

from .._table.chart import Chart
from .._table.names import Name
from . import RenderError
from .formats.dot import to_dot
from .formats.markdown import to_markdown
from .formats.render import render_svg
from .views import picture_of


def mime_bundle(chart: Chart, active: Iterable[Name]) -> dict[str, str]:
    picture = picture_of(chart, active)
    try:
        return {"image/svg+xml": render_svg(to_dot(picture))}
    except RenderError as error:
        return {"text/markdown": f"{to_markdown(picture)}\n{error}\n"}
