"""A save holds no pixels, but it says which picture each sprite showed."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from ..._core.errors import Mismatch
from ..._core.keep.content import Place, places_in
from ..._core.keep.libraries.pygame import PICTURE, is_a_picture, pixels_of
from ..._core.keep.parts import set_quietly
from .constants import Lookup, Namer


class Gallery:
    """Notes the resources that a save leaves out, to tell where each can be found again."""

    def __init__(self) -> None:
        self._frames: dict[int, tuple[str, str]] = {}  # by id: its holder's path, and the way on
        self._pixels: dict[int, str | None] = {}
        self._met: dict[int, Any] = {}
        self._shown: list[tuple[dict[str, Any], Any]] = []

    def ways(self, left_out: dict[str, Any], path: str, namer: Namer) -> dict[str, Any]:
        """For the left-out attributes of one object, what to write under `$pictures`."""
        ways = {}
        for name, value in left_out.items():
            way: dict[str, Any] = namer.name_of(value) or {}
            way = dict(way) if "$constant" in way else {}
            if name == PICTURE and (pixels := self._pixels_of(value)):
                way["pixels"] = pixels
                self._shown += [(way, value)] * ("$constant" not in way)
            elif id(value) not in self._met:
                self._met[id(value)] = value
                for each in places_in([Place(value, "")]):
                    self._frames.setdefault(id(each.value), (path, f".{name}{each.steps}"))
            if way:
                ways[name] = way
        return ways

    def _pixels_of(self, value: object) -> str | None:
        if id(value) not in self._pixels:
            self._pixels[id(value)] = pixels_of(value)
        return self._pixels[id(value)]

    def finish(self) -> None:
        """Locate the pictures last, since a sprite may be written before its frames' owner."""
        for way, picture in self._shown:
            if id(picture) in self._frames:
                way["of"], way["frame"] = self._frames[id(picture)]
        self._shown = []


class Showing(NamedTuple):
    """One attribute of a loaded object, with where the save says that its resource is."""

    holder: Any
    name: str
    way: dict[str, Any]
    path: str

    def restore(self, lookup: Lookup, by_path: dict[str, Any]) -> bool:
        """Give it the resource that it had, and tell whether that was found."""
        found = None
        if "$constant" in self.way:
            with suppress(Mismatch):  # a cache may not have loaded it yet
                found = lookup.find(self.way, "$constant", self.path)[1]
        elif (owner := by_path.get(str(self.way.get("of")))) is not None:
            found = _frame(owner, str(self.way.get("frame")))
        if found is None or ("pixels" in self.way and not is_a_picture(found)):
            return False
        set_quietly(self.holder, self.name, found)
        return True


def _frame(owner: object, steps: str) -> Any:
    name = steps[1:].partition("[")[0].partition(".")[0]
    places = places_in([Place(getattr(owner, name, None), "")]) if name.isidentifier() else ()
    return next((each.value for each in places if f".{name}{each.steps}" == steps), None)


def wrong_pictures(
    showings: list[Showing], in_use: Callable[[], list[Any]]
) -> Iterator[tuple[Any, str]]:
    """For sprites whose pictures have no name: find one with the same pixels, or else yield
    the sprite with a sentence.
    """
    by_pixels: dict[object, Any] | None = None
    for holder, name, way, path in showings:
        if "pixels" in way and pixels_of(getattr(holder, name, None)) != way["pixels"]:
            if by_pixels is None:
                by_pixels = {pixels_of(each): each for each in in_use()}
            if (found := by_pixels.get(str(way["pixels"]))) is not None:
                set_quietly(holder, name, found)
            else:
                cause = "it showed a picture that is no constant, nor one of its frames"
                advice = (
                    "pass on_load=, a function that gives each object the picture for its state"
                )
                yield (
                    holder,
                    f"{path}.{name}: {cause}; {advice}",
                )


def pictures_in(roots: list[Any]) -> list[Any]:
    places = places_in([Place(each, "") for each in roots])
    return [each.value for each in places if is_a_picture(each.value)]
