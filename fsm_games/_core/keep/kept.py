"""The kept attributes of one mutable object, as a snapshot holds them."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from .image import NO_OBJECTS, Image, Names, Objects
from .layouts import Items
from .stand_ins import assign_as_it_was, leaving_alone, stand_in_for


class _Known(Objects):
    def __init__(self, by_id: Mapping[int, Any]) -> None:
        self._by_id = by_id

    def find(self, key: int) -> Any:
        return self._by_id.get(key)

    def has(self, value: object) -> bool:
        return id(value) in self._by_id


class Kept:
    """The kept attributes of `owner` at one moment. Two are equal if their values are."""

    __slots__ = ("_image", "_source", "names", "owner")

    def __init__(self, owner: Any, names: Names, objects: Objects = NO_OBJECTS) -> None:
        self.owner = self._source = owner  # after a pure step, the source is the stand-in
        self.names = names
        self._image = Image([([owner], names)], objects)

    @classmethod
    def of_values(cls, owner: object, values: Mapping[str, Any]) -> "Kept":
        """Hold loaded values, which `owner` does not have yet and which may refer to it."""
        holder = SimpleNamespace(**values)
        kept = cls(holder, tuple(values), _Known({id(owner): owner}))
        kept._image.columns = [each._replace(owners=[owner]) for each in kept._image.columns]
        kept.owner = kept._source = owner
        return kept

    @property
    def references(self) -> Mapping[int, Any]:
        """By id, the actors' objects that the values refer to."""
        return {k: each for k, each in self._image.references.items() if each is not self._source}

    @property
    def has_mutable_values(self) -> bool:
        return self._image.has_mutable_values

    @property
    def values(self) -> Items:
        """Copies of the values as they were."""
        values = tuple([column.values[0] for column in self._image.columns])
        if self.has_mutable_values or self._source is not self.owner:
            return tuple(map(self._image.copy({id(self._source): self.owner}, None), values))
        return values

    def write_onto(self, target: object) -> Any:
        """The owner gets its own values back, in place. Any other object gets copies."""
        if target is self.owner:
            self._image.put_back()
        else:
            self._image.copy({id(self._source): target, id(self.owner): target}, setattr)
        return target

    def stand_in(self, to_be_set: Names = (), twins: dict[int, Any] | None = None) -> Any:
        """An object like the owner as it was, which can be changed with no harm to either."""
        twins = {} if twins is None else twins
        twin = stand_in_for(self.owner, self.names + to_be_set)
        twins[id(self._source)] = twins[id(self.owner)] = twin
        with leaving_alone(self.owner, self.names):
            self._image.copy(twins, assign_as_it_was)
        return twin

    def after_step(self, twins: dict[int, Any], data: Any) -> "Kept":
        """What is kept of `data`, which a pure step has made of the stand-in among `twins`."""
        kept = Kept(data, self.names, _Known(self._image.references))
        if data is twins[id(self.owner)]:
            kept.owner = self.owner
            kept._image.adopt_homes(self._image.originals(twins) | {id(data): self.owner})
        return kept

    def __reduce__(self) -> tuple[Any, ...]:
        # Ids mean nothing in a copy.
        return Kept.of_values, (self.owner, dict(zip(self.names, self.values, strict=True)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Kept) and self.values == other.values

    def __hash__(self) -> int:
        return hash(self.values)

    def __repr__(self) -> str:
        values = ", ".join(f"{n}={v!r}" for n, v in zip(self.names, self.values, strict=True))
        return f"{type(self.owner).__name__}({values})"


def as_data(held: object) -> Any:
    """What a snapshot holds, as an object that guards can read."""
    return held.stand_in() if type(held) is Kept else held


def held_data(data: Any, names: Names, objects: Objects = NO_OBJECTS) -> Any:
    """What a snapshot holds of an actor's data: all of it, unless `names` are kept."""
    return Kept(data, names, objects) if names else data


def owner_of(held: object) -> Any:
    """The live object behind what a snapshot holds."""
    return held.owner if type(held) is Kept else held


def put_back(held: object, present: object = None) -> Any:
    """What a snapshot holds, as an actor's data. Kept values go onto `present`, if it is alike."""
    if type(held) is not Kept:
        return held
    return held.write_onto(present if isinstance(present, type(held.owner)) else held.owner)
