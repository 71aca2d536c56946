"""The way by which play first reaches each state, which a readable picture follows."""

from collections import defaultdict, deque
from typing import NamedTuple

from .._table.chart import Kind
from .picture import Arrow, Box, Picture


class Reach(NamedTuple):
    by: Arrow | None  # None if it is entered along with a box around it, or never
    after: Box | None  # the state that play was in just before
    steps: int


def first_reaches(picture: Picture) -> dict[Box, Reach]:
    """Search breadth first from the start, and then from whatever that leaves out."""
    leaving: dict[Box | None, list[Arrow]] = defaultdict(list)
    for arrow in picture.arrows:
        if arrow.kind is not Kind.POP:
            leaving[arrow.source].append(arrow)
    reaches: dict[Box, Reach] = {}
    waiting: deque[Box] = deque()

    def enter(box: Box, reach: Reach) -> None:
        for each in box.path[1:]:
            if each not in reaches:
                reaches[each] = reach
                waiting.append(each)
        for inner in box.children if box.parallel else filter(None, [box.initial]):
            if inner not in reaches:
                enter(inner, reach._replace(by=None))

    listed = [arrow.target for arrow in leaving[None]]
    for start in (picture.root, *listed, *picture.boxes):
        if start not in reaches:
            enter(start, Reach(None, None, 0))
        while waiting:
            source = waiting.popleft()
            for arrow in leaving[source]:
                if arrow.target not in reaches:
                    enter(arrow.target, Reach(arrow, source, reaches[source].steps + 1))
    return reaches
