"""The one walk of the kept game: from its objects, through every value that they hold.

An `Image` notes what each mutable value held, one level deep, and goes on pointing at the values
themselves. So to put it back is to refill them, and whatever was shared stays shared.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import attrgetter
from random import Random
from typing import Any, NamedTuple

from .groups import Layers, is_a_group, layers_of, tell_sprites
from .layouts import ATOMS, Items, Layout, layout_of

Names = tuple[str, ...]
Assign = Callable[[Any, str, Any], object]


class Objects:
    """Knows the objects that actors have as their data. A lone actor knows of no others."""

    def find(self, key: int) -> Any:
        """The object with this `id`, or None."""

    def has(self, value: object) -> bool:
        return False

    def unclaimed_names(self, value: object) -> Iterable[Names]:
        """What was kept of an object by actors that have left."""
        return ()


NO_OBJECTS = Objects()


class _Column(NamedTuple):
    """One kept attribute of several objects."""

    owners: Sequence[Any]
    name: str
    values: list[Any]


class Copier(dict[int, Any]):
    """A memo for `copy.deepcopy` under which actors, worlds and actors' data stay references."""

    def __init__(self, find: Callable[[int], Any]) -> None:
        super().__init__()
        self._find = find

    def get(self, key: int, default: object = None) -> Any:
        found = self[key] if key in self else self._find(key)
        return default if found is None else found


class _Record(NamedTuple):
    value: Any
    layout: Layout
    items: Items  # of a value that is replaced, its copy
    attributes: dict[Any, Any]


