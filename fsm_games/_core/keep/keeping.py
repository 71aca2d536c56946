"""What `keep=`, `ignore=` and `codecs=` ask for, and the refusals that point users at them."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from typing import Any

from ..._table.parts import as_tuple
from ..._table.problems import TableError
from ..by_class import once_per_class
from ..globals.sharing import Globals
from .capture import Refusal
from .content import Place, children_of, places_in
from .known import (
    all_of,
    attributes_of,
    entry_of,
    is_resource,
    layout_of,
    native_base,
    note_the_game,
    row_of,
    shallow_copy,
    whole_layout,
    without,
)
from .layouts import UNKNOWN, Fault, Layout, Stored
from .ownership import is_own, is_pythons
from .parts import Children, Named
from .values import is_value

Codecs = Mapping[type, tuple[Callable[[Any], Any], Callable[[Any], Any]]]


@dataclass(frozen=True)
class Keeping:
    """Which attributes of an object are kept: those in `names`, or else all but the `ignored`."""

    names: tuple[str, ...] | None = None
    ignored: frozenset[str] = frozenset()
    ignored_inside: frozenset[str] = frozenset()  # each as "Class.attribute"
    not_data: frozenset[str] = frozenset()  # those of the ignored that `transitions` put there
    is_tracked: bool = False  # the data is the model of a `transitions` machine
    codecs: Codecs = field(default_factory=dict, compare=False)
    globals: Globals = field(default_factory=Globals, compare=False)  # of the machine that keeps

    @classmethod
    def of(
        cls, keep: str | Iterable[str] | None, ignore: str | Iterable[str], codecs: Codecs | None
    ) -> Keeping:
        names = frozenset(as_tuple(ignore))
        inside = frozenset(name for name in names if "." in str(name))
        if faults := list(filter(None, map(_fault_in_dotted, sorted(inside)))):
            raise TableError(faults)
        kept = None if keep is None else as_tuple(keep)
        return cls(kept, names - inside, inside, codecs=checked_codecs(codecs or {}))

    @classmethod
    def of_all(cls, keepings: Iterable[Keeping]) -> Keeping:
        """Merge the `ignore=` and `codecs=` of several machines, for one walk of a world."""
        keepings = [each for each in keepings if each.ignored_inside or each.codecs]
        if len(keepings) < 2:
            return keepings[0] if keepings else EVERYTHING
        inside = frozenset[str]().union(*(each.ignored_inside for each in keepings))
        codecs = {kind: pair for each in keepings for kind, pair in each.codecs.items()}
        return cls(ignored_inside=inside, codecs=codecs)

    def __reduce__(self) -> tuple[Any, ...]:
        return Keeping, tuple([getattr(self, each.name) for each in fields(self)])

    @property
    def is_whole(self) -> bool:
        return self.names is None

    def holds(self, name: str) -> bool:
        return name not in self.ignored if self.names is None else name in self.names

    def ignored_in(self, kind: type) -> frozenset[str]:
        """The attributes that are left out of every object of a class."""
        if not self.ignored_inside:
            return frozenset()
        classes = {base.__name__ for base in kind.__mro__}
        pairs = (each.split(".") for each in self.ignored_inside)
        return frozenset(name for owner, name in pairs if owner in classes)

    def ignores(self, kind: type | None, name: str) -> bool:
        """Tell whether an attribute of a class is left out, or with no class, a global."""
        return name in (self.ignored if kind is None else self.ignored_in(kind))

    @cached_property
    def of_a_view(self) -> Keeping:
        """The rules for a value that holds parts of the data, such as a seat's view."""
        return replace(self, names=None, ignored=frozenset())

    @cached_property
    def ignoring_nothing(self) -> Keeping:
        return replace(self, ignored=frozenset(), ignored_inside=frozenset())

    def narrowed(self, value: Any, is_the_data: bool) -> dict[Any, Any] | None:
        """The attributes of an object that may be shown, or None if it has nothing to hide."""
        if is_the_data and self.names:
            return {name: getattr(value, name, None) for name in self.names}
        hidden = self.ignored_in(type(value)) | (self.ignored if is_the_data else frozenset())
        may_hold_some = self.ignored_inside and is_own(type(value)) and not is_value(value)
        if not (hidden or may_hold_some) or isinstance(value, list | set | tuple):
            return None
        found = value if isinstance(value, dict) else attributes_of(value)
        return {name: each for name, each in found.items() if name not in hidden}

    @cached_property
    def layout_inside(self) -> Callable[[type], Layout | None]:
        """Gives the layout of a class that is met inside the data."""

        def find(kind: type) -> Layout | None:
            layout = layout_of(kind)
            if layout is UNKNOWN and kind in self.codecs:
                write, read = self.codecs[kind]
                return Layout(duplicate=lambda value, _: read(write(value)), through=write)
            return layout and without(layout, kind, self.ignored_in(kind))

        return once_per_class(find) if self.ignored_inside or self.codecs else layout_of

    @cached_property
    def layout_of(self) -> Callable[[type], Layout]:
        """Gives the layout of the data itself."""
        return once_per_class(self._root_layout)

    def _root_layout(self, kind: type) -> Layout:
        note_the_game(kind)
        if self.names is not None:
            return _by_name(kind, self.names)
        layout, name = whole_layout(kind), kind.__name__
        if layout is not None:
            return without(layout, kind, self.ignored | self.ignored_in(kind))
        if kind in self.codecs and layout_of(kind) is UNKNOWN:
            return self.layout_inside(kind) or UNKNOWN
        what = f"a {entry_of(kind)[0].__name__}, which we do not know how to rewind"
        what = "a resource" if is_resource(kind) else what
        what = "a database row, which belongs to its database" if row_of(kind) else what
        advice = "name the attributes to rewind, as in keep=['x', 'hp'], or none with keep=()"
        raise TypeError(f"a snapshot cannot hold all of a {name}: it is {what}; {advice}")


