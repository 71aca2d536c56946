"""Notice what some code has changed among the globals, and put that back.

Only what the code could change is read: the attributes that it names, and the containers that it
does more than read. So a table of constants costs nothing, and nor does the rest of a global game.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator
from typing import Any, NamedTuple

from ..callbacks.members import MISSING
from ..keep.content import Content, Place
from ..keep.known import as_written, entry_of, is_resource, layout_of, library_attributes, row_of
from ..keep.layouts import QUEUE, UNKNOWN, Playing
from ..keep.ownership import is_own
from ..keep.parts import ATOMS, Attributes, Children, Part, set_quietly
from ..keep.values import are_values
from .bytecode import ANY_ATTRIBUTE, READ_ONLY
from .finder import Reachable, Variable

_PLAIN_CONTAINERS = (list, dict, set, tuple, frozenset, deque)
_MOVING_CALLS = ("send", "broadcast", "spawn", "restore")
_OTHER_THREADS_RAN = 5e-5  # seconds of their processor time


class Watched(NamedTuple):
    """A value that a what-if may change, with its content from before."""

    place: Place
    has_changed: Callable[[], bool]
    put_back: Callable[[], object]
    is_sure: bool  # if it changes, that is this code's doing, and not another thread's


class Watch:
    """Notes the globals' content, and finds changes. `ignores` is `Keeping.ignores`."""

    def __init__(
        self,
        reach: Reachable,
        ignores: Callable[[type | None, str], bool],
        skipped: Container[int] = (),
    ) -> None:
        self._reach, self._ignores, self._skipped = reach, ignores, skipped
        self._entries: list[Watched] = []
        self._depths: dict[int, float] = {}
        self._others_time: float | None = None
        self._met_something_empty = False
        self.met: list[Place] = []

    @property
    def is_inert(self) -> bool:
        """Tell whether there is nothing to watch, and nothing empty that play may fill."""
        return not self._entries and not self._met_something_empty

    def add_variables(self, even_read_only: bool = False) -> "Watch":
        variables = list(self._reach.each_variable())
        self._depths |= {id(each.get()): -1 for each, _, _ in variables if self._is_ignored(each)}
        for variable, depth, is_changed in variables:
            if not self._is_ignored(variable):
                place = Place(variable.get(), variable)
                self._met_something_empty |= place.value is None and depth < READ_ONLY
                if is_changed or self._may_be_assigned(variable):
                    self._watch_binding(variable, place)
                self._enter(place, 0 if even_read_only else depth, is_changed)
        return self

    def add_values(self, places: Iterable[Place]) -> "Watch":
        for place in places:
            self._enter(place, 0, False)
        return self

    def _is_ignored(self, variable: Variable) -> bool:
        owner = variable.holder if isinstance(variable.holder, type) else None
        return self._ignores(None, variable.name) or self._ignores(owner, variable.name)

    def _may_be_assigned(self, variable: Variable) -> bool:
        """Tell whether the rules assign to an attribute, as in `Unit.count += 1`."""
        return self._reach.assigns(object, variable.name)

    def _watch_binding(self, variable: Variable, place: Place) -> None:
        def has_changed() -> bool:
            return _differ(place.value, variable.get())

        self._note(Watched(place, has_changed, lambda: variable.set(place.value), True))

    def _note(self, entry: Watched) -> None:
        if not self._entries and threading.active_count() > 1:
            self._others_time = _time_of_other_threads()
        self._entries.append(entry)

    def _enter(self, root: Place, its_depth: float, is_sure: bool) -> None:
        waiting = [(root, its_depth)]
        for place, depth in waiting:  # the list grows as it is walked
            value = place.value
            is_new = depth < self._depths.get(id(value), READ_ONLY)
            if is_new and type(value) not in ATOMS:
                self._depths[id(value)] = depth
                self.met.append(place)
                if id(value) not in self._skipped:
                    inside = self._open(place, depth, is_sure)
                    waiting += (
                        (Place(v, n, place), d) for n, v, d in inside if type(v) not in ATOMS
                    )

    def _open(self, place: Place, depth: float, is_sure: bool) -> Iterator[tuple[Any, Any, float]]:
        """Watch one value, and yield what is inside it, each with its label and its depth."""
        value, kind = place.value, type(place.value)
        layout = layout_of(kind)
        if row := row_of(kind):
            names = self._named(kind, [*row.columns(kind), *row.relations(value)])
            yield from self._attributes(place, {n: getattr(value, n) for n in names}, setattr)
        elif isinstance(value, Playing):
            yield from [("data", value.data, 0)] * ("data" in self._reach.attributes)
        elif entry_of(kind)[1] is QUEUE:
            yield "queue", getattr(value, "queue", getattr(value, "_queue", None)), 0
        elif layout is None or layout is UNKNOWN or (layout.is_left_alone and is_resource(kind)):
            return
        elif layout.duplicate:
            before = Content(value).tokens
            self._note(
                Watched(place, lambda: Content(value).tokens != before, _replacer(place), is_sure)
            )
        elif not (layout.is_left_alone and layout.is_left_alone(value) and not is_own(kind)):
            for part in layout.parts:
                [content] = part.read([value])
                if isinstance(part, Attributes) and is_own(kind):
                    yield from self._attributes(place, as_written(kind, content), set_quietly)
                elif not part.is_a_link or layout.blank:
                    yield from self._items(place, part, content, depth, is_sure)

    def _named(self, kind: type, names: Iterable[str]) -> list[str]:
        used, theirs = self._reach.attributes, library_attributes(kind)
        named = (name for name in names if name in used or name in theirs or ANY_ATTRIBUTE in used)
        return [name for name in named if not self._ignores(kind, name)]

    def _attributes(
        self, place: Place, found: dict[str, Any], put: Callable[[Any, str, Any], object]
    ) -> Iterator[tuple[Any, Any, float]]:
        value, reach = place.value, self._reach
        kind = type(value)
        assigned = reach.assigned_names(kind)
        for name in self._named(kind, sorted({*found, *assigned} - {ANY_ATTRIBUTE})):
            if name in assigned or ANY_ATTRIBUTE in assigned or name in library_attributes(kind):
                self._watch_attribute(Place(found.get(name, MISSING), name, place), put)
            if name in found:
                yield name, found[name], reach.attributes.get(name, 0)

    def _watch_attribute(self, place: Place, put: Callable[[Any, str, Any], object]) -> None:
        owner, name, was = place.holder.value, place.label, place.value  # type: ignore[union-attr]

        def has_changed() -> bool:
            if was is MISSING:
                return name in getattr(owner, "__dict__", ())
            return _differ(was, getattr(owner, name, MISSING))

        def put_back() -> None:
            object.__delattr__(owner, name) if was is MISSING else put(owner, name, was)

        self._note(Watched(place, has_changed, put_back, True))

    def _items(
        self, place: Place, part: Part, content: Any, depth: float, is_sure: bool
    ) -> Iterator[tuple[Any, Any, float]]:
        value, kind = place.value, type(place.value)
        self._met_something_empty |= kind in (list, dict, set, deque) and not value
        is_only_read = depth > 0 and kind in _PLAIN_CONTAINERS
        if not is_only_read and layout_of(kind).blank:  # type: ignore[union-attr]

            def has_changed() -> bool:
                now = part.children(part.read([value])[0])
                return _children_differ(part.children(content), now) and not _are_pictures(value)

            self._note(Watched(place, has_changed, lambda: part.write(value, content), is_sure))
        if not part.is_a_link and not are_values(list(part.inside([content]))):
            inner = depth - 1 if is_only_read else 0
            yield from ((label, each, inner) for label, each in part.children(content))

    # Afterwards

    def changes(self) -> list[Watched]:
        """What has changed, less what another thread may have changed meanwhile."""
        changed = [each for each in self._entries if each.has_changed()]
        since = self._others_time
        if changed and since is not None and _time_of_other_threads() - since > _OTHER_THREADS_RAN:
            return [each for each in changed if each.is_sure]
        return changed

    def put_back(self) -> list[Place]:
        """Undo the changes, and return where they were."""
        changed = self.changes()
        for each in changed:
            each.put_back()
        return [each.place for each in changed]

    def moved_actor(self) -> Place | None:
        """An actor or a world that the code reaches, and may send an event to."""
        may_move = any(name in self._reach.attributes for name in _MOVING_CALLS)
        return next((p for p in self.met if may_move and isinstance(p.value, Playing)), None)


