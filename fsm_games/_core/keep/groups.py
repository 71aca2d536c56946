"""pygame's groups and sprites. Each lists the other, so a rewind must mend both sides."""

from collections.abc import Iterable
from typing import Any

from ..by_class import once_per_class
from .parts import Part, Twins, twins_of

GROUPS_OF_A_SPRITE = "_Sprite__g"
# What a group last drew belongs to the screen, which is not rewound.
DRAWING_RECORD = ("spritedict", "lostsprites", "_use_update")


def is_a_group(kind: type) -> bool:
    return hasattr(kind, "_spritegroup")  # the mark that pygame itself goes by


@once_per_class
def sprite_base(kind: type) -> Any:
    """pygame's `Sprite`, if `kind` is one."""
    bases = (each for each in kind.__mro__ if each.__module__ == "pygame.sprite")
    return next((each for each in bases if each.__name__ == "Sprite"), None)


def by_their_own_names(kind: type, attributes: dict[str, Any]) -> dict[str, Any]:
    """pygame-ce stores a sprite's `image` and `rect` under private names, behind properties.

    Where a subclass has its own `image` or `rect`, the private one stays as it is, if it was set.
    """
    named = {}
    for stored, each in attributes.items():
        name = str(stored).removeprefix("_Sprite__")
        if name == stored or _is_pygames(kind, name):
            named[name] = each
        elif each is not None:
            named[stored] = each
    return named


def _is_pygames(kind: type, name: str) -> bool:
    return getattr(kind, name, None) is getattr(sprite_base(kind), name, None)


class Sprites(Part):
    """A group's sprites, and in a layered group each one's own layer."""

    order = 1

    def read(self, values: list[Any]) -> list[Any]:
        return [(tuple(group.spritedict), _own_layers(group)) for group in values]

    def inside(self, contents: list[Any]) -> Iterable[Any]:
        return [sprite for sprites, _ in contents for sprite in sprites]

    def moved(self, content: Any, twins: Twins) -> Any:
        return tuple(twins_of(content[0], twins)), content[1]

    def write_on_copy(self, value: Any, content: Any) -> None:
        drawn, undrawn = vars(value).get("spritedict", {}), getattr(value, "_init_rect", None)
        value.spritedict = {sprite: drawn.pop(sprite, undrawn) for sprite in content[0]}
        value.lostsprites = [*vars(value).get("lostsprites", ()), *filter(None, drawn.values())]
        if hasattr(value, "set_timing_threshold"):  # a LayeredDirty, which must now draw it all
            vars(value)["_use_update"] = False

    def write(self, value: Any, content: Any) -> None:
        self.write_on_copy(value, content)
        for sprite, layer in zip(*content, strict=False):
            if layer is not None:
                setattr(sprite, "_layer", layer)  # noqa: B010 (`layer` is read-only in a group)


def _own_layers(group: Any) -> list[Any]:
    sprites = group.spritedict if hasattr(group, "get_layer_of_sprite") else ()
    return [getattr(sprite, "_layer", None) for sprite in sprites]


class Groups(Part):
    """The groups that a sprite is in."""

    def __init__(self, base: Any) -> None:
        self._kind = type(vars(base())[GROUPS_OF_A_SPRITE])  # a set in pygame, a dict in pygame-ce

    def read(self, values: list[Any]) -> list[Any]:
        return [tuple(getattr(sprite, GROUPS_OF_A_SPRITE, ())) for sprite in values]

    def write(self, value: Any, content: Any) -> None:
        vars(value)[GROUPS_OF_A_SPRITE] = self._kind(dict.fromkeys(content, 0))


def partners_of(value: Any) -> list[Any]:
    """A group's sprites, or a sprite's groups. One that is still blank has none."""
    if is_a_group(type(value)):
        return list(value.sprites()) if "spritedict" in vars(value) else []
    return list(vars(value).get(GROUPS_OF_A_SPRITE, ()))


def tell_partners(value: Any, before: Iterable[Any]) -> None:
    """A group or a sprite has been restored. `before` were its partners until then."""
    now = {id(each): each for each in partners_of(value)}
    for partner in before:
        if id(partner) not in now and _lists(partner, value):
            partner.remove_internal(value)
    for partner in now.values():
        if not _lists(partner, value):
            partner.add_internal(value)


def _lists(one: Any, other: Any) -> bool:
    return bool(one.has_internal(other) if is_a_group(type(one)) else other in one.groups())
