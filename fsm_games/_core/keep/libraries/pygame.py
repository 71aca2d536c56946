"""pygame and pygame-ce: rects, vectors, colours, masks, sprites, groups and pictures."""

import base64
import gc
import sys
import zlib
from collections.abc import Iterable
from typing import Any

from ...._table.limits import MAX_FILE_BYTES
from ...by_class import once_per_class
from ..layouts import RESOURCE, Codec, Layout, Types, each_of
from ..ownership import package_of
from ..parts import Children, Copies, Numbers, Part, numbered, replaced_in

_GROUPS = "_Sprite__g"  # where a sprite lists its groups
_ONLY_SPRITE = "_GroupSingle__sprite"
# What a group last drew belongs to the screen, which is not rewound.
_DRAWING_RECORD = ("spritedict", "lostsprites", "_use_update")
PICTURE = "image"  # the attribute that a sprite is drawn from


# Holders of numbers


def _numbers(kind: Any, base: Any) -> Layout:
    duplicate = getattr(base, "__copy__", None) or base
    zeros = [0] * {"Color": 3, "Rect": 4}.get(base.__name__, 0)  # these need arguments

    def blank(_value: object) -> Any:
        base.__init__(new := base.__new__(kind), *zeros)
        return new

    return Layout((Numbers(duplicate, base.update),), blank, codec=Codec(list, _from_numbers))


def holds_numbers(kind: type) -> bool:
    return TYPES.get(package_of(kind), {}).get(kind.__name__) is _numbers


def _from_numbers(kind: Any, saved: Any) -> Any:
    if type(saved) is not list or not saved or not {int, float}.issuperset(map(type, saved)):
        raise ValueError("expected its numbers")
    return kind(*saved)


def _mask(kind: Any, base: Any) -> Layout:
    def put(mask: Any, content: Any) -> None:
        base.clear(mask)
        base.draw(mask, content, (0, 0))

    def blank(mask: Any) -> Any:
        base.__init__(new := base.__new__(kind), mask.get_size())
        return new

    def plain(mask: Any) -> object:
        return mask.get_size(), _digest(mask.to_surface())

    return Layout((Numbers(base.copy, put, plain),), blank, codec=Codec(_mask_as_json, _mask_from))


def _mask_as_json(mask: Any) -> list[Any]:
    pixels = sys.modules["pygame"].image.tobytes(mask.to_surface(unsetcolor=(0, 0, 0, 0)), "RGBA")
    return [*mask.get_size(), base64.b64encode(zlib.compress(pixels)).decode()]


def _mask_from(kind: Any, saved: list[Any]) -> Any:
    pygame, (width, height, text) = sys.modules["pygame"], saved
    if not 0 <= (size := 4 * width * height) <= 4 * MAX_FILE_BYTES:
        raise ValueError("it is too large")
    pixels = zlib.decompressobj().decompress(base64.b64decode(text), size + 1)
    surface = size and pygame.image.frombuffer(pixels, (width, height), "RGBA")
    return pygame.mask.from_surface(surface) if size else kind((width, height))


def _event(kind: Any, _base: Any) -> Layout:
    """The layout of an event. Its attributes are in its `__dict__`, and its type is fixed."""
    number = Numbers(lambda event: event.type, lambda *_: None, int)
    codec = Codec(lambda event: [event.type, vars(event)], lambda _, saved: kind(*saved))
    return Layout((number,), lambda event: kind(event.type), codec=codec)


# Sprites and groups. Each lists the other, so a restore mends both sides.


@once_per_class
def _base_named(name: str) -> Any:
    return getattr(sys.modules["pygame.sprite"], name)


def is_a_group(kind: type) -> bool:
    return hasattr(kind, "_spritegroup")  # the mark that pygame itself goes by


def is_a_sprite(kind: type) -> bool:
    return "pygame.sprite" in sys.modules and issubclass(kind, _base_named("Sprite"))


def _pygames_class(kind: type) -> Any:
    """Return pygame's own base class. A subclass's methods may count, or play a sound."""
    return next(each for each in kind.__mro__ if each.__module__ == "pygame.sprite")


