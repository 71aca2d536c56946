"""The public way to draw: it joins the engine's objects and recordings to the diagram layer."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Literal, overload

from ._diagram.formats import FORMATS
from ._diagram.formats.page import to_html
from ._diagram.views import View, picture_of
from ._files.whole import write_whole
from ._runtime.actor import Actor, Followed, actor_behind, run_of
from ._runtime.machine import Machine
from ._runtime.snapshot import Snapshot, value_of
from ._table.chart import Chart, chart_of
from ._table.names import Name
from ._table.parts import as_tuple
from ._table.table import Table

Drawable = Table | Machine | Actor | Snapshot | Followed
Focus = Name | Iterable[Name] | None
Direction = Literal["down", "right"] | None
Detail = Literal["all", "triggers"]
Theme = Literal["light", "dark"] | None


@overload
def diagram(
    subject: Drawable, format: Literal["png", "pdf"], *,
    focus: Focus = ..., depth: int | None = ..., since: Drawable | None = ...,
    direction: Direction = ..., detail: Detail = ..., theme: Theme = ...,
) -> bytes: ...  # fmt: skip
@overload
def diagram(
    subject: Drawable, format: Literal["dot", "svg", "mmd", "md", "html"] = ..., *,
    focus: Focus = ..., depth: int | None = ..., since: Drawable | None = ...,
    direction: Direction = ..., detail: Detail = ..., theme: Theme = ...,
) -> str: ...  # fmt: skip
def diagram(
    subject: Drawable,
    format: str = "dot",
    *,
    focus: Focus = None,
    depth: int | None = None,
    since: Drawable | None = None,
    direction: Direction = None,
    detail: Detail = "all",
    theme: Theme = None,
) -> str | bytes:
    """Draw a table. SVG, PNG, PDF and HTML raise `RenderError` if there is no Graphviz.

    Args:
        subject: A table or a machine; or an actor, a tracker or a snapshot, whose states are lit.
        format: `"dot"`, `"svg"`, `"html"`, `"mmd"` or `"md"` for text; `"png"` or `"pdf"`.
        focus: Show only these states, and the ways in and out of them.
        depth: Show only so many levels of states.
        since: An older table. What has changed from it is marked.
        direction: `"down"` or `"right"`.
        detail: `"triggers"` leaves out guards and actions.
        theme: `"light"` or `"dark"`. By default a page follows the device, and a picture is light.
    """
    view = view_of(focus, depth, since, direction, detail, theme)
    return content(subject, format, view)


def save_diagram(
    subject: Drawable,
    path: str | PathLike[str],
    *,
    recording: str | PathLike[str] | None = None,
    focus: Focus = None,
    depth: int | None = None,
    since: Drawable | None = None,
    direction: Direction = None,
    detail: Detail = "all",
    theme: Theme = None,
) -> None:
    """Write a diagram to a file. The other keywords are those of `diagram`.

    Args:
        subject: As for `diagram`.
        path: Its ending gives the format. If drawing fails, a file that was there stays.
        recording: The file of a recording, for an `.html` page to play.
    """
    view = view_of(focus, depth, since, direction, detail, theme)
    drawn = content(subject, format_of(Path(path)), view, recording)
    write_whole(Path(path), as_bytes(drawn))


def view_of(
    focus: Focus,
    depth: int | None,
    since: Drawable | None,
    direction: Direction,
    detail: Detail,
    theme: Theme,
) -> View:
    older = None if since is None else _chart(since)
    return View(as_tuple(focus), depth, older, direction, detail, theme)


def format_of(path: Path) -> str:
    ending = path.suffix.lower().removeprefix(".")
    if ending not in FORMATS:
        raise ValueError(f"{path}: the name must end in one of .{', .'.join(FORMATS)}")
    return ending


def content(
    subject: Drawable, format: str, view: View, recording: str | PathLike[str] | None = None
) -> str | bytes:
    if format not in FORMATS:
        raise ValueError(f"unknown diagram format {format!r}; use one of {', '.join(FORMATS)}")
    chart = _chart(subject := actor_behind(subject))
    if recording is None:
        active = subject.states if isinstance(subject, Actor | Snapshot) else ()
        return FORMATS[format](picture_of(chart, active, view))
    if format != "html":
        raise ValueError(f"only an .html page can show a recording, and not .{format}")
    from ._inspector.timeline import read_timeline  # pydantic is slow to import

    # Each step lights its own states, so the subject's stay dark.
    return to_html(picture_of(chart, (), view), read_timeline(chart, recording))


def as_bytes(drawn: str | bytes) -> bytes:
    return drawn.encode() if isinstance(drawn, str) else drawn


def _chart(subject: Drawable) -> Chart:
    if isinstance(subject := actor_behind(subject), Actor):
        return run_of(subject).configuration.program.chart
    if isinstance(subject, Snapshot):
        return value_of(subject)[0].program.chart
    if isinstance(subject, Machine | Table):
        return chart_of(subject.table if isinstance(subject, Machine) else subject)
    raise TypeError(
        f"cannot draw a {type(subject).__name__}; give a Table, a Machine, an Actor or a Snapshot "
        "(for a transitions machine, draw track(machine))"
    )
