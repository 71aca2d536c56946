"""The JSON codec of a class with named fields."""

import dataclasses
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, NamedTuple

from ..._core.errors import Mismatch
from ..._core.keep.known import attributes_of
from .walk import JsonCodec, Reader, Writer, built, unexpected


class _Field(NamedTuple):
    name: str
    is_given: bool  # to `__init__`
    default: Callable[[Any], Any] | None  # it takes the instance


def is_record(kind: type) -> bool:
    return dataclasses.is_dataclass(kind) or hasattr(kind, "__attrs_attrs__")


def fields_of(kind: Any) -> list[_Field]:
    if dataclasses.is_dataclass(kind):
        return [_Field(f.name, f.init, _dataclass_default(f)) for f in dataclasses.fields(kind)]
    return [_Field(f.name, f.init, _attrs_default(f.default)) for f in kind.__attrs_attrs__]


def _dataclass_default(field: Any) -> Callable[[Any], Any] | None:
    if field.default_factory is not dataclasses.MISSING:
        return lambda _: field.default_factory()
    return None if field.default is dataclasses.MISSING else lambda _: field.default


def _attrs_default(default: Any) -> Callable[[Any], Any] | None:
    if not type(default).__module__.startswith("attr."):
        return lambda _: default
    if hasattr(default, "factory"):
        return default.factory if default.takes_self else lambda _: default.factory()
    return None  # it is attrs.NOTHING


def field_names(kind: Any) -> list[str] | None:
    if is_record(kind):
        return [field.name for field in fields_of(kind)]
    return list(kind._fields) if issubclass(kind, tuple) and hasattr(kind, "_fields") else None


class Fields:
    """A frozen dataclass or attrs class, a `NamedTuple` or a `TypedDict`.

    Its codecs come late, as it may hold itself. `of_class` gives the codec of a subclass.
    """

    def __init__(
        self,
        kind: Any,
        find_codecs: Callable[[], dict[str, JsonCodec]],
        of_class: Callable[[type], JsonCodec],
    ) -> None:
        self.name = kind.__name__
        self._kind, self._find_codecs = kind, find_codecs
        self._is_dict = issubclass(kind, dict) and not is_record(kind)
        self.families = {} if self._is_dict else {kind: of_class}

    @cached_property
    def _codecs(self) -> dict[str, JsonCodec]:
        return self._find_codecs()

    def fits(self, value: object) -> bool:
        return type(value) is (dict if self._is_dict else self._kind)

    def could_read(self, saved: object) -> bool:
        """Tell from the names alone."""
        if type(saved) is list:
            return issubclass(self._kind, tuple) and len(saved) <= len(self._codecs)
        return type(saved) is dict and set(self._required) <= saved.keys() <= self._codecs.keys()

    def write(self, value: Any, path: str, writer: Writer) -> Any:
        writer.doubts += 1
        if not self._is_dict:
            value = {name: getattr(value, name) for name in self._codecs if hasattr(value, name)}
        check_names(value, self._codecs, (), path)
        placed = ((each, self._codecs[n], f"{path}.{n}") for n, each in value.items())
        saved = dict(zip(value, writer.write_all(placed), strict=True))
        return list(saved.values()) if issubclass(self._kind, tuple) else saved

    def read(self, saved: object, path: str, reader: Reader) -> Any:
        kind = self._kind
        if issubclass(kind, tuple) and type(saved) is list and len(saved) <= len(self._codecs):
            saved = dict(zip(self._codecs, saved, strict=False))
        filled: Any = reader.begin(path, {}) if self._is_dict else None
        values = read_fields(saved, self._codecs, self._required, path, reader)
        if is_record(kind):
            return built(completed, path, object.__new__(kind), values)
        if self._is_dict:
            filled.update(values)
            return filled
        return built(lambda: kind(**values), path)

    @cached_property
    def _required(self) -> list[str]:
        kind = self._kind
        if is_record(kind):
            return [f.name for f in fields_of(kind) if f.is_given and f.default is None]
        optional = getattr(kind, "_field_defaults", getattr(kind, "__optional_keys__", ()))
        return [name for name in self._codecs if name not in optional]


def check_names(given: Any, known: Any, required: Iterable[str], path: str) -> None:
    causes = [f"{path}.{name}: there is no such field" for name in given if name not in known]
    advice = "the save lacks it; give it a default, or pass migrate="
    causes += [f"{path}.{name}: {advice}" for name in required if name not in given]
    if causes:
        raise Mismatch(*causes)


def read_fields(
    saved: object, codecs: dict[str, JsonCodec], required: Iterable[str], path: str, reader: Reader
) -> dict[str, Any]:
    if type(saved) is not dict:
        raise unexpected(saved, f"the fields {', '.join(codecs)}", path)
    names = [name for name in saved if name in codecs]
    causes: list[str] = []
    try:
        check_names(saved, codecs, required, path)
    except Mismatch as mismatch:
        causes += mismatch.args
    try:
        values = reader.read_all((saved[name], codecs[name], f"{path}.{name}") for name in names)
    except Mismatch as mismatch:
        causes += mismatch.args
    if causes:
        raise Mismatch(*causes)
    return dict(zip(names, values, strict=True))


def completed(instance: Any, values: dict[str, Any]) -> Any:
    """Run `__post_init__`, which may check and add values but not change saved ones."""
    for name, _, default in fields_of(type(instance)):
        if name in values:
            value = values[name]  # it may change a list in place, so it gets a copy
            value = value.copy() if type(value) in (list, dict, set) else value
            object.__setattr__(instance, name, value)
        elif default is not None and name not in attributes_of(instance):
            object.__setattr__(instance, name, default(instance))
    clear_cached_hash(instance)
    _after_init(instance)
    for name, value in values.items():
        object.__setattr__(instance, name, value)
    return instance


def clear_cached_hash(instance: Any) -> None:
    """Reset the hash that attrs caches, which its own constructor would have done."""
    if "_attrs_cached_hash" in getattr(
        getattr(type(instance).__hash__, "__code__", None), "co_names", ()
    ):
        object.__setattr__(instance, "_attrs_cached_hash", None)


def validate(instance: Any) -> None:
    for field in getattr(type(instance), "__attrs_attrs__", ()):
        if field.validator is not None and hasattr(instance, field.name):
            field.validator(instance, field, getattr(instance, field.name))


def _after_init(instance: Any) -> None:
    if dataclasses.is_dataclass(type(instance)):
        fields = dataclasses.fields(instance)
        pseudo = (each for each in instance.__dataclass_fields__.values() if each not in fields)
        init_only = [each.default for each in pseudo if "InitVar" in str(each.type)]
        if hasattr(instance, "__post_init__") and dataclasses.MISSING not in init_only:
            instance.__post_init__(*init_only)
        return
    validate(instance)
    if hasattr(instance, "__attrs_post_init__"):
        instance.__attrs_post_init__()
