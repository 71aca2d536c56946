"""The objects of a world's game: its own data, its actors', and that of actors who have left."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any
from weakref import ref

from ..._core.callbacks.members import is_frozen
from ..._core.globals.baseline import note_baseline
from ..._core.keep.capture import Capture, Refusal
from ..._core.keep.helpers import AttachedHelper
from ..._core.keep.keeping import EVERYTHING, Keeping, explained
from ..._core.keep.known import layout_of, note_the_game
from ..._core.keep.layouts import Layout, Playing
from ..._core.keep.values import VALUE_CLASSES, passes_as_a_value
from ..._core.keep.walk import Objects, Walk, by_class
from ..._core.program import Program
from ..._core.timers.buffer import buffered
from ..._table.names import hint
from ..._table.problems import TableError
from ..holding import WORLDS, subject_of
from .world_run import WorldRun

_Programs = dict[str, Program]  # by the name of the table


class WorldObjects(Objects):
    """Tells which objects are actors' data, in constant time, so that copies stop at them."""

    def __init__(self, members: Mapping[int, WorldRun]) -> None:
        self._members = members
        # The runs by the id of their data. It is built when first needed, and then kept up.
        self._runs: dict[int, list[WorldRun]] | None = None
        # By id, for as long as the object lives. A tower may still aim at a creep that has died.
        self._departed: dict[int, tuple[ref[Any], _Programs]] = {}
        # An object that takes no weak reference is known by its class once its actors have left.
        self._departed_classes: dict[type, _Programs] = {}
        # While one machine has left such an object and another still runs it, it is held here.
        self.left_by_some: dict[int, tuple[Any, _Programs]] = {}
        self._has_lost_any = False
        self.data: Any = None
        self.keeping = EVERYTHING
        WORLDS.add(self)

    def set_data(self, data: Any, keeping: Keeping) -> None:
        if keeping.names == ():
            cause = "a World keeps all of its data by default, and keep=() would keep none of it"
            raise TableError([f"keep: {cause}; leave keep out, or give the world no data"])
        if keeping.names and keeping.ignored:
            raise TableError(["give keep or ignore, and not both"])
        if keeping.names and is_frozen(type(data)):
            raise TableError(["keep: it is for a mutable object, as in World(Game(), keep=...)"])
        for name in keeping.names or ():
            if name.startswith("__") or not hasattr(data, name):
                cause = f"{name!r} is not an attribute of this {type(data).__name__}"
                raise TableError([f"keep: {cause}{hint(name, dir(data))}"])
        self.data, self.keeping = data, keeping
        if not keeping.globals.has_a_baseline:
            note_the_game(type(data))
            note_baseline(keeping.globals, data)

    # Coming and going

    def note(self, run: WorldRun) -> None:
        """Index a run by its data, when it joins or its data is replaced."""
        self._drop(run)
        run.known_data = run.data
        if self._runs is not None and _has_identity(run.data):
            self._runs.setdefault(id(run.data), []).append(run)

    def rewound(self, left_by_some: dict[int, Any]) -> None:
        self._runs, self.left_by_some = None, dict(left_by_some)

    def _drop(self, run: WorldRun) -> None:
        key, run.known_data = id(run.known_data), None
        if self._runs is not None and run in self._runs.get(key, ()):
            self._runs[key].remove(run)
            if not self._runs[key]:
                del self._runs[key]

    def leave(self, run: WorldRun) -> None:
        self._drop(run)
        self._has_lost_any = True
        if is_an_entity(run.data):
            is_held = not type(run.data).__weakrefoffset__ and self.runs_of(id(run.data))
            self.add_departed(run.data, run.program, bool(is_held))

    def add_departed(self, data: Any, program: Program, is_still_run: bool = False) -> None:
        key, departed, self._has_lost_any = id(data), self._departed, True
        if type(data).__weakrefoffset__:
            entry = departed.setdefault(key, (ref(data, lambda _: departed.pop(key, None)), {}))
            entry[1][program.chart.name] = program
        elif type(data).__module__ not in ("builtins", "collections", "types"):
            self._departed_classes.setdefault(type(data), {})[program.chart.name] = program
            _, earlier = self.left_by_some.pop(key, (data, {}))
            if is_still_run:
                self.left_by_some[key] = data, earlier | {program.chart.name: program}

    def swap(self, old: Program, new: Program) -> None:
        some = self.left_by_some = {
            k: (data, dict(p)) for k, (data, p) in self.left_by_some.items()
        }
        entries = *self._departed.values(), *some.values()
        for programs in [*(each for _, each in entries), *self._departed_classes.values()]:
            if programs.get(old.chart.name) is old:
                del programs[old.chart.name]
                programs[new.chart.name] = new

    # Who is who

    def _index(self) -> dict[int, list[WorldRun]]:
        if self._runs is None:
            self._runs = {}
            for run in self._members.values():
                run.known_data = None
                self.note(run)
        return self._runs

    def runs_of(self, key: int) -> list[WorldRun]:
        return [run for run in self._index().get(key, ()) if id(run.data) == key]

    def find(self, key: int) -> Any:
        if key in self._departed:
            return self._departed[key][0]()
        if key == id(self.data):
            return self.data
        return next((run.data for run in self.runs_of(key)), None) if key in self._index() else None

    def among(self, kind: type, values: dict[int, Any]) -> Collection[int]:
        keys = values.keys()
        known = (keys & self._index().keys()) | (keys & {id(self.data)})
        return known | set(self.departed_among(kind, values))

    def departed_among(self, kind: type, values: dict[int, Any]) -> Collection[int]:
        if kind in self._departed_classes:
            return list(values)
        return values.keys() & self._departed.keys()

    def left_by(self, value: object) -> list[Program]:
        """The machines that ran this object, less those that still do."""
        present = {run.program.chart.name for run in self.runs_of(id(value))}
        if id(value) in self._departed:
            programs = self._departed[id(value)][1]
        elif id(value) in self.left_by_some:
            programs = self.left_by_some[id(value)][1]
        elif present or value is self.data:
            return []
        else:
            programs = self._departed_classes.get(type(value), {})
        return [program for name, program in programs.items() if name not in present]

    # The whole game

    def capture(
        self, more: Iterable[Any] = (), found: list[Any] | None = None, follows_links: bool = True
    ) -> Capture:
        """All that is kept, as it is now. `found` gains the objects that actors have left."""
        roots, departed = self.roots(), _Departed(self, [] if found is None else found)
        inside = Keeping.of_all([self.keeping, *(keeping for keeping, _ in roots)]).layout_inside
        walk = Walk(inside, departed, follows_links=follows_links)
        try:
            for (keeping, kind), values in roots.items():
                if keeping.is_whole and not is_an_entity(values[0]):
                    walk.add_values(values)
                else:
                    walk.add_roots(keeping.layout_of(kind), values)
            walk.add_values(more)
            return walk.finish()
        except Refusal as refusal:
            raise explained(refusal, self.each_root()) from None

    def roots(self) -> dict[tuple[Keeping, type], list[Any]]:
        by_program: dict[Program, list[Any]] = defaultdict(list)
        for run in self._members.values():
            by_program[run.configuration.program].append(run.data)
        for key in (*self._departed, *self.left_by_some):
            for run in self.runs_of(key)[:1]:
                for program in self.left_by(run.data):
                    by_program[program] += [run.data] * bool(program.keeping.names)
        roots: dict[tuple[Keeping, type], list[Any]] = defaultdict(list)
        of_actors = ((program.keeping, values) for program, values in by_program.items())
        for keeping, values in [(self.keeping, [self.data]), *of_actors]:
            for kind, alike in by_class(values).items():
                if kind not in VALUE_CLASSES:
                    roots[keeping, kind] += alike
        return roots

    def each_root(self) -> list[tuple[Any, Keeping]]:
        return [(each, keeping) for (keeping, _), values in self.roots().items() for each in values]

    def departed(self) -> tuple[list[tuple[Any, Program]], list[Any]]:
        """What has left and is still referred to: objects, each with its machine, and runs."""
        if not self._has_lost_any:
            return [], []
        leavers: dict[Any, None] = {}
        while True:
            # Beside what a snapshot copies, a save holds the payloads that wait.
            runs, found = [*self._members.values(), *leavers], list[Any]()
            more = [payload for run in runs for _, payload in run.memory.held]
            more += [timer.payload for run in runs for timer in buffered(run.memory.timers)]
            capture = self.capture(
                [*more, *(run.data for run in leavers)], found, follows_links=False
            )
            handles = (
                each.actor if isinstance(each, AttachedHelper) else each
                for each in capture.references.values()
            )
            subjects = (subject_of(each) for each in handles if isinstance(each, Playing))
            new = [run for run in subjects if run not in leavers and self._has_left(run)]
            if not new:
                break
            leavers |= dict.fromkeys(new)
        present = {
            id(each): each for each in (self.data, *(run.data for run in self._members.values()))
        }
        everyone = [*found, *present.values()]
        return [(each, p) for each in everyone for p in self.left_by(each)], list(leavers)

    def _has_left(self, run: object) -> bool:
        is_ours = isinstance(run, WorldRun) and run.loop.objects is self
        return is_ours and self._members.get(run.id) is not run  # type: ignore[attr-defined]

    def __getstate__(self) -> tuple[Any, ...]:
        living = [(found(), programs) for found, programs in list(self._departed.values())]
        departed = [(data, programs) for data, programs in living if data is not None]
        departed += self.left_by_some.values()
        return self.data, self.keeping, departed, self._departed_classes

    def carry_on(self, state: tuple[Any, ...]) -> None:
        """Take what `__getstate__` gave, in a copy of the world."""
        self.data, self.keeping, departed, classes = state
        self._departed_classes = {kind: dict(programs) for kind, programs in classes.items()}
        self._has_lost_any = bool(classes)
        for data, programs in departed:
            for program in programs.values():
                self.add_departed(data, program, is_still_run=True)


class _Departed(Objects):
    """A world's walk keeps of an object that an actor has left what that actor's machine kept."""

    def __init__(self, objects: WorldObjects, found: list[Any]) -> None:
        self._objects, self._found = objects, found
        self.find = objects.find  # type: ignore[method-assign]
        self.among = objects.departed_among  # type: ignore[method-assign]

    def layouts_of(self, value: object) -> Sequence[Layout]:
        self._found.append(value)
        keepings = dict.fromkeys(each.keeping for each in self._objects.left_by(value))
        return [each.layout_of(type(value)) for each in keepings]


def is_an_entity(data: object) -> bool:
    """Tell whether data is an object that changes in place, and so stays the same one."""
    layout = layout_of(type(data))
    if layout is not None and layout.duplicate:
        return False
    return not (layout and layout.is_frozen) and not passes_as_a_value(data)


def _has_identity(data: object) -> bool:
    return not isinstance(data, int | float | str | bytes | tuple | frozenset | None)
