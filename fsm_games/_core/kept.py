"""The kept attributes of a mutable object, as a snapshot holds them."""

import copy
from collections.abc import Callable, Mapping
from functools import cache
from operator import attrgetter
from typing import Any

_ATOMS = frozenset((int, float, str, bool, bytes, complex, type(None)))


@cache
def reader_of(names: tuple[str, ...]) -> Callable[[Any], tuple[Any, ...]]:
    read = attrgetter(*names)
    return read if len(names) > 1 else lambda owner: (read(owner),)


class Copier(dict[int, Any]):
    """A memo for `copy.deepcopy` under which actors, worlds and actors' data stay references.

    Values that one copier has copied go on sharing what they shared before.
    """

    def __init__(self, find_references: Callable[[], Mapping[int, Any]]) -> None:
        super().__init__()
        self._find_references = find_references  # asked only if there is something to copy
        self.references: Mapping[int, Any] = {}  # by id

    def get(self, key: int, default: Any = None) -> Any:
        return self[key] if key in self else self.references.get(key, default)

    def copied(self, values: tuple[Any, ...], owner: object, new_owner: object) -> tuple[Any, ...]:
        if _ATOMS.issuperset(map(type, values)):
            return values
        self.references = self._find_references()
        self[id(owner)] = new_owner
        return copy.deepcopy(values, self)

    def keep(self, owner: Any, names: tuple[str, ...]) -> "Kept":
        values = self.copied(reader_of(names)(owner), owner, owner)
        return Kept(owner, names, values, self.references)


class Kept:
    """It compares by the values alone."""

    __slots__ = ("names", "owner", "references", "values")

    def __init__(
        self,
        owner: Any,
        names: tuple[str, ...],
        values: tuple[Any, ...],
        references: Mapping[int, Any],
    ) -> None:
        self.owner = owner
        self.names = names
        self.values = values
        self.references = references

    def write_onto(self, target: Any, copier: Copier | None = None) -> Any:
        copier = Copier(lambda: self.references) if copier is None else copier
        return self.put(copier.copied(self.values, self.owner, target), target)

    def put(self, values: tuple[Any, ...], target: Any) -> Any:
        """Set the kept attributes of `target` to these very values, with no copying."""
        for name, value in zip(self.names, values):  # noqa: B905 (strict=True is slow in 3.11)
            setattr(target, name, value)
        return target

    def stand_in(self) -> Any:
        """An object like the owner as it was, which can be changed with no harm to either."""
        return self.write_onto(copy.copy(self.owner))

    def after_step(self, stand_in: Any, data: Any) -> "Kept":
        """What is kept of `data`, which a pure step has made of `stand_in`."""
        owner = self.owner if data is stand_in else data
        values = Copier(lambda: self.references).copied(reader_of(self.names)(data), data, owner)
        return Kept(owner, self.names, values, self.references)

    def __reduce__(self) -> tuple[Any, ...]:
        return Kept, (self.owner, self.names, self.values, {})  # ids mean nothing in a copy

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Kept) and self.values == other.values

    def __hash__(self) -> int:
        return hash(self.values)

    def __repr__(self) -> str:
        values = ", ".join(f"{n}={v!r}" for n, v in zip(self.names, self.values, strict=True))
        return f"{type(self.owner).__name__}({values})"


def as_data(held: Any) -> Any:
    """What a snapshot holds, as an object that guards can read."""
    return held.stand_in() if type(held) is Kept else held
