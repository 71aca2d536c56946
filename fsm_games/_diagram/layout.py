"""Choose a direction, and where a long flow turns back, from a guess at the drawing's size.

It is a guess so that DOT and Mermaid need no Graphviz, and are the same on every machine.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from .flow import first_reaches
from .picture import Box, Picture
from .wrapping import arrow_lines

# In points.
_PAGE = 1_500  # the longest side that needs no help
_LETTER, _LINE, _PADDING, _GAP = 5.6, 15, 22, 30
_MUCH_BETTER = 0.75
_MOST_LEGS = 8


class Arrangement(NamedTuple):
    direction: str
    levels: dict[Box, int]  # an arrow's end with the lower level is drawn first; empty to leave it


def layout_of(picture: Picture) -> Arrangement:
    steps = {box: reach.steps for box, reach in first_reaches(picture).items()}
    guess = _Guess(picture)
    best, best_side = Arrangement(picture.direction or "down", {}), float("inf")
    for legs in range(1, _MOST_LEGS + 1):
        levels = _folded(steps, legs)
        for direction in [picture.direction] if picture.direction else ["down", "right"]:
            side = guess.longest_side(levels, direction == "right")
            if best_side > _PAGE and side < best_side * (1 if legs > 1 else _MUCH_BETTER):
                is_steered = legs > 1 or picture.is_tidied
                best, best_side = Arrangement(direction, levels if is_steered else {}), side
    return best


def _folded(steps: dict[Box, int], legs: int) -> dict[Box, int]:
    """Run down, then up again beside that, and so on, in `legs` stretches."""
    length = -(-max(1, *steps.values()) // legs)
    return {box: length - abs(step % (2 * length) - length) for box, step in steps.items()}


class _Guess:
    def __init__(self, picture: Picture) -> None:
        self._root = picture.root
        self._arriving: dict[Box, list[list[str]]] = defaultdict(list)
        for arrow in picture.arrows:
            self._arriving[arrow.target].append([text for text, _ in arrow_lines(arrow)])

    def longest_side(self, levels: dict[Box, int], is_sideways: bool) -> float:
        lengths: dict[int, float] = defaultdict(float)  # of each level, along the flow

        def breadths(box: Box) -> dict[int, float]:
            """How much room a box takes across the flow, on each level."""
            own = _size([box.heading, *map(str, box.lines)], is_sideways)
            labels = [_size(text, is_sideways) for text in self._arriving[box]]
            along = own[1] + max((each[1] for each in labels), default=0) + _GAP / 2
            across = max(own[0], sum(each[0] for each in labels)) + _GAP
            level = levels.get(box, 0)
            lengths[level] = max(lengths[level], along)
            inside: dict[int, float] = defaultdict(float)
            for child in box.children:
                for at, breadth in breadths(child).items():
                    inside[at] += breadth
            if not inside:
                return {level: across}
            return dict.fromkeys(range(min(inside), max(inside) + 1), max(inside.values()) + _GAP)

        return max(*breadths(self._root).values(), sum(lengths.values()))


def _size(lines: Iterable[str], is_sideways: bool) -> tuple[float, float]:
    """Return a box's size across the flow, and along it."""
    widths = list(map(len, lines))
    width, height = max(widths) * _LETTER + _PADDING, len(widths) * _LINE + _PADDING / 2
    return (height, width) if is_sideways else (width, height)
