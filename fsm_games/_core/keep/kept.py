"""The one place that decides what is kept of some data, and what a snapshot then holds of it."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any, NamedTuple

from ..._table.parts import as_tuple
from ..._table.problems import TableError
from ..by_class import once_per_class
from .content import Children, Content, Identity
from .copies import Surroundings, detached, note_originals, pointer_for_a_copy
from .helpers import COPY_HOOK, helper_names
from .image import Image
from .layouts import Layout, is_written_in_python, layout_of, own_layout
from .parts import Attributes, Named, Twins, is_computed, set_quietly
from .resources import is_a_row, is_resource
from .values import is_value, passes_as_a_value
from .walk import NO_OBJECTS, Objects, Uncopyable, Walk

Names = tuple[str, ...]


class Keeping(NamedTuple):
    """Which attributes of an object are kept: those in `names`, or else all but the `ignored`."""

    names: Names | None = None
    ignored: frozenset[str] = frozenset()
    stocks: frozenset[str] = frozenset()  # those of the ignored that `transitions` put there

    @classmethod
    def of(cls, keep: str | Iterable[str] | None, ignore: str | Iterable[str]) -> Keeping:
        keeping = cls(None if keep is None else as_tuple(keep), frozenset(as_tuple(ignore)))
        if keeping.names is not None and keeping.ignored:
            raise TableError(["give keep or ignore, and not both"])
        return keeping

    @property
    def is_whole(self) -> bool:
        return self.names is None

    @property
    def is_narrow(self) -> bool:
        return self.names is not None or bool(self.ignored)

    def holds(self, name: str) -> bool:
        return name not in self.ignored if self.names is None else name in self.names

    def layout_of(self, kind: type) -> Layout:
        return _root_layout(self, kind)

    def hold(self, data: Any, objects: Objects = NO_OBJECTS) -> Any:
        """What a snapshot holds of this data: a value as it is, and an object as a `Kept`."""
        return data if passes_as_a_value(data) else Kept(data, self, objects).capture()


EVERYTHING = Keeping()
_all_attributes = once_per_class(Attributes.of)


@lru_cache(maxsize=1024)
def _root_layout(keeping: Keeping, kind: type) -> Layout:
    if keeping.names is not None:
        return Layout(tuple(map(Named, keeping.names)))
    if is_a_row(kind) or (is_resource(kind) and not keeping.ignored):
        what = "a database row, which belongs to its session" if is_a_row(kind) else "a resource"
        advice = "name the attributes to rewind, as in keep=['total'], or none with keep=()"
        raise TypeError(f"a snapshot cannot hold all of a {kind.__name__}: it is {what}; {advice}")
    if is_written_in_python(kind):  # it stays the same object, even if it could copy itself
        return own_layout(kind, keeping.ignored)
    return layout_of(kind) or Layout()


class Kept:
    """What was kept of one object at one moment. Two are equal if their contents are.

    Where a method takes `made`, that gains what now stands for each of the values that were kept.
    """

    __slots__ = (
        "__weakref__", "_image", "_key", "fault", "finish", "is_promised", "keeping", "left_out",
        "objects", "own_actor", "owner", "source", "stops", "taker",
    )  # fmt: skip

    def __init__(self, data: Any, keeping: Keeping, objects: Objects = NO_OBJECTS) -> None:
        """It holds nothing until `capture`, or until its `image` is read."""
        self.owner = data  # the live object
        self.source = data  # what is walked: after a what-if or a load, a stand-in for the owner
        self.keeping = keeping
        self.objects = self.stops = objects  # those of its world, and those at which its walk stops
        self.taker: Any = None  # the run that it was taken of
        self.own_actor: Any = None  # that run's actor, if the data has a handle to it
        self.is_promised = False  # its owner was given as `into=`, so `resume` may refill it
        self.left_out: Iterable[str] = ()  # of the save that it was loaded from
        self.finish: Callable[[Kept, Image], None] | None = None  # it vets or completes the image
        self.fault: Exception | None = None  # why it holds nothing
        self._image: Image | None = None
        self._key: tuple[int, tuple[Any, ...]] | None = None

    def capture(self) -> Kept:
        walk = Walk(self.stops)
        walk.add_roots(self.keeping.layout_of(type(self.source)), [self.source])
        try:
            image = walk.finish()
        except Uncopyable as error:
            raise cannot_copy(error, [(self.source, self.keeping)]) from error.__cause__
        if self.finish is not None:
            self.finish(self, image)
        self._image, self.finish, self.stops = image, None, self.objects
        return self

    @property
    def is_captured(self) -> bool:
        return self._image is not None

    @property
    def image(self) -> Image:
        if self.fault is not None:
            raise copy.copy(self.fault)
        return self._image or self.capture().image

    def live_references(self) -> Twins:
        """Map each stand-in that a what-if left in the data back to the live object."""
        homes = self.image.homes
        return {key: homes[key] for key in self.image.references if key in homes} if homes else {}

    def values(self, made: Twins | None = None) -> dict[str, Any]:
        """Under `keep`, copies of the values as they were. They may refer to the owner."""
        image, twins = self.image, self.live_references() | {id(self.source): self.owner}
        twins = _noted(image.fill(image.add_blanks(twins), sets_names=False), made)
        return {
            part.name: part.moved(contents[0], twins)
            for part, _, contents, _ in image.batches
            if type(part) is Named
        }

    def blank_twins(self) -> Twins:
        """Empty twins of its values. What the owner has and is not kept is shared with its twin."""
        twins = self.image.add_blanks({})
        if self.keeping.is_narrow and (id(self.source) in twins or not self.keeping.is_whole):
            twins[id(self.source)] = shallow_copy(self.owner)
        return twins

    def by_live_id(self, twins: Twins) -> Twins:
        """The same twins, which can now also be found from the live values."""
        homes = self.image.homes
        twins.update({id(homes[key]): twins[key] for key in homes.keys() & twins.keys()})
        if id(self.source) in twins:
            twins[id(self.owner)] = twins[id(self.source)]
        return twins

    def _references_for_a_copy(self, twins: Twins) -> Twins:
        live, copies = self.image.references | self.live_references(), self.by_live_id(dict(twins))
        return {key: pointer_for_a_copy(each, copies) for key, each in live.items()}

    def stand_in(self, made: Twins | None = None) -> Any:
        """An object like the owner as it was. What is kept of it can be changed with no harm."""
        image, twins = self.image, self.blank_twins()
        if image.references:
            twins |= self._references_for_a_copy(twins)
        note_originals(image, twins, self.taker is not None)
        computed = [name for name in self.keeping.names or () if is_computed(self.owner, name)]
        if not computed:
            return _noted(image.fill(twins), made).get(id(self.source), self.source)
        # A property may store its value in any of the other attributes.
        around = Surroundings(self.by_live_id(twins), self.objects)
        around.add_owner(self.owner)
        around.make_blanks()
        with leaving_alone(self.owner, computed):
            return _noted(image.fill(around.image.fill(twins)), made)[id(self.source)]

    def put_back(self, onto: Any, actor: Any, made: Twins) -> Any:
        """Give the owner its own values back, or give `onto` copies. Return the data.

        A handle to its own actor becomes `actor`.
        """
        image, twins = self.image, {id(self.source): self.owner}
        if onto is not None and onto is not self.owner:
            twins = image.add_blanks({id(self.source): onto})
            twins |= self._references_for_a_copy(twins)
        elif id(self.source) in image.rebuilt or self.keeping.layout_of(type(self.owner)).duplicate:
            twins = {}
        for key, each in image.references.items() if actor and self.own_actor else ():
            if image.homes.get(key, each) is self.own_actor:
                twins[key] = actor
        spared = {name: getattr(onto, name) for name in self.left_out if hasattr(onto, name)}
        data = _noted(image.put_back(twins), made).get(id(self.source), self.source)
        for name, value in spared.items():
            set_quietly(data, name, value)
        return data

    def can_fill(self, other: object) -> bool:
        """Tell whether another object is enough like the owner to be given its values."""
        if not self.keeping.is_whole:
            return isinstance(other, type(self.owner))
        layout = self.keeping.layout_of(type(self.owner))
        return type(other) is type(self.owner) and bool(layout.blank) and not layout.is_frozen

    def copy_for(self, actor: Any, made: Twins) -> Any:
        """A new object, with copies of the kept values."""
        twin = self.stand_in(made)
        if not self.keeping.layout_of(type(twin)).blank and self.keeping.is_whole:
            return twin
        for name in helper_names(getattr(twin, "__dict__", {})):
            if callable(vars(twin).get(name)):  # it would move the original
                del vars(twin)[name]
        return self.put_back(twin, actor, made)

    def _identity(self) -> tuple[int, tuple[Any, ...]]:
        if self._key is None:
            image, twins = self.image, self.live_references()
            live = (twins.get(key, each) for key, each in image.references.items())
            stands_for: dict[int, Any] = {
                id(each): ("its actor",) if each is self.own_actor else Identity(each)
                for each in live
                if not is_value(each)
            }
            if self.keeping.is_whole:
                root = image.fill(image.add_blanks(twins)).get(id(self.source), self.source)
            else:
                root, stands_for[id(self.owner)] = self.values(), ("itself",)
            tokens = tuple(Content(root, stands_for).tokens)
            self._key = hash(tokens), tokens
        return self._key

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Kept) and self._identity() == other._identity())

    def __hash__(self) -> int:
        return self._identity()[0]

    def __repr__(self) -> str:
        name = type(self.owner).__name__
        if self.fault is not None:
            return f"{name}(...)"
        fields = self.values()
        if self.keeping.is_whole:
            twin = self.stand_in()
            if any("__repr__" in vars(base) for base in type(twin).__mro__[:-1]):
                return repr(twin)
            fields = {n: v for n, v in attributes_of(twin).items() if self.keeping.holds(n)}
        shown = (f"{n}={v!r}" for n, v in fields.items() if n[0] != "_" and not callable(v))
        return f"{name}({', '.join(shown)})"

    def __deepcopy__(self, memo: object) -> Kept:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self.stand_in(), self.keeping)  # ids mean nothing in another process


def _noted(twins: Twins, made: Twins | None) -> Twins:
    if made is not None:
        made.update(twins)
    return twins


def as_data(held: object) -> Any:
    """What a snapshot holds, as data that callbacks can read."""
    return held.stand_in() if type(held) is Kept else held


def owner_of(held: object) -> Any:
    return held.owner if type(held) is Kept else held


def _unpickled(data: Any, keeping: Keeping) -> Kept:
    return Kept(data, keeping).capture()


def attributes_of(value: object) -> dict[str, Any]:
    """All that is in an object's `__dict__` and its slots."""
    return _all_attributes(type(value)).read([value])[0]  # type: ignore[no-any-return]


