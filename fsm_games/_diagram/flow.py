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
    """Search breadth first from the start, and then from whatever that leaves out.

    Inside a box, a way from a sibling is preferred, so that each box shows its own flow.
    """
    leaving: dict[Box | None, list[Arrow]] = defaultdict(list)
    for arrow in picture.arrows:
        if arrow.kind is not Kind.POP:
            leaving[arrow.source].append(arrow)
    reaches: dict[Box, Reach] = {}
    waiting: deque[Box] = deque()
    side_doors: deque[tuple[Box, Arrow]] = deque()  # into a box that has been entered already

    def enter(box: Box, reach: Reach) -> None:
        entered = [each for each in reversed(box.path) if each not in reaches]
        reaches.update(dict.fromkeys(entered, reach))
        for inner in box.children if box.parallel else filter(None, [box.initial]):
            if inner not in reaches:
                enter(inner, reach._replace(by=None))
        waiting.extend(entered)

    def follow(source: Box, arrow: Arrow) -> None:
        if arrow.target not in reaches:
            enter(arrow.target, Reach(arrow, source, reaches[source].steps + 1))

    listed = [arrow.target for arrow in leaving[None]]
    for start in (picture.root, *listed, *picture.boxes):
        if start not in reaches:
            enter(start, Reach(None, None, 0))
        while waiting or side_doors:
            if not waiting:
                follow(*side_doors.popleft())
                continue
            source = waiting.popleft()
            for arrow in leaving[source]:
                if any(box in reaches and not box.holds(source) for box in arrow.target.path):
                    side_doors.append((source, arrow))
                else:
                    follow(source, arrow)
    return reaches