EVERYTHING = Keeping()
Roots = Iterable[tuple[Any, Keeping]]


def _fault_in_dotted(name: str) -> str | None:
    owner, *rest = name.split(".")
    if len(rest) == 1 and rest[0].isidentifier() and owner.lstrip("_")[:1].isupper():
        return None
    advice = f"name the class that has the attribute, as in 'Timer.{rest[-1]}'"
    return f"ignore: {name!r} is a path; {advice}"


def checked_codecs(codecs: Codecs) -> Codecs:
    for kind, pair in codecs.items():
        is_pair = isinstance(pair, tuple | list) and len(pair) == 2 and all(map(callable, pair))
        if not isinstance(kind, type) or not is_pair:
            raise TypeError(f"a codec is `SomeClass: (to_json, from_json)`, not {kind!r}: {pair!r}")
    return dict(codecs)


def _by_name(kind: type, names: tuple[str, ...]) -> Layout:
    """The layout for `keep`. A copy starts with all that the object has now."""
    whole, row = all_of(kind), row_of(kind)
    parts = tuple([Named(kind, name) for name in names])
    layout = Layout(parts, _no_blank, is_partial=True, is_by_name=True)
    if row is not None:
        return replace(layout, blank=row.blank, why_no_copy=partial(_changeable_part, row, names))
    if whole is not None and whole.blank:
        return replace(layout, blank=partial(shallow_copy, whole), why_no_copy=whole.why_no_copy)
    return replace(layout, blank=copy.deepcopy) if whole and whole.duplicate else layout


def _no_blank(value: object) -> None:
    reason = f"is a {entry_of(type(value))[0].__name__}, which cannot be copied"
    raise Refusal(value, f"{reason}; for what-ifs, let the data be a plain object that holds it")


def _changeable_part(row: Stored, kept: tuple[str, ...], rows: list[Any]) -> Fault | None:
    kind = type(rows[0])
    columns = (name for name in row.columns(kind) if not is_value(getattr(rows[0], name)))
    for name in (*row.relations(rows[0]), *columns):
        if name not in kept:
            reason = f"is a database row, and a copy would share its {name!r} with the database"
            return rows[0], f"{reason}; run the machine on a plain object, and store its save"
    return None


def place_of(roots: Roots, wanted: object) -> Place | None:
    """Where a value is among the kept attributes of some objects."""
    keepings = {id(root): (root, keeping) for root, keeping in roots}
    inside = Keeping.of_all(keeping for _, keeping in keepings.values()).layout_inside

    def look(value: object) -> Children | None:
        if id(value) in keepings:
            with suppress(TypeError):  # it is not kept whole, and cannot be
                layout = keepings[id(value)][1].layout_of(type(value))
                return children_of(value, replace(layout, is_left_alone=None))
        return children_of(value, inside(type(value)))

    places = places_in([Place(root, type(root).__name__) for root, _ in keepings.values()], look)
    return next((each for each in places if each.value is wanted), None)


def path_in(roots: Roots, wanted: object) -> str:
    """The path to a value as a user would write it, as in `Orc.sword.swings`."""
    place = place_of(roots, wanted)
    return place.path if place else f"a {type(wanted).__name__} in the data"


def explained(refusal: Refusal, roots: Roots) -> TypeError:
    """Give a refusal the path that the user knows, and the ways out."""
    value, reason = refusal.args
    place = place_of(roots, value)
    trail = place.trail() if place else [Place(value, f"a {type(value).__name__} in the data")]
    for index, each in enumerate(trail[1:-1], 2):  # a library's insides mean nothing to a user
        kind = type(each.value)
        if not is_pythons(kind) and not any(is_own(type(p.value)) for p in trail[index - 1 :]):
            trail, reason = trail[:index], f"is a {kind.__name__}, and a part of it {reason}"
            break
    ways = [f"leave it out with ignore=[{name!r}]" for name in filter(None, [ignore_for(trail)])]
    if trail[1:] and layout_of(type(value)) is UNKNOWN:
        ways.append(
            f"give {trail[0].path} properties for what matters of it, and list them in keep="
        )
    if (
        trail[1:]
        and layout_of(kind := type(trail[-1].value)) is UNKNOWN
        and native_base(kind) is not object
    ):
        codec = f"codecs={{{kind.__name__}: (to_json, from_json)}}"
        ways.append(f"if it is only a value, such as a vector, give {codec}")
    advice = "; or ".join(ways)
    return TypeError(f"{trail[-1].path} {reason}{'. To go on, ' * bool(advice)}{advice}")


def ignore_for(trail: list[Place]) -> str | None:
    """What to name in `ignore=` to leave out the last of these places."""
    for holder, each in reversed(list(zip(trail, trail[1:], strict=False))):
        is_an_attribute = type(each.label) is str and each.label.isidentifier()
        if holder is trail[0] and (is_an_attribute or isinstance(holder.value, dict)):
            return str(each.label if is_an_attribute else each.label[0])
        if is_an_attribute and is_own(type(holder.value)):
            return f"{type(holder.value).__name__}.{each.label}"
    return None