def shallow_copy(value: Any) -> Any:
    """A new object with the same attributes. The copy of a database row is in no session."""
    kind = type(value)
    if is_a_row(kind):
        return detached(value)
    layout: Any = own_layout(kind) if is_written_in_python(kind) else None
    twin = layout.blank(value) if layout else copy.copy(value)
    for part in layout.parts if layout else ():
        part.write_on_copy(twin, part.read([value])[0])
    getattr(twin, "__dict__", {}).pop(COPY_HOOK, None)
    return twin


def path_in(roots: Iterable[tuple[Any, Keeping]], wanted: object) -> str:
    """Where a value is among the kept attributes of some objects, as in `Orc.sword.swings`."""
    roots = list(roots)
    others = {id(root): () for root, _ in roots}
    for root, keeping in roots:
        others.pop(id(root), None)
        look = None if keeping.is_whole else partial(_named_in, root, keeping.names or ())
        path = Content(root, others, True, look, keeping.ignored).path_to(wanted)
        if path or wanted is root:
            return type(root).__name__ + path
        others[id(root)] = ()
    return f"a {type(wanted).__name__} in the data"


def _named_in(root: object, names: Names, value: object) -> Children | None:
    return [(name, getattr(root, name)) for name in names] if value is root else None


def cannot_copy(error: Uncopyable, roots: Iterable[tuple[Any, Keeping]]) -> TypeError:
    [value] = error.args
    return TypeError(
        f"{path_in(roots, value)} is a {type(value).__name__}, which cannot be copied or rewound; "
        "use plain values in its place, such as a list and an index, or leave it out with ignore="
    )


@contextmanager
def leaving_alone(owner: object, names: Iterable[str]) -> Iterator[None]:
    """Raise if the block changes `owner`, as a stand-in's property does that stores in a global."""

    def is_same(was: object, name: str) -> bool:
        now = getattr(owner, name, None)
        return was is now or (type(was) is type(now) and repr(was) == repr(now))

    before = [(name, getattr(owner, name, None)) for name in names if is_computed(owner, name)]
    # One that makes a new value at each reading cannot be watched.
    watched = [(name, was) for name, was in before if is_same(was, name)]
    try:
        yield
    finally:
        moved = [(name, was) for name, was in watched if not is_same(was, name)]
        for name, was in moved:
            setattr(owner, name, was)
    for name, _ in moved:
        raise TypeError(
            f"{type(owner).__name__}.{name} stores its value outside the object, so no stand-in "
            "can have another; store it in the object"
        )
