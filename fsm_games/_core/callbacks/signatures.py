"""What a callable takes, and so which of an event's values it gets."""

import inspect
import sys
from collections.abc import Callable
from functools import cached_property
from inspect import Parameter
from typing import Any

from .payloads import Args, values_of

_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_NAMEABLE = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
_OURS = ("actor", "elapsed", "event", "rng")
RETURNED_A_COROUTINE = (
    "returned a coroutine, but a step runs to its end at once; do async work in a state's `task`"
)

# From Python 3.14 annotations are worked out when they are asked for, and one may name what is
# imported for type checkers alone.
if sys.version_info >= (3, 14):
    import annotationlib

    _LENIENT: dict[str, Any] = {"annotation_format": annotationlib.Format.FORWARDREF}

    def annotations_of(owner: type) -> dict[str, Any]:
        return annotationlib.get_annotations(owner, format=annotationlib.Format.FORWARDREF)

else:
    _LENIENT: dict[str, Any] = {}

    def annotations_of(owner: type) -> dict[str, Any]:
        return inspect.get_annotations(owner)


class Signature:
    """The parameters of a callable. All but `takes_data` describe those after the data."""

    def __init__(
        self,
        takes_data: bool = False,
        positional: tuple[Parameter, ...] = (),
        keyword_only: tuple[Parameter, ...] = (),
        any_positional: bool = False,
        any_keyword: bool = False,
    ) -> None:
        self.takes_data = takes_data
        self.positional = positional
        self.keyword_only = keyword_only
        self.any_positional = any_positional
        self.any_keyword = any_keyword
        self.names = {each.name for each in positional + keyword_only if each.kind in _NAMEABLE}
        self.takes_event = self.keyword("event") is not None
        self.takes_actor = self.keyword("actor") is not None
        self.takes_elapsed = self.keyword("elapsed") is not None
        self.takes_rng = self.keyword("rng") is not None
        self._first = positional[0].name if positional else None
        self._needs_first = bool(positional) and positional[0].default is Parameter.empty

    @cached_property
    def without_data(self) -> "Signature":
        """The signature of the bound method, which has been given its data already."""
        rest = self.positional, self.keyword_only, self.any_positional, self.any_keyword
        return Signature(False, *rest)

    @property
    def needs_payload(self) -> bool:
        theirs = [each for each in self.keyword_only if each.name not in _OURS]
        return any(each.default is each.empty for each in (*self.positional, *theirs))

    def keyword(self, name: str) -> Parameter | None:
        for parameter in self.keyword_only:
            if parameter.name == name:
                return parameter
        return None

    def arguments(self, payload: object, is_dt: bool) -> tuple[tuple[Any, ...], dict[str, Any]]:
        args: tuple[Any, ...] = ()
        kwargs: dict[str, Any] = {}
        if type(payload) is Args:
            args, sent = values_of(payload)
            args = args if self.any_positional else args[: len(self.positional)]
            takes_all = self.any_keyword or self.names.issuperset(sent)
            kwargs = {**sent} if takes_all else {k: v for k, v in sent.items() if k in self.names}
        elif is_dt:
            if self._first == "dt":
                return (payload,), kwargs
            args = (payload,) if self._needs_first else ()
            kwargs = {"dt": payload} if "dt" in self.names else {}
        elif payload is not None and (self.positional or self.any_positional):
            args = (payload,)
        if self._needs_first and not args and self._first not in kwargs:
            args = (None,)
        return args, kwargs


TAKES_ANYTHING = Signature(any_positional=True, any_keyword=True)


def signature_of(function: Callable[..., Any], *, data_first: bool) -> Signature:
    try:
        parameters = inspect.signature(function, **_LENIENT).parameters.values()
    except (TypeError, ValueError):  # some built-in callables do not tell
        return Signature(data_first)
    kinds = {each.kind for each in parameters}
    positional = tuple([each for each in parameters if each.kind in _POSITIONAL])
    return Signature(
        data_first and (bool(positional) or Parameter.VAR_POSITIONAL in kinds),
        positional[data_first:],
        tuple([each for each in parameters if each.kind is Parameter.KEYWORD_ONLY]),
        Parameter.VAR_POSITIONAL in kinds,
        Parameter.VAR_KEYWORD in kinds,
    )


def needs_two_arguments(function: Callable[..., Any]) -> bool:
    """A second parameter with a default is the caller's own, as in `lambda machine, n=n: ...`."""
    second = signature_of(function, data_first=True).positional[:1]
    return any(each.default is each.empty for each in second)


def is_async(function: object) -> bool:
    return any(map(inspect.iscoroutinefunction, _bodies(function)))


def suspension_fault(function: object) -> str | None:
    """Why calling `function` would not run its body, if so."""
    if is_async(function) or any(map(inspect.isasyncgenfunction, _bodies(function))):
        return "is async, but a step runs to its end at once"
    if any(map(inspect.isgeneratorfunction, _bodies(function))):
        return "is a generator, so calling it would run nothing"
    return None


def _bodies(function: object) -> tuple[object, object]:
    return function, type(function).__call__
