"""Break an arrow's words into short lines."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from .picture import Arrow, Label

_LONGEST_ONE_LINE_LABEL = 22
_LONGEST_LINE_OF_NAMES = 26


def arrow_lines(arrow: Arrow) -> Iterator[tuple[str, Label | None]]:
    """Return an arrow's lines of text. A line with a trigger comes with its label."""
    for _, alike in groupby(arrow.labels, _look):
        first, *rest = alike
        if rest:
            yield from ((line, first) for line in _listed_lines(map(str, (first, *rest))))
        elif len(str(first)) <= _LONGEST_ONE_LINE_LABEL:
            yield str(first), first
        else:
            head, *parts = first.parts
            if len(first.guard) > _LONGEST_ONE_LINE_LABEL:
                parts[:1] = re.split(r" (?=and )", parts[0])
            yield head, first
            yield from ((part, None) for part in parts)


def _look(label: Label) -> object:
    """Return a key for a label's style. Bare triggers with the same key share a line."""
    return (label.timed, label.color, label.change) if len(label.parts) == 1 else id(label)


def source_lines(arrow: Arrow) -> list[str]:
    """The words of the mark that an arrow with no one source starts from."""
    names = [box.title for box in arrow.sources]
    return _listed_lines([f"from {names[0]}", *names[1:]]) if names else ["any state"]


def _listed_lines(names: Iterable[str]) -> list[str]:
    """A list with commas, broken only between its names."""
    lines: list[str] = []
    for name in names:
        if lines and len(lines[-1]) + len(name) < _LONGEST_LINE_OF_NAMES:
            lines[-1] += f", {name}"
        else:
            lines.append(name)
    return [f"{line}," for line in lines[:-1]] + lines[-1:]
