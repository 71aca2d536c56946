"""NumPy's arrays and generators. They are refilled in place, so views go on working."""

import base64
import copy
import sys
import zlib
from ast import literal_eval
from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from math import prod
from typing import Any

from ...._table.limits import MAX_FILE_BYTES
from ..layouts import CONSTANT, UNKNOWN, Codec, Fault, Layout, Types, each_of
from ..parts import Children, Copies, Numbers, Part, numbered, replaced_in

_MOST_LISTED = 1_024  # a save holds a larger array as compressed bytes


def _numpy() -> Any:
    return sys.modules["numpy"]


class _Items(Part):
    """An array's content is a plain copy of it."""

    def read(self, values: list[Any]) -> list[Any]:
        return [_numpy().array(each, order="K") for each in values]

    def inside(self, contents: list[Any]) -> Iterable[Any]:
        return [
            item for each in contents for field in _fields_of_objects(each) for item in field.flat
        ]

    def children(self, content: Any) -> Children:
        items = content.tolist() if content.dtype.hasobject else content.tobytes()
        return [("dtype", str(content.dtype)), ("shape", content.shape), ("flat", items)]

    def replaced(self, content: Any, copies: Copies) -> Any:
        content = content.copy() if content.dtype.hasobject else content
        for field in _fields_of_objects(content):
            for (index,), item in numbered(replaced_in(list(field.flat), copies)):
                field[_numpy().unravel_index(index, field.shape)] = item
        return content

    def write(self, value: Any, content: Any) -> None:
        if value.shape != content.shape:  # the game resized it in place
            value.resize(content.shape, refcheck=False)
        if value.flags.writeable:
            _numpy().ndarray.__setitem__(value, ..., content)


def _fields_of_objects(array: Any) -> list[Any]:
    if not array.dtype.hasobject or not array.dtype.names:
        return [array] * array.dtype.hasobject
    return [field for name in array.dtype.names for field in _fields_of_objects(array[name])]


def _view_among(arrays: list[Any]) -> Fault | None:
    by_memory = defaultdict[int, Copies](dict)
    for array in arrays:
        by_memory[id(array if array.base is None else array.base)][id(array)] = array
    for alike in by_memory.values():
        for one, other in combinations(alike.values(), 2):
            if _numpy().shares_memory(one, other):
                reason = (
                    "is a view of another array in the data, and a copy would be cut off from it"
                )
                return (
                    other if one.base is None else one,
                    f"{reason}; index that array when you need it",
                )
    return None


def _array_as_json(array: Any) -> dict[str, Any]:
    if array.dtype.hasobject:
        raise TypeError("it holds objects; use a list of lists")
    dtype = _numpy().lib.format.dtype_to_descr(array.dtype)
    saved = {
        "dtype": repr(dtype),
        "shape": list(array.shape),
        "order": "CF"[array.flags.fnc],
    }
    if array.dtype.kind in "biuf" and array.dtype.itemsize <= 8 and array.size <= _MOST_LISTED:
        return saved | {"items": array.ravel().tolist()}
    return saved | {"zlib": base64.b64encode(zlib.compress(array.tobytes())).decode()}


def _array_from_json(_kind: type, saved: dict[str, Any]) -> Any:
    numpy = _numpy()
    dtype = numpy.lib.format.descr_to_dtype(literal_eval(saved["dtype"][:10_000]))
    size = max(prod(saved["shape"]), len(saved.get("items", ()))) * dtype.itemsize
    if dtype.hasobject or not 0 <= size <= 4 * MAX_FILE_BYTES:
        raise ValueError("it is too large, or holds objects")
    if "items" in saved:
        flat = numpy.array(saved["items"], dtype)
    else:
        unpacked = zlib.decompressobj().decompress(base64.b64decode(saved["zlib"]), size + 1)
        flat = numpy.frombuffer(unpacked, dtype)
    return flat.reshape(saved["shape"]).copy(saved["order"])


def _bits_of(generator: Any) -> Any:
    return getattr(generator, "bit_generator", None) or getattr(
        generator, "_bit_generator", generator
    )


def _state_of(generator: Any) -> Any:
    is_legacy = hasattr(generator, "get_state")
    return generator.get_state(legacy=False) if is_legacy else _bits_of(generator).state


def _set_state(generator: Any, state: Any) -> None:
    if hasattr(generator, "set_state"):
        generator.set_state(state)
    else:
        _bits_of(generator).state = state


def _plain(state: Any) -> Any:
    if isinstance(state, dict):
        return {key: _plain(each) for key, each in state.items()}
    return state.tolist() if hasattr(state, "tolist") else state


def _generator_from_json(kind: Any, state: dict[str, Any]) -> Any:
    bits = {each.__name__: each for each in _numpy().random.BitGenerator.__subclasses__()}
    generator = kind(bits[state["bit_generator"]]())
    _set_state(generator, state)
    return generator


def is_a_generator(kind: type) -> bool:
    return kind.__module__.startswith("numpy.random") and kind.__name__ != "SeedSequence"


_ARRAY = Layout(
    (_Items(),),
    blank=lambda array: _numpy().ndarray.copy(array, "K"),
    codec=Codec(_array_as_json, _array_from_json),
    why_no_copy=_view_among,
)
_STATE = Numbers(_state_of, _set_state, _plain)
_GENERATOR_CODEC = Codec(lambda each: _plain(_state_of(each)), _generator_from_json)
_SCALAR = Layout(is_constant=True, codec=Codec(lambda one: one.item(), lambda kind, one: kind(one)))

SAVED_FROM = ("numpy", "numpy.random")
TYPES: Types = {
    "numpy": {
        "ndarray": _ARRAY,
        "void": UNKNOWN,  # one item of a structured array, which is a view of it
        "BitGenerator": Layout((_STATE,), copy.deepcopy),
        **each_of(
            "Generator RandomState", Layout((_STATE,), copy.deepcopy, codec=_GENERATOR_CODEC)
        ),
        **each_of("number bool bool_", _SCALAR),
        **each_of("generic dtype ufunc SeedSequence", CONSTANT),
    }
}
