"""Choose the JSON codec for each annotation of one program."""

import collections
import types
import typing
from collections import abc
from enum import Enum
from fractions import Fraction
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

from ..._core.keep.keeping import Keeping
from ..._core.keep.known import codec_of, is_resource
from ..._core.keep.libraries.pygame import is_a_group
from ..._core.keep.libraries.sqlalchemy import column_type
from ..._core.program import Program
from ..._runtime.snapshot import Snapshot
from ..._table.frozen import Declared
from .annotations import field_types, payload_type
from .by_pydantic import knows
from .containers import FROZEN_PLAIN, PLAIN, Items, Pairs
from .leaves import TEXT_CODECS, ByCodec, ByPydantic, Choice, OfSnapshot, Scalar
from .library_values import LibraryValue, OfGroup
from .objects import Ordinary, is_ordinary
from .records import Fields, field_names
from .unions import OneOf
from .walk import JsonCodec

_WRAPPERS = (typing.Annotated, typing.Final, typing.Required, typing.NotRequired)
_MAPPINGS = (dict, collections.OrderedDict, collections.defaultdict, collections.Counter)
_STAND_FOR: dict[Any, tuple[Any, ...]] = {
    abc.Sequence: (list, tuple), abc.MutableSequence: (list,), abc.Collection: (list, tuple),
    abc.Iterable: (list, tuple), abc.Set: (set, frozenset), abc.MutableSet: (set,),
    abc.Mapping: (dict,), abc.MutableMapping: (dict,),
}  # fmt: skip


class CodecRegistry:
    """The codecs for one holder of data: a machine, or a world."""

    def __init__(self, data_type: Any, keeping: Keeping) -> None:
        self.data_type, self.keeping, self.codecs = data_type, keeping, keeping.codecs
        self._by_class: dict[Any, Any] = {}
        self._payloads: dict[tuple[str, int | str], tuple[Any, JsonCodec]] = {}
        self.class_names: dict[type, str] = {}  # of the own classes that have been saved
        self.subclass_names: dict[type, str] = {}  # likewise, of the data's subclasses
        self.data = self.of(data_type or Any)

    def goes_by_attribute(self, kind: type) -> bool:
        """Tell whether data of this class is saved by its attributes, and loaded onto an object."""
        if self.keeping.names:
            return True
        is_narrowed = is_resource(kind) and bool(self.keeping.ignored)
        return (is_ordinary(kind) or is_narrowed) and kind not in self.codecs

    def can_save(self, kind: type) -> bool:
        """Tell whether an own class that no annotation names has a codec."""
        return not is_a_group(kind) and self.of(kind) is not PLAIN

    def ordinary(self, annotation: Any) -> Ordinary:
        if annotation is typing.get_origin(self.data_type):
            annotation = self.data_type
        if (Ordinary, annotation) not in self._by_class:
            self._by_class[Ordinary, annotation] = Ordinary(annotation, self.of)
        return self._by_class[Ordinary, annotation]  # type: ignore[no-any-return]

    def payload(
        self, program: Program, trigger: str, which: int | str = 0
    ) -> tuple[Any, JsonCodec]:
        """The annotation of one of a trigger's values, and its codec."""
        if (trigger, which) not in self._payloads:
            annotation = payload_type(program, trigger, which)
            self._payloads[trigger, which] = annotation, self.of(annotation)
        return self._payloads[trigger, which]

    def of(self, annotation: Any, untyped: JsonCodec = PLAIN) -> JsonCodec:
        if not isinstance(annotation, type) or untyped is not PLAIN:
            return self._of(annotation, untyped)
        if (JsonCodec, annotation) not in self._by_class:
            self._by_class[JsonCodec, annotation] = self._of(annotation, untyped)
        return self._by_class[JsonCodec, annotation]  # type: ignore[no-any-return]

    def _of(self, annotation: Any, untyped: JsonCodec) -> JsonCodec:
        origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
        kind = origin or annotation
        if (
            annotation in (Any, object, typing.Final)
            or origin is typing.ClassVar
            or isinstance(annotation, str | typing.ForwardRef)
        ):
            return untyped
        if isinstance(annotation, typing.TypeVar):
            choices = [self.of(each) for each in annotation.__constraints__]
            return OneOf(choices) if choices else self.of(annotation.__bound__ or Any)
        if origin is typing.Annotated and any(map(_is_for_pydantic, arguments[1:])):
            return ByPydantic(annotation)
        if origin in _WRAPPERS or column_type(annotation):
            return self.of(arguments[0], untyped)
        if isinstance(annotation, typing.NewType):
            return self.of(annotation.__supertype__)
        if type(annotation).__name__ == "TypeAliasType" and not _mentions_itself(annotation):
            return self.of(annotation.__value__)
        if origin in (typing.Union, types.UnionType):
            members = [self.of(each, untyped) for each in arguments]
            is_vague = untyped in members and not any(each in (Any, object) for each in arguments)
            return untyped if is_vague else OneOf(members)
        if origin is typing.Literal:
            return Choice(str(annotation).removeprefix("typing."), arguments)
        if not isinstance(kind, type | None):
            return _by_pydantic(annotation, untyped)
        return self._of_class(kind or type(None), annotation, untyped)

    def _of_class(self, kind: Any, annotation: object, untyped: JsonCodec) -> JsonCodec:
        if kind in self.codecs:
            return ByCodec(kind)
        if kind in (type(None), bool, int, float, str, Fraction):
            return Scalar(kind)
        if kind in TEXT_CODECS:
            return TEXT_CODECS[kind]
        if kind is Snapshot:
            return OfSnapshot()
        if issubclass(kind, Enum):
            return Choice(kind.__name__, kind)
        if codec_of(kind):
            return LibraryValue(kind)
        if is_a_group(kind):
            return OfGroup(self.of(next(iter(typing.get_args(annotation)), Any)))
        if is_ordinary(kind):
            return self.ordinary(annotation)
        if hasattr(kind, "__get_pydantic_core_schema__") or hasattr(kind, "__pydantic_fields__"):
            return ByPydantic(annotation)
        if _field_names(kind) is not None:
            if annotation not in self._by_class:
                self._by_class[annotation] = Fields(
                    kind, lambda: self._fields(kind, annotation), self.of
                )
            return self._by_class[annotation]  # type: ignore[no-any-return]
        containers = [self._container(k, annotation, untyped) for k in _STAND_FOR.get(kind, [kind])]
        return containers[0] if len(containers) == 1 else OneOf(containers)

    def _container(self, kind: Any, annotation: object, untyped: JsonCodec) -> JsonCodec:
        arguments = typing.get_args(annotation)
        if kind not in (list, tuple, set, frozenset, collections.deque, *_MAPPINGS):
            return untyped if kind in (type, abc.Callable) else _by_pydantic(annotation, untyped)
        codecs = [self.of(each, untyped) for each in arguments if each is not ...]
        if kind in _MAPPINGS:
            keys, values, *_ = (*codecs, untyped, untyped)
            value_type = arguments[1] if len(arguments) > 1 else None
            return Pairs(kind, keys, values, typing.get_origin(value_type) or value_type)
        is_fixed = typing.get_origin(annotation) is tuple and arguments and arguments[-1] is not ...
        return Items(kind, codecs if is_fixed else codecs[0] if codecs else untyped)

    def _fields(self, kind: Any, annotation: object) -> dict[str, JsonCodec]:
        untyped = FROZEN_PLAIN if issubclass(kind, Declared) else PLAIN
        declared = field_types(annotation)
        return {
            name: self.of(declared.get(name, Any), untyped) for name in _field_names(kind) or ()
        }


