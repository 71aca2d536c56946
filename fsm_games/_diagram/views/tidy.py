"""Take the tangle out of a crowded picture, and keep every row and the flow in it.

Arrows that read the same and end at one state are a bundle. The flow keeps its arrows, and so do a
few short ones. Every other way out becomes a line inside its source, so a state can be read alone.
"""

from collections import Counter, defaultdict

from ..._table.chart import Kind
from ..flow import Reach, first_reaches
from ..picture import HISTORY_MARKS, Arrow, Box, Label, Picture
from .depth import without_repeats

_SPARE_ARROWS = 10  # beyond one for each state; with more, a picture is crowded
_LARGE = 16  # states; among more, arrows are long, and half as many make a tangle
_MANY_SOURCES = 3
_BUSY = 4  # sources of one state
_NEAR = 3  # steps along the flow

_Bundle = list[Arrow]


def tidy(picture: Picture) -> None:
    states = len(picture.boxes)
    if len(picture.arrows) - states <= _SPARE_ARROWS / (2 if states > _LARGE else 1):
        return
    picture.is_tidied = True
    picture.arrows = _Tidier(picture).arrows()


class _Tidier:
    def __init__(self, picture: Picture) -> None:
        self._picture = picture
        self._reaches = first_reaches(picture)
        self._spare = _SPARE_ARROWS
        pairs = {(arrow.source, arrow.target) for arrow in picture.arrows}
        self._source_count = Counter(target for _, target in pairs)
        self._firsts = {id(reach.by) for reach in self._reaches.values() if reach.by}
        self._flow = {id(reach.by) for box, reach in self._reaches.items() if _is_flow(box, reach)}

    def arrows(self) -> list[Arrow]:
        bundles: dict[object, _Bundle] = defaultdict(list)
        for arrow in self._picture.arrows:
            looks = [(str(label), label.color) for label in arrow.labels]
            is_a_loop = arrow.source is arrow.target
            bundles[arrow.target, arrow.kind, arrow.source is None, is_a_loop, *looks].append(arrow)
        return [arrow for bundle in bundles.values() for arrow in self._drawn(bundle)]

    def _drawn(self, bundle: _Bundle) -> list[Arrow]:
        first = bundle[0]
        if first.source is None:
            return bundle
        drawn = [arrow for arrow in bundle if id(arrow) in self._flow]
        is_a_way_in = not drawn and any(id(arrow) in self._firsts for arrow in bundle)
        is_busy = self._source_count[first.target] >= _BUSY
        may_be_drawn = not (drawn or is_a_way_in or is_busy) and len(bundle) < _MANY_SOURCES
        if may_be_drawn and len(bundle) <= self._spare and all(map(self._is_short, bundle)):
            self._spare -= len(bundle)
            return bundle
        for arrow in bundle:
            if arrow.source and id(arrow) not in self._flow:
                arrow.source.lines += [_as_a_line(label, arrow) for label in arrow.labels]
        return [_from_a_mark(bundle)] if is_a_way_in else drawn

    def _is_short(self, arrow: Arrow) -> bool:
        """Tell whether an arrow joins neighbours, and so is unlikely to cross another."""
        source, target = arrow.source, arrow.target
        if source is None or not arrow.is_plain or source.parent is not target.parent:
            return False
        back_from_source, back_from_target = self._way_back(source), self._way_back(target)
        shared = back_from_source.keys() & back_from_target.keys()
        return any(back_from_source[box] + back_from_target[box] <= _NEAR for box in shared)

    def _way_back(self, start: Box) -> dict[Box, int]:
        steps: dict[Box, int] = {}
        box: Box | None = start
        while box and len(steps) <= _NEAR:
            steps[box] = len(steps)
            box = self._reaches[box].after
        return steps


def _is_flow(box: Box, reach: Reach) -> bool:
    """A box is joined to the outside once. Inside it, each state is joined to a sibling."""
    return bool(reach.by and box.parent and box.parent.holds(reach.by.source))


def _from_a_mark(bundle: _Bundle) -> Arrow:
    """The way into a box from far off. The mark lists the sources, and no arrow has to cross."""
    labels = without_repeats([label for arrow in bundle for label in arrow.labels])
    sources = dict.fromkeys(arrow.source for arrow in bundle if arrow.source)
    return bundle[0]._replace(source=None, labels=tuple(labels), sources=tuple(sources))


def _as_a_line(label: Label, arrow: Arrow) -> Label:
    name = arrow.target.title
    spellings = {Kind.POP: "pop()", Kind.PUSH: f"push({name})"}
    spellings |= {kind: f"{name} ({mark})" for kind, mark in HISTORY_MARKS.items()}
    return label._replace(dest=spellings.get(arrow.kind, name))
