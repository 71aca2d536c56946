"""The one walk of users' objects. It takes all the values of one class together."""

import copy
import gc
import math
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Sequence
from itertools import islice
from typing import Any

from .groups import Groups
from .helpers import COPY_HOOK, AttachedHelper, helper_names, may_be_a_helper
from .image import Batch, Copier, Image
from .layouts import REFERENCE, Layout, layout_of
from .parts import ATOMS, Attributes, Named, Part
from .resources import is_resource
from .values import are_values

_ByClass = dict[type, list[Any]]


class Objects:
    """Knows the objects that a world's actors have as their data. A lone actor knows of none."""

    def find(self, key: int) -> Any:
        """The object with this `id`, or None."""

    def runs_of(self, key: int) -> Sequence[Any]:
        """The runs whose data is the object with this `id`."""
        return ()

    def among(self, kind: type, values: dict[int, Any]) -> Collection[int]:
        """The ids of those of these values, all of one class, at which a walk stops."""
        return ()

    def layouts_of(self, value: object) -> Sequence[Layout]:
        """What to keep, if anything, of an object at which the walk has stopped."""
        return ()


NO_OBJECTS = Objects()


class Uncopyable(Exception):
    """Python cannot copy the value in `args`. The cause is what copying raised."""


class Walk:
    """Add roots and values, and then `finish`. It can go on after that.

    With `is_lenient`, what cannot be copied becomes a reference. `known` has the ids of values to
    leave alone. Unless it `enters_groups`, a sprite's groups are references, though the sprite
    still goes back into them.
    """

    __slots__ = (
        "_enters_groups", "_is_lenient", "_known", "_met", "_new_roots", "_opaque", "_waiting",
        "budget", "image", "objects",
    )  # fmt: skip

    def __init__(
        self,
        objects: Objects = NO_OBJECTS,
        enters_groups: bool = False,
        is_lenient: bool = False,
        known: Container[int] = (),
    ) -> None:
        self.image, self.objects = Image(), objects
        self.budget = math.inf  # how many more values it may look at
        self._enters_groups, self._is_lenient, self._known = enters_groups, is_lenient, known
        self._met: dict[int, Any] = {}
        self._new_roots: list[Any] = []  # they join `_met` only if there is more to visit
        self._waiting: _ByClass = {}
        self._opaque: list[Any] = []

    def add_roots(self, layout: Layout, values: list[Any]) -> None:
        self._new_roots += values
        self._record(layout, values)

    def add_values(self, values: Iterable[Any]) -> None:
        self._queue(by_class(values))

    def finish(self) -> Image:
        waiting = self._waiting
        while waiting or self._opaque:
            if roots := self._new_roots:
                self._met.update(zip(map(id, roots), roots))  # noqa: B905 (strict is slow in 3.11)
                roots.clear()
            if waiting:
                kind = next(iter(waiting))
                self._visit(kind, waiting.pop(kind))
            else:  # copies come last, when all that they may refer to is known
                self._duplicate_all()
        self.image.batches.sort(key=_order)
        return self.image

    def _queue(self, found: _ByClass) -> bool:
        """Tell whether any of them needs a visit."""
        is_any = False
        for kind, values in found.items():
            if layout_of(kind) is not None:
                is_any = True
                if self._waiting.setdefault(kind, values) is not values:
                    self._waiting[kind] += values
        return is_any

    def _visit(self, kind: type, values: list[Any]) -> None:
        layout: Any = layout_of(kind)
        if layout.duplicate and layout.duplicate is not copy.deepcopy:
            if not layout.parts and not self._known:  # to copy one twice is cheaper than to look
                self._record(layout, values)
                return
        elif layout.is_frozen and are_values(values):
            return
        met, known = self._met, self._known
        new = {key: each for each in values if (key := id(each)) not in met and key not in known}
        if layout is REFERENCE:
            self.image.references |= new
            return
        for key in self.objects.among(kind, new) if new else ():
            self.image.references[key] = value = new.pop(key)
            for its_own in self.objects.layouts_of(value):
                self.add_roots(its_own, [value])
        if new:
            met |= new
            self._record(layout, list(new.values()))

    def _record(self, layout: Layout, values: list[Any]) -> None:
        image = self.image
        if layout.blank:
            image.refilled.append((layout, values))
        elif layout.duplicate is copy.deepcopy:
            self._opaque += values
        elif layout.duplicate:
            image.duplicates.append((layout.duplicate, values, list(map(layout.duplicate, values))))
        for part in layout.parts:
            contents = part.read(values)
            is_flat = not self._look_inside(part, values, contents)
            if not layout.rebuild:
                image.batches.append(Batch(part, values, contents, is_flat))
            elif not is_flat:
                image.has_rounds |= bool(part.order)
                pairs = zip(values, contents, strict=True)
                image.rebuilt.update({id(each): (layout, each, items) for each, items in pairs})

    def _look_inside(self, part: Part, values: list[Any], contents: list[Any]) -> bool:
        """Queue what these contents hold, and tell whether any of it needs a visit."""
        affordable = contents if self.budget == math.inf else self._affordable(part, contents)
        if ATOMS.issuperset(map(type, part.inside(affordable))):
            return False
        found = by_class(part.inside(affordable))
        if type(part) is Attributes and any(map(may_be_a_helper, found)):
            for value, content in zip(values, contents, strict=True):
                self._set_helpers_aside(value, content)
            found = by_class(part.inside(affordable))
        elif type(part) is Groups and not self._enters_groups:
            self.image.references |= {id(each): each for each in part.inside(affordable)}
            return True
        elif type(part) is Named and (resources := list(filter(is_resource, found))):
            self._opaque += (each for kind in resources for each in found[kind])
            self._queue(found)
            return True
        return self._queue(found)

    def _affordable(self, part: Part, contents: list[Any]) -> list[Any]:
        chosen = []
        for content in contents:
            size = len(list(islice(part.inside([content]), int(self.budget) + 1)))
            if size <= self.budget:
                self.budget -= size
                chosen.append(content)
        return chosen

    def _set_helpers_aside(self, value: object, content: dict[str, Any]) -> None:
        skipped = {name: content.pop(name) for name in helper_names(content) if name in content}
        skipped.pop(COPY_HOOK, None)
        if skipped:
            ours = (each for each in skipped.values() if isinstance(each, AttachedHelper))
            self.image.helpers.append((value, skipped))
            self.image.references |= {id(each): each for each in ours}

    def _duplicate_all(self) -> None:
        image, values, copies = self.image, list[Any](), list[Any]()
        opaque, self._opaque = {id(each): each for each in self._opaque}, []
        replaced_ids = set(opaque)
        in_place = {id(each): each for batch in image.batches for each in batch.values}
        for _, replaced, _ in image.duplicates:
            replaced_ids.update(map(id, replaced))

        def find(key: int) -> Any:
            """What a copy must go on referring to."""
            found = in_place[key] if key in in_place else self.objects.find(key)
            if found is None or key in replaced_ids:
                return None
            image.pinned[key], image.has_rounds = found, True
            self.add_values([found])
            return found

        copier = Copier(find)
        for value in opaque.values():
            in_place |= _never_copied_inside(value, self._met, self._known)
            try:
                twin = copy.deepcopy(value, copier)
            except Exception as error:
                if not self._is_lenient:
                    raise Uncopyable(value) from error
                image.references[id(value)] = twin = value
            if twin is not value:
                values.append(value)
                copies.append(twin)
        image.duplicates.append((copy.deepcopy, values, copies))


def by_class(values: Iterable[Any]) -> _ByClass:
    """Sort values by their classes, and drop the numbers and text."""
    found = defaultdict(list)
    for value in values:
        if type(value) not in ATOMS:
            found[type(value)].append(value)
    return found


def _order(batch: Batch) -> int:
    return batch.part.order


def _never_copied_inside(
    value: object, met: Container[int], known: Container[int]
) -> dict[int, Any]:
    """The resources and the actors in a value that copies itself, as in `cycle(frames)`."""
    found, seen, waiting = {}, set(), gc.get_referents(value)
    while waiting:
        kind: Any = type(inner := waiting.pop())
        if kind in ATOMS or id(inner) in seen or id(inner) in met:
            continue
        seen.add(id(inner))
        layout = layout_of(kind)
        if layout is REFERENCE or is_resource(kind) or id(inner) in known:
            found[id(inner)] = inner
        elif layout is not None:
            waiting += gc.get_referents(inner)
    return found