class Image:
    """The kept attributes of some objects, and all that is inside them, at one moment.

    Other actors' objects stay references. With `follow`, those that have left are taken in too.
    """

    __slots__ = (
        "_groups",
        "_is_in_place",
        "_needs_two_rounds",
        "_records",
        "columns",
        "homes",
        "references",
    )

    def __init__(
        self,
        roots: Iterable[tuple[Sequence[Any], Names]],
        objects: Objects,
        values: Iterable[Any] = (),
        follow: bool = False,
    ) -> None:
        self.columns: list[_Column] = []
        self.references: dict[int, Any] = {}  # by id, the objects at which the walk stopped
        self.homes: Mapping[int, Any] = {}  # by id, what a copy in here was made from
        self._records: dict[int, _Record] = {}
        self._groups: list[tuple[Any, Layers]] = []
        self._needs_two_rounds, self._is_in_place = False, True
        waiting = list(values)
        self._keep(roots, waiting)
        if waiting:
            self._walk(waiting, objects, follow)

    @property
    def has_mutable_values(self) -> bool:
        return bool(self._records)

    @property
    def owners(self) -> dict[int, Any]:
        """By id, the objects whose attributes it holds."""
        groups = {id(column.owners): column.owners for column in self.columns}
        return {id(owner): owner for group in groups.values() for owner in group}

    def _keep(self, roots: Iterable[tuple[Sequence[Any], Names]], waiting: list[Any]) -> None:
        for owners, names in roots:
            for name in names:
                values = list(map(attrgetter(name), owners))
                self.columns.append(_Column(owners, name, values))
                if not ATOMS.issuperset(map(type, values)):
                    waiting += values

    def _walk(self, waiting: list[Any], objects: Objects, follow: bool) -> None:
        records, references = self._records, self.references
        owners = self.owners
        opaque: dict[int, tuple[Any, Any, dict[Any, Any]]] = {}  # with a layout and attributes

        def find(key: int) -> Any:
            """What a copy must go on referring to."""
            if key in records and records[key].layout.refill:
                self._needs_two_rounds = True
                return records[key].value
            found = owners[key] if key in owners else objects.find(key)
            if found is not None:
                waiting.append(found)
            return found

        copier = Copier(find)
        while waiting or opaque:
            if not waiting:  # copies come last, when all that they may refer to is known
                key, (value, layout, attributes) = opaque.popitem()
                try:
                    twin = layout.duplicate(value, copier)
                except Exception as error:
                    error.add_note(self._cannot_copy(value))
                    raise
                if twin is not value:
                    records[key] = _Record(value, layout, (twin,), attributes)
                    self._is_in_place = False
                continue
            value = waiting.pop()
            kind: Any = type(value)
            if kind in ATOMS or (kind is tuple and ATOMS.issuperset(map(type, value))):
                continue
            key, layout = id(value), layout_of(kind)
            if key in records or key in references or key in opaque:
                continue
            if key in owners or objects.has(value):
                references[key] = value
                if follow and key not in owners:
                    self._keep([([value], n) for n in objects.unclaimed_names(value)], waiting)
            elif layout is not None and layout.duplicate:
                attributes = layout.attributes(value) if layout.has_dict or layout.slots else {}
                opaque[key] = value, layout, attributes
                waiting += attributes.values()
            elif layout is not None:
                self._record(value, layout, waiting)

    def _cannot_copy(self, value: object) -> str:
        holders = [each for each in self.columns if any(held is value for held in each.values)]
        places = sorted({f"{type(c.owners[0]).__name__}.{c.name}" for c in holders or self.columns})
        return (
            f"A {type(value).__name__} in {' or '.join(places) or 'the data'} cannot be copied, so "
            "it cannot be rewound; keep plain values in its place, such as a list and an index"
        )

    def _record(self, value: object, layout: Layout, waiting: list[Any]) -> None:
        items, attributes = layout.items(value), layout.attributes(value)
        if attributes and is_a_group(value):
            self._groups.append((value, layers_of(value)))
        inside = [*attributes.values(), *(() if layout.base is Random else items)]
        if not ATOMS.issuperset(map(type, inside)):
            waiting += inside
            self._needs_two_rounds |= _hashes_objects(layout, items)
        elif layout.is_frozen:
            return
        self._records[id(value)] = _Record(value, layout, items, attributes)

    def put_back(self) -> Callable[[Any], Any]:
        """Refill every object and value. Returns a function that gives what a value is now."""
        if self._records or self.homes:
            homes = {key: each.value for key, each in self._records.items() if each.layout.refill}
            groups = [self.homes.get(id(group), group) for group, _ in self._groups]
            before = [group.sprites() for group in groups]
            now = self._fill({**homes, **self.homes}, setattr)
            for group, sprites, (_, layers) in zip(groups, before, self._groups, strict=True):
                tell_sprites(group, sprites, [(now(sprite), layer) for sprite, layer in layers])
            return now
        for owners, name, values in self.columns:
            for owner, value in zip(owners, values):  # noqa: B905 (strict=True is slow in 3.11)
                setattr(owner, name, value)
        return _itself

    def copy(self, twins: dict[int, Any], assign: Assign | None) -> Callable[[Any], Any]:
        """Fill new values, which join `twins`. With `assign`, set them on the objects' twins."""
        for key, (value, layout, _, _) in self._records.items():
            if layout.refill and key not in twins:
                twins[key] = layout.blank_like(value)
        return self._fill(twins, assign, is_a_copy=True)

    def _fill(
        self, twins: dict[int, Any], assign: Assign | None, is_a_copy: bool = False
    ) -> Callable[[Any], Any]:
        is_plain = self._is_in_place and not self.homes and not is_a_copy
        # A set or a dict of objects needs their hashes back first, and an iterator its list.
        for can_hash in (False, True) if self._needs_two_rounds else (True,):
            twin_of = _itself if is_plain else self._translation(twins, can_hash)
            for key, (_, layout, items, attributes) in self._records.items():
                if layout.refill is None:
                    continue
                if attributes or layout.has_dict or layout.slots:
                    moved = {name: twin_of(each) for name, each in attributes.items()}
                    layout.set_attributes(twins[key], moved)
                if can_hash or not _hashes_objects(layout, items):
                    items = items if is_plain else tuple(map(twin_of, items))
                    # Left alone, a set keeps its order, and an iterator over it stays valid.
                    if not layout.holds(twins[key], items):
                        layout.refill(twins[key], items)
            for owners, name, values in self.columns if assign else ():
                for owner, value in zip(owners, values, strict=True):
                    assign(twin_of(owner), name, twin_of(value))  # type: ignore[misc]
        return twin_of

    def _translation(self, twins: dict[int, Any], can_hash: bool) -> Callable[[Any], Any]:
        rebuilt: dict[int, Any] = {}
        copier = Copier(lambda key: twins[key] if key in twins else self.references.get(key))

        def twin_of(value: object) -> Any:
            key = id(value)
            if key in twins:
                return twins[key]
            if key not in self._records:
                return value
            if key not in rebuilt:
                _, layout, items, attributes = self._records[key]
                if layout.duplicate:
                    rebuilt[key] = layout.duplicate(items[0], copier)
                    if attributes:
                        moved = {name: twin_of(each) for name, each in attributes.items()}
                        layout.set_attributes(rebuilt[key], moved)
                elif layout.rebuild and (can_hash or not layout.hashed(items)):
                    new = tuple(map(twin_of, items))
                    is_same = all(a is b for a, b in zip(new, items, strict=True))
                    rebuilt[key] = value if is_same else layout.rebuild(value, new)
            return rebuilt.get(key, value)

        return twin_of

    def originals(self, twins: dict[int, Any]) -> dict[int, Any]:
        """After `copy`: by the id of each twin, the value that it stands for."""
        made = (key for key in self._records if key in twins)
        return {id(twins[key]): self.homes.get(key, self._records[key].value) for key in made}

    def adopt_homes(self, homes: dict[int, Any]) -> None:
        """Say which of the values in here are copies, and of what."""
        met = {*self._records, *self.owners}
        self.homes = {key: home for key, home in homes.items() if key in met}


def _hashes_objects(layout: Layout, items: Items) -> bool:
    return not ATOMS.issuperset(map(type, layout.hashed(items)))


def _itself(value: object) -> Any:
    return value
