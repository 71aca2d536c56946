"""`track`, and the run that follows a stock machine's model."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from threading import get_ident
from typing import Any

import transitions

from .._core.callbacks.payloads import NOTHING, packed
from .._core.errors import EngineError
from .._core.keep.keeping import Codecs, Keeping
from .._core.outcome import FIRED, REFUSED
from .._core.step.memory import BLANK, Memory
from .._core.step.run import Configuration, Plan, Value
from .._runtime.actor import Actor, Followed
from .._runtime.holding import note_as_taken, restored
from .._runtime.listeners import replaced
from .._runtime.loop import LiveRun, Loop
from .._runtime.machine import Machine
from .._runtime.snapshot import Snapshot, value_for, value_of
from .._runtime.step_record import Step
from .._table.names import Name
from .adapter import Adapter
from .hook import Firing, listen_to

_LOG = logging.getLogger("fsm_games")


def track(
    machine: transitions.Machine,
    model: object = None,
    *,
    ignore: str | Iterable[str] = (),
    keep: str | Iterable[str] | None = None,
    codecs: Codecs | None = None,
) -> Tracker:
    """Give undo, saves, diagrams and the live page to a program that stock goes on running.

    The result has `state`, `states`, `is_in`, `data`, `machine`, `snapshot`, `restore`, `listen`
    and `close`. `diagram`, `watch` and `record` take it.

    Args:
        machine: Any machine of `transitions`. Nothing about its play changes.
        model: The one to follow. It may be left out if the machine has only one.
        ignore: Attributes of the model that snapshots leave out.
        keep: The only attributes that snapshots hold. By default they hold all.
        codecs: As for `Machine`.
    """
    if not isinstance(machine, transitions.Machine):
        raise TypeError(f"track takes a transitions.Machine, not {type(machine).__name__}")
    if model is None and len(machine.models) != 1:
        count = len(machine.models)
        raise ValueError(f"the machine has {count} models; say which, as in track(machine, model)")
    model = machine.models[0] if model is None else model
    new_adapter = partial(Adapter, machine, type(model), Keeping.of(keep, ignore, codecs))
    return Tracker(_TrackedRun(machine, model, new_adapter))


class Tracker(Followed):
    """One model of a stock machine. Its states are named as stock names them."""

    def __init__(self, run: _TrackedRun, /) -> None:
        self._run, self._actor = run, run.actor
        self._stop = listen_to(run.stock, run.data, run.hear)

    @property
    def machine(self) -> Machine:
        """Our machine for the stock one as it is now, for `dump_snapshot` and `load_snapshot`."""
        with self._run.locked():
            return self._run.adapter.machine

    @property
    def data(self) -> Any:
        """The model."""
        return self._run.data

    @property
    def state(self) -> Name:
        """The innermost state that holds all the active ones."""
        with self._run.locked():
            return self._names([self._actor.state])[0]

    @property
    def states(self) -> tuple[Name, ...]:
        """The innermost active states."""
        with self._run.locked():
            return self._names(self._actor.states)

    def _names(self, states: Iterable[Name]) -> tuple[Name, ...]:
        adapter, chart = self._run.adapter, self._run.program.chart
        return tuple([adapter.name_of(node) for node in filter(None, map(chart.find, states))])

    def is_in(self, state: Name) -> bool:
        """Tell whether `state` is active, at any depth."""
        with self._run.locked():
            return all(map(self._run.is_in, self._run.adapter.nodes_in(state)))

    def snapshot(self) -> Snapshot:
        """The model's state and its data."""
        with self._run.locked():
            return self._actor.snapshot()

    def restore(self, snapshot: Snapshot) -> None:
        """Put the model back as it was in `snapshot`. No callbacks run."""
        with self._run.locked():
            self._run.restore(snapshot)

    def listen(self, listener: Callable[[Step], object]) -> Callable[[], None]:
        """Call `listener` with a `Step` as each event ends. Returns a function that stops it.

        If the listener raises, that is logged, and the program goes on.
        """
        return self._run.listen(listener)

    def close(self) -> None:
        """Stop hearing the model's events."""
        self._stop()

    def __deepcopy__(self, memo: object) -> None:
        """A model that holds its tracker still copies and pickles. The copy has None there."""

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, ("", "no tracker", None)


