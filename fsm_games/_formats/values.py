"""Users' data and payloads as JSON values, typed by their annotations, through pydantic."""

import inspect
import json
import types
import typing
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

import pydantic
from pydantic_core import core_schema

from .._engine.machine import Machine
from .._engine.position import Snapshot
from .._table.parts import CALLBACK_COLUMNS

_CONFIG = pydantic.ConfigDict(
    extra="forbid", ser_json_inf_nan="constants", ser_json_bytes="base64", val_json_bytes="base64"
)
_payload_annotations: WeakKeyDictionary[Machine[Any], dict[str, Any]] = WeakKeyDictionary()


class Misfit(Exception):
    """A value and a type do not go together. `args` has a sentence for each place."""


def _snapshot_schema(*_: object) -> core_schema.CoreSchema:
    """A snapshot inside data is handed to the function that comes as the context."""
    return core_schema.with_info_plain_validator_function(
        lambda saved, info: info.context(saved),
        serialization=core_schema.plain_serializer_function_ser_schema(
            lambda snapshot, info: info.context(snapshot), info_arg=True
        ),
    )


# Pydantic looks for this on the class. It is set from here so that the engine need not import it.
Snapshot.__get_pydantic_core_schema__ = _snapshot_schema  # type: ignore[attr-defined]


@lru_cache(maxsize=256)
def _adapter(annotation: Any) -> pydantic.TypeAdapter[Any]:
    # A dataclass takes the config only when it sits inside another type.
    return pydantic.TypeAdapter(list[annotation], config=_CONFIG)


@contextmanager
def _as_misfit(place: str) -> Iterator[None]:
    try:
        yield
    except pydantic.ValidationError as error:
        raise Misfit(*describe(error, place, skip=1)) from None
    except pydantic.PydanticUserError as error:
        kind = (
            str(error)
            .split(". ")[0]
            .replace("Unable to generate pydantic-core schema", "no JSON form")
        )
        raise Misfit(f"{place}: {kind}; use dataclasses, enums and built-in types") from None
    except Exception as error:  # a __post_init__ may raise anything at a value that it dislikes
        raise Misfit(f"{place}: {' '.join(str(error).split())}") from error


def describe(error: pydantic.ValidationError, place: str, skip: int = 0) -> list[str]:
    sentences = []
    for found in error.errors():
        where = ".".join(map(str, (place, *found["loc"][skip:])))
        unknown = found["type"] in ("unexpected_keyword_argument", "extra_forbidden")
        cause = "there is no such field" if unknown else found["msg"].removeprefix("Value error, ")
        sentences.append(f"{where}: {cause}")
    return sentences


def encode(value: object, annotation: Any, place: str, nested: Callable[[Any], Any]) -> Any:
    with _as_misfit(place):
        text = _adapter(annotation).dump_json([value], warnings="error", context=nested)
        return json.loads(text)[0]


def decode(saved: object, annotation: Any, place: str, nested: Callable[[Any], Any]) -> Any:
    with _as_misfit(place):
        text = json.dumps([saved])
        return _adapter(annotation).validate_json(text, strict=True, context=nested)[0]


def data_annotation(machine: Machine[Any]) -> Any:
    return machine.data_type or Any


def payload_annotation(machine: Machine[Any], trigger: str) -> Any:
    """The type of a trigger's payload: what its rows' callbacks say of their second parameter."""
    known = _payload_annotations.setdefault(machine, {})
    if trigger not in known:
        known[trigger] = _find_payload_annotation(machine, trigger)
    return known[trigger]


def _find_payload_annotation(machine: Machine[Any], trigger: str) -> Any:
    rows = (link.row for link in machine._chart.links if link.trigger == trigger)
    callbacks = (each for row in rows for name in CALLBACK_COLUMNS for each in getattr(row, name))
    annotations: list[Any] = []
    for callback in callbacks:
        function = (
            getattr(machine.data_type, callback, None) if isinstance(callback, str) else callback
        )
        annotation = _second_annotation(function)
        if annotation not in (Any, object, *annotations):
            annotations.append(annotation)
    return typing.Union[(*annotations, None)] if annotations else Any  # noqa: UP007


def _second_annotation(function: Any) -> Any:
    try:
        parameter = list(inspect.signature(function).parameters.values())[1]
        if parameter.kind is parameter.KEYWORD_ONLY or parameter.annotation is parameter.empty:
            return Any
        # Only this annotation is resolved: another may name what is imported for checkers alone.
        holder = types.SimpleNamespace(__annotations__={"payload": parameter.annotation})
        scope = getattr(inspect.unwrap(function), "__globals__", {})
        return typing.get_type_hints(holder, scope)["payload"]
    except (TypeError, ValueError, IndexError, NameError):
        return Any
