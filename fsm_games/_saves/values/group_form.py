"""A pygame group is saved as its class and its sprites. pygame itself is never imported."""

import sys
from collections.abc import Callable, Mapping
from typing import Any

from ..._core.errors import Mismatch
from .subclasses import find_class, findable_name


def saved_group(group: Any, path: str, write: Callable[[Any, str], Any]) -> dict[str, Any]:
    kind, sprites = type(group), group.sprites()
    if lost := _own_attributes(group):
        cause = f"a group is saved as its sprites, so its attribute {min(lost)!r} would be lost"
        raise Mismatch(f"{path}: {cause}; keep that elsewhere, or give the machine a codec")
    saved = {
        "$sprites": [write(sprite, f"{path}.{index}") for index, sprite in enumerate(sprites)],
        "class": findable_name(kind, _bases(path), path),
    }
    if hasattr(group, "get_layer_of_sprite"):
        saved["layers"] = list(map(group.get_layer_of_sprite, sprites))
    return saved


def loaded_group(saved: dict[str, Any], sprites: list[Any], kind: type) -> Any:
    group = kind()
    for sprite, layer in zip(sprites, saved.get("layers") or [None] * len(sprites), strict=True):
        if layer is not None:
            setattr(sprite, "_layer", layer)  # noqa: B010 (a layered group reads it)
        group.add(sprite)
    return group


def group_class(name: str, renamed: Mapping[str, str], path: str) -> type:
    return find_class(name, _bases(path), renamed, path)


def _bases(path: str) -> list[type]:
    if "pygame.sprite" not in sys.modules:
        raise Mismatch(f"{path}: it is a group of sprites; import pygame before loading")
    return [sys.modules["pygame.sprite"].AbstractGroup]


def _own_attributes(group: object) -> set[str]:
    """Those that a subclass of the user's adds."""
    stock = next(each for each in type(group).__mro__ if each.__module__ == "pygame.sprite")
    return set(vars(group)) - set(vars(stock()))
