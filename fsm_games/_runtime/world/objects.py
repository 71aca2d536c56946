"""The objects of a world's game: its own data, its actors', and that of actors who have left."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any
from weakref import ref

from ..._core.callbacks.members import is_frozen
from ..._core.keep.image import Image, Names, Objects
from ..._core.keep.layouts import layout_of
from ..._core.program import Codecs, Program
from ..._core.timers.buffer import buffered
from ..._table.names import hint
from ..._table.problems import TableError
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
        # One that takes no weak reference is known by its class, or while another machine still
        # runs it, is held here.
        self._departed_classes: dict[type, _Programs] = {}
        self.half_gone: dict[int, tuple[Any, _Programs]] = {}
        self.data: Any = None
        self.keep: Names = ()
        self.codecs: Codecs = {}

    def set_data(self, data: Any, keep: Names) -> None:
        if keep and is_frozen(type(data)):
            raise TableError(["keep: it is for a mutable object, as in World(Game(), keep=...)"])
        for name in keep:
            if name.startswith("__") or not hasattr(data, name):
                cause = f"{name!r} is not an attribute of this {type(data).__name__}"
                raise TableError([f"keep: {cause}{hint(name, dir(data))}"])
        self.data, self.keep = data, keep

    # Coming and going

    def note(self, run: WorldRun) -> None:
        """Index a run by its data, when it joins or its data is replaced."""
        self._drop(run)
        run.known_data = run.data
        if self._runs is not None and _has_identity(run.data):
            self._runs.setdefault(id(run.data), []).append(run)

    def rewound(self, half_gone: dict[int, Any]) -> None:
        self._runs, self.half_gone = None, dict(half_gone)

    def _drop(self, run: WorldRun) -> None:
        key, run.known_data = id(run.known_data), None
        if self._runs is not None and run in self._runs.get(key, ()):
            self._runs[key].remove(run)
            if not self._runs[key]:
                del self._runs[key]

    def leave(self, run: WorldRun) -> None:
        self._drop(run)
        if run.program.keep:
            is_held = not type(run.data).__weakrefoffset__ and self.runs_of(id(run.data))
            self.add_departed(run.data, run.program, bool(is_held))
        elif id(run.data) in self.half_gone and not self.runs_of(id(run.data)):
            del self.half_gone[id(run.data)]

    def add_departed(self, data: Any, program: Program, is_still_run: bool = False) -> None:
        key, departed = id(data), self._departed
        if type(data).__weakrefoffset__:
            entry = departed.setdefault(key, (ref(data, lambda _: departed.pop(key, None)), {}))
            entry[1][program.chart.name] = program
        else:
            self._departed_classes.setdefault(type(data), {})[program.chart.name] = program
            _, earlier = self.half_gone.pop(key, (data, {}))
            if is_still_run:
                self.half_gone[key] = data, earlier | {program.chart.name: program}

    def swap(self, old: Program, new: Program) -> None:
        self.half_gone = {key: (data, dict(each)) for key, (data, each) in self.half_gone.items()}
        entries = *self._departed.values(), *self.half_gone.values()
        for programs in [*(each for _, each in entries), *self._departed_classes.values()]:
            if programs.get(old.chart.name) is old:
                del programs[old.chart.name]
                if new.keep:
                    programs[new.chart.name] = new

    # Who is who

    def runs_of(self, key: int) -> list[WorldRun]:
        if self._runs is None:
            self._runs = {}
            for run in self._members.values():
                run.known_data = None
                self.note(run)
        return [run for run in self._runs.get(key, ()) if id(run.data) == key]

    def find(self, key: int) -> Any:
        if key in self._departed:
            return self._departed[key][0]()
        if self.keep and key == id(self.data):
            return self.data
        is_unknown = self._runs is not None and key not in self._runs
        return None if is_unknown else next((run.data for run in self.runs_of(key)), None)

    def has(self, value: object) -> bool:
        return self.find(id(value)) is not None or type(value) in self._departed_classes

    def left_by(self, value: object) -> list[Program]:
        """The machines that kept this object, less those that still run it."""
        present = {run.program.chart.name for run in self.runs_of(id(value))}
        if id(value) in self._departed:
            programs = self._departed[id(value)][1]
        elif id(value) in self.half_gone:
            programs = self.half_gone[id(value)][1]
        elif present or value is self.data:
            return []
        else:
            programs = self._departed_classes.get(type(value), {})
        return [program for name, program in programs.items() if name not in present]

    def unclaimed_names(self, value: object) -> Iterable[Names]:
        return [program.keep for program in self.left_by(value)]

    # The whole game

    def image(self, more: Iterable[Any] = ()) -> Image:
        """All that is kept, as it is now."""
        return Image(self._roots(), self, more if self.keep else [self.data, *more], follow=True)

    def _roots(self) -> Iterator[tuple[Sequence[Any], Names]]:
        yield [self.data], self.keep
        by_program = defaultdict(list)
        for run in self._members.values():
            by_program[run.configuration.program].append(run.data)
        yield from ((owners, program.keep) for program, owners in by_program.items())
        for key in (*self._departed, *self.half_gone):
            for run in self.runs_of(key)[:1]:
                yield from (([run.data], names) for names in self.unclaimed_names(run.data))

    def departed(self) -> list[tuple[Any, Program]]:
        """Each object of the game that an actor has left, with that actor's machine."""
        if not self._departed and not self._departed_classes:
            return []
        # Beside what a snapshot copies, a save holds the other actors' data and held payloads.
        runs = self._members.values()
        more = [payload for run in runs for _, payload in run.memory.held]
        more += [timer.payload for run in runs for timer in buffered(run.memory.timers)]
        for run in runs:
            layout = layout_of(type(run.data))  # type: ignore[arg-type]
            if layout is not None and not run.program.keep:
                more += (*layout.items(run.data), *layout.attributes(run.data).values())
        objects = self.image(more).owners
        return [(each, program) for each in objects.values() for program in self.left_by(each)]

    def __getstate__(self) -> tuple[Any, ...]:
        living = [(found(), programs) for found, programs in list(self._departed.values())]
        departed = [(data, programs) for data, programs in living if data is not None]
        departed += self.half_gone.values()
        return self.data, self.keep, self.codecs, departed, self._departed_classes

    def carry_on(self, state: tuple[Any, ...]) -> None:
        """Take what `__getstate__` gave, in a copy of the world."""
        self.data, self.keep, self.codecs, departed, classes = state
        self._departed_classes = {kind: dict(programs) for kind, programs in classes.items()}
        for data, programs in departed:
            for program in programs.values():
                self.add_departed(data, program, is_still_run=True)


def _has_identity(data: object) -> bool:
    return not isinstance(data, int | float | str | bytes | tuple | frozenset | None)
