"""A frozen value with one field changed, made as its own class would make it."""

import copy
import dataclasses
from typing import Any

from ..by_class import once_per_class
from .members import cached_names
from .signatures import signature_of


def replaced(data: Any, name: str, value: object) -> Any:
    kind = type(data)
    if isinstance(data, tuple):
        new = data._replace(**{name: value})  # type: ignore[attr-defined]
        return new if "_fields" in vars(kind) or not _has_own_new(kind) else kind(*new)
    if hasattr(kind, "__pydantic_validator__") and hasattr(kind, "model_fields"):
        return _validated(data, name, value)
    given = _constructor_fields(kind)
    if given is None or name not in given:
        return _patched(data, name, value)
    new = kind(**{key: value if n == name else getattr(data, n) for n, key in given.items()})
    for other in _state_fields(kind):
        object.__setattr__(new, other, getattr(data, other))
    # What was put on the old one from outside is no work of the constructor's.
    if hasattr(data, "__dict__") and len(vars(data)) > len(vars(new)):
        for other in vars(data).keys() - vars(new).keys() - cached_names(kind):
            vars(new)[other] = vars(data)[other]
    return new


def _has_own_new(kind: type) -> bool:
    bases = kind.__mro__[
        : next(n for n, each in enumerate(kind.__mro__) if "_fields" in vars(each))
    ]
    return any("__new__" in vars(each) for each in bases)


@once_per_class
def _constructor_fields(kind: Any) -> dict[str, str] | None:
    """The keyword of each field that the generated `__init__` takes. None if it cannot be used."""
    if hasattr(kind, "__attrs_attrs__"):
        fields = {each.name: each.alias for each in kind.__attrs_attrs__ if each.init}
    elif dataclasses.is_dataclass(kind):
        fields = {each.name: each.name for each in dataclasses.fields(kind) if each.init}
    else:
        return None
    parameters = signature_of(kind.__init__, data_first=True)
    required = {
        each.name
        for each in parameters.positional + parameters.keyword_only
        if each.default is each.empty
    }
    takes_them = parameters.any_keyword or parameters.names.issuperset(fields.values())
    return fields if takes_them and required.issubset(fields.values()) else None


@once_per_class
def _state_fields(kind: Any) -> list[str]:
    """Fields that `__init__` does not take, and that nothing derives: only updates set them."""
    if hasattr(kind, "__attrs_attrs__"):
        own = (each for each in kind.__attrs_attrs__ if not each.init)
        names = [each.name for each in own if not getattr(each.default, "takes_self", False)]
    else:
        names = [each.name for each in dataclasses.fields(kind) if not each.init]
    derives = hasattr(kind, "__post_init__") or hasattr(kind, "__attrs_post_init__")
    return [] if derives else names


def _patched(data: Any, name: str, value: object) -> Any:
    new = copy.copy(data)
    for stale in cached_names(type(data)):
        getattr(new, "__dict__", {}).pop(stale, None)
    object.__setattr__(new, name, value)
    return new


def _validated(model: Any, name: str, value: object) -> Any:
    """A pydantic model runs its validators, and `model_post_init`."""
    kind = type(model)
    values = {each: getattr(model, each) for each in kind.model_fields} | {name: value}
    values |= model.model_extra or {}
    return kind.model_validate(values, by_alias=False, by_name=True)
