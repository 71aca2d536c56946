"""`check_rewind`: find what a rewind or a load does not put back."""

import copy
import re
from collections.abc import Callable, Iterable

from ._core.errors import SaveError
from ._core.keep.inventory import Inventory, differences, inventory_of
from ._runtime.actor import run_of
from ._runtime.snapshot import present_value
from ._runtime.world.scheduler import scheduler_of
from ._runtime.world.world import World
from ._saves.world.loader import load_world
from ._saves.world.writer import dump_world
from ._table.names import printable
from ._table.parts import as_tuple

_MOST_LISTED = 30


def check_rewind(
    world: World, play: Callable[[World], object], *, ignore: str | Iterable[str] = ()
) -> None:
    """For a game's tests: call `play(world)`, rewind, and play again; then play a loaded save.

    Raises a `ValueError` that lists each attribute that the rewind did not put back, kept or not,
    and each that differs between the plays. `ignore` names attributes that are no part of the game,
    such as `image`. The world is left rewound.
    """
    ignored = set(as_tuple(ignore))
    at_the_start, start, loaded = (
        _inventory(world, ignored),
        world.snapshot(),
        _loaded(world, ignored),
    )

    def played(world: World) -> Inventory:
        play(world)
        return _inventory(world, ignored)

    try:
        first = played(world)
        world.restore(start)
        faults = _faults("is not put back by a rewind", at_the_start, _inventory(world, ignored))
        faults = _faults("differs when the same play is repeated", first, played(world)) | faults
    finally:
        world.restore(start)
    if loaded is not None and not faults:
        # The copies that it was loaded onto are still in copies of the groups as well.
        ends = (
            {k: v for k, v in end.items() if "groups()" not in k[1]}
            for end in (first, played(loaded))
        )
        faults = _faults("differs when a loaded save is played", *ends)
    if faults:
        lines = [f"  {printable(line)}" for line in faults.values()]
        lines[_MOST_LISTED:] = [f"  and {len(lines) - _MOST_LISTED} more"] * (
            len(lines) > _MOST_LISTED
        )
        advice = (
            "If it is part of the game, keep it, with what it depends on, such as a Random, or the "
            "array or the space that it belongs to. If it is not, name it in ignore=."
        )
        raise ValueError("\n".join(["the game does not rewind whole:", *lines, advice]))


def _inventory(world: World, ignored: set[str]) -> Inventory:
    roots = {f"{type(world.data).__name__}@the world's data": world.data}
    for actor in world:
        run = run_of(actor)
        roots[f"{type(run.data).__name__}@actor {run.id}"] = run.data
    found = inventory_of(roots, ignored)
    for actor in world:
        configuration, _, memory = present_value(run_of(actor), None)
        found[f"Actor@actor {actor.id}", ".states"] = configuration.leaves
        timers = [(due, timer[:5]) for due, timer in memory.timers]
        found[f"Actor@actor {actor.id}", ".timers"] = timers, actor.speed
    return found


def _faults(what: str, one: Inventory, other: Inventory) -> dict[str, str]:
    """One line for each attribute of each class, however many objects have the fault."""
    faults: dict[str, str] = {}
    for label, path in differences(one, other):
        kind, _, whose = label.partition("@")
        attribute = "".join(re.findall(r"^.[^.\[]*", path))
        faults.setdefault(kind + attribute, f"{kind}{path} {what} ({whose})")
    return faults


def _loaded(world: World, ignored: set[str]) -> World | None:
    """The world's save, loaded onto copies of its objects. None if it cannot be saved or copied."""
    loop = scheduler_of(world)
    departed = loop.objects.departed()
    kept = [run.data for run in loop.members.values() if run.program.keep]
    objects = list({id(each): each for each in [*kept, *(data for data, _ in departed)]}.values())
    attributes = (getattr(each, name, None) for each in [world.data, *objects] for name in ignored)
    try:
        text = dump_world(world)
        own, objects = copy.deepcopy((world.data, objects), {id(each): each for each in attributes})
    except (SaveError, TypeError, copy.Error):
        return None
    programs = {run.program for run in loop.members.values()} | {each for _, each in departed}
    machines, unused = [program.machine for program in programs], iter(objects)
    codecs = loop.objects.codecs
    return load_world(text, machines, make=lambda _: next(unused), into=own, codecs=codecs)
