from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Generic, Literal, Never, TypeAlias, cast

import transitions

from .._core.callbacks.payloads import NOTHING, packed
from .._core.errors import as_save_error
from .._core.keep.captured import hold
from .._core.keep.keeping import Codecs, Keeping
from .._core.keep.values import is_value
from .._core.program import Program
from .._core.step.planner import Planner
from .._core.step.random_state import Seed
from .._runners.compiled import CompiledRunner
from .._runners.on_transitions import MachineClass, TransitionsRunner
from .._table.names import Name, renaming
from .._table.parts import Data
from .._table.problems import TableWarning
from .._table.table import Table
from .actor import Actor, enter_initial_states, new_actor, run_of
from .attach.attached import Attached
from .attach.checks import check_attachable, refuse_timers_on_a_row
from .attach.helpers import states_named
from .holding import objects_around
from .listeners import changed
from .loop import LiveRun, Loop
from .pure_step import Stepper
from .snapshot import Dealt, Snapshot, as_snapshot, value_at, value_for, value_of
from .world.scheduler import Scheduled, Scheduler, scheduler_of

if TYPE_CHECKING:
    # No value has this type. Mypy solves parameters that mention a Callable last, so `data_type`
    # sets Data before a table of names, which is a Table, can blur it.
    _Last: TypeAlias = tuple[Never, Callable[[Data], None]]


class Planners:
    """A program's planners: one for each way of running it."""

    def __init__(self, program: Program, runner: Literal["compiled"] | MachineClass | None) -> None:
        self.program = program
        self.pure = Planner(program, CompiledRunner())
        self.in_a_world = self.alone = Planner(program, CompiledRunner(), self.pure)
        chosen: list[Any] = [] if runner is None or runner == "compiled" else [runner]
        self.on_transitions = TransitionsRunner(program, *chosen)
        if runner != "compiled":
            self.alone = Planner(program, self.on_transitions, self.pure)
        if chosen:
            self.in_a_world = self.alone
            _ = self.on_transitions.engine  # so that a class that will not do is refused now


