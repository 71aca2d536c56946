"""`focus`: a few states, with every way into them and out of them."""

from collections.abc import Sequence

from ..._table.chart import Chart
from ..._table.names import Name, hint, printable, quoted
from ..picture import Box, Label, Picture
from ..ways import Ways


def focus_on(picture: Picture, older: Chart | None, names: Sequence[Name]) -> None:
    chart = picture.chart
    charts = {1: chart, -1: older} if older else {1: chart}  # older rows are numbered below 0
    for name in names:
        if not any(each.find(name) for each in charts.values()):
            raise ValueError(f"focus: unknown state {quoted(name)}{hint(name, chart.nodes)}")
    wanted: set[tuple[int, int]] = set()
    keys = set()
    for sign, each in charts.items():
        ways = Ways(each)
        for node in filter(None, map(each.find, names)):
            keys.add(printable(node.key))
            for inner in each.states[node.order : node.end]:
                rows = (way.transition for way in (*ways.into[inner], *ways.out_of[inner]))
                wanted.update((sign * row.number, row.source.order) for row in rows)

    def is_wanted(label: Label) -> bool:
        return not wanted.isdisjoint(label.covers)

    picture.arrows = [arrow for arrow in picture.arrows if is_wanted(arrow.labels[0])]
    for box in picture.boxes:
        box.focused = box.name in keys
    _prune(picture)


def _prune(picture: Picture) -> None:
    """Keep the focused boxes, the ends of the arrows, and the boxes around those."""
    focused = [box for box in picture.boxes if box.focused]
    inside = {each for box in focused for each in (box, *box.descendants())}
    around = {each for box in focused for each in box.path}
    ends = (end for arrow in picture.arrows for end in (arrow.source, arrow.target) if end)
    shown: set[Box] = inside | around | {each for end in ends for each in end.path}
    for box in shown - inside:
        box.lines = [line for line in box.lines if line.row and box in around]
        kept = [child for child in box.children if child in shown]
        box.closed = bool(box.children) and not kept
        box.children = kept
        if box.initial not in inside | around:
            box.initial = None
    rows = {label.row for label in picture.labels()}
    picture.hidden_entries = [entry for entry in picture.entries if entry.number not in rows]
    picture.entries = [entry for entry in picture.entries if entry.number in rows]
