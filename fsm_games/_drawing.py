"""The public way to draw: it joins the engine's objects and recordings to the diagram layer."""

from os import PathLike
from pathlib import Path
from typing import Any, Literal, overload

from ._diagram.formats import FORMATS
from ._diagram.page import to_html
from ._diagram.picture import Picture, picture_of
from ._runtime.actor import Actor, run_of
from ._runtime.machine import Machine
from ._runtime.snapshot import Snapshot, value_of
from ._table.chart import Chart, chart_of
from ._table.table import Table

Drawable = Table[Any] | Machine[Any] | Actor[Any] | Snapshot[Any]


@overload
def diagram(subject: Drawable, format: Literal["png", "pdf"]) -> bytes: ...
@overload
def diagram(subject: Drawable, format: Literal["dot", "svg", "mmd", "md", "html"] = ...) -> str: ...
def diagram(subject: Drawable, format: str = "dot") -> str | bytes:
    """Draw a table or a machine, or an actor or a snapshot with its active states marked.

    SVG, PNG, PDF and HTML raise `RenderError` if there is no Graphviz.
    """
    if format not in FORMATS:
        raise ValueError(f"unknown diagram format {format!r}; use one of {', '.join(FORMATS)}")
    return FORMATS[format](_picture(subject))


def save_diagram(
    subject: Drawable, path: str | PathLike[str], *, recording: str | PathLike[str] | None = None
) -> None:
    """Write `diagram(subject)` to `path`, in the format of its ending.

    An `.html` page can also play a `recording` of the table.
    """
    path = Path(path)
    ending = path.suffix.lower().removeprefix(".")
    if ending not in FORMATS:
        raise ValueError(f"{path}: the name must end in one of .{', .'.join(FORMATS)}")
    if recording is None:
        content = FORMATS[ending](_picture(subject))
    elif ending == "html":
        from ._inspector.timeline import read_timeline  # pydantic is slow to import

        chart = _chart(subject)  # each step lights its own states, so the subject's stay dark
        content = to_html(picture_of(chart), read_timeline(chart, recording))
    else:
        raise ValueError(f"{path}: only an .html page can show a recording")
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def _chart(subject: Drawable) -> Chart:
    if isinstance(subject, Actor):
        return run_of(subject).configuration.planner.program.chart
    if isinstance(subject, Snapshot):
        return value_of(subject)[0].planner.program.chart
    if isinstance(subject, Machine | Table):
        return chart_of(subject.table if isinstance(subject, Machine) else subject)
    raise TypeError(
        f"cannot draw a {type(subject).__name__}; give a Table, a Machine, an Actor or a Snapshot "
        "(from_transitions makes a Table of a stock machine)"
    )


def _picture(subject: Drawable) -> Picture:
    active = subject.states if isinstance(subject, Actor | Snapshot) else ()
    return picture_of(_chart(subject), active)
