"""What a load does to the game that is running: it clears the old away, and can put it all back."""

from collections import defaultdict
from collections.abc import Container, Iterable
from typing import Any

from ..._core.keep.capture import Capture
from ..._core.keep.known import all_of, attributes_of
from ..._core.keep.libraries.pygame import is_a_group, is_a_picture, is_a_sprite, part_from_all
from ..._core.keep.parts import Copies, set_quietly
from ..._core.keep.walk import Walk
from ..._runtime.actor import Actor, run_of
from ..._runtime.world.objects import WorldObjects, is_an_entity


def capture_everything(objects: WorldObjects, more: Iterable[Any]) -> Capture:
    """Note all of the world's objects, kept or not, since a load that fails may change any."""
    walk = Walk(follows_links=True, is_lenient=True)
    for (keeping, kind), values in objects.roots().items():
        whole = all_of(kind)
        if keeping.names and not (whole and whole.blank):
            walk.add_roots(keeping.layout_of(kind), values)
        elif whole and is_an_entity(values[0]):
            walk.add_roots(whole, values)
        else:
            walk.add_values(values)
    walk.add_values(more)
    return walk.finish()


def refill_globals(objects: WorldObjects, originals: Copies) -> Capture:
    """Put each global, with the loaded content, in the place of its copy. Return how they were."""
    walk = Walk(is_lenient=True)
    walk.add_values(originals.values())
    before, loaded = walk.finish(), capture_everything(objects, ())
    loaded.rebase(originals)
    loaded.restore()
    return before


class Scenery:
    """The groups, the actors' sprites and the pictures of a running world, before a load."""

    def __init__(self, objects: WorldObjects, actors_data: list[Any], before: Capture) -> None:
        self._before = before
        self._sprites = [each for each in actors_data if is_a_sprite(type(each))]
        walk = Walk(is_lenient=True)
        for (keeping, kind), values in objects.roots().items() if self._sprites else ():
            if is_an_entity(values[0]):
                walk.add_roots(keeping.layout_of(kind), values)
        self._groups = [each for each in walk.finish().values() if is_a_group(type(each))]

    def pictures(self) -> list[Any]:
        batches = self._before.batches
        return [
            v for part, _, contents, _ in batches for v in part.inside(contents) if is_a_picture(v)
        ]

    def clear_away(self, staying: Container[int]) -> None:
        """Take old sprites out of their groups, so that none is drawn after the load."""
        for each in (*self._groups, *self._sprites):
            if id(each) not in staying:
                part_from_all(each)


def rebind_handles(made: list[Any], actors: Iterable[Actor]) -> None:
    """Replace an actor that a constructor spawned and stored with the loaded actor."""
    loaded = defaultdict(list)
    for actor in actors if made else ():
        loaded[id(run_of(actor).data)].append(actor)
    for data in made:
        for name, handle in attributes_of(data).items():
            if isinstance(handle, Actor) and handle not in loaded[id(data)]:
                run = run_of(handle)
                for actor in loaded[id(data)] if run.data is data else ():
                    if run_of(actor).program.chart.name == run.program.chart.name:
                        set_quietly(data, name, actor)
