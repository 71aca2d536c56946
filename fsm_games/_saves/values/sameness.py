"""Tell whether a loaded value is the same as the saved one in type and behaviour."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from ..._core.keep.captured import Captured
from ..._core.keep.content import Content, children_of
from ..._core.keep.keeping import Codecs
from ..._core.keep.parts import Children
from ..._runtime.snapshot import Snapshot, value_of


def difference(
    saved: object, loaded: object, path: str, codecs: Codecs, originals: Mapping[int, Any] = {}
) -> str | None:
    """A sentence about the first place where the two differ, or None.

    `originals` has a token by id for each value that the two hold in common.
    """
    look = partial(_look, codecs)
    one, other = Content(saved, originals, True, look), Content(loaded, originals, True, look)
    if one.is_like(other):
        return None
    ours, theirs = one.by_path(), other.by_path()
    for below in ours | theirs:
        if below not in ours or below not in theirs:
            holder, _, name = below.rpartition(".")
            is_stray = name.isidentifier() and hasattr(
                ours.get(holder, [0])[0], "__dataclass_fields__"
            )
            advice = f"; only fields are saved, so declare {name} as one, with field(init=False)"
            return f"{path}{below}: it would not come back as it is{advice * is_stray}"
        if ours[below][1] != theirs[below][1]:
            return f"{path}{below}: {_how_they_differ(ours[below][0], theirs[below][0])}"
    return None


def _how_they_differ(a: object, b: object) -> str:
    if type(a) is not type(b):
        return (
            f"a {type(a).__name__} would come back as a {type(b).__name__}; "
            f"annotate it as {type(a).__name__}, or give the machine a codec for that"
        )
    if shown(a) == shown(b):
        return f"{shown(a)} would come back as another object; give the machine a codec for it"
    return f"{shown(a)} would come back as {shown(b)}"


def _look(codecs: Codecs, value: Any) -> Children | None:
    if type(value) in codecs:
        return [("<through its codec>", codecs[type(value)][0](value))]
    if isinstance(value, Snapshot):
        configuration, captured, memory = value_of(value)
        data = (
            None if type(captured) is Captured else captured
        )  # an object is checked as it is written
        memory = memory._replace(expiries=())
        return [("states", tuple(configuration.leaves)), ("data", data), ("memory", memory)]
    return children_of(value)


def shown(value: object) -> str:
    return f"{value!r:.100}"
