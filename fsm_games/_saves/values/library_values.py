"""The JSON codecs of libraries' values. What each type holds is in `_core/keep/libraries`."""

import sys
from typing import Any

from ..._core.errors import Mismatch
from ..._core.keep.keeping import Keeping
from ..._core.keep.known import attributes_of, codec_of
from ..._core.keep.libraries import SAVED_FROM
from ..._core.keep.libraries.pygame import (
    group_class,
    is_a_group,
    own_names_of_pygames,
    refill_group,
    settings_of,
    sprites_of,
)
from ..naming.classes import find_class, findable_name
from .walk import JSON_ATOMS, JsonCodec, Reader, Writer, built, unexpected


def library_value_named(name: object) -> "LibraryValue | None":
    kinds = (vars(sys.modules[each]).get(str(name)) for each in SAVED_FROM if each in sys.modules)
    return next((LibraryValue(k) for k in kinds if isinstance(k, type) and codec_of(k)), None)


class LibraryValue:
    """A vector, an array or the like, by the codec that its library's file gives."""

    def __init__(self, kind: type) -> None:
        self.name, self._kind = kind.__name__, kind
        self._codec: Any = codec_of(kind)

    def fits(self, value: object) -> bool:
        return type(value) is self._kind

    def write(self, value: Any, path: str, writer: Writer) -> Any:
        plain = built(self._codec.write, path, value)
        if type(plain) is list and JSON_ATOMS.issuperset(map(type, plain)):
            return plain
        writer.doubts += 1
        return writer.write(plain, writer.untyped, f"{path}()")

    def read(self, saved: object, path: str, reader: Reader) -> Any:
        plain = reader.read(saved, reader.untyped, f"{path}()")
        return built(self._codec.read, path, self._kind, plain)


class OfGroup:
    """A group is its class, its sprites, how it draws them, and what a subclass adds."""

    name = "a group of sprites"
    takes_groups = True

    def __init__(self, sprites: JsonCodec) -> None:
        self._sprites = sprites

    def fits(self, value: object) -> bool:
        return is_a_group(type(value))

    def could_read(self, saved: object) -> bool:
        return type(saved) is dict and "$sprites" in saved

    def write(self, value: Any, path: str, writer: Writer) -> Any:
        kind, sprites = type(value), enumerate(sprites_of(value))
        writer.originals[id(value)] = ("a group", path)
        saved = {
            "$sprites": writer.write_all(
                (each, self._sprites, f"{path}.{n}") for n, each in sprites
            ),
            "class": findable_name(kind, _bases(path), path),
        }
        if attributes_of(value).keys() - (pygames := own_names_of_pygames(kind)):
            codec = writer.registry.ordinary(kind)
            saved["attributes"] = codec.write_whole(value, Keeping(not_data=pygames), path, writer)
        return saved | settings_of(value)

    def read(self, saved: Any, path: str, reader: Reader) -> Any:
        if not self.could_read(saved):
            raise unexpected(saved, self.name, path)
        if reader.is_checking:  # the real sprites must not join a copy
            return reader.by_path[path]
        kind = find_class(str(saved.get("class")), _bases(path), reader.renamed, path)
        codec, attributes = reader.registry.ordinary(kind), saved.get("attributes", {})
        group = reader.take_present(path, kind) if reader.is_in_place else None
        group, is_blank = (
            (group, False) if group is not None else codec.new(attributes, path, reader)
        )
        reader.begin(path, group)
        items = enumerate(built(list, path, saved["$sprites"]))
        sprites = reader.read_all((each, self._sprites, f"{path}.{n}") for n, each in items)
        if "attributes" in saved:
            codec.fill(group, attributes, is_blank, path, reader)
        built(refill_group, path, group, saved, sprites)
        return group


def _bases(path: str) -> list[type]:
    if (base := group_class()) is None:
        raise Mismatch(f"{path}: it is a group of sprites; import pygame before loading")
    return [base]
