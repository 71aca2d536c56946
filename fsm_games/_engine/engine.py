"""Compile a table into one flat `transitions.Machine`."""

from __future__ import annotations

from typing import Any

import transitions

from .._table import forms
from .._table.chart import Lanes, Link, Move, Node, links_by_priority
from .._table.names import Name, key_of
from .._table.table import Table
from .callbacks import Callbacks, Role
from .events import AlwaysEvent, Event, TickEvent, TimeoutEvent
from .memory import Stacks
from .routes import Router
from .transition import RowCalls, Transition


class Leaf(transitions.State):
    """A leaf state, with what it inherits from the states around it."""

    def __init__(self, node: Node) -> None:
        state = node.state
        on_enter: list[Any] = list(state.on_enter)
        on_exit: list[Any] = list(state.on_exit)
        super().__init__(node.key, on_enter, on_exit, final=node.ends_machine)
        self.defers = tuple(key_of(name) for around in node.path for name in around.state.defer)
        self.triggers = tuple(dict.fromkeys(link.trigger for link in links_by_priority(node)))


class Engine(transitions.Machine):
    state_cls = Leaf
    event_cls = Event
    transition_cls = Transition

    states: dict[str, Leaf]  # type: ignore[assignment]
    events: dict[str, Event]  # type: ignore[assignment]

    def __init__(self, table: Table[Any], data_class: type | None) -> None:
        chart = self.chart = table._chart
        self.row_callbacks = Callbacks(chart, data_class)
        self.router = Router(chart, self.row_callbacks)
        calls = {link: self._number_callbacks(link) for link in chart.links}
        self.row_callbacks.problems.raise_any()

        super().__init__(
            model=None,
            states=[self._create_state(leaf) for leaf in chart.leaves],
            initial=self.router.start.lanes[0],
            auto_transitions=False,
            ignore_invalid_triggers=table.ignore_invalid_triggers,
            # Stock refuses a trigger named like this attribute, and no trigger is named "*".
            model_attribute="*",
        )
        for trigger in chart.triggers:  # in table order, and with those that are only deferred
            self.events[trigger] = self._create_event(trigger, self)
        for leaf in chart.leaves:
            links = [link for link in links_by_priority(leaf) if link.trigger != forms.TICK]
            links += (link for n in leaf.path for link in n.links if link.trigger == forms.TICK)
            for link in links:
                self._add_row(link, leaf, calls[link])
        self.model_attribute = "state"
        self.name = f"{table.name}: " if table.name else ""

        self.deferrable = {key_of(name) for node in chart.states for name in node.state.defer}
        always = self.events.get(forms.ALWAYS)
        self.always = always if isinstance(always, AlwaysEvent) else None
        self.tick = self.events.get(forms.TICK) or TickEvent(forms.TICK, self)
        for event in self.events.values():
            event.always, event.deferrable = self.always, event.name in self.deferrable
        self._trigger_order = {trigger: order for order, trigger in enumerate(chart.triggers)}

    @classmethod
    def _create_event(cls, name: str, machine: Engine) -> Event:
        form = forms.parse(name)
        special = {"always": AlwaysEvent, "tick": TickEvent, "timeout": TimeoutEvent}
        return (special[form.word] if form else cls.event_cls)(name, machine)

    def _number_callbacks(self, link: Link) -> RowCalls:
        row, callbacks = link.row, self.row_callbacks

        def numbers(declared: tuple[object, ...], role: Role) -> tuple[int, ...]:
            return callbacks.register(declared, role, link.place) if declared else ()

        conditions = numbers(row.conditions, Role.GUARD)
        if link.trigger == forms.FINISHED:
            conditions = (callbacks.register_finished(link.source), *conditions)
        guards = [(number, False) for number in conditions]
        guards += [(number, True) for number in numbers(row.unless, Role.GUARD)]
        return RowCalls(
            callbacks.register_test(numbers(row.prepare, Role.EFFECT), tuple(guards)),
            tuple(guards),
            numbers(row.before, Role.EFFECT),
            numbers(row.update, Role.UPDATE),
            numbers(row.after, Role.EFFECT),
        )

    def _add_row(self, link: Link, leaf: Node, calls: RowCalls) -> None:
        row: Any = link.row
        dest = link.target.key if link.move is Move.GO else row.dest
        self.add_transition(
            link.event, leaf.key, dest, row.conditions, row.unless, row.before, row.after,
            row.prepare, link=link, leaf=leaf, calls=calls, router=self.router,
        )  # fmt: skip

    def accepted_triggers(self, lanes: Lanes) -> tuple[Name, ...]:
        order = self._trigger_order
        keys = {key for leaf in lanes if leaf for key in self.states[leaf].triggers if key in order}
        return tuple([self.chart.triggers[key] for key in sorted(keys, key=order.__getitem__)])

    def deferred_triggers(self, leaves: Lanes, stacks: Stacks) -> set[str]:
        """The triggers that an active or a suspended state defers."""
        deferred = {trigger for leaf in leaves if leaf for trigger in self.states[leaf].defers}
        for _, frames in stacks:
            for frame in frames:
                deferred |= self.deferred_triggers(frame.leaves, frame.stacks)
        return deferred
