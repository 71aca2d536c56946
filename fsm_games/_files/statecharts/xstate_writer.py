"""Write a table as the JSON of an XState 5 machine."""

import ast
import json
import re
from typing import Any

from ..._table import forms
from ..._table.chart import Chart, Kind, Node, Scope, Transition, entry_set
from ..._table.expressions import BadExpression, Role, parse
from ..._table.names import key_of, quoted
from .differences import overruled_rows
from .export import Export, filled
from .model import XSTATE

_KEYS = {
    forms.ALWAYS: ("always",),
    forms.FINISHED: ("onDone",),
    forms.SUCCEEDED: ("invoke", "onDone"),
    forms.FAILED: ("invoke", "onError"),
}


def write_xstate(chart: Chart) -> str:
    export = Export(chart, XSTATE)
    config = _Writer(export).machine()
    export.problems.raise_any()
    return json.dumps(config, ensure_ascii=False, indent=2, default=dict) + "\n"


class _Writer:
    def __init__(self, export: Export) -> None:
        self._export, self._chart = export, export.chart
        self._implied = {  # there these guards go without saying
            (outer, forms.in_state(inner.source.key))
            for outer, inner in overruled_rows(self._chart)
            if not inner.guarded
        }

    def machine(self) -> dict[str, Any]:
        name = self._chart.name
        while name in self._chart.nodes:
            name += "machine" if not name else " machine"
        context = self._chart.data
        return filled(id=name, context=context) | self._inside(self._chart.root)

    def _inside(self, node: Node) -> dict[str, Any]:
        if not node.children:
            return {}
        states: dict[str, Any] = {}
        keys = {}
        for child in node.children:
            # A dot would be read as a path, and JavaScript sorts keys that are numbers.
            key = re.sub(r"[.#\\]|^(?=\d+$)", "_", child.key.removeprefix(f"{node.key}."))
            while key in states or not key or hasattr(object, key) or key == "__proto__":
                key += "_"
            keys[child], states[key] = key, self._state(child)
        for (kind, default), name in self._export.histories.get(node, {}).items():
            depth = "deep" if kind is Kind.DEEP_HISTORY else "shallow"
            target = default and _reference(default.key)
            key = f"history{len(states)}"
            while key in states:
                key += "_"
            states[key] = filled(id=name, type="history", history=depth, target=target)
        first = node.child_toward(node.initial) if node.initial else node.children[0]
        entered = entry_set(Scope(node, False), [])
        inner = node.children if node.parallel else [first]
        if entered != [each for one in inner for each in entry_set(Scope(one, True), [])]:
            self._export.refuse(node.place, "an initial state that is not a child's own")
        return ({"type": "parallel"} if node.parallel else {"initial": keys[first]}) | {
            "states": states
        }

    def _state(self, node: Node) -> dict[str, Any]:
        state, place = node.state, node.place
        config = filled(
            id=node.key,
            type="final" if state.final else None,
            entry=[self._call(each, place) for each in state.on_enter],
            exit=[self._call(each, place) for each in state.on_exit],
            invoke=filled(src=state.task),
            tags=list(map(key_of, state.tags)),
            meta=state.meta,
        )
        for transition in self._export.rows_of(node):
            *outer, key = self._keys(transition)
            holder = config.setdefault(outer[0], {}) if outer else config
            holder.setdefault(key, []).append(self._transition(transition))
        return config | self._inside(node)

    def _keys(self, transition: Transition) -> tuple[str, ...]:
        trigger = transition.trigger
        if (seconds := forms.seconds_of(trigger)) is not None:
            return "after", f"{seconds * 1000:.15g}"
        if length := forms.length_from_data(trigger):
            name = length.removesuffix(" / 1000")
            if name == length or not name.isidentifier():
                self._export.refuse(transition.place, "a timeout from the data but NAME / 1000")
            return "after", name
        if trigger.endswith("*") or trigger.startswith("xstate.") or trigger == "__proto__":
            self._export.refuse(transition.place, f"an event named {trigger!r}")
        return _KEYS.get(trigger, ("on", trigger))

    def _transition(self, transition: Transition) -> dict[str, Any]:
        row, place = transition.row, transition.place
        if row.update:
            self._export.refuse(place, "an update: its JSON has no way to assign")
        unless = [each for each in row.unless if (transition, each) not in self._implied]
        if unless or len(row.conditions) > 1:
            self._export.refuse(place, "unless, or several conditions: its JSON takes one guard")
        target, reenters = self._export.way(transition)
        return filled(
            target=target and _reference(target),
            reenter=reenters,
            guard=self._call(row.conditions[0], place) if row.conditions else None,
            actions=[self._call(each, place) for each in self._export.effects_of(transition)],
            meta=row.meta,
        )

    def _call(self, callback: object, place: str) -> Any:
        if not isinstance(callback, str) or callback.isidentifier() or forms.guard_form(callback):
            return callback
        try:
            match parse(callback, Role.GUARD):
                case ast.Call(ast.Name(name), [], keywords):
                    params = {each.arg: ast.literal_eval(each.value) for each in keywords}
                    return filled(type=name, params=params)
        except (BadExpression, ValueError):
            pass
        self._export.refuse(place, f"{quoted(callback)}: it takes names, with plain params")
        return None


def _reference(name: str) -> str:
    return "#" + re.sub(r"[.\\]", r"\\\g<0>", name)
