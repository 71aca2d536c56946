"""`check_rewind`: find what a rewind or a load does not put back."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from ._core.errors import SaveError, as_save_error
from ._core.globals import dice
from ._core.globals.sharing import Code
from ._core.globals.watch import Watch
from ._core.globals.what_if import name_to_ignore, path_of
from ._core.keep.content import Content, Identity, children_of
from ._core.keep.keeping import Keeping
from ._core.keep.known import is_resource
from ._core.keep.libraries.pygame import PICTURE, pixels_of
from ._core.keep.parts import Children, is_computed, set_quietly
from ._runtime.actor import Actor, run_of
from ._runtime.snapshot import present_value
from ._runtime.world.moment import WorldSnapshot, moment_in
from ._runtime.world.scheduler import scheduler_of
from ._runtime.world.world import World
from ._saves.world.loader import Hooks, WorldLoader, parsed_world
from ._saves.world.writer import WorldWriter
from ._table.names import printable
from ._table.parts import as_tuple

Inventory = dict[str, Any]  # a token by path, which starts with `.Class@whose|`
_MOST_LISTED = 30


def check_rewind(
    world: World,
    play: Callable[[World], object],
    *,
    ignore: str | Iterable[str] = (),
    saves: bool = True,
    on_load: Callable[[Any], object] | None = None,
) -> None:
    """For a game's tests: play, rewind, and play again; then load a save, and play that.

    Raises a `ValueError` that lists each attribute that the rewind did not put back, kept or not,
    and each that differs between the plays. The world is left rewound.

    Args:
        world: The game, at any moment.
        play: Plays the world that it is given, the same way each time.
        ignore: Attributes that are no part of the game, such as `fps`. Resources need no mention.
        saves: False for a game that is never saved. Otherwise it is an error if it cannot be.
        on_load: As for `load_world`.
    """
    ignored = set(as_tuple(ignore))
    _give_each_its_defaults(world)
    at_the_start, start = _inventory(world, ignored), world.snapshot()
    load = _saved(world, on_load) if saves else None

    watches, modules = _watches(world, start, ignored)
    dice_states = []

    def played() -> Inventory:
        play(world)
        dice_states.append(dice.state_of(modules))
        return _inventory(world, ignored)

    try:
        first = played()
        world.restore(start)
        faults = _faults("is not put back by a rewind", at_the_start, _inventory(world, ignored))
        faults = _faults("differs when the same play is repeated", first, played()) | faults
        faults = _changed_globals(watches) | faults
        if dice_states[0] != dice_states[1] and (faults or _rules_draw(world, start)):
            drawn = " and ".join(sorted(modules))
            faults = {
                "": f"play draws from the module {drawn}, which no rewind puts back; {dice.ADVICE}"
            } | faults
        if load is not None and not faults:
            load()
            faults = _faults("differs when a loaded save is played", first, played())
    finally:
        _changed_globals(watches)
        world.restore(start)
    if faults:
        lines = [f"  {printable(line)}" for line in faults.values()]
        lines[_MOST_LISTED:] = [f"  and {len(lines) - _MOST_LISTED} more"] * (
            len(lines) > _MOST_LISTED
        )
        advice = (
            "If it is part of the game, keep it in the data of an actor or of the world, with what "
            "it depends on, such as a Random. If it is not, name it in ignore=."
        )
        raise ValueError("\n".join(["the game does not rewind whole:", *lines, advice]))


def _keepings(world: World) -> list[Keeping]:
    loop = scheduler_of(world)
    return [loop.objects.keeping, *(program.keeping for program in loop.programs)]


def _watches(world: World, start: WorldSnapshot, ignored: set[str]) -> tuple[list[Watch], set[str]]:
    """Watch the globals that are outside the data. Also return the modules that play draws from."""
    capture, keepings = moment_in(start).capture, _keepings(world)
    inside = set(map(id, capture.values()))

    def ignores(kind: type | None, name: str) -> bool:
        is_listed = name in ignored or f"{getattr(kind, '__name__', '')}.{name}" in ignored
        return is_listed or any(each.ignores(kind, name) for each in keepings)

    found = (each.globals for each in keepings)
    reaches = [each.of_any_call(Code.of(capture)) for each in found]
    watches = [Watch(reach, ignores, inside).add_variables() for reach in reaches]
    return watches, set[str]().union(*(reach.dice for reach in reaches))


def _rules_draw(world: World, start: WorldSnapshot) -> bool:
    code = Code.of(moment_in(start).capture)
    return any(each.globals.of_the_rules(code).dice for each in _keepings(world))


def _changed_globals(watches: list[Watch]) -> dict[str, str]:
    """Put back each global that play has changed, and return a line for it."""
    places = [place for watch in watches for place in watch.put_back()]
    cause = "is in a global that play changes, and no rewind or save covers that"
    return {str(name_to_ignore(each)): f"{path_of(each)} {cause}" for each in places}


def _give_each_its_defaults(world: World) -> None:
    """A rewind turns a class's default for a name in `keep` into the object's own attribute."""
    for data, keeping in scheduler_of(world).objects.each_root():
        for name in keeping.names or ():
            if not is_computed(data, name):
                set_quietly(data, name, getattr(data, name))


def _saved(world: World, on_load: Callable[[Any], object] | None) -> Callable[[], None]:
    """Save it now, and return the function that loads that."""
    try:
        writer = WorldWriter(scheduler_of(world))
        version, saved = parsed_world(writer.text())
    except SaveError as error:
        raise SaveError(f"{error}\nIf the game is never saved, pass saves=False.") from None
    machines = [program.machine for program in writer.programs]
    hooks = Hooks(on_load, known={} if on_load else writer.objects)

    def load() -> None:
        with as_save_error("the world's save does not load"):
            WorldLoader(world, version, machines, hooks).load(saved)

    return load


def _inventory(world: World, ignored: set[str]) -> Inventory:
    loop = scheduler_of(world)
    roots = [(f"{type(world.data).__name__}@the world's data|", world.data)]
    roots += [(f"{type(r.data).__name__}@actor {r.id}|", r.data) for r in loop.members.values()]
    keepings = [loop.objects.keeping, *(run.program.keeping for run in loop.members.values())]
    skipped = ignored.union(*(each.ignored for each in set(keepings)))
    inside = Keeping.of_all(keepings).layout_inside

    def look(value: object) -> Children | None:
        return roots if value is roots else children_of(value, inside(type(value)))

    content = Content(roots, None, True, look, skipped)
    found = {
        path: pixels_of(value) or (_by_name(value) if type(token) is Identity else token)
        for path, (value, token) in content.by_path().items()
        if not is_resource(type(value)) or path.endswith(f".{PICTURE}")
    }
    for actor in world:
        configuration, _, memory = present_value(run_of(actor), None)
        found[f".Actor@actor {actor.id}|.states"] = configuration.leaves
        timers = [(due, timer[:5]) for due, timer in memory.timers]
        found[f".Actor@actor {actor.id}|.timers"] = timers, actor.speed
    return found


def _by_name(value: object) -> object:
    """Return a token to compare an actor or a function by, since each play makes its own."""
    return type(value), value.id if isinstance(value, Actor) else getattr(value, "__name__", None)


def _faults(what: str, one: Inventory, other: Inventory) -> dict[str, str]:
    """Describe the differences, once for each attribute of each class."""
    faults: dict[str, str] = {}
    for key in one | other:
        if one.get(key, one) != other.get(key, other):
            label, _, path = key[1:].partition("|")
            kind, _, whose = label.partition("@")
            attribute = "".join(re.findall(r"^.[^.\[]*", path))
            faults.setdefault(kind + attribute, f"{kind}{path} {what} ({whose})")
    return faults
