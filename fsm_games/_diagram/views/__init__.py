"""The ways to look at a table. Each changes a whole picture, and `picture_of` applies them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..._table.chart import Chart
from ..._table.names import Name, hint, quoted
from ..describe import whole_picture
from ..picture import Label, Picture
from .changes import mark_changes
from .depth import close_below
from .focus import focus_on
from .tidy import tidy

CHOICES = {
    "direction": ("down", "right"),
    "detail": ("all", "triggers"),
    "theme": ("light", "dark"),
}


@dataclass(frozen=True)
class View:
    """The options of `diagram`."""

    focus: tuple[Name, ...] = ()
    depth: int | None = None
    since: Chart | None = None
    direction: str | None = None
    detail: str = "all"
    theme: str | None = None

    def __post_init__(self) -> None:
        for option, known in CHOICES.items():
            value = getattr(self, option)
            if value not in (*known, getattr(View, option)):
                advice = hint(value, known) or f"; use {' or '.join(map(repr, known))}"
                raise ValueError(f"unknown {option} {quoted(value)}{advice}")
        if self.depth is not None and (type(self.depth) is not int or self.depth < 1):
            raise ValueError(f"depth is a whole number of levels from 1, not {quoted(self.depth)}")


WHOLE = View()


def picture_of(
    chart: Chart,
    active: Iterable[Name] = (),
    view: View = WHOLE,
    counts: Mapping[int, int] | None = None,
) -> Picture:
    """Return the picture of a table. `counts` says how often each row fired, by its number."""
    picture = whole_picture(chart, active)
    picture.direction, picture.theme = view.direction, view.theme
    if view.since:
        mark_changes(picture, whole_picture(view.since))
    if view.detail == "triggers":
        _leave_only_triggers(picture)
    if view.focus:
        focus_on(picture, view.since, view.focus)
    if view.depth:
        close_below(picture, view.depth)
    if counts is not None:
        _add_counts(picture, counts)
    if not view.focus:
        tidy(picture)
    return picture


def _leave_only_triggers(picture: Picture) -> None:
    for box in picture.boxes:
        box.lines = [line for line in box.lines if line.row]
    picture.relabel(lambda label: label._replace(guard="", action="", was="", rank=0))
    picture.entries = [each._replace(guard="", update="", effects="") for each in picture.entries]


def _add_counts(picture: Picture, counts: Mapping[int, int]) -> None:
    most = max(counts.values(), default=0) or 1
    places = Counter(label.row for label in picture.labels())

    def counted(label: Label) -> Label:
        count = counts.get(label.row, 0)
        trigger = f"{label.trigger} ×{count:,}{' in all' * (places[label.row] > 1)}"
        return label._replace(trigger=trigger, use=count / most) if label.row else label

    picture.relabel(counted)
