"""What some values held at one moment, and how to put that back or copy it.

A `Capture` notes each value's content, one level deep, and goes on pointing at the values
themselves. So to put it back is to refill them, and whatever was shared stays shared.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator
from operator import is_, length_hint
from sys import getsizeof
from typing import Any, NamedTuple

from .helpers import rebound
from .layouts import Layout
from .parts import Copies, Part, replaced_in


class Batch(NamedTuple):
    """The same part, such as the attributes, of several values of one class."""

    part: Part
    values: list[Any]
    contents: list[Any]
    is_flat: bool  # the contents point at nothing that can change


class Immutable(NamedTuple):
    """A tuple, a method or the like, which points at values that can change."""

    layout: Layout
    value: Any
    items: tuple[Any, ...]  # what it is to point at
    actual: tuple[Any, ...]  # what it does point at; after a what-if, those are copies


class Refusal(Exception):
    """A value cannot be captured or copied. `args` are the value, and the rest of the sentence."""


class Copier(dict[int, Any]):
    """A memo for `copy.deepcopy` that asks `find` what is not to be copied."""

    def __init__(self, find: Callable[[int], Any]) -> None:
        super().__init__()
        self._find = find

    def get(self, key: int, default: object = None) -> Any:
        found = self[key] if key in self else self._find(key)
        return default if found is None else found


class Capture:
    """A `Walk` fills it in."""

    __slots__ = (
        "batches", "classes", "duplicates", "functions", "has_rounds", "helpers", "immutables",
        "mutables", "pinned", "references", "unknown",
    )  # fmt: skip

    def __init__(self) -> None:
        self.mutables: list[tuple[type, Layout, list[Any]]] = []
        self.batches: list[Batch] = []  # their contents, in the order in which they are written
        self.immutables: dict[int, Immutable] = {}
        self.duplicates: list[tuple[Layout, Any, Any]] = []  # each value, with a deep copy of it
        self.pinned: dict[int, Any] = {}  # what those copies refer to, and have not copied
        self.references: dict[int, Any] = {}  # where the walk stopped
        self.unknown: dict[int, Any] = {}  # those of them that a lenient walk could not capture
        self.helpers: list[tuple[Any, dict[str, Any]]] = []  # what was skipped of attached objects
        self.classes: set[type] = set()  # of all that the walk met
        self.functions: dict[Any, Any] = {}  # one for each code object that it met
        self.has_rounds = False  # something must be made anew after the rest has been filled

    def values(self) -> Iterator[Any]:
        """Each value that is refilled in place."""
        return (value for _, _, values in self.mutables for value in values)

    def count(self) -> int:
        """How many values it holds, with each item of a container and each attribute."""
        sized = (each.contents for each in self.batches if type(each.contents[0]) in (tuple, dict))
        return sum([len(contents) + sum(map(length_hint, contents)) for contents in sized])

    def size(self) -> int:
        """Roughly the bytes that it takes."""
        return sum([sum(map(getsizeof, each.contents)) + 500 for each in self.batches])

    def restore(self, targets: Copies | None = None, spared: Container[int] = ()) -> Copies:
        """Refill each value, or its target if it has one. Return what now stands for each.

        The values whose ids are `spared` are not written.
        """
        targets = dict(targets or ())
        for kind, layout, values in self.mutables:
            if not layout.is_by_name:
                for value in values:
                    if type(value) is not kind and id(value) not in targets:
                        object.__setattr__(value, "__class__", kind)
        return self._write(targets, spared, on_copies=False)

    def copy(self, given: Copies) -> Copies:
        """Copy all the values as they were. Where `given` has a value's id, that is used instead.

        Only new objects are written, so this never changes a live one.
        """
        copies = self._write(self.blanks(given), given, on_copies=True)
        for value, helpers in self.helpers:
            if id(value) not in given:
                own = copies[id(value)].__dict__
                own.update({name: rebound(each, copies) for name, each in helpers.items()})
        return copies

    def blanks(self, given: Copies) -> Copies:
        """Add to `given` a new, unfilled object for each value that it lacks."""
        self.require_copyable(given)
        copies = dict(given)
        for _, layout, values in self.mutables:
            blank: Any = layout.blank
            for value in values:
                if id(value) not in copies:
                    copies[id(value)] = blank(value)
        return copies

    def require_copyable(self, spared: Container[int] = ()) -> None:
        doubtful: dict[Any, list[Any]] = {}
        for _, layout, values in self.mutables:
            if layout.why_no_copy:
                copied = (each for each in values if id(each) not in spared)
                doubtful.setdefault(layout.why_no_copy, []).extend(copied)
        for why_no_copy, values in doubtful.items():
            if values and (fault := why_no_copy(values)):
                raise Refusal(*fault)

    def _write(self, copies: Copies, spared: Container[int], on_copies: bool) -> Copies:
        # A frozenset of objects needs their hashes back first, and an iterator its list.
        for can_hash in (False, True) if self.has_rounds else (True,):
            made = self._made_anew(copies, spared, can_hash)
            for part, values, contents, is_flat in self.batches:
                if not can_hash and part.order and not is_flat:
                    continue
                write = part.write_on_copy if on_copies else part.write
                for value, content in zip(values, contents):  # noqa: B905 (strict is slow in 3.11)
                    if (key := id(value)) not in spared:
                        if made and not is_flat:
                            content = part.replaced(content, made)
                        write(made[key] if on_copies else made.get(key, value), content)
        return made

    def _made_anew(self, given: Copies, spared: Container[int], can_hash: bool) -> Copies:
        """Add to `given` the values that cannot be refilled."""
        if not self.duplicates and not self.immutables:
            return given
        made = dict(given)

        def find(key: int) -> Any:
            return given.get(id(found := self.pinned.get(key)), found)

        copier = Copier(find)
        for layout, value, duplicate in self.duplicates:
            if id(value) not in spared:
                made[id(value)] = layout.duplicate(duplicate, copier)  # type: ignore[misc]

        def rebuild(key: int) -> None:
            layout, value, items, actual = self.immutables[key]
            made[key] = value
            for inner in map(id, items):
                if inner in self.immutables and inner not in made:
                    rebuild(inner)
            new = tuple(replaced_in(items, made))
            if not all(map(is_, new, actual)) and (can_hash or not layout.parts[0].order):
                made[key] = layout.rebuild(value, new)  # type: ignore[misc]

        for key in reversed(self.immutables):  # the inner ones were met last
            if key not in made:
                rebuild(key)
        return made

    def rebase(self, originals: Copies) -> None:
        """Make a capture of copies into one of their `originals`, as if those had been changed."""
        self.mutables = [
            (kind, layout, list(replaced_in(values, originals)))
            for kind, layout, values in self.mutables
        ]
        self.batches = [
            Batch(
                part,
                list(replaced_in(values, originals)),
                contents if is_flat else [part.replaced(each, originals) for each in contents],
                is_flat,
            )
            for part, values, contents, is_flat in self.batches
        ]
        for key, each in self.immutables.items():
            self.immutables[key] = each._replace(items=tuple(replaced_in(each.items, originals)))
        self.pinned = {key: originals.get(key, each) for key, each in self.pinned.items()}
        references = replaced_in(self.references.values(), originals)
        self.references = {id(each): each for each in references}
        self.helpers = [
            (
                originals.get(id(value), value),
                {n: rebound(h, originals) for n, h in helpers.items()},
            )
            for value, helpers in self.helpers
        ]

    def include(self, other: Capture) -> None:
        """Take in another capture. Where both have a value, the other's content is written last."""
        self.mutables = other.mutables + self.mutables
        self.batches = sorted(self.batches + other.batches, key=order_of)
        self.duplicates += other.duplicates
        self.helpers += other.helpers
        self.immutables |= other.immutables
        self.pinned |= other.pinned
        self.has_rounds |= other.has_rounds


def order_of(batch: Batch) -> int:
    return batch.part.order
