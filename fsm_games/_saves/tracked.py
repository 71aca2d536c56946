"""Load into the model of a tracker. Its rows hold its inner objects, so those must stay."""

from collections.abc import Iterable
from typing import Any

from .._core.errors import Mismatch
from .._core.keep.captured import Captured
from .._core.keep.helpers import trigger_of
from .._core.keep.parts import Copies, set_quietly
from .pairing import live_partners
from .values.walk import Reader


def pair_with_the_model(loaded: Any, now: Captured, bound: Iterable[Any], reader: Reader) -> Copies:
    """Note which live value each loaded one will fill, and give it what the save left out.

    `bound` has the objects that the machine's callbacks hold. Returns by id the live values that
    the loaded ones now refer to.
    """
    inside = {id(each) for each in now.capture.values()} - now.sharing.values.keys()
    partners = live_partners(loaded, now.owner, inside)
    originals = reader.lookup.originals
    originals |= partners | originals
    filled, given = set(map(id, originals.values())), Copies()
    for each in bound:
        if id(each) in inside and id(each) not in filled and hasattr(each, "__dict__"):
            raise Mismatch(
                f"{now.path_to(each)}: a callback of the machine holds this "
                f"{type(each).__name__}, and the save has none there; load into a new model"
            )
    for gap in reader.gaps.values():
        live = originals.get(id(gap.holder))
        for name in [name for name in gap.left_out if hasattr(live, name)]:
            set_quietly(gap.holder, name, value := getattr(live, name))
            given[id(value)] = value
    for trigger in reader.triggers:
        helper = getattr(originals.get(id(trigger.model)), trigger.name, None)
        if trigger_of(helper) is None:
            raise Mismatch(f"{trigger.path}: its model has no trigger {trigger.name!r:.100}")
        originals[id(trigger)] = helper
    return given
