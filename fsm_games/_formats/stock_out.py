"""Build a stock `transitions.Machine` from a table."""

from collections.abc import Callable, Iterable
from functools import partial
from types import SimpleNamespace
from typing import Any

import transitions

from .._engine.callbacks import (
    DATA,
    PAYLOAD,
    Role,
    UnusableCallback,
    declared_callbacks,
    prepare_callable,
)
from .._table import forms
from .._table.chart import Link, Move, Node, Scope, entry_set, links_by_priority
from .._table.names import callback_name
from .._table.problems import Problems
from .._table.table import Table


def to_transitions(table: Table[Any], model: object) -> transitions.Machine:
    """Build a flat stock machine on `model`, which gains `model.jump()` and `model.is_ducking()`.

    `model` stands for the data in callbacks. One `TableError` names all that stock has no word
    for, such as `update`, regions or timeouts.
    """
    writer = _StockWriter(table, model)
    writer.check()
    return writer.build()


class _ModelCallback:
    """Calls a table's callback as we would, with the model as its data."""

    def __init__(self, call: Callable[[object], Any], name: str) -> None:
        self._call = call
        self.__name__ = name

    def __call__(self, payload: object = None) -> bool:
        return bool(self._call(payload))  # stock compares a guard's answer with True or False


class _StockWriter:
    def __init__(self, table: Table[Any], model: object) -> None:
        self._table = table
        self._chart = table._chart
        self._model = model
        self._problems = Problems()

    def check(self) -> None:
        for declared, role, place in declared_callbacks(self._chart):
            if role is not Role.UPDATE:  # any update at all is refused below
                self._adapt(declared, role, place)
        lacking: list[tuple[str, object]] = []
        for node in self._chart.states:
            lacking += [(node.place, node.parallel and "regions")]
            lacking += [(node.place, node.state.defer and "defer")]
        for link in self._chart.links:
            row = link.row
            lacking += [
                (link.place, forms.parse(link.trigger) and link.trigger),
                (link.place, link.trigger == "state" and "a trigger named 'state'"),
                (link.place, link.move not in (Move.GO, Move.STAY) and row.dest),
                (link.place, row.update and "update; use an effect that changes the model"),
            ]
        for place, feature in lacking:
            if feature:
                self._problems.add(place, f"a flat stock machine cannot carry {feature}")
        self._problems.raise_any()

    def build(self) -> transitions.Machine:
        chart = self._chart
        nested = len(chart.leaves) < len(chart.states) - 1
        machine = transitions.Machine(
            model=None,
            states=[self._state(leaf, with_callbacks=not nested) for leaf in chart.leaves],
            initial=entry_set(Scope(chart.root, False), [])[-1].state.name,
            auto_transitions=False,
            ignore_invalid_triggers=self._table.ignore_invalid_triggers,
            name=self._table.name or None,  # type: ignore[arg-type]
        )
        for leaf in chart.leaves:
            for link in links_by_priority(leaf):
                machine.add_transition(**self._transition(link, leaf, nested))
        machine.add_model([self._model])
        for node in chart.states[1:]:
            if node.children and not hasattr(self._model, f"is_{node.key}"):
                setattr(self._model, f"is_{node.key}", partial(self._is_in, node))
        return machine

    def _is_in(self, node: Node, _payload: object = None) -> bool:
        leaf = self._chart.find(getattr(self._model, "state", None))
        return leaf is not None and node.holds(leaf)

    def _state(self, leaf: Node, with_callbacks: bool) -> transitions.State:
        state = leaf.state
        return transitions.State(
            state.name,
            on_enter=self._adapt(state.on_enter if with_callbacks else (), Role.EFFECT, leaf.place),
            on_exit=self._adapt(state.on_exit if with_callbacks else (), Role.EFFECT, leaf.place),
            final=state.final,
        )

    def _transition(self, link: Link, leaf: Node, nested: bool) -> dict[str, Any]:
        row, dest = link.row, None
        before, after = list(row.before), list(row.after)
        if link.move is Move.GO:
            entered = entry_set(link.scope, [link.target])
            dest = entered[-1].state.name
            if nested:  # stock knows only the leaves, so the row carries every exit and entry
                left = [node for node in reversed(leaf.path) if link.scope.covers(node)]
                before += [effect for node in left for effect in node.state.on_exit]
                after[:0] = [effect for node in entered for effect in node.state.on_enter]
        return {
            "trigger": link.trigger,
            "source": leaf.state.name,
            "dest": dest,
            "conditions": self._adapt(row.conditions, Role.GUARD, link.place),
            "unless": self._adapt(row.unless, Role.GUARD, link.place),
            "prepare": self._adapt(row.prepare, Role.EFFECT, link.place),
            "before": self._adapt(before, Role.EFFECT, link.place),
            "after": self._adapt(after, Role.EFFECT, link.place),
        }

    def _adapt(self, callbacks: Iterable[Any], role: Role, place: str) -> list[Any]:
        adapted = []
        for callback in callbacks:
            try:
                adapted.append(_ModelCallback(self._call(callback, role), callback_name(callback)))
            except UnusableCallback as fault:
                self._problems.add(place, f"{role.value} {callback_name(callback)!r} {fault}")
        return adapted

    def _call(self, callback: Any, role: Role) -> Callable[[object], Any]:
        model = self._model
        if watched := forms.watched_state(callback):
            return partial(self._is_in, self._chart.nodes[watched])
        function = self._look_up(callback, role) if isinstance(callback, str) else callback
        # Prepared as a guard is, because stock has no actor to give to an effect.
        prepared, style = prepare_callable(function, Role.GUARD)
        if style == DATA:
            return lambda _payload: prepared(model)
        if style == PAYLOAD:
            return partial(prepared, model)
        return partial(prepared, SimpleNamespace(_data=model, _loop=SimpleNamespace(in_tick=False)))

    def _look_up(self, name: str, role: Role) -> Callable[..., Any]:
        method = getattr(type(self._model), name, None)
        public = [known for known in dir(self._model) if not known.startswith("_")]
        if name not in public:
            raise UnusableCallback(f"is not on the model{self._problems.hint(name, public)}")
        if callable(method):
            return method  # type: ignore[no-any-return]
        if role is not Role.GUARD:
            raise UnusableCallback("is not a method; only a guard may name a field or a property")
        return lambda model: getattr(model, name)
