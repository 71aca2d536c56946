"""The run behind a tracker. It takes no steps, and only follows those of the model."""

from __future__ import annotations

import json
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from threading import get_ident
from typing import Any
from weakref import WeakSet, finalize

from .._converting.reader import top_of
from .._core.callbacks.payloads import NOTHING, packed
from .._core.errors import EngineError, as_save_error, uninterrupted
from .._core.keep.captured import Captured
from .._core.keep.keeping import Keeping
from .._core.outcome import FIRED, REFUSED
from .._core.step.memory import BLANK, Memory
from .._core.step.run import Configuration, Value
from .._runtime.actor import Actor
from .._runtime.holding import note_as_taken, restored
from .._runtime.listeners import NOBODY, Listeners, publish, with_listener
from .._runtime.loop import LiveRun, Loop
from .._runtime.snapshot import Snapshot, value_for, value_of
from .._runtime.step_record import RESTORE, Step
from .._table.chart import states_around
from .adapter import Adapter
from .graph_styles import graph_of, light_only, styles_of
from .hook import Follower, Progress, follow

_LOG = logging.getLogger("fsm_games")
_SECONDS_BETWEEN_LOOKS = 0.1  # for rows that were removed, which no event tells of


class TrackedRun(LiveRun):
    """Follows one model. Its `listeners` are recorders and pages, and users' are apart."""

    def __init__(self, original: Any, model: object, keeping: Keeping) -> None:
        self._original, self.attribute = original, original.model_attribute
        self._new_adapter = partial(Adapter, original, top_of(original), model, keeping)
        self.adapter = self._new_adapter()
        if not hasattr(model, original.model_attribute):
            raise ValueError(f"this {type(model).__name__} has no {original.model_attribute!r} yet")
        where = self.adapter.configuration(getattr(model, original.model_attribute))
        super().__init__(where, model, BLANK, Loop())
        self.loop.has_attached, self._actor = True, Actor(self)
        self._began_at, self._looked_at = time.monotonic_ns(), 0.0
        self._users: Listeners = NOBODY  # they get each step as its event ends
        self._published = WeakSet[Progress]()  # to the recorders and pages, before their end
        self._styles: dict[int, Callable[[Any], None]] = {}  # by the id of a snapshot's data
        self._stop: Callable[[], None] | None = None
        self._is_closed = False
        note_as_taken(model)

    @property
    def actor(self) -> Any:
        return self._actor

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Take a `LockedMachine`'s locks, unless this thread has them. Then catch up."""
        contexts = vars(self._original).get("model_context_map", {}).get(id(self.data))
        contexts = contexts or vars(self._original).get("machine_context", ())
        with ExitStack() as stack:
            if not any(getattr(each, "current", None) == get_ident() for each in contexts):
                for each in contexts:
                    stack.enter_context(each)
            self.refresh(None)
            yield

    def refresh(self, caller: object) -> None:
        """Catch up with what no event reports: `set_state`, and changed states or rows."""
        self._looked_at = time.monotonic()
        if self.adapter.is_stale:
            self.adapter = self._new_adapter()
        self._follow()

    def _follow(self) -> None:
        self.configuration = self.adapter.configuration(getattr(self.data, str(self.attribute)))

    def _move_the_clock_to(self, moment: int) -> None:
        self.loop.now = max(self.loop.now, (moment - self._began_at) * 1000)

    # Listening

    def listen(self, listener: Callable[[Step], object]) -> Callable[[], None]:
        return self._listen("listeners", listener)

    def listen_to_ends(self, listener: Callable[[Step], object]) -> Callable[[], None]:
        return self._listen("_users", listener)

    def _listen(self, group: str, listener: Callable[[Step], object]) -> Callable[[], None]:
        def put(listeners: Listeners) -> None:
            setattr(self, group, listeners)
            self._hook_if_needed()

        return with_listener(listener, lambda: getattr(self, group) or NOBODY, put)

    def close(self) -> None:
        self._is_closed = True
        self._hook_if_needed()

    def _hook_if_needed(self) -> None:
        """Hook the machine only while someone listens, so that an idle tracker can be freed."""
        is_needed = bool(self.listeners or self._users) and not self._is_closed
        if is_needed and self._stop is None:
            self.adapter.set_finalize_apart()
            self._stop = follow(self._original, self.data, Follower(self._on_event))
        elif not is_needed and self._stop is not None:
            self._stop()
            self._stop = None

    def _on_event(self, progress: Progress) -> None:
        event, moves, was_published = progress.event, progress.moves(), progress in self._published
        if event.event is None:  # a nested machine has no such trigger
            return
        with self._sparing_the_program():
            is_time = time.monotonic() - self._looked_at > _SECONDS_BETWEEN_LOOKS
            if is_time or not all(map(self.adapter.knows, moves)):
                self.refresh(None)
            self._follow()
            self._move_the_clock_to(progress.began_at)
            payload = packed(next(iter(event.args), NOTHING), event.args[1:], dict(event.kwargs))
            tools, users = self.listeners or NOBODY, self._users if progress.is_over else NOBODY
            name, fired = event.event.name, list(map(self.adapter.microstep, moves))
            if was_published and tools and progress.is_over and event.error:
                publish(self, tools, name, payload, REFUSED, (), event.error)
            if listeners := users if was_published else tools + users:
                outcome = FIRED if fired else REFUSED
                publish(self, listeners, name, payload, outcome, fired, event.error)
            self._published.add(progress)

    @contextmanager
    def _sparing_the_program(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.loop.open_backlog().add_error(self, error)
        backlog, self.loop.backlog = self.loop.backlog, None
        for _, raised in backlog.errors if backlog else ():
            _LOG.error("a listener of a tracked machine failed", exc_info=raised)

    # Snapshots

    def snapshot(self) -> Snapshot:
        snapshot = self._actor.snapshot()
        captured, graph = value_of(snapshot)[1], graph_of(self._original, self.data)
        if graph and type(captured) is Captured:
            self._styles[id(captured)] = styles_of(graph)
            finalize(captured, self._styles.pop, id(captured))
        return snapshot

    def save(self) -> str:
        from .._saves.saves import dump_snapshot  # pydantic is slow to import

        self._refuse_a_timer(self.configuration, "saved")
        return dump_snapshot(self.adapter.machine, self._actor.snapshot())

    def restore(self, snapshot: Snapshot) -> None:
        value = self._value_in(snapshot)
        self._refuse_a_timer(self.configuration, "restored")
        self._refuse_a_timer(value[0], "restored")
        uninterrupted(partial(self.become, *value))
        self._move_the_clock_to(time.monotonic_ns())
        with self._sparing_the_program():
            if listeners := (self.listeners or NOBODY) + self._users:
                publish(self, listeners, RESTORE, None, FIRED)

    def _refuse_a_timer(self, configuration: Configuration, verb: str) -> None:
        chart = configuration.program.chart
        for node in states_around(chart.leaves_in(configuration.leaves), chart.root):
            state = self.adapter.states.get(node)
            if getattr(state, "timeout", 0) or getattr(state, "retries", 0):
                cause = f"{node.key!r} has a Timeout's timer or a Retry's count"
                raise EngineError(f"it cannot be {verb}: {cause}, which we cannot rewind")

    def _value_in(self, snapshot: Snapshot) -> Value:
        if not isinstance(snapshot, Snapshot) or not value_of(snapshot)[0].program.tracking:
            return value_for(self.configuration.planner, snapshot)
        _, captured, memory = value = value_of(snapshot)
        if type(captured) is Captured and captured.owner is not self.data:
            return self._of_another_model(value)
        # It may be from before the machine gained states, so it goes by their names.
        return self.adapter.among(snapshot.states), captured, memory

    def _of_another_model(self, value: Value) -> Value:
        """Go by way of a save, which leaves this model its own machine and inner objects."""
        from .._saves.snapshots import Loading, checked_save

        with as_save_error("the snapshot of another model cannot be restored"):
            saved = json.loads(json.dumps(checked_save(value)))
            return Loading().snapshot(self.configuration.planner, saved)

    def become(self, configuration: Configuration, data: Any, memory: Memory) -> None:
        value = self.adapter.value_of(configuration.leaves)
        has_moved = configuration.leaves != self.configuration.leaves
        # The state goes first, since a property may note in the data that it was set.
        setattr(self.data, str(self.attribute), value)
        restored(data, memory, self)
        self.configuration = configuration
        if graph := graph_of(self._original, self.data):
            if id(data) in self._styles:
                self._styles[id(data)](graph)
            elif has_moved:
                light_only(graph, value)
