"""Pair the parts of a table with those of another edition of it."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

Part = TypeVar("Part")


def pair_up(
    ones: Sequence[Part], others: Sequence[Part], likenesses: Iterable[Callable[[Part], object]]
) -> dict[int, int]:
    """Map the index of each of `ones` to the index of its match among `others`, if it has one.

    Two parts match if a likeness gives the same for both. The strictest comes first, so that
    what was not edited is paired off, and cannot be mistaken for what was.
    """
    pairs: dict[int, int] = {}
    for likeness in likenesses:
        taken, free = set(pairs.values()), defaultdict[object, deque[int]](deque)
        for index, other in enumerate(others):
            if index not in taken:
                free[likeness(other)].append(index)
        for index, one in enumerate(ones):
            if index not in pairs and (alike := free[likeness(one)]):
                pairs[index] = alike.popleft()
    return pairs
