"""What a callable takes, and so which of an event's values it gets."""

import inspect
import sys
from collections.abc import Callable
from inspect import Parameter
from typing import Any, NamedTuple

from .payloads import Args

_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_NAMEABLE = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
_OURS = ("actor", "event")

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


class Signature(NamedTuple):
    """The parameters of a callable. All but `takes_data` describe those after the data."""

    takes_data: bool = False
    positional: tuple[Parameter, ...] = ()
    keyword_only: tuple[Parameter, ...] = ()
    any_positional: bool = False
    any_keyword: bool = False

    @property
    def is_bare(self) -> bool:
        return not any(self[1:])

    @property
    def takes_just_a_payload(self) -> bool:
        return len(self.positional) == 1 and self.needs_payload and not self.keyword_only

    @property
    def needs_payload(self) -> bool:
        theirs = [each for each in self.keyword_only if each.name not in _OURS]
        return any(each.default is each.empty for each in (*self.positional, *theirs))

    def keyword(self, name: str) -> Parameter | None:
        for parameter in self.keyword_only:
            if parameter.name == name:
                return parameter
        return None

    def arguments(self, payload: Any, is_dt: bool) -> tuple[tuple[Any, ...], dict[str, Any]]:
        first = self.positional[0] if self.positional else None
        needs_first = first is not None and first.default is first.empty
        args: tuple[Any, ...] = ()
        kwargs: dict[str, Any] = {}
        if type(payload) is Args:
            args = payload.args if self.any_positional else payload.args[: len(self.positional)]
            kwargs = {k: v for k, v in payload.kwargs.items() if self.any_keyword or self.names(k)}
        elif is_dt:
            if first and first.name == "dt":
                return (payload,), kwargs
            args = (payload,) if needs_first else ()
            kwargs = {"dt": payload} if self.names("dt") else {}
        elif payload is not None and (first or self.any_positional):
            args = (payload,)
        if first and needs_first and not args and first.name not in kwargs:
            args = (None,)
        return args, kwargs

    def names(self, keyword: str) -> bool:
        parameters = self.positional + self.keyword_only
        return any(each.name == keyword and each.kind in _NAMEABLE for each in parameters)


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