class Machine(Generic[Data]):
    """A table, ready to run. It is immutable, and shared by all its actors on any thread.

    A callback that cannot run raises `TableError`. The table's warnings are `TableWarning`s.

    Args:
        table: The states and the rows.
        data_type: The class of the data. Callbacks that are given by name are its attributes.
        runner: By default `transitions` fires a lone actor's rows, and a world's run compiled.
            `"compiled"` runs all compiled, and a flat transitions class runs all on that class.
        ignore: What to leave out everywhere: an attribute of the data, such as `"fps"`; one
            of every object of a class, such as `"Timer.func"`; or a global, such as `"CACHE"`.
        keep: The only attributes that they hold. By default they hold all.
        codecs: For a class that cannot be saved as it is, a pair of functions: to JSON, and back.
        cosmetic_effects: True promises that no effect changes what the rules read, or sends an
            event. What-ifs may then skip effects.
        atomic: Whether a step that raises undoes what its updates did to objects. That has a cost
            at each update, so by default it is True for a lone actor, and False in a `World`.
    """

    def __init__(
        self,
        table: Table[Data] | _Last[Data],
        data_type: type[Data] | None = None,
        *,
        runner: Literal["compiled"] | MachineClass | None = None,
        ignore: str | Iterable[str] = (),
        keep: str | Iterable[str] | None = None,
        codecs: Codecs | None = None,
        cosmetic_effects: bool = False,
        atomic: bool | None = None,
    ) -> None:
        if not isinstance(table, Table):
            raise TypeError(f"Machine takes a Table, not {type(table).__name__}")
        program = Program(
            table, data_type, Keeping.of(keep, ignore, codecs), cosmetic_effects, atomic
        )
        self._planners = Planners(program, runner)
        self._planners.program.machine = self
        for warning in table.warnings:
            warnings.warn(str(warning), TableWarning, stacklevel=2)

    @property
    def table(self) -> Table[Data]:
        """The table that it was built from."""
        return self._planners.program.table

    @property
    def data_type(self) -> type[Data] | None:
        """The class of the data: the one that was given, or that of the table's own data."""
        return self._planners.program.data_type  # type: ignore[no-any-return]

    @property
    def engine(self) -> transitions.Machine:
        """The flat `transitions` machine whose states are the leaves. It is built on first use."""
        return self._planners.on_transitions.engine

    def start(self, data: Data | None = None, *, seed: Seed = None) -> Actor[Data]:
        """Make an actor and enter the initial states, with their callbacks.

        Args:
            data: The actor's own object or value. By default, the table's declared data, or None.
            seed: The same one gives the same random draws. Without one, each run differs.
        """
        planner = self._planners.alone
        value = (
            planner.initial_configuration,
            planner.program.first_data(data),
            planner.program.first_memory(seed),
        )
        actor: Actor[Data] = new_actor(LiveRun, value, Loop())
        enter_initial_states(actor)
        return actor

    def resume(self, snapshot: Snapshot[Data]) -> Actor[Data]:
        """Make an actor that carries on from `snapshot`. No callbacks run."""
        return new_actor(LiveRun, value_for(self._planners.alone, snapshot), Loop())

    def attach(
        self,
        obj: Data,
        *,
        attribute: str = "state",
        world: Scheduled | None = None,
        seed: Seed = None,
    ) -> Actor[Data]:
        """Make an actor for an object, and treat that as `transitions` treats a model.

        The object gains `jump()`, `may_jump()`, `is_ducking()` and `trigger(name)`.

        Args:
            obj: The actor's data.
            attribute: The one that always names the state. If it names one already, or comes to
                name another, the actor goes there, with no callbacks.
            world: One for the actor to join.
            seed: As for `start`.
        """
        program = self._planners.program
        check_attachable(program, obj, attribute)
        refuse_timers_on_a_row(program, obj)
        loop = Loop() if world is None else scheduler_of(world)
        planner = self._planners.alone if world is None else self._planners.in_a_world
        loop.get_ready()
        memory = (
            loop.next_memory(program)
            if isinstance(loop, Scheduler) and seed is None
            else program.first_memory(seed)
        )
        named = states_named(program.chart, obj, attribute)
        if is_new := named is None or named == "":
            value = planner.initial_configuration, obj, memory
        else:
            value = value_at(planner, named, obj, memory)
        actor: Actor[Data] = new_actor(Attached, value, loop)
        run = cast(Attached, run_of(actor))
        run.attach(actor, attribute)
        loop.has_attached = True
        if isinstance(loop, Scheduler):
            loop.join(run, actor)
        if is_new:
            enter_initial_states(actor)
        else:
            changed(run, None)
        return actor

    def initial(self, data: Data | None = None, *, seed: Seed = None) -> Snapshot[Data]:
        """Return where `start(data, seed=seed)` would leave an actor. Effects do not run."""
        held, memory = self._as_held(data), self._planners.program.first_memory(seed)
        value = Stepper(self._planners.pure).start(held, memory)
        if seed is not None or value[2].random_state == memory.random_state:
            return as_snapshot(value)
        dealt: Any = as_snapshot(value, Dealt)
        dealt.undealt = held
        return dealt  # type: ignore[no-any-return]

    def at(self, states: Name | Iterable[Name], data: Data | None = None) -> Snapshot[Data]:
        """Return a snapshot in any state, with fresh timers. No callbacks run.

        Args:
            states: One name, or one for each region that is not to be in its initial state.
            data: As for `start`.
        """
        memory = self._planners.program.first_memory(None)
        return as_snapshot(value_at(self._planners.pure, states, self._as_held(data), memory))

    def step(
        self,
        snapshot: Snapshot[Data],
        trigger: object,
        payload: object = NOTHING,
        *args: object,
        **kwargs: object,
    ) -> Snapshot[Data]:
        """Return the snapshot after an event. Guards and updates run, on copies; effects do not.

        Args:
            snapshot: Where to go from. It stays as it is.
            trigger: As for `Actor.send`; or `tick()`, to pass time.
            payload: As for `Actor.send`; or for `tick()`, the seconds.
        """
        if args or kwargs:
            payload = packed(payload, args, kwargs)
        elif payload is NOTHING:
            payload = None
        planner = self._planners.pure
        if (
            type(snapshot) is not Snapshot
            or (given := value_of(snapshot))[0].planner is not planner
        ):
            given = value_for(planner, snapshot)
        try:
            stepper = planner.idle_steppers.pop()
        except IndexError:
            stepper = Stepper(planner)
        before = stepper.settled(given) if given[0].is_unsettled else given
        if (after := stepper.step(before, trigger, payload)) is None:
            stepper.raise_if_invalid(after := before, trigger, payload)
        planner.idle_steppers.append(stepper)
        return snapshot if after is given else as_snapshot(after)

    def adopt(
        self, snapshot: Snapshot, renamed: Mapping[Any, Name] | None = None
    ) -> Snapshot[Data]:
        """Carry a snapshot over to this table, as saving and loading would.

        Args:
            snapshot: One of an earlier form of the table.
            renamed: Old names of states and triggers, with the new ones.
        """
        from .._core.migration import adopted

        if not isinstance(snapshot, Snapshot):
            raise TypeError(f"expected a Snapshot, not {type(snapshot).__name__}")
        with as_save_error("the snapshot does not fit the machine"):
            return as_snapshot(adopted(self._planners.pure, value_of(snapshot), renaming(renamed)))

    def _as_held(self, data: Data | None) -> Any:
        program = self._planners.program
        data = program.first_data(data)
        return data if is_value(data) else hold(data, program.keeping, objects_around(data))

    def __repr__(self) -> str:
        data = f" on {self.data_type.__name__}" if self.data_type else ""
        return f"<Machine{data} of {repr(self.table)[1:]}"

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._planners.program.machine = self

    def __deepcopy__(self, memo: object) -> Machine[Data]:
        return self

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        from .._diagram.notebook import mime_bundle  # only Jupyter comes here

        return mime_bundle(self._planners.program.chart, ())


def machine_of(program: Program) -> Machine:
    """A machine for a program that the library has made itself."""
    machine: Machine = Machine.__new__(Machine)
    machine.__setstate__({"_planners": Planners(program, None)})
    return machine


def planners_of(machine: Machine) -> Planners:
    if not isinstance(machine, Machine):
        raise TypeError(f"expected a Machine, not {type(machine).__name__}")
    return machine._planners  # noqa: SLF001
