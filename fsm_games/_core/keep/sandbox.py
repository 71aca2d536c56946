"""The copy that a what-if works on, and what is kept of it afterwards."""

from collections.abc import Collection, Sequence
from typing import Any

from .copies import ReadOnly, Surroundings
from .image import Image
from .kept import Keeping, Kept
from .parts import Twins, is_computed
from .values import passes_as_a_value
from .walk import Objects


class Sandbox(Objects):
    """Copies of what a snapshot holds, and of some payloads.

    If the rules `reach_out`, all else that they could reach is copied too. A handle to the data's
    own actor asks `actor`.
    """

    def __init__(
        self, held: Any, payloads: Sequence[Any], reach_out: bool, actor: Any = None
    ) -> None:
        self._kept = kept = held if type(held) is Kept else None
        self._image = image = kept.image if kept else Image()
        self._twins: Twins = kept.blank_twins() if kept else {}
        self._homes: Twins = {}  # by the id of each stand-in for what is not kept, the live one
        is_open = reach_out and kept and (kept.keeping.is_narrow or image.helpers)
        if payloads or is_open or image.references:
            self._fill_with_surroundings(payloads, reach_out, actor)
        else:
            self._twins = image.fill(self._twins)
        self.data = self.twin_of(kept.source) if kept else held

    def twin_of(self, value: object) -> Any:
        return self._twins.get(id(value), value)

    def _fill_with_surroundings(self, payloads: Sequence[Any], reach_out: bool, actor: Any) -> None:
        kept, image, twins = self._kept, self._image, self._twins
        live = image.references | kept.live_references() if kept else {}
        around = Surroundings(kept.by_live_id(twins) if kept else twins)
        around.add(payloads)
        if kept and kept.own_actor is not None:
            twins[id(kept.own_actor)] = ReadOnly(actor)
        if kept and reach_out:
            around.add(live.values())
            if kept.keeping.is_narrow or image.helpers:
                around.add_owner(kept.owner)
        around.make_blanks()
        twins |= {key: twins.get(id(each), each) for key, each in live.items()}
        filled = self._fill(around)
        if around.match_strays(filled, image):
            filled = self._fill(around)
        around.tie_up(filled)
        self._twins = filled
        self._homes = {id(filled[key]): each for key, each in live.items()}
        if kept and reach_out:
            copied = (each for _, values in around.image.refilled for each in values)
            others = (each for each in copied if kept.objects.find(id(each)) is not None)
            self._homes |= {id(filled[id(v)]): v for v in others if v is not kept.owner}
        for key, each in around.image.references.items():
            if type(filled[key]) is not type(each) or callable(each):
                self._homes[id(filled[key])] = each

    def _fill(self, around: Surroundings) -> Twins:
        # Each image may hash what the other holds, so the kept attributes come first and last.
        self._image.fill_once(self._twins, sets_names=False, can_hash=False)
        return self._image.fill(around.image.fill(self._twins))

    def among(self, kind: type, values: dict[int, Any]) -> Collection[int]:
        return values.keys() & self._homes.keys()

    def held(self, data: Any, keeping: Keeping) -> Any:
        """What a snapshot holds of the data that the what-if has left. Nobody else has that copy,
        so it is walked only when it is needed."""
        if passes_as_a_value(data):
            return data
        old, new = self._kept, Kept(data, keeping)
        if old is not None:
            new.objects, new.taker, new.own_actor = old.objects, old.taker, old.own_actor
            new.owner = old.owner if data is self.data else data
        new.stops, new.finish = self, self._note_homes
        may_read_elsewhere = any(is_computed(data, name) for name in keeping.names or ())
        return new.capture() if may_read_elsewhere else new

    def _note_homes(self, _kept: Kept, image: Image) -> None:
        """Note which live value each copy stands for, so that a restore refills that one."""
        earlier, twins = self._image.homes, self._twins
        image.homes = {
            id(twins[id(value)]): earlier.get(id(value), value)
            for _, values in self._image.refilled
            for value in values
        } | self._homes
        image.originals = list(twins.values())
