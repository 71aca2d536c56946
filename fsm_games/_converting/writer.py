"""Build a `transitions.Machine` from a table."""

import warnings
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import transitions
from transitions.extensions.states import Tags

from .._core.callbacks.call_sites import CallContext, bind
from .._core.callbacks.members import Members
from .._core.callbacks.payloads import NOTHING, packed
from .._core.callbacks.subject import Subject
from .._core.program import callback_key, checked_callbacks
from .._table import forms
from .._table.chart import (
    Kind,
    Node,
    Scope,
    Transition,
    chart_of,
    declared_callbacks,
    entry_set,
    transitions_by_priority,
)
from .._table.expressions import Role
from .._table.names import callback_name, key_of
from .._table.problems import Problems, TableWarning
from .._table.table import Table


def to_transitions(table: Table, model: object) -> transitions.Machine:
    """Build a flat `transitions` machine on `model`, which gains `jump()` and the rest.

    `model` stands for the data in callbacks. One `TableError` names all that there is no word
    for, such as `update`, regions or timeouts.
    """
    writer = _MachineWriter(table, model)
    writer.check()
    return writer.build()


class _ModelCallback:
    """Calls a table's callback as we would, with the model as its data."""

    def __init__(self, call: Callable[[object], Any], name: str) -> None:
        self._call = call
        self.__name__ = name

    def __call__(self, payload: object = NOTHING, *args: object, **kwargs: object) -> bool:
        # `transitions` compares a guard's answer with True or False.
        return bool(self._call(packed(payload, args, kwargs)))


