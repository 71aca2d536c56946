"""`depth`: the outer levels alone, with the deeper boxes closed."""

from collections import defaultdict

from ..._table.chart import Kind
from ..picture import Arrow, Box, Change, Label, Picture

_MOST_LABELS_IN_FULL = 3


def close_below(picture: Picture, depth: int) -> None:
    """A box that holds a focused state stays open."""
    open_anyway = {each for box in picture.boxes if box.focused for each in box.path[:-1]}
    shown_as: dict[Box | None, Box] = {}  # for each hidden box, the closed one around it
    for box in picture.boxes:
        is_deep = len(box.path) > depth and box not in open_anyway and box not in shown_as
        if is_deep and box.children:
            shown_as |= dict.fromkeys(box.descendants(), box)
    for hidden, box in shown_as.items():
        if hidden and (hidden.change or any(line.change for line in hidden.lines)):
            box.change = box.change or Change.CHANGED
        box.closed, box.children, box.initial = True, [], None
    for box in (picture.root, *picture.boxes):
        box.initial = shown_as.get(box.initial, box.initial)
    _join_at_borders(picture, shown_as)
    rows = {row for label in picture.labels() for row, _ in label.covers}
    picture.entries = [entry for entry in picture.entries if entry.number in rows]


def _join_at_borders(picture: Picture, shown_as: dict[Box | None, Box]) -> None:
    joined: dict[object, list[Arrow]] = defaultdict(list)
    for index, arrow in enumerate(picture.arrows):
        source = shown_as.get(arrow.source, arrow.source)
        target = shown_as.get(arrow.target, arrow.target)
        if source is target and (arrow.source in shown_as or arrow.target in shown_as):
            if any(label.change for label in arrow.labels):
                target.change = target.change or Change.CHANGED
            continue
        is_at_a_border = target.closed or (source and source.closed)
        ends = (source, target, arrow.kind is Kind.POP) if is_at_a_border else index
        joined[ends].append(arrow._replace(source=source, target=target))
    picture.arrows = list(map(_as_one, joined.values()))


def _as_one(arrows: list[Arrow]) -> Arrow:
    kinds = {arrow.kind for arrow in arrows}
    labels = [label for arrow in arrows for label in arrow.labels]
    if len(labels) > 1:  # they are rivals no longer, since they come from different states
        labels = without_repeats([label._replace(rank=0) for label in labels])
    if len(labels) > _MOST_LABELS_IN_FULL:
        labels = without_repeats([each._replace(guard="", action="", was="") for each in labels])
    kind = kinds.pop() if len(kinds) == 1 else Kind.GO
    return arrows[0]._replace(kind=kind, labels=tuple(labels))


def without_repeats(labels: list[Label]) -> list[Label]:
    """Let one label stand for all that read the same."""
    alike: dict[str, list[Label]] = defaultdict(list)
    for label in labels:
        alike[str(label)].append(label)
    return [
        group[0]._replace(covers=tuple(pair for label in group for pair in label.covers))
        for group in alike.values()
    ]
