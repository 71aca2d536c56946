"""The JSON forms of pygame's vectors, rects, colours and groups. pygame is never imported."""

import sys
from typing import Any

from ..._core.errors import Mismatch
from ..._core.keep.groups import is_a_group
from ..._core.keep.resources import package_of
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
        self.name, self._kind = kind.__name__, kind

    def fits(self, value: object) -> bool:
        return type(value) is self._kind

    def write(self, value: Any, path: str, writer: Writer) -> Any:
        return list(value)

    def read(self, saved: object, path: str, reader: Reader) -> Any:
        if type(saved) is not list or not {int, float}.issuperset(map(type, saved)) or not saved:
            raise unexpected(saved, f"the numbers of a {self.name}", path)
        return built(self._kind, path, *saved)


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
        kind, sprites = type(value), value.sprites()
        if lost := _own_attributes(value):
            cause = f"a group is saved as its sprites, so its attribute {min(lost)!r} would be lost"
            raise Mismatch(f"{path}: {cause}; keep that elsewhere, or give the machine a codec")
        writer.originals[id(value)] = ("a group", path)
        saved = {
            "$sprites": [
                writer.write(each, self._sprites, f"{path}.{n}") for n, each in enumerate(sprites)
            ],
            "class": findable_name(kind, _bases(path), path),
        }
        if hasattr(value, "get_layer_of_sprite"):
            saved["layers"] = list(map(value.get_layer_of_sprite, sprites))
            saved["default_layer"] = vars(value)["_default_layer"]
        if hasattr(value, "get_clip") and value.get_clip() is not None:
            saved["clip"] = list(value.get_clip())
        return saved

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
        built(_refill, path, group, saved, sprites)
        return group


def _refill(group: Any, saved: dict[str, Any], sprites: list[Any]) -> None:
    """Fill a group by pygame's own methods, since a subclass's may count or play a sound."""
    stock = _stock_class(type(group))
    stock.empty(group)
    if "default_layer" in saved:
        vars(group)["_default_layer"] = saved["default_layer"]
    if hasattr(group, "set_clip"):
        clip = saved.get("clip") and sys.modules["pygame"].Rect(saved["clip"])
        vars(group).update(_clip=clip, _use_update=False)
    for sprite, layer in zip(sprites, saved.get("layers") or [None] * len(sprites), strict=True):
        own_layer = vars(sprite).get("_layer")
        stock.add_internal(group, sprite, *[layer] * (layer is not None))
        sprite.add_internal(group)
        if layer is not None:
            vars(sprite)["_layer"] = layer if own_layer is None else own_layer


def _blank(kind: Any) -> Any:
    """A subclass adds no attributes, so its constructor, which may take arguments, is skipped."""
    group = kind.__new__(kind)
    _stock_class(kind).__init__(group)
    return group


def _stock_class(kind: type) -> Any:
    return next(each for each in kind.__mro__ if each.__module__ == "pygame.sprite")


def _bases(path: str) -> list[type]:
    if "pygame.sprite" not in sys.modules:
        raise Mismatch(f"{path}: it is a group of sprites; import pygame before loading")
    return [sys.modules["pygame.sprite"].AbstractGroup]


def _own_attributes(group: object) -> set[str]:
    """Return the attributes that a user's subclass of a group adds."""
    return set(vars(group)) - set(vars(_stock_class(type(group))())) - {"__orig_class__"}
