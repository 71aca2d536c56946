"""pygame's groups. A sprite lists its groups too, so a rewind must mend both sides."""

from collections.abc import Iterable
from typing import Any

Layers = list[tuple[Any, Any]]  # each sprite of a group, with its own layer or None


def is_a_group(value: object) -> bool:
    return hasattr(type(value), "_spritegroup")  # the mark that pygame itself goes by


def layers_of(group: Any) -> Layers:
    return [(sprite, getattr(sprite, "_layer", None)) for sprite in group.sprites()]


def tell_sprites(group: Any, before: Iterable[Any], restored: Layers) -> None:
    """The group has been restored. `before` are the sprites that it had until then."""
    for sprite in before:
        if not group.has_internal(sprite) and group in sprite.groups():
            sprite.remove_internal(group)
    for sprite, layer in restored:
        if group not in sprite.groups():
            sprite.add_internal(group)
        if layer is not None:
            setattr(sprite, "_layer", layer)  # noqa: B010 (`layer` cannot be set while in a group)
