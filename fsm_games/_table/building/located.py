"""A part of a table, with where a file has it."""

from typing import Any


class Located:
    """A state, a row or an initial, with the file and line that messages should name for it."""

    __slots__ = ("item", "place")

    def __init__(self, item: object, place: str) -> None:
        self.item = item
        self.place = place


def unwrap(item: object) -> tuple[Any, str]:
    return (item.item, item.place) if isinstance(item, Located) else (item, "")
