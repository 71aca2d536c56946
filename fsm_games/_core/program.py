"""A table together with its class of data: all that is fixed once a machine is built."""

import typing
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple

from .._table import forms
from .._table.chart import (
    Leaves,
    Node,
    Transition,
    chart_of,
    declared_callbacks,
    transitions_by_priority,
)
from .._table.expressions import Role
from .._table.frozen import declared_data, frozen
from .._table.names import Name, callback_name, hint, key_of, quoted
from .._table.parts import STATE_EFFECTS, Row, as_tuple
from .._table.problems import Problems
from .._table.table import Table
from .callbacks.call_sites import CallContext, bind, skipped_effect
from .callbacks.callback import WITH_RNG, Callback, UnusableCallback
from .callbacks.members import Members
from .callbacks.subject import Call, Subject
from .data_checks import check_fields, check_idle_columns, check_payload_fields
from .globals.baseline import note_baseline
from .globals.sharing import Globals, Rule
from .keep.keeping import EVERYTHING, Keeping
from .keep.known import note_the_game
from .keep.values import promises_values
from .step.memory import BLANK, Memory, Stacks, with_random_state
from .step.microsteps import Microsteps
from .step.random_state import Seed, advanced, seeded
from .timers.buffer import holder_of
from .timers.cooldown import Cooldowns
from .timers.timeout import Timeout
from .timers.timer import Timer, length_of, to_picoseconds


class Tracking(NamedTuple):
    """What is special about the program of a tracker, whose steps `transitions` takes."""

    show: Callable[[Any, Leaves], None]  # it sets the state attribute of a copy of the model
    losses: tuple[str, ...]  # what `transitions` does, and a what-if would not
    model: Any
    bound: tuple[Any, ...]  # the objects that its callbacks hold


