"""`since`: what was added, removed or changed since an older table."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

from ..._table.chart import Kind
from ..._table.pairing import pair_up
from ..picture import Arrow, Box, Change, Entry, Label, Picture


@dataclass(eq=False)
class _Part:
    """An arrow, or a line inside a state."""

    source: str
    target: str
    kind: Kind
    label: Label
    callbacks: tuple[str, ...]  # by column, which a label does not tell apart

    @property
    def ends(self) -> tuple[object, ...]:
        return self.source, self.target, bool(self.label.row)

    @property
    def text(self) -> str:
        return str(self.label._replace(rank=0))


# An old and a new part are the same row if they agree in one of these, tried in this order.
_LIKENESSES: tuple[Callable[[_Part], object], ...] = (
    lambda part: (part.ends, part.kind, part.label.event, part.text, part.callbacks),
    lambda part: (part.ends, part.label.event),
    lambda part: (part.ends, part.label.timed or part),  # a timeout of another length
)


def mark_changes(picture: Picture, older: Picture) -> None:
    picture.is_a_comparison = True
    new_parts, old_parts = _parts(picture), _parts(older)
    pairs = pair_up(new_parts, old_parts, _LIKENESSES)
    matches = {new_parts[new]: old_parts[old] for new, old in pairs.items()}
    reordered = _reordered(matches)
    marked = {id(p.label): _marked(p, matches.get(p), p in reordered) for p in new_parts}
    picture.relabel(lambda label: marked[id(label)])
    boxes = _merge_boxes(picture.root, older.root)
    kept = set(matches.values())
    gone = [part for part in old_parts if part not in kept]
    for part in gone:
        label = _removed(part.label)
        if part.kind is Kind.STAY:
            boxes[part.source].lines.append(label)
        else:
            source, target = boxes.get(part.source), boxes[part.target]
            picture.arrows.append(Arrow(source, target, part.kind, (label,)))
    _mark_entries(picture, older, matches, {part.label.row for part in gone})


def _parts(picture: Picture) -> list[_Part]:
    callbacks = {each.number: (each.update, each.effects) for each in picture.entries}
    places = [(box.id, box.id, Kind.STAY, line) for box in picture.boxes for line in box.lines]
    places += [
        (arrow.source.id if arrow.source else "", arrow.target.id, arrow.kind, arrow.labels[0])
        for arrow in picture.arrows
    ]
    return [_Part(*place, callbacks.get(place[-1].row, ())) for place in places]


def _reordered(matches: dict[_Part, _Part]) -> set[_Part]:
    """The rows that their state tries in another order than it did."""
    rivals: dict[object, list[_Part]] = defaultdict(list)
    for new in sorted(matches, key=lambda part: part.label.row):
        rivals[new.source, new.label.event].append(new)
    return {
        now
        for group in rivals.values()
        for now, then in zip(group, sorted(group, key=lambda p: matches[p].label.row), strict=True)
        if now is not then
    }


def _marked(new: _Part, old: _Part | None, is_reordered: bool) -> Label:
    if old is None:
        return new.label._replace(change=Change.ADDED)
    if _LIKENESSES[0](new) == _LIKENESSES[0](old) and not is_reordered:
        return new.label
    was = str(old.label) if str(old.label) != str(new.label) else ""
    return new.label._replace(change=Change.CHANGED, was=was)


def _removed(label: Label) -> Label:
    covers = tuple((-row, source) for row, source in label.covers)
    return label._replace(change=Change.REMOVED, row=-label.row, rank=0, covers=covers)


def _merge_boxes(root: Box, old_root: Box) -> dict[str, Box]:
    """Mark the boxes, and put those that have gone back where they were."""
    boxes = {box.id: box for box in (root, *root.descendants())}
    old_boxes = {box.id: box for box in old_root.descendants()}
    for box in root.descendants():
        old = old_boxes.get(box.id)
        if old is None or _traits(old) != _traits(box):
            box.change = Change.CHANGED if old else Change.ADDED
    for old in old_boxes.values():
        if old.id not in boxes and old.parent:
            parent = boxes[old.parent.id]
            gone = replace(old, parent=parent, number=0, initial=None, lines=[], children=[])
            gone.change, boxes[old.id] = Change.REMOVED, gone
            parent.children.append(gone)
    return boxes


def _traits(box: Box) -> tuple[object, ...]:
    starts = [each.id for each in box.path if each.initial is box]
    return box.parent and box.parent.id, box.parallel, box.final, box.label, box.color, starts


def _mark_entries(
    picture: Picture, older: Picture, matches: dict[_Part, _Part], cut_rows: set[int]
) -> None:
    changes: dict[int, set[Change | None]] = defaultdict(set)
    for label in picture.labels():
        changes[label.row].add(label.change)
    for new, old in matches.items():
        if old.label.row in cut_rows:  # the row has lost a source
            changes[new.label.row].add(Change.CHANGED)

    def word(entry: Entry) -> str:
        found = changes[entry.number]
        change = next(iter(found), None) if len(found) < 2 else Change.CHANGED
        return change.name.lower() if change else ""

    picture.entries = [each._replace(change=word(each)) for each in picture.entries]
    picture.entries += [
        each._replace(number=-each.number, change="removed")
        for each in older.entries
        if each.number in cut_rows
    ]