def partners_of(value: Any) -> list[Any]:
    """A group's sprites, or a sprite's groups. One that is still blank has none."""
    own = vars(value)
    if _ONLY_SPRITE in own:
        return [own[_ONLY_SPRITE]] if own[_ONLY_SPRITE] is not None else []
    return list(own.get("spritedict" if is_a_group(type(value)) else _GROUPS, ()))


def part_from_all(value: Any) -> None:
    """Take a sprite out of its groups, or all the sprites out of a group."""
    for partner in partners_of(value):
        value.remove_internal(partner)
        partner.remove_internal(value)


def _set_groups(sprite: Any, groups: Iterable[Any]) -> None:
    vars(sprite)[_GROUPS] = _collection_of_groups(_base_named("Sprite"))(dict.fromkeys(groups, 0))


@once_per_class
def _collection_of_groups(sprite_class: Any) -> Any:
    return type(vars(sprite_class())[_GROUPS])  # a set or a dict, by the version


class _Sprites(Part):
    """A group's sprites, and in a layered group each one's own layer."""

    order = 1

    def read(self, values: list[Any]) -> list[Any]:
        return [(tuple(partners_of(group)), _own_layers(group)) for group in values]

    def inside(self, contents: list[Any]) -> Iterable[Any]:
        return [sprite for sprites, _ in contents for sprite in sprites]

    def children(self, content: Any) -> Children:
        return [(f"sprites()[{n}]", each) for (n,), each in numbered(content[0])]

    def replaced(self, content: Any, copies: Copies) -> Any:
        return tuple(replaced_in(content[0], copies)), content[1]

    def write_on_copy(self, value: Any, content: Any) -> None:
        own = vars(value)
        drawn, undrawn = own.get("spritedict", {}), getattr(value, "_init_rect", None)
        own["spritedict"] = {sprite: drawn.pop(sprite, undrawn) for sprite in content[0]}
        own["lostsprites"] = [*own.get("lostsprites", ()), *filter(None, drawn.values())]
        if isinstance(value, _base_named("GroupSingle")):
            own[_ONLY_SPRITE] = next(iter(content[0]), None)
        if isinstance(value, _base_named("LayeredDirty")):  # it must now draw everything
            own["_use_update"] = False

    def write(self, value: Any, content: Any) -> None:
        before, after = set(partners_of(value)), set(content[0])
        for sprite in before - after:
            _set_groups(sprite, (each for each in partners_of(sprite) if each is not value))
        for sprite in after - before:
            _set_groups(sprite, [*partners_of(sprite), value])
        self.write_on_copy(value, content)
        for sprite, layer in zip(*content, strict=False):
            if layer is not None:
                vars(sprite)["_layer"] = layer


def _own_layers(group: Any) -> list[Any]:
    sprites = group.spritedict if hasattr(group, "get_layer_of_sprite") else ()
    return [getattr(sprite, "_layer", None) for sprite in sprites]


class _Groups(Part):
    """The groups that a sprite is in. Those that were captured too have been restored by now."""

    order, is_a_link = 2, True

    def read(self, values: list[Any]) -> list[Any]:
        return [tuple(getattr(sprite, _GROUPS, ())) for sprite in values]

    def children(self, content: Any) -> Children:
        return [("groups()", len(content))]

    def write_on_copy(self, value: Any, content: Any) -> None:
        _set_groups(value, content)

    def write(self, value: Any, content: Any) -> None:
        for group in partners_of(value):
            if group not in content and group.has_internal(value):
                group.remove_internal(value)
        for group in content:
            if not group.has_internal(value):
                group.add_internal(value)
        _set_groups(value, content)


def _sprite(kind: Any, base: Any) -> Layout:
    # pygame-ce stores these under private names. A subclass may have its own property instead.
    names = (n for n in ("image", "rect") if getattr(kind, n, None) is getattr(base, n, None))
    aliases = {f"_Sprite__{name}": name for name in names}
    return Layout((_Groups(),), hidden=frozenset([_GROUPS]), aliases=aliases)


_GROUP = Layout((_Sprites(),), hidden=frozenset([*_DRAWING_RECORD, _ONLY_SPRITE]))


# What a save holds of them


