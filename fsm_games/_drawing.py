"""The public way to draw: it joins the engine's objects and recordings to the diagram layer."""

from os import PathLike
from pathlib import Path
from typing import Any, Literal, overload

from ._diagram.formats import FORMATS
from ._diagram.page import to_html
from ._diagram.picture import Picture, picture_of
from ._engine.actor import Actor
from ._engine.machine import Machine
from ._engine.position import Snapshot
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
        from ._formats.timeline import read_timeline  # pydantic is slow to import

        content = to_html(_picture(subject), read_timeline(_table(subject), recording))
    else:
        raise ValueError(f"{path}: only an .html page can show a recording")
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def _table(subject: Drawable) -> Table[Any]:
    if isinstance(subject, Actor | Snapshot):
        return subject._machine.table
    if isinstance(subject, Machine):
        return subject.table
    if isinstance(subject, Table):
        return subject
    raise TypeError(
        f"cannot draw a {type(subject).__name__}; give a Table, a Machine, an Actor or a Snapshot "
        "(from_transitions makes a Table of a stock machine)"
    )


def _picture(subject: Drawable) -> Picture:
    active = subject.states if isinstance(subject, Actor | Snapshot) else ()
    return picture_of(_table(subject), active)
