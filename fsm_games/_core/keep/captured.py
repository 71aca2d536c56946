"""What a snapshot holds of an object."""

from __future__ import annotations

import copy
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from ..globals.finder import Variable
from ..globals.sharing import Code, Sharing, addressed, global_at
from .capture import Capture, Refusal
from .content import Content, Identity, children_of, labelled
from .helpers import helper_names
from .keeping import Keeping, explained, path_in
from .known import attributes_of
from .originals import note_originals
from .parts import Children, Copies, Named, is_computed, set_quietly
from .sandbox import Sandbox, SearchCopies
from .values import is_value, passes_as_a_value
from .walk import NO_OBJECTS, Objects, Walk


class Captured:
    """What was kept of one object at one moment. Two are equal if their contents are.

    It always speaks of the live object, its `owner`, and of the live values inside that. This is so
    even after a what-if, which worked on copies.
    """

    __slots__ = (
        "__weakref__", "_capture", "_key", "_sharing", "_take", "fault", "is_promised", "keeping",
        "left_out", "lost_change", "objects", "own_actor", "owner", "run",
    )  # fmt: skip

    def __init__(
        self,
        owner: Any,
        keeping: Keeping,
        objects: Objects = NO_OBJECTS,
        take: Callable[[Captured], Capture] | None = None,
    ) -> None:
        """The object is read when `capture` is first used: by `take`, or else by `walk`."""
        self.owner, self.keeping, self.objects = owner, keeping, objects
        self.run: Any = None  # the one that it was taken of
        self.own_actor: Any = None  # that run's actor, if the data has a handle to it
        self.is_promised = False  # a load made or was given its owner, so `resume` may refill that
        self.left_out: Iterable[str] = ()  # of the save that it was loaded from
        self.fault: Exception | None = None  # why it holds nothing
        self.lost_change = ""  # what the what-if that led here did to another's data
        self._take = take
        self._sharing: Sharing | None = None
        self._capture: Capture | None = None
        self._key: tuple[int, tuple[Any, ...]] | None = None

    # Capturing

    def walk(self, root: Any, stops: tuple[Copies, ...] = ()) -> Capture:
        """Capture the owner, or a copy of it."""
        walk = Walk(self.keeping.layout_inside, self.objects, stops)
        try:
            walk.add_roots(self.keeping.layout_of(type(root)), [root])
            return walk.finish()
        except Refusal as refusal:
            raise explained(refusal, [(root, self.keeping)]) from None

    @property
    def capture(self) -> Capture:
        if self.fault is not None:
            raise copy.copy(self.fault)
        if self._capture is None:
            self._capture = self._take(self) if self._take else self.walk(self.owner)
            self._take = None
        return self._capture

    @property
    def is_captured(self) -> bool:
        return self._capture is not None

    def now(self) -> Captured:
        """Capture it at once."""
        _ = self.capture
        return self

    def path_to(self, value: object) -> str:
        return path_in([(self.owner, self.keeping)], value)

    @contextmanager
    def explaining_refusals(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            raise explained(refusal, [(self.owner, self.keeping)]) from None

    # Copying

    @property
    def sharing(self) -> Sharing:
        """The globals. A copy holds those very values, and not copies of them."""
        if self._sharing is None:
            code = Code.of(self.capture)
            self._sharing = Sharing.of(self.keeping.globals, code, self.owner, self.objects)
        return self._sharing

    def sandbox(
        self,
        payloads: Iterable[Any] = (),
        reach_out: bool = False,
        actor: Any = None,
        search: SearchCopies | None = None,
    ) -> Sandbox:
        """Copies for a what-if. See `Sandbox` for the arguments."""
        try:
            return Sandbox(self, list(payloads), reach_out, actor, search)
        except Refusal as refusal:
            raise explained(refusal, [(self.owner, self.keeping)]) from None

    def after(self, sandbox: Sandbox, data: Any, keeping: Keeping) -> Any:
        """What a snapshot holds of the data that a what-if has left.

        Nobody else has that copy, so it is walked only when it is needed.
        """
        if passes_as_a_value(data):
            return data

        def take(new: Captured) -> Capture:
            capture = new.walk(data, sandbox.stops)
            capture.rebase(sandbox.originals)
            return capture

        new = Captured(self.owner if data is sandbox.data else data, keeping, self.objects, take)
        new.run, new.own_actor, new._sharing = self.run, self.own_actor, self._sharing
        new.lost_change = sandbox.change_outside()
        may_read_elsewhere = any(is_computed(data, name) for name in keeping.names or ())
        return new.now() if may_read_elsewhere else new

    def copies(self, given: Copies | None = None) -> Copies:
        """A copy of each value as it was, by the value's id. They can be changed with no harm.

        `given` has what to use in place of some copies. By default, that is the globals themselves.
        """
        computed = [name for name in self.keeping.names or () if is_computed(self.owner, name)]
        if computed:  # a property may store its value in any of the other attributes
            with leaving_alone(self.owner, computed):
                return self.sandbox(reach_out=True).copies
        with self.explaining_refusals():
            return self.capture.copy(self.sharing.values if given is None else given)

    def copy(self) -> Any:
        """An object like the owner as it was, for a user. What is not kept is shared with it."""
        copies = self.copies()
        note_originals(self.capture, copies)
        return copies.get(id(self.owner), self.owner)

    def named_values(self, given: Copies | None = None) -> tuple[dict[str, Any], Copies]:
        """Under `keep`, copies of the values as they were. They may refer to the owner."""
        with self.explaining_refusals():
            copies = self.capture.copy((given or {}) | {id(self.owner): self.owner})
        batches = self.capture.batches
        named = {p.name: p.replaced(c[0], copies) for p, _, c, _ in batches if type(p) is Named}
        return {name: named[name] for name in self.keeping.names or ()}, copies

    # Restoring

    def restore(self, onto: Any, actor: Any, spares_globals: bool = False) -> tuple[Any, Copies]:
        """Give the owner its own values back, or give `onto` copies.

        Returns the data, and what now stands for each value. A handle to its own actor becomes
        `actor`.
        """
        targets = {id(self.own_actor): actor} if actor and self.own_actor else {}
        shared = {} if onto is None or onto is self.owner else self.sharing.values
        if onto is not None and onto is not self.owner:
            with self.explaining_refusals():
                targets = self.capture.blanks(shared | targets | {id(self.owner): onto})
        spared = {name: getattr(onto, name) for name in self.left_out if hasattr(onto, name)}
        made = self.capture.restore(targets, shared if spares_globals else ())
        data = made.get(id(self.owner), self.owner)
        for name, value in spared.items():
            set_quietly(data, name, value)
        return data, made

    def can_fill(self, other: object) -> bool:
        """Tell whether another object is enough like the owner to be given its values."""
        if not self.keeping.is_whole:
            return isinstance(other, type(self.owner))
        layout = self.keeping.layout_of(type(self.owner))
        return type(other) is type(self.owner) and bool(layout.blank) and not layout.is_frozen

    def restore_a_copy(self, actor: Any) -> tuple[Any, Copies]:
        """As `restore`, onto a new object."""
        copies = self.copies()
        new = copies.get(id(self.owner), self.owner)
        if not self.keeping.layout_of(type(new)).blank:
            return new, copies
        for name in helper_names(getattr(new, "__dict__", {})):
            if callable(vars(new).get(name)):  # it would move the original
                del vars(new)[name]
        return self.restore(new, actor, spares_globals=True)

    # As a value

    def _identity(self) -> tuple[int, tuple[Any, ...]]:
        if self._key is None:
            outside = {
                key: ("its actor",) if each is self.own_actor else Identity(each)
                for key, each in self.capture.references.items()
                if not is_value(each)
            }
            if shared := self.sharing.values:
                inside = (each for each in self.capture.values() if id(each) in shared)
                outside |= {id(each): Identity(each) for each in inside}
            tokens = tuple(Content(self.owner, outside, look=_as_captured(self.capture)).tokens)
            self._key = hash(tokens), tokens
        return self._key

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Captured):
            return NotImplemented
        return self is other or self._identity() == other._identity()

    def __hash__(self) -> int:
        return self._identity()[0]

    def __repr__(self) -> str:
        name = type(self.owner).__name__
        try:
            if self.keeping.is_whole:
                new = self.copies().get(id(self.owner), self.owner)
                has_its_own = any("__repr__" in vars(base) for base in type(new).__mro__[:-1])
                if has_its_own and not self.keeping.ignored:
                    return repr(new)
                fields = new if isinstance(new, dict) else attributes_of(new)
            else:
                fields, _ = self.named_values()
        except (TypeError, ValueError):  # it holds nothing, or cannot be copied
            return f"{name}(...)"
        public = ((n, v) for n, v in fields.items() if self.keeping.holds(n) and str(n)[0] != "_")
        return f"{name}({', '.join(f'{n}={v!r}' for n, v in public if not callable(v))})"

    def __deepcopy__(self, memo: object) -> Captured:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle a copy of the data, with its globals by name. Ids do not survive pickling."""
        named = addressed(self.keeping.globals.variables(self.sharing.code))
        given = {
            id(p.value): _Global(variable, p.steps) for variable, p in named if self._holds(p.value)
        }
        return _unpickled, (self.copies(given).get(id(self.owner), self.owner), self.keeping)

    def _holds(self, value: object) -> bool:
        return id(value) in self.sharing.values or type(value) is object


class _Global:
    """Pickles as the way to a global, and unpickles as the global itself."""

    def __init__(self, variable: Variable, steps: str) -> None:
        self._way = variable.address, steps

    def __reduce__(self) -> tuple[Any, ...]:
        return global_at, self._way


def _as_captured(capture: Capture) -> Callable[[Any], Children | None]:
    """A function that gives the children of a value as they were."""
    contents: dict[int, dict[Any, Any]] = defaultdict(dict)
    kinds = {id(each): kind for kind, _, values in capture.mutables for each in values}
    for part, values, its_contents, _ in capture.batches:
        for value, content in zip(values, its_contents):  # noqa: B905 (strict is slow in 3.11)
            contents[id(value)][part] = content
    for key, (layout, _, items, _) in capture.immutables.items():
        contents[key][layout.parts[0]] = items
    duplicates = {id(value): (duplicate, how) for how, value, duplicate in capture.duplicates}

    def look(value: Any) -> Children | None:
        if (key := id(value)) in kinds or key in contents:
            kind = kinds.get(key, type(value))
            children = labelled(value, kind, contents[key].items())
            return children if kind is type(value) else [*children, ("__class__", kind)]
        children_now = children_of(*duplicates.get(key, (value,)))
        return children_now and [(n, capture.pinned.get(id(v), v)) for n, v in children_now]

    return look


def hold(data: Any, keeping: Keeping, objects: Objects = NO_OBJECTS) -> Any:
    """What a snapshot holds of this data: a value as it is, and an object as a `Captured`."""
    return data if passes_as_a_value(data) else Captured(data, keeping, objects).now()


def as_data(captured: object) -> Any:
    """What a snapshot holds, as data that callbacks can read."""
    return captured.copy() if type(captured) is Captured else captured


def owner_of(captured: object) -> Any:
    return captured.owner if type(captured) is Captured else captured


def _unpickled(data: Any, keeping: Keeping) -> Captured:
    return Captured(data, keeping).now()


@contextmanager
def leaving_alone(owner: object, names: Iterable[str]) -> Iterator[None]:
    """Raise if the block changes `owner`, as a copy's property does that stores in a global."""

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
            f"{type(owner).__name__}.{name} stores its value outside the object, so no copy "
            "can have another; store it in the object"
        )
