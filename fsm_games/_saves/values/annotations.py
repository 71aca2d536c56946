"""Find the types that a program declares for its data and for its payloads."""

import sys
import types
import typing
from collections.abc import Iterator, Mapping
from inspect import Parameter, unwrap
from typing import Any

from ..._core.callbacks.signatures import annotations_of
from ..._core.program import Program
from ..._table.expressions import Role
from ..._table.parts import CALLBACK_COLUMNS

_ROLES = {"conditions": Role.GUARD, "unless": Role.GUARD, "update": Role.UPDATE}


def resolved(
    annotation: object, scope: dict[str, Any], more: Mapping[str, Any] | None = None
) -> Any:
    """Resolve each annotation alone, since one may name what only type checkers import."""
    holder = types.SimpleNamespace(__annotations__={"it": annotation})
    try:
        return typing.get_type_hints(holder, scope, dict(more or {}), include_extras=True)["it"]
    except (TypeError, NameError, AttributeError, SyntaxError):
        return Any


def field_types(annotation: Any) -> dict[str, Any]:
    """The annotated attributes of a class, or of a generic one with its arguments filled in."""
    owner = typing.get_origin(annotation) or annotation
    found = {}
    for base in reversed(owner.__mro__):
        scope = getattr(sys.modules.get(base.__module__), "__dict__", {})
        inner = {name: value for name, value in vars(base).items() if isinstance(value, type)}
        inner |= {each.__name__: each for each in getattr(base, "__type_params__", ())}
        for name, declared in annotations_of(base).items():
            found[name] = resolved(declared, scope, {base.__name__: base} | inner)
    for field in getattr(owner, "__attrs_attrs__", ()):  # attr.ib(type=int) leaves no annotation
        found.setdefault(field.name, field.type or Any)
    arguments = _type_arguments(annotation)
    return {name: _filled(declared, arguments) for name, declared in found.items()}


def _type_arguments(annotation: object) -> dict[Any, Any]:
    owner = typing.get_origin(annotation) or annotation
    parameters = getattr(owner, "__parameters__", ())
    own = dict(zip(parameters, typing.get_args(annotation), strict=False))
    inherited: dict[Any, Any] = {}
    for base in vars(owner).get("__orig_bases__", ()):
        if (
            isinstance(typing.get_origin(base), type)
            and typing.get_origin(base) is not typing.Generic
        ):
            inherited |= _type_arguments(_filled(base, own))
    return inherited | own


def _filled(annotation: Any, arguments: dict[Any, Any]) -> Any:
    if isinstance(annotation, typing.TypeVar):
        return arguments.get(annotation, annotation)
    parameters = getattr(annotation, "__parameters__", ()) if typing.get_origin(annotation) else ()
    if not arguments or not parameters:
        return annotation
    return annotation[tuple([arguments.get(each, each) for each in parameters])]


def payload_type(program: Program, trigger: str, which: int | str = 0) -> Any:
    """What a trigger's callbacks say of one of its values, by position or by keyword."""
    if which == 0 and trigger in program.chart.event_classes:
        return program.chart.event_classes[trigger]
    annotations: list[Any] = []
    for function, parameter in _parameters(program, trigger, which):
        annotation = resolved(parameter.annotation, getattr(unwrap(function), "__globals__", {}))
        if annotation not in (Any, object, Parameter.empty, *annotations):
            annotations.append(annotation)
    return typing.Union[(*annotations, None)] if annotations else Any  # noqa: UP007


def _parameters(
    program: Program, trigger: str, which: int | str
) -> Iterator[tuple[Any, Parameter]]:
    rows = (each.row for each in program.chart.transitions if each.trigger == trigger)
    for row in rows:
        for column in CALLBACK_COLUMNS:
            for declared in getattr(row, column):
                callback = program.find_callback(declared, _ROLES.get(column, Role.EFFECT))
                if callback is None:
                    continue
                function = callback.member.value if callback.member else declared
                positional = callback.signature.positional
                if isinstance(which, int):
                    yield from ((function, each) for each in positional[which : which + 1])
                else:
                    named = positional + callback.signature.keyword_only
                    yield from ((function, each) for each in named if each.name == which)