def set_up(blank: Any) -> None:
    """Give a sprite or a group, on which no constructor has run, what pygame needs of it."""
    kind = type(blank)
    if is_a_group(kind) or is_a_sprite(kind):
        (_pygames_class(kind) if is_a_group(kind) else _base_named("Sprite")).__init__(blank)


def group_class() -> type | None:
    return _base_named("AbstractGroup") if "pygame.sprite" in sys.modules else None


@once_per_class
def own_names_of_pygames(kind: type) -> frozenset[str]:
    """The attributes that pygame gives a group of this class. `settings_of` has what matters."""
    return frozenset(vars(_pygames_class(kind)()))


def is_abandoned(group: list[Any]) -> bool:
    """Tell whether only sprites and snapshots still refer to a group, as to `Group(self)`.

    Python shows no running function's variables, so those are found by counting references. For
    that the caller gives the group in a list, and keeps no other reference to it.
    """

    def holders(one: list[Any]) -> int:
        count = sys.getrefcount(one[0])
        for each in gc.get_referrers(one[0]):
            is_a_sprites = type(each) in (set, dict) and one[0] in each
            if is_a_sprites or type(each) is tuple or (type(each) is dict and id(one[0]) in each):
                count -= sum(inner is one[0] for inner in gc.get_referents(each))
        return count

    return holders(group) <= holders([_base_named("Group")()])


def sprites_of(group: Any) -> list[Any]:
    return list(_pygames_class(type(group)).sprites(group))


def settings_of(group: Any) -> dict[str, Any]:
    """How a group draws its sprites, as JSON."""
    saved = {}
    if hasattr(group, "get_layer_of_sprite"):
        saved["layers"] = list(map(group.get_layer_of_sprite, sprites_of(group)))
        saved["default_layer"] = vars(group)["_default_layer"]
    if hasattr(group, "get_clip") and group.get_clip() is not None:
        saved["clip"] = list(group.get_clip())
    return saved


def refill_group(group: Any, settings: dict[str, Any], sprites: list[Any]) -> None:
    pygames = _pygames_class(type(group))
    pygames.empty(group)
    if "default_layer" in settings:
        vars(group)["_default_layer"] = settings["default_layer"]
    if hasattr(group, "set_clip"):
        clip = settings.get("clip") and sys.modules["pygame"].Rect(settings["clip"])
        vars(group).update(_clip=clip, _use_update=False)
    for sprite, layer in zip(sprites, settings.get("layers") or [None] * len(sprites), strict=True):
        own_layer = vars(sprite).get("_layer")
        pygames.add_internal(group, sprite, *[layer] * (layer is not None))
        sprite.add_internal(group)
        if layer is not None:
            vars(sprite)["_layer"] = layer if own_layer is None else own_layer


def is_a_picture(value: object) -> bool:
    return "pygame" in sys.modules and isinstance(value, sys.modules["pygame"].Surface)


def pixels_of(value: Any) -> str | None:
    """A digest by which to compare pictures, or None if this is no picture."""
    return _digest(value) if is_a_picture(value) else None


def _digest(surface: Any) -> str:
    pixels = sys.modules["pygame"].image.tobytes(surface, "RGBA")
    return "{}x{} {:08x}".format(*surface.get_size(), zlib.crc32(pixels))


# What `key.get_pressed()` gives is saved as its length, and then the keys that are down.
_KEYS = Codec(
    lambda keys: [len(keys), *(n for n, is_down in enumerate(tuple.__iter__(keys)) if is_down)],
    lambda kind, saved: kind([n in saved[1:] for n in range(min(saved[0], 4096))]),
)

SAVED_FROM = ("pygame", "pygame.event", "pygame.key")
TYPES: Types = {
    "pygame": {
        **each_of("Vector2 Vector3 Rect FRect Color", _numbers),
        "Mask": _mask,
        "Sprite": _sprite,
        "AbstractGroup": _GROUP,
        "Event": _event,
        "ScancodeWrapper": Layout(is_constant=True, codec=_KEYS),
        **each_of("Surface Font Sound Channel Clock Joystick JoystickType Controller", RESOURCE),
        **each_of("Cursor Window Renderer Texture Image Camera PixelArray AudioDevice", RESOURCE),
    }
}