class _TrackedRun(LiveRun):
    def __init__(self, stock: Any, model: object, new_adapter: Callable[[], Adapter]) -> None:
        self.stock, self.attribute, self._new_adapter = stock, stock.model_attribute, new_adapter
        self.adapter = new_adapter()
        if not hasattr(model, stock.model_attribute):
            raise ValueError(f"this {type(model).__name__} has no {stock.model_attribute!r} yet")
        where = self.adapter.configuration(getattr(model, stock.model_attribute))
        super().__init__(where, model, BLANK, Loop())
        self.loop.has_attached, self._actor = True, Actor(self)
        note_as_taken(model)

    @property
    def actor(self) -> Any:
        return self._actor

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Take a `LockedMachine`'s locks, unless this thread has them. Then catch up."""
        contexts = vars(self.stock).get("model_context_map", {}).get(id(self.data))
        contexts = contexts or vars(self.stock).get("machine_context", ())
        with ExitStack() as stack:
            if not any(getattr(each, "current", None) == get_ident() for each in contexts):
                for each in contexts:
                    stack.enter_context(each)
            self.refresh(None)
            yield

    def refresh(self, caller: object) -> None:
        """`set_state` moves a model with no event, and a machine may gain states and rows."""
        if self.adapter.is_stale:
            self.adapter = self._new_adapter()
        self._follow()

    def _follow(self) -> None:
        self.configuration = self.adapter.configuration(getattr(self.data, str(self.attribute)))

    def hear(self, event: Any, firings: list[Firing]) -> None:
        if not self.listeners or event.event is None:  # a nested machine has no such trigger
            return
        with self._sparing_the_program():
            if not all(map(self.adapter.knows, firings)):
                self.refresh(None)
            self._follow()
            payload = packed(next(iter(event.args), NOTHING), event.args[1:], dict(event.kwargs))
            plan = Plan(event.event.name, lambda *_: (), ())
            outcome = FIRED if firings else REFUSED
            fired = list(map(self.adapter.microstep, firings))
            self.loop.report(self, plan, payload, outcome, fired, event.error)

    @contextmanager
    def _sparing_the_program(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.loop.open_backlog().add_error(self, error)
        backlog, self.loop.backlog = self.loop.backlog, None
        for _, raised in backlog.errors if backlog else ():
            _LOG.error("a listener of a tracked machine failed", exc_info=raised)

    def restore(self, snapshot: Snapshot) -> None:
        for node, state in self.adapter.states.items():
            if getattr(state, "timeout", 0) or getattr(state, "retries", 0):
                cause = f"stock keeps a Timeout's timer or a Retry's count for {node.key!r}"
                raise EngineError(f"it cannot be restored: {cause}, and that cannot be rewound")
        self.become(*self._value_in(snapshot))
        with self._sparing_the_program():
            replaced(self, None)

    def _value_in(self, snapshot: Snapshot) -> Value:
        if not isinstance(snapshot, Snapshot) or not value_of(snapshot)[0].program.tracking:
            return value_for(self.configuration.planner, snapshot)
        # It may be from before the machine gained states, so it goes by their names.
        return self.adapter.among(snapshot.states), *value_of(snapshot)[1:]

    def become(self, configuration: Configuration, data: Any, memory: Memory) -> None:
        value = self.adapter.value_of(configuration.leaves)
        # The state goes first, since a property may note in the data that it was set.
        setattr(self.data, str(self.attribute), value)
        restored(data, memory, self)
        self.configuration = configuration
        if graph := vars(self.stock).get("model_graphs", {}).get(id(self.data)):
            graph.reset_styling()
            graph.set_node_style(value, "active")