class Program:
    machine: Any  # the `Machine` that was built from it
    tracking: Tracking | None = None

    def __init__(
        self,
        table: Table,
        data_type: Any = None,
        keeping: Keeping = EVERYTHING,
        cosmetic_effects: bool = False,
        atomic: bool | None = None,
    ) -> None:
        self._arguments = table, data_type, keeping, cosmetic_effects, atomic
        self.table = table
        self.chart = chart = chart_of(table)
        if data_type is None and chart.data is not None:
            data_type = type(declared_data(chart.data))
        self.data_type = data_type
        data_class = typing.get_origin(data_type) or data_type
        if data_class is not None and not isinstance(data_class, type):
            raise TypeError(f"data_type is the class of the data, not {data_type!r}")
        self.members = None if data_class is None else Members(data_class)
        if data_class is not None:
            note_the_game(data_class)
        self.is_on_values = data_class is not None and promises_values(data_class)
        self.cosmetic_effects, self.atomic = cosmetic_effects, atomic
        self.flat_classes: set[type] = set()  # a copy of their `__dict__` may do for an undo
        self.has_warned_of_its_undo = False
        declared = list(declared_callbacks(chart))
        by_key = {callback_key(*each[:2]): each for each in reversed(declared)}
        rules = [Rule(c, at, role in (Role.EFFECT, Role.TASK)) for c, role, at in by_key.values()]
        self.keeping = replace(
            keeping, globals=Globals(rules[::-1], data_class, keeping.is_tracked)
        )
        self.codecs = keeping.codecs

        problems = Problems()
        self.callbacks = checked_callbacks(declared, self.members, problems)
        check_fields(self, problems)
        check_idle_columns(self, problems)
        check_payload_fields(self, problems)
        has_forms = any(each.form for each in self.callbacks.values())
        self.weighted_rows = self._weighted_rows(problems) if has_forms else set()
        problems.raise_any()

        drawing = (each for each in self.callbacks.values() if each.role in WITH_RNG)
        self.is_random = bool(self.weighted_rows) or any(c.signature.takes_rng for c in drawing)
        self.timed_states = self._timed_states()
        guards = partial(self.find_callback, role=Role.GUARD)
        self.cooldowns = Cooldowns(chart, guards if has_forms else lambda _: None)
        self.microsteps = Microsteps(chart, self.timed_states, bool(self.cooldowns.guards))
        self.buffers = {
            node: {key_of(on): to_picoseconds(seconds) for on, seconds in node.state.buffer.items()}
            for node in chart.states
            if node.state.buffer
        }
        self.changed_names = tuple(
            {c.changed_name for c in self.callbacks.values() if c.changed_name}
        )
        self.is_attached = False  # to any object, ever; until then a pure step need not look
        self.deferrable = {key_of(name) for node in chart.states for name in node.state.defer}
        self.deferrable.update(*self.buffers.values())
        self.has_updates = any(each.row.update for each in chart.transitions)
        self.has_tasks = any(node.state.task for node in chart.states)
        self.endings = frozenset(leaf.key for leaf in chart.leaves if leaf.ends_machine)
        self.ticking_states = set(filter(_ticks, chart.states))
        self.ticking_leaves = self._leaves_under(_ticks)
        self.settling_leaves = self._leaves_under(_settles)
        self._offers: dict[Node, dict[str, list[Transition]]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, self._arguments

    def _leaves_under(self, test: Callable[[Node], bool]) -> frozenset[str]:
        chosen = set(filter(test, self.chart.states))
        return frozenset(leaf.key for leaf in self.chart.leaves if not chosen.isdisjoint(leaf.path))

    def _weighted_rows(self, problems: Problems) -> set[int]:
        def forms_among(guards: Iterable[object]) -> list[str]:
            found = (self.find_callback(guard, Role.GUARD) for guard in guards)
            return [each.form.word for each in found if each and each.form]

        weighted = set()
        for number, row, place in self.chart.rows:
            for word in forms_among(row.unless):
                problems.add(place, f"{word}() cannot stand in unless; it goes under conditions")
            if (count := forms_among(row.conditions).count("weight")) > 1:
                problems.add(place, "it has two weights; to multiply them, write weight(a * b)")
            if count:
                weighted.add(number)
        return weighted

    def _timed_states(self) -> set[Node]:
        chart = self.chart
        timed = {node for node in chart.states if node.state.timed}
        if not any(each.reads_elapsed for each in self.callbacks.values()):
            return timed
        for node in chart.states:
            effects = [each for column in STATE_EFFECTS for each in getattr(node.state, column)]
            if self.reads_elapsed(effects, Role.EFFECT) or self.reads_elapsed(
                as_tuple(node.state.task), Role.TASK
            ):
                timed.add(node)
        for each in chart.transitions:
            if self.decides_by_elapsed(each.row) or self.reads_elapsed(
                each.row.prepare + each.row.before + each.row.after, Role.EFFECT
            ):
                timed.add(each.source)
        return timed

    def reads_elapsed(self, declared: Iterable[object], role: Role) -> bool:
        found = (self.find_callback(each, role) for each in declared)
        return any(each and each.reads_elapsed for each in found)

    def decides_by_elapsed(self, row: Row) -> bool:
        """Tell whether a guard or an update of this row reads `elapsed`."""
        return any(each.reads_elapsed for each in self.pure_callbacks([row]))

    def first_memory(self, seed: Seed) -> Memory:
        return with_random_state(BLANK, seeded(seed)) if self.is_random else BLANK

    def callback(self, declared: object, role: Role) -> Callback:
        return self.callbacks[callback_key(declared, role)]

    def find_callback(self, declared: object, role: Role) -> Callback | None:
        """The checked callback, or None for `in_state(...)`, which calls nothing."""
        return self.callbacks.get(callback_key(forms.without_after_exits(declared), role))

    def pure_callbacks(self, rows: list[Row]) -> list[Callback]:
        """The guards and the updates of some rows."""
        guards = ((each, Role.GUARD) for row in rows for each in row.conditions + row.unless)
        updates = ((each, Role.UPDATE) for row in rows for each in row.update)
        return [found for each in (*guards, *updates) if (found := self.find_callback(*each))]

    def bind(
        self, callbacks: Iterable[object], role: Role, context: CallContext
    ) -> tuple[Call, ...]:
        return tuple(
            [bind(self.callback(each, role), context, self.chart.name) for each in callbacks]
        )

    def effects(
        self, callbacks: Iterable[object], context: CallContext, are_run: bool
    ) -> tuple[Call, ...]:
        """The calls of some effects, or if they are not to be run, what stands in their place."""
        if are_run:
            return self.bind(callbacks, Role.EFFECT, context)
        found = [self.callback(each, Role.EFFECT) for each in callbacks]
        watched = () if self.cosmetic_effects else found
        refusals = (skipped_effect(each, context, self.is_on_values) for each in watched)
        draws = (_skip_a_draw for each in found if each.signature.takes_rng)
        return (*filter(None, refusals), *draws)

    @cached_property
    def reaches_out(self) -> bool:
        """Tell whether a what-if may run code of the user's, which can change what it reaches."""
        if any(c.runs_code for c in self.callbacks.values() if c.role is not Role.EFFECT):
            return True
        owner: Any = self.members.owner if self.members else object
        names = (*(self.keeping.names or ()), *self.changed_names)
        has_hooks = owner.__setattr__ is not object.__setattr__ or hasattr(owner, "__getattr__")
        return bool(names) and (has_hooks or any(hasattr(owner, name) for name in names))

    @cached_property
    def may_change_globals(self) -> bool:
        """Whether a what-if on frozen data must watch the globals. The first may clear it."""
        return self.reaches_out

    def first_data(self, data: Any) -> Any:
        """The data that a start is given, or else what the table declares."""
        declared = self.chart.data
        if declared is not None and (data is None or type(data) is dict):
            for name in (data or {}).keys() - declared.keys():
                raise TypeError(f"the table declares no data {name!r}{hint(name, declared)}")
            data = self.data_type(**declared | frozen(data or {}))
        self.check_data(data)
        if not self.keeping.globals.has_a_baseline:
            note_baseline(self.keeping.globals, data)
        return data

    def check_data(self, data: Any) -> None:
        """Refuse data of a foreign class that lacks a name, before any step runs into it."""
        if self.members is None or isinstance(data, self.members.owner):
            return
        for callback in self.callbacks.values():
            name = callback.name
            if callback.member and not hasattr(type(data), name) and not hasattr(data, name):
                raise TypeError(
                    f"the data is a {type(data).__name__} where the machine expects a "
                    f"{self.members.owner.__name__}: it has no {callback.role.value} {name!r}"
                )

    def timer_starter(
        self, timer: Timer, context: CallContext
    ) -> Callable[[Subject, Any], Timer | None]:
        """A function that gives a state's timer its length, or gives None for "never"."""
        if not isinstance(timer, Timeout) or (text := timer.expression) is None:
            return lambda _subject, _payload: timer
        place = self.chart.rows[timer.rank - 1].place
        [read] = self.bind([text], Role.LENGTH, context._replace(place=place, timed=timer.state))

        def start(subject: Subject, payload: object) -> Timer | None:
            length = length_of(read(subject, payload), f"{place}: {text!r}", "timeout")
            return None if length is None else timer._replace(length=length)

        return start

    def buffering_state(self, leaves: Leaves, trigger: str) -> Node | None:
        return holder_of(self.buffers, self.chart.leaves_in(leaves), trigger)

    def holds_back(self, leaves: Leaves, stacks: Stacks, trigger: str) -> bool:
        """Tell whether an event that no row takes here would be deferred or buffered."""
        is_buffered = self.buffering_state(leaves, trigger) is not None
        return is_buffered or trigger in self.deferred_triggers(leaves, stacks)

    def offers(self, leaf: Node) -> dict[str, list[Transition]]:
        """The rows that apply in `leaf`, by the event that they compete under, best first."""
        offers = self._offers.get(leaf)
        if offers is None:
            offers = {}
            for transition in transitions_by_priority(leaf):
                offers.setdefault(transition.event, []).append(transition)
            self._offers[leaf] = offers
        return offers

    def accepted_triggers(self, leaves: Leaves) -> tuple[Name, ...]:
        order = self._trigger_order
        keys = {key for leaf in self.chart.leaves_in(leaves) for key in self.offers(leaf)}
        accepted = sorted(keys.intersection(order), key=order.__getitem__)
        return tuple([self.chart.triggers[key] for key in accepted])

    def deferred_triggers(self, leaves: Leaves, stacks: Stacks) -> set[str]:
        """The triggers that an active or a suspended state defers."""
        nodes = self.open_states(leaves, stacks)
        return {key_of(name) for node in nodes for name in node.state.defer}

    def open_states(self, leaves: Leaves, stacks: Stacks) -> list[Node]:
        """The states that are active or suspended. Some may come twice."""
        nodes = [node for leaf in self.chart.leaves_in(leaves) for node in leaf.path]
        for _, suspensions in stacks:
            for suspension in suspensions:
                nodes += self.open_states(suspension.leaves, suspension.stacks)
        return nodes

    @cached_property
    def _trigger_order(self) -> dict[str, int]:
        return {trigger: order for order, trigger in enumerate(self.chart.triggers)}

    @cached_property
    def shape(self) -> object:
        """All that gives a snapshot its meaning. Programs that agree on it can share snapshots."""
        steps = self.microsteps
        return (
            [(node.key, node.end, node.parallel, node.state.final) for node in self.chart.states],
            list(steps.timers.values()),
            [{node.key for node in nodes} for nodes in (steps.stack_owners, steps.remembered)],
            self.deferrable,
            self.keeping,
            [(each.row, each.identity) for each in self.cooldowns.guards.values()],
            [(node.key, lengths) for node, lengths in self.buffers.items()],
            self.is_random,
        )


def checked_callbacks(
    declared: Iterable[tuple[object, Role, str]],
    members: Members | None,
    problems: Problems,
) -> dict[object, Callback]:
    callbacks: dict[object, Callback] = {}
    faults: dict[object, str] = {}
    for callback, role, place in declared:
        identity = callback_key(callback, role)
        if identity not in callbacks and identity not in faults:
            try:
                callbacks[identity] = Callback(callback, role, members, problems)
            except UnusableCallback as fault:
                faults[identity] = f"{role.value} {quoted(callback_name(callback))} {fault}"
        if identity in faults:
            problems.add(place, faults[identity])
    return callbacks


def callback_key(callback: object, role: Role) -> object:
    return (callback if isinstance(callback, str) else id(callback)), type(callback), role


def _skip_a_draw(run: Subject, _payload: object) -> None:
    """Advance the random state for a skipped effect, so later draws match real play."""
    run.memory = with_random_state(run.memory, advanced(run.memory.random_state or 0)[0])


def _ticks(node: Node) -> bool:
    return bool(node.state.on_tick) or any(each.event == forms.TICK for each in node.transitions)


def _settles(node: Node) -> bool:
    return any(each.event == forms.ALWAYS for each in node.transitions)