def _by_pydantic(annotation: object, untyped: JsonCodec) -> JsonCodec:
    """An annotation that gives no way to save its values, such as a `Protocol`, does no harm."""
    return ByPydantic(annotation) if knows(annotation) else untyped


def _field_names(kind: Any) -> list[str] | None:
    is_a_typed_dict = hasattr(kind, "__optional_keys__")
    return list(field_types(kind)) if is_a_typed_dict else field_names(kind)


def _is_for_pydantic(metadata: object) -> bool:
    is_theirs = type(metadata).__module__.startswith(("pydantic", "annotated_types"))
    return is_theirs or hasattr(metadata, "__get_pydantic_core_schema__")


def _mentions_itself(alias: Any, inside: Any = None, met: tuple[Any, ...] = ()) -> bool:
    inside = alias.__value__ if inside is None else inside
    if type(inside).__name__ == "TypeAliasType":
        return (
            inside is alias
            or inside in met
            or _mentions_itself(alias, inside.__value__, (*met, inside))
        )
    return any(
        _mentions_itself(alias, each, met) for each in typing.get_args(inside) if each is not None
    )


_registries: WeakKeyDictionary[Program, CodecRegistry] = WeakKeyDictionary()


def registry_of(program: Program) -> CodecRegistry:
    if program not in _registries:
        _registries[program] = CodecRegistry(program.data_type, program.keeping)
    return _registries[program]


def registry_of_a_world(kind: type, keeping: Keeping) -> CodecRegistry:
    return _worlds_registry(
        kind, keeping, tuple([(k, *pair) for k, pair in keeping.codecs.items()])
    )


@lru_cache(maxsize=16)
def _worlds_registry(kind: type, keeping: Keeping, _codecs: tuple[Any, ...]) -> CodecRegistry:
    """A cached registry. `_codecs` is in the key, since `Keeping` compares without it."""
    return CodecRegistry(kind, keeping)