class _MachineWriter:
    def __init__(self, table: Table, model: object) -> None:
        self._chart = chart = chart_of(table)
        self._model = model
        self._problems = Problems()
        members = Members(type(model))
        members.assigned |= getattr(model, "__dict__", {}).keys()
        # Any update, task or timeout at all is refused.
        self._declared = [
            each for each in declared_callbacks(chart) if each[1] in (Role.GUARD, Role.EFFECT)
        ]
        self._callbacks = checked_callbacks(self._declared, members, self._problems)

    def check(self) -> None:
        lacking: list[tuple[str, object]] = []
        for declared, role, place in self._declared:
            callback = self._callbacks.get(callback_key(declared, role))
            actor = callback and callback.signature.keyword("actor")
            lacking += [(place, actor and actor.default is actor.empty and "the keyword 'actor'")]
            lacking += [(place, callback and callback.form and f"{callback.form.word}()")]
            lacking += [(place, callback and callback.reads_elapsed and "elapsed")]
        for node in self._chart.states:
            lacking += [(node.place, node.parallel and "regions")]
            lacking += [
                (node.place, getattr(node.state, n) and n)
                for n in ("defer", "on_tick", "task", "buffer", "timed")
            ]
        for transition in self._chart.transitions:
            row, trigger, place = transition.row, transition.trigger, transition.place
            lacking += [
                (place, forms.parse(trigger) and trigger),
                (place, trigger == "state" and "a trigger named 'state'"),
                (place, trigger in self._chart.event_classes and "an event class"),
                (place, transition.kind not in (Kind.GO, Kind.STAY) and row.dest),
                (place, forms.split_at_exits(row.before)[1] and "an effect 'after exits'"),
                (place, row.update and "update; use an effect that changes the model"),
            ]
        for place, feature in lacking:
            if feature:
                self._problems.add(place, f"a flat transitions machine cannot carry {feature}")
        for trigger in self._chart.triggers.keys() - {"state"}:
            self._check_hiding(trigger)
        self._problems.raise_any()

    def _check_hiding(self, trigger: str) -> None:
        """Refuse a model's attribute that would keep `transitions` from adding a trigger."""
        own = getattr(self._model, trigger, None)
        if own is None:
            return
        cause = f"the model's own {trigger!r} hides the trigger of that name"
        is_a_callback = any(declared == trigger for declared, _, _ in self._declared)
        if is_a_callback or "trigger" in getattr(getattr(own, "__code__", None), "co_names", ()):
            message = f"{cause}; send it with model.trigger({trigger!r})"
            warnings.warn(message, TableWarning, stacklevel=4)
        else:
            self._problems.add("model", f"{cause}; rename one")

    def build(self) -> transitions.Machine:
        chart = self._chart
        # A flat machine has only leaves, and tells their callbacks nothing of the row. Where that
        # matters, each row carries its exits and entries.
        rows_carry = len(chart.leaves) < len(chart.states) - 1 or any(
            callback.signature.keyword("event") for callback in self._callbacks.values()
        )
        machine = transitions.Machine(
            model=None,
            states=[self._state(leaf, with_callbacks=not rows_carry) for leaf in chart.leaves],
            initial=entry_set(Scope(chart.root, False), [])[-1].state.name,
            auto_transitions=False,
            ignore_invalid_triggers=chart.ignores_invalid,
            name=chart.name or None,  # type: ignore[arg-type]
        )
        for leaf in chart.leaves:
            for transition in transitions_by_priority(leaf):
                machine.add_transition(**self._transition(transition, leaf, rows_carry))
        machine.add_model([self._model])
        for leaf in chart.leaves:
            self._undo_doubling(leaf, machine.get_state(leaf.state.name))
        for node in chart.states[1:]:
            if node.children and not hasattr(self._model, f"is_{node.key}"):
                setattr(self._model, f"is_{node.key}", partial(self._is_in, node))
        return machine

    @staticmethod
    def _undo_doubling(leaf: Node, state: transitions.State) -> None:
        """Drop an `on_enter_<state>` that `transitions` added, if the table calls it too."""
        for column in ("on_enter", "on_exit"):
            named = set(map(callback_name, getattr(leaf.state, column)))
            added = getattr(state, column)
            added[:] = [each for each in added if not (isinstance(each, str) and each in named)]

    def _is_in(self, node: Node, _payload: object = None) -> bool:
        leaf = self._chart.find(getattr(self._model, "state", None))
        return leaf is not None and node.holds(leaf)

    def _state(self, leaf: Node, with_callbacks: bool) -> transitions.State:
        state, context = leaf.state, CallContext(leaf.place)
        tags = [key_of(tag) for node in leaf.path for tag in node.state.tags]
        make: Any = partial(Tags, tags=tags) if self._chart.tags else transitions.State
        return make(  # type: ignore[no-any-return]
            state.name,
            on_enter=self._adapt(state.on_enter if with_callbacks else (), Role.EFFECT, context),
            on_exit=self._adapt(state.on_exit if with_callbacks else (), Role.EFFECT, context),
            final=state.final,
        )

    def _transition(self, transition: Transition, leaf: Node, rows_carry: bool) -> dict[str, Any]:
        row, dest = transition.row, None
        before, after = list(row.before), list(row.after)
        if transition.kind is Kind.GO:
            entered = entry_set(transition.scope, [transition.target])
            dest = entered[-1].state.name
            if rows_carry:
                left = [node for node in reversed(leaf.path) if transition.scope.covers(node)]
                before += [effect for node in left for effect in node.state.on_exit]
                after[:0] = [effect for node in entered for effect in node.state.on_enter]
        context = CallContext(
            transition.place, self._chart.triggers[transition.trigger], row, leaf.state.name
        )
        return {
            "trigger": transition.trigger,
            "source": leaf.state.name,
            "dest": dest,
            "conditions": self._adapt(row.conditions, Role.GUARD, context),
            "unless": self._adapt(row.unless, Role.GUARD, context),
            "prepare": self._adapt(row.prepare, Role.EFFECT, context),
            "before": self._adapt(before, Role.EFFECT, context),
            "after": self._adapt(after, Role.EFFECT, context),
        }

    def _adapt(self, callbacks: Iterable[Any], role: Role, context: CallContext) -> list[Any]:
        return [
            _ModelCallback(self._call(each, role, context), callback_name(each))
            for each in callbacks
        ]

    def _call(self, declared: object, role: Role, context: CallContext) -> Callable[[object], Any]:
        if watched := self._chart.watched_by(declared):
            return lambda _payload: any(map(self._is_in, watched))
        call = bind(self._callbacks[callback_key(declared, role)], context, self._chart.name)
        return partial(call, Subject(self._model))
