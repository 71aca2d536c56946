"""What some mutable values held at one moment, and how to put that back or copy it.

An `Image` notes each value's content, one level deep, and goes on pointing at the values
themselves. So to put it back is to refill them, and whatever was shared stays shared.
"""

import copy
from collections.abc import Callable
from operator import is_
from typing import Any, NamedTuple

from .groups import Groups, Sprites, partners_of, tell_partners
from .helpers import rebound
from .layouts import Layout
from .parts import Named, Part, Twins, twins_of


class Batch(NamedTuple):
    """One part of several values."""

    part: Part
    values: list[Any]
    contents: list[Any]
    is_flat: bool  # nothing in the contents can change


class Copier(dict[int, Any]):
    """A memo for `copy.deepcopy` that asks `find` what is not to be copied."""

    def __init__(self, find: Callable[[int], Any]) -> None:
        super().__init__()
        self._find = find

    def get(self, key: int, default: object = None) -> Any:
        found = self[key] if key in self else self._find(key)
        return default if found is None else found


class Image:
    """A `Walk` fills it in."""

    __slots__ = (
        "batches", "duplicates", "has_rounds", "helpers", "homes", "originals", "pinned",
        "rebuilt", "references", "refilled",
    )  # fmt: skip

    def __init__(self) -> None:
        self.batches: list[Batch] = []
        self.refilled: list[tuple[Layout, list[Any]]] = []
        self.duplicates: list[tuple[Any, list[Any], list[Any]]] = []  # how, of what, and the copies
        self.rebuilt: dict[int, tuple[Layout, Any, Any]] = {}  # a tuple or a method, and its items
        self.references: dict[int, Any] = {}  # where the walk stopped
        self.pinned: dict[int, Any] = {}  # what the duplicates refer to, and have not copied
        self.helpers: list[tuple[Any, dict[str, Any]]] = []  # what was skipped of attached objects
        self.has_rounds = False  # something must be made anew after the rest has been filled
        # After a what-if the values are copies. This has the live value that each stands for.
        self.homes: Twins = {}
        self.originals: Any = None  # it keeps the ids in `homes` in use

    def put_back(self, twins: Twins | None = None) -> Twins:
        """Refill each value, or its twin if it has one. Return what now stands for each."""
        twins = self.homes | (twins or {})
        paired = [
            each
            for batch in self.batches
            if isinstance(batch.part, Groups | Sprites)
            for each in twins_of(batch.values, twins)
        ]
        before = list(map(partners_of, paired))
        twins = self.fill(twins, is_a_copy=False)
        for each, partners in zip(paired, before, strict=True):
            tell_partners(each, partners)
        return twins

    def add_blanks(self, twins: Twins) -> Twins:
        """Give an empty twin to each value that can be refilled and has none yet."""
        for layout, values in self.refilled:
            blank: Any = layout.blank
            for value in values:
                if id(value) not in twins:
                    twins[id(value)] = blank(value)
        return twins

    def fill(self, twins: Twins, is_a_copy: bool = True, sets_names: bool = True) -> Twins:
        """Write each content onto its value's twin. Return the twins, with those made here."""
        # A frozenset of objects needs their hashes back first, and an iterator its list.
        if self.has_rounds:
            self.fill_once(twins, is_a_copy, sets_names, can_hash=False)
        return self.fill_once(twins, is_a_copy, sets_names)

    def fill_once(
        self, twins: Twins, is_a_copy: bool = True, sets_names: bool = True, can_hash: bool = True
    ) -> Twins:
        if self.duplicates or self.rebuilt:
            twins = self._with_replacements(twins, can_hash)
        for part, values, contents, is_flat in self.batches:
            if (not can_hash and part.order and not is_flat) or (
                not sets_names and type(part) is Named
            ):
                continue
            write = part.write_on_copy if is_a_copy else part.write
            if twins and not is_flat:
                contents = [part.moved(content, twins) for content in contents]
            for value, content in zip(values, contents):  # noqa: B905 (strict is slow in 3.11)
                write(twins.get(id(value), value), content)
        for value, helpers in self.helpers if is_a_copy else ():
            own = vars(twins.get(id(value), value))
            own.update({name: rebound(each, twins) for name, each in helpers.items()})
        return twins

    def _with_replacements(self, given: Twins, can_hash: bool) -> Twins:
        twins = dict(given)
        copier = Copier(lambda key: given[key] if key in given else self.pinned.get(key))
        for duplicate, values, copies in self.duplicates:
            if duplicate is copy.deepcopy:
                fresh = [copy.deepcopy(each, copier) for each in copies]
            else:
                fresh = list(map(duplicate, copies))
            twins.update(zip(map(id, values), fresh, strict=True))

        def rebuild(key: int) -> None:
            layout, value, items = self.rebuilt[key]
            twins[key] = value
            for inner in map(id, items):
                if inner in self.rebuilt and inner not in twins:
                    rebuild(inner)
            new = tuple(twins_of(items, twins))
            if not all(map(is_, new, items)) and (can_hash or not layout.parts[0].order):
                twins[key] = layout.rebuild(value, new)  # type: ignore[misc]

        for key in reversed(self.rebuilt):  # the inner ones were met last
            if key not in twins:
                rebuild(key)
        return twins
