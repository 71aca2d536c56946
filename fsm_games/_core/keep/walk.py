"""The one walk of users' objects. It takes all the values of one class together."""

import copy
import gc
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from types import FunctionType, MethodType
from typing import Any

from .capture import Batch, Capture, Copier, Immutable, Refusal, order_of
from .helpers import COPY_HOOK, AttachedHelper, helper_names, may_be_a_helper
from .known import is_resource, layout_of
from .layouts import REFERENCE, UNKNOWN, Layout, Playing
from .parts import ATOMS, Attributes, Copies, Named, Numbers, Part
from .values import are_values

_ByClass = dict[type, list[Any]]
_DEEP_COPY = Layout(duplicate=copy.deepcopy)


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


class Walk:
    """Add roots and values, and then `finish`. It can go on after that.

    It stops at a world's `objects`, and at the values whose ids are in one of `stops`. Unless it
    `follows_links`, it also stops at what a value only points at, such as a sprite's groups. If it
    `is_lenient`, it notes a value that it cannot capture, and does not raise `Refusal`; if it
    `is_for_copies`, also one that it could not copy.
    """

    __slots__ = (
        "_duplicated", "_follows_links", "_is_for_copies", "_is_lenient", "_layout_of", "_met",
        "_new_roots", "_objects", "_stops", "_waiting", "capture",
    )  # fmt: skip

    def __init__(
        self,
        layouts: Callable[[type], Layout | None] = layout_of,
        objects: Objects = NO_OBJECTS,
        stops: Sequence[Copies] = (),
        follows_links: bool = False,
        is_lenient: bool = False,
        is_for_copies: bool = False,
    ) -> None:
        self.capture = Capture()
        self._layout_of, self._objects, self._stops = layouts, objects, stops
        self._follows_links, self._is_lenient = follows_links, is_lenient
        self._is_for_copies = is_for_copies
        self._met: dict[int, Any] = {}
        self._new_roots: list[Any] = []  # they join `_met` only if there is more to visit
        self._waiting: _ByClass = {}
        self._duplicated: list[tuple[Layout, Any]] = []

    def add_roots(self, layout: Layout, values: list[Any]) -> None:
        """Capture some values of one class, by a layout of the caller's choice."""
        self._new_roots += values
        self.capture.classes.add(type(values[0]))
        self._record(layout, values)

    def add_values(self, values: Iterable[Any]) -> None:
        self._queue(by_class(values))

    def finish(self) -> Capture:
        waiting, capture = self._waiting, self.capture
        while waiting or self._duplicated or (self._new_roots and capture.references):
            if roots := self._new_roots:
                self._met.update(zip(map(id, roots), roots))  # noqa: B905 (strict is slow in 3.11)
                roots.clear()
            if waiting:
                kind = next(iter(waiting))
                self._visit(kind, waiting.pop(kind))
            elif self._duplicated:  # these come last, when all that they may refer to is known
                self._duplicate_all()
        for key in capture.references.keys() & self._met.keys():  # a link to what is captured
            del capture.references[key]
        capture.batches.sort(key=order_of)
        return capture

    def finish_through_actors(self) -> Capture:
        """As `finish`, but a handle to an actor or a world leads on to its data."""
        count = -1
        while count < len(references := self.finish().references):
            count = len(references)
            self.add_values(
                [each.data for each in references.values() if isinstance(each, Playing)]
            )
        return self.capture

    def _queue(self, found: _ByClass) -> bool:
        """Tell whether any of them needs a visit."""
        is_any = False
        self.capture.classes.update(found)
        for kind, values in found.items():
            if self._layout_of(kind) is not None:
                is_any = True
                if self._waiting.setdefault(kind, values) is not values:
                    self._waiting[kind] += values
        return is_any

    def _visit(self, kind: type, values: list[Any]) -> None:
        layout: Any = self._layout_of(kind)
        if kind is FunctionType or kind is MethodType:
            functions = (getattr(each, "__func__", each) for each in values)
            self.capture.functions |= {f.__code__: f for f in functions if type(f) is FunctionType}
        if layout.is_frozen and are_values(values):
            return
        has_only_numbers = len(layout.parts) == 1 and type(layout.parts[0]) is Numbers
        if has_only_numbers and self._follows_links and not self._stops:
            self._record(layout, values)  # to read one twice is cheaper than to look
            return
        met, references = self._met, self.capture.references
        new = {key: each for each in values if (key := id(each)) not in met}
        for stops in self._stops:
            references |= {key: new.pop(key) for key in new.keys() & stops.keys()}
        if layout is REFERENCE:
            references |= new
            return
        for key in self._objects.among(kind, new) if new else ():
            references[key] = value = new.pop(key)
            for its_own in self._objects.layouts_of(value):
                self.add_roots(its_own, [value])
        if layout.is_left_alone:
            new = {key: each for key, each in new.items() if not layout.is_left_alone(each)}
        if self._is_for_copies and layout.why_no_copy:
            for each in [each for each in new.values() if layout.why_no_copy([each])]:
                self._refuse(new.pop(id(each)), "")
        if layout is UNKNOWN:
            for each in new.values():
                self._refuse(each, f"is a {kind.__name__}, which we do not know how to rewind")
        elif new:
            met |= new
            self._record(layout, list(new.values()))

    def _refuse(self, value: object, reason: str) -> None:
        if not self._is_lenient:
            raise Refusal(value, reason)
        self._met.pop(id(value), None)
        self.capture.references[id(value)] = self.capture.unknown[id(value)] = value

    def _record(self, layout: Layout, values: list[Any]) -> None:
        capture = self.capture
        if layout.blank:
            capture.mutables.append((type(values[0]), layout, values))
        elif layout.duplicate:
            self._duplicated += ((layout, each) for each in values)
        for part in layout.parts:
            contents = part.read(values)
            is_flat = not self._look_inside(part, values, contents)
            if not layout.rebuild:
                capture.batches.append(Batch(part, values, contents, is_flat))
            elif not is_flat:
                capture.has_rounds |= bool(part.order)
                for each, items in zip(values, contents, strict=True):
                    capture.immutables[id(each)] = Immutable(layout, each, items, items)

    def _look_inside(self, part: Part, values: list[Any], contents: list[Any]) -> bool:
        """Queue what these contents hold, and tell whether any of it needs a visit."""
        if ATOMS.issuperset(map(type, part.inside(contents))):
            return False
        if part.is_a_link and not self._follows_links:
            self.capture.references |= {id(each): each for each in part.inside(contents)}
            return True
        found = by_class(part.inside(contents))
        if type(part) is Attributes and any(map(may_be_a_helper, found)):
            for value, content in zip(values, contents, strict=True):
                self._set_helpers_aside(value, content)
            found = by_class(part.inside(contents))
        elif type(part) is Named:  # a resource that `keep` asks for by name is copied
            resources = [kind for kind in found if is_resource(kind)]
            self._duplicated += ((_DEEP_COPY, each) for k in resources for each in found.pop(k))
            return self._queue(found) or bool(resources)
        return self._queue(found)

    def _set_helpers_aside(self, value: object, content: dict[str, Any]) -> None:
        skipped = {name: content.pop(name) for name in helper_names(content) if name in content}
        skipped.pop(COPY_HOOK, None)
        if skipped:
            ours = (each for each in skipped.values() if isinstance(each, AttachedHelper))
            self.capture.helpers.append((value, skipped))
            self.capture.references |= {id(each): each for each in ours}

    def _duplicate_all(self) -> None:
        capture, waiting = self.capture, {id(each): (how, each) for how, each in self._duplicated}
        in_place = {id(each): each for each in capture.values()}
        self._duplicated = []

        def find(key: int) -> Any:
            """What a deep copy must go on referring to."""
            found = in_place[key] if key in in_place else self._objects.find(key)
            if found is None or key in waiting:
                return None
            capture.pinned[key], capture.has_rounds = found, True
            self.add_values([found])
            return found

        copier = Copier(find)
        for layout, value in waiting.values():
            whole = layout.belongs_to and layout.belongs_to(value)
            if whole is not None and id(whole) not in self._met:
                where = f"{type(whole).__name__} is outside the data"
                self._refuse(value, f"is a {type(value).__name__} whose {where}; put that in too")
                continue
            in_place |= self._never_copied_inside(value)
            try:
                duplicate = layout.duplicate(value, copier)  # type: ignore[misc]
            except Exception:
                reason = "which cannot be copied or rewound; a list and an index can"
                self._refuse(value, f"is a {type(value).__name__}, {reason}")
                continue
            if duplicate is not value:
                capture.duplicates.append((layout, value, duplicate))

    def _never_copied_inside(self, value: object) -> dict[int, Any]:
        """The resources and the actors in a value that copies itself, as in `cycle(frames)`."""
        found, seen, waiting = {}, set(), gc.get_referents(value)
        while waiting:
            kind: Any = type(inner := waiting.pop())
            if kind in ATOMS or (key := id(inner)) in seen or key in self._met:
                continue
            seen.add(key)
            layout = layout_of(kind)
            if layout is REFERENCE or is_resource(kind) or any(key in s for s in self._stops):
                found[key] = inner
            elif layout is not None and not callable(inner):
                waiting += gc.get_referents(inner)
        return found


def by_class(values: Iterable[Any]) -> _ByClass:
    """Sort values by their classes, and drop the numbers and text."""
    found = defaultdict(list)
    for value in values:
        if type(value) not in ATOMS:
            found[type(value)].append(value)
    return found