def _time_of_other_threads() -> float:
    return time.process_time() - time.thread_time()


def _differ(was: object, now: object) -> bool:
    if was is now or _are_pictures(now):
        return False
    return type(was) is not type(now) or not are_values([was, now]) or bool(was != now)


def _children_differ(was: Children, now: Children) -> bool:
    pairs = zip(was, now, strict=False)
    return len(was) != len(now) or any(a[0] != b[0] or _differ(a[1], b[1]) for a, b in pairs)


def _are_pictures(value: Any, depth: int = 0) -> bool:
    """Tell whether this is only resources, as a cache of pictures is. No rule depends on those."""
    if type(value) not in _PLAIN_CONTAINERS or depth > 4:
        return is_resource(type(value))
    items = value.values() if type(value) is dict else value
    return bool(items) and all(_are_pictures(each, depth + 1) for each in items)


def _replacer(place: Place) -> Callable[[], object]:
    """Return a function that resets an iterator, by giving its holder a copy."""
    layout: Any = layout_of(type(place.value))
    try:
        duplicate = layout.duplicate(place.value, {})
    except Exception:  # a generator, say
        return lambda: None
    if place.holder is None:
        return lambda: place.label.set(duplicate)
    holder, name = place.holder.value, place.label
    return lambda: set_quietly(holder, name, duplicate) if type(name) is str else None
