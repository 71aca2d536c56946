"""What there is to know about a class of value. The files in `libraries/` say it in these terms."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from .parts import Part

Fault = tuple[Any, str]  # a value, and the end of a sentence that starts with its path


class Reference:
    """The base of our own classes that data only points to, such as snapshots."""

    __slots__ = ()


class Playing(Reference):
    """The base of actors and worlds, which change as the game is played."""

    __slots__ = ()

    @property
    def data(self) -> Any:
        raise NotImplementedError


class Codec(NamedTuple):
    """How a save holds a library's value. `read` takes the class, and what `write` gave."""

    write: Callable[[Any], Any]
    read: Callable[[Any, Any], Any]


@dataclass(frozen=True, eq=False, slots=True)
class Layout:
    """How to read, restore, copy and save one class of value.

    A mutable value is refilled in place, and `blank` makes the object that becomes its copy. An
    immutable one has `rebuild`, for when it must point at copies. One that we cannot see into has
    `duplicate`, which is like `copy.deepcopy`, and a restore replaces it.
    """

    parts: tuple[Part, ...] = ()
    blank: Callable[[Any], Any] | None = None
    rebuild: Callable[[Any, Any], Any] | None = None  # takes it, and its one part's content
    duplicate: Callable[[Any, dict[int, Any]], Any] | None = None
    through: Callable[[Any], Any] | None = None  # for one that a user's codec copies: to JSON
    codec: Codec | None = None
    is_frozen: bool = False
    is_constant: bool = False  # nothing in it ever changes
    # Attributes that are no data: another part holds them, or they belong to the library.
    hidden: frozenset[str] = frozenset()
    aliases: Mapping[str, str] | None = None  # the public names of attributes behind properties
    is_partial: bool = False  # `keep` or `ignore` leaves some of it out
    is_by_name: bool = False  # it has only what `keep` names
    # What decides whether frozen data that holds one of these can change, if its parts do not.
    deciding: Callable[[Any], Iterable[Any]] | None = None
    is_left_alone: Callable[[Any], bool] | None = None  # for a class that may be a resource
    belongs_to: Callable[[Any], Any] | None = None  # it can be rewound only together with that
    why_no_copy: Callable[[list[Any]], Fault | None] | None = None  # takes all that are captured


class Stored(NamedTuple):
    """A database row. It belongs to its database, so a snapshot never enters it."""

    columns: Callable[[Any], Iterable[str]]  # takes the class
    blank: Callable[[Any], Any]  # a row with the same columns, which no database knows
    relations: Callable[[Any], Iterable[str]]  # takes a row


CONSTANT = Layout(is_constant=True)
RESOURCE = Layout()  # it is not ours to rewind: a display, a file, a lock, a connection
QUEUE = Layout()  # a resource that carries messages, which a what-if must not take or send
REFERENCE = Layout()  # the walk notes it, and goes no further
UNKNOWN = Layout()  # it is refused

# What a library's file says of one class and of its subclasses. A function takes the subclass and
# the library's class, and gives the layout of what the library's class holds.
Entry = Layout | Stored | Callable[[Any, Any], Layout]
Types = dict[str, dict[str, Entry]]  # by top-level package, and then by the name of the class


def each_of(names: str, entry: Entry) -> dict[str, Entry]:
    return dict.fromkeys(names.split(), entry)


def never_copied(reason: str) -> Callable[[list[Any]], Fault]:
    return lambda values: (values[0], reason)
