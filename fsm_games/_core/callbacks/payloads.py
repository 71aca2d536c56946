"""What comes with an event."""

from typing import Any, NamedTuple

from ..._table.frozen import FrozenMap
from ..._table.names import Name
from ..._table.parts import Row

NOTHING: Any = object()  # tells send("x", key=1) from send("x", None, key=1)


class Args:
    """Several values as one payload: `send("melt", 45, pressure=3)` sends `Args(45, pressure=3)`.

    A callback gets as many of `args` as it takes, and those of `kwargs` that it names.
    """

    __slots__ = ("_args", "_kwargs")

    def __init__(self, /, *args: Any, **kwargs: Any) -> None:
        self._args = args
        self._kwargs = kwargs

    @property
    def args(self) -> tuple[Any, ...]:
        """The positional values."""
        return self._args

    @property
    def kwargs(self) -> dict[str, Any]:
        """The values by keyword, read-only."""
        return FrozenMap(self._kwargs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Args) and values_of(self) == values_of(other)

    def __hash__(self) -> int:
        return hash((self._args, self.kwargs))

    def __repr__(self) -> str:
        keywords = (f"{name}={value!r}" for name, value in self._kwargs.items())
        return f"Args({', '.join([*map(repr, self._args), *keywords])})"


def values_of(payload: Args) -> tuple[tuple[Any, ...], dict[str, Any]]:
    return payload._args, payload._kwargs  # noqa: SLF001


def packed(first: object, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """The one payload that the arguments of a `send` stand for."""
    if not args and not kwargs:
        return None if first is NOTHING else first
    payload = object.__new__(Args)  # these are the caller's to give away, so nothing is copied
    payload._args, payload._kwargs = args if first is NOTHING else (first, *args), kwargs  # noqa: SLF001
    return payload


def unpacked(payload: object) -> tuple[tuple[Any, ...], dict[str, Any]]:
    if isinstance(payload, Args):
        return values_of(payload)
    return (() if payload is None else (payload,)), {}


class Event(NamedTuple):
    """What a callback's keyword-only parameter `event` gets. At the start, all are None.

    `source` is the leaf that was active, and `row` is None in `on_tick`.
    """

    trigger: Name | None
    payload: Any
    row: Row | None
    source: Name | None
