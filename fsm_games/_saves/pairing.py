"""Match loaded objects with the live ones that they stand for, so a load can fill those."""

from collections import Counter
from collections.abc import Container
from typing import Any

from .._core.keep.content import children_of
from .._core.keep.parts import Copies
from .._core.keep.values import is_mutable


def live_partners(loaded: Any, live: Any, can_be_filled: Container[int]) -> Copies:
    """By the id of each loaded value, the live one of its class that is at the same path.

    Two paths may disagree, as `rooms[2]` and `current_room` do. Then a value that has only one
    possible partner is served first, and an item of a container before an attribute.
    """
    pairs, met = [(loaded, live, False)], set[int]()
    for new, old, _ in pairs:  # the list grows as it is walked
        if id(new) in met and id(old) in met:
            continue
        met |= {id(new), id(old)}
        theirs = dict(children_of(old) or ())
        for label, each in children_of(new) or ():
            other = theirs.get(label)
            if type(each) is type(other) and each is not other:
                pairs.append((each, other, type(label) is str))
    found = {
        (id(new), id(old)): (old, is_an_attribute)
        for new, old, is_an_attribute in pairs
        if is_mutable(old) and id(old) in can_be_filled and id(new) not in can_be_filled
    }
    choices = Counter([key for pair in found for key in pair])

    def doubt(pair: tuple[int, int]) -> tuple[int, bool]:
        return min(choices[pair[0]], choices[pair[1]]), found[pair][1]

    partners, taken = {id(loaded): live}, {id(live)}
    for pair in sorted(found, key=doubt):
        if pair[0] not in partners and pair[1] not in taken:
            partners[pair[0]] = found[pair][0]
            taken.add(pair[1])
    return partners
