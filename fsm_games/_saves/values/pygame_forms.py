"""The JSON forms of libraries' values. What each library's types hold is in `keep/libraries`."""

import sys
from typing import Any

from ..._core.errors import Mismatch
from ..._core.keep.known import attributes_of, layout_of
from ..._core.keep.libraries.pygame import (
    group_class,
    is_a_group,
    own_names_of_pygames,
    refill_group,
    set_up,
    settings_of,
    sprites_of,
)
from ..._core.keep.ownership import package_of
from .subclasses import find_class, findable_name
from .walk import Form, Reader, Writer, built, unexpected

_NUMBERS = ("Vector2", "Vector3", "Rect", "FRect", "Color")


def is_numbers(kind: type) -> bool:
    return kind.__name__ in _NUMBERS and package_of(kind) == "pygame"


def numbers_named(name: object) -> "Numbers | None":
    kind: Any = getattr(sys.modules.get("pygame"), str(name), None) if name in _NUMBERS else None
    return Numbers(kind) if kind else None


class Numbers:
    """A vector, a rect or a colour is the list of its numbers."""

    def __init__(self, kind: type) -> None:
        self.name, self._kind, self._codec = kind.__name__, kind, layout_of(kind).codec

    def fits(self, value: object) -> bool:
        return type(value) is self._kind

    def write(self, value: Any, path: str, writer: Writer) -> Any:
        return self._codec.write(value)

    def read(self, saved: object, path: str, reader: Reader) -> Any:
        return built(self._codec.read, path, self._kind, saved)


class OfGroup:
    """A group is its class, its sprites and how it draws them. `sprites` is the form of each."""

    name = "a group of sprites"
    takes_groups = True

    def __init__(self, sprites: Form) -> None:
        self._sprites = sprites

    def fits(self, value: object) -> bool:
        return is_a_group(type(value))

    def could_read(self, saved: object) -> bool:
        return type(saved) is dict and "$sprites" in saved

    def write(self, value: Any, path: str, writer: Writer) -> Any:
        kind, sprites = type(value), sprites_of(value)
        if lost := attributes_of(value).keys() - own_names_of_pygames(kind):
            cause = f"a group is saved as its sprites, so its attribute {min(lost)!r} would be lost"
            raise Mismatch(f"{path}: {cause}; keep that elsewhere, or give the machine a codec")
        writer.originals[id(value)] = ("a group", path)
        saved = {
            "$sprites": [
                writer.write(each, self._sprites, f"{path}.{n}") for n, each in enumerate(sprites)
            ],
            "class": findable_name(kind, _bases(path), path),
        }
        return saved | settings_of(value)

    def read(self, saved: Any, path: str, reader: Reader) -> Any:
        if not self.could_read(saved):
            raise unexpected(saved, self.name, path)
        if reader.is_checking:  # the real sprites must not join a copy
            return reader.by_path[path]
        kind = find_class(str(saved.get("class")), _bases(path), reader.renamed, path)
        group = reader.take_present(path, kind) if reader.is_in_place else None
        group = reader.begin(path, _blank(kind) if group is None else group)
        items = enumerate(built(list, path, saved["$sprites"]))
        sprites = reader.read_all((each, self._sprites, f"{path}.{n}") for n, each in items)
        built(refill_group, path, group, saved, sprites)
        return group


def _blank(kind: Any) -> Any:
    set_up(group := object.__new__(kind))
    return group


def _bases(path: str) -> list[type]:
    if (base := group_class()) is None:
        raise Mismatch(f"{path}: it is a group of sprites; import pygame before loading")
    return [base]
