"""Write a table as an SCXML document."""

import ast
import json
import re
from collections.abc import Iterable, Mapping
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..._table import forms
from ..._table.chart import Chart, Kind, Node, Scope, Transition, entry_set, leaves_among
from ..._table.expressions import BadExpression, Role, parse, target_of
from ..._table.names import key_of, quoted
from .export import Export, filled
from .javascript import RESERVED, script_of
from .model import SCXML, by_prefix
from .scxml_reader import NAMESPACE, OUR_NAMESPACE

_ID = re.compile(r"[^\W\d][\w.-]*")
_EVENT = re.compile(r"(?!(done\.|error\b))[\w:-]+(\.[\w:-]+)*")


def write_scxml(chart: Chart) -> str:
    export = Export(chart, SCXML)
    root = _Writer(export).document()
    export.problems.raise_any()
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


class _Writer:
    def __init__(self, export: Export) -> None:
        self._export, self._chart = export, export.chart
        can_finish = (
            n
            for n in self._chart.states[1:]
            if n.parallel or any(c.state.final for c in n.children)
        )
        self._events = by_prefix(
            [*self._chart.triggers, *(f"done.state.{n.key}" for n in can_finish)]
        )
        self._data: Mapping[str, Any] = self._chart.data or {}

    def document(self) -> Element:
        chart = self._chart
        word = re.sub(r"[^\w.:-]+", "_", chart.name)
        root = Element("scxml", {"xmlns": NAMESPACE, "xmlns:fsm": OUR_NAMESPACE}, version="1.0")
        root.attrib |= filled(datamodel="ecmascript", name=word, initial=chart.initial.key)
        root.attrib |= {} if word == chart.name else {"fsm:name": chart.name}
        if chart.data:
            datamodel = SubElement(root, "datamodel")
            for name, value in chart.data.items():
                if name in chart.nodes or name in RESERVED:
                    self._export.refuse(
                        "data", f"the field {name!r}: a state or JavaScript has that name"
                    )
                SubElement(datamodel, "data", id=name, expr=json.dumps(value, default=dict))
        for child in chart.root.children:
            self._state(root, child)
        return root

    def _state(self, parent: Element, node: Node) -> None:
        state = node.state
        if not _ID.fullmatch(node.key):
            self._export.refuse(node.place, "that name: an id is a word, with dots or hyphens")
        if state.final and node.transitions or node.parallel and node.initial:
            self._export.refuse(
                node.place, "rows on a final state, or an initial in a parallel one"
            )
        if state.final and node.parent.parallel:
            self._export.refuse(node.place, "a region that is itself final; put it inside one")
        tag = "final" if state.final else "parallel" if node.parallel else "state"
        element = SubElement(
            parent, tag, filled(id=node.key, initial=node.initial and node.initial.key)
        )
        if state.tags:
            element.set("fsm:tags", " ".join(map(key_of, state.tags)))
        if any(len(key_of(tag).split()) != 1 for tag in state.tags):
            self._export.refuse(node.place, "a tag with a space in it")
        entry, leaving = Element("onentry"), Element("onexit")
        self._calls(entry, state.on_enter)
        self._calls(leaving, state.on_exit)
        timers: dict[str, str] = {}
        for trigger in (each.trigger for each in node.transitions):
            if (seconds := forms.seconds_of(trigger)) is not None and trigger not in timers:
                event = timers[trigger] = f"fsm-timeout.{node.order}.{len(timers)}"
                delay = f"{seconds:.12f}".rstrip("0").removesuffix(".") + "s"
                SubElement(entry, "send", id=event, event=event, delay=delay)
                SubElement(leaving, "cancel", sendid=event)
        element.extend(each for each in (entry, leaving) if len(each))
        for transition in self._export.rows_of(node):
            self._transition(element, transition, timers)
        for child in node.children:
            self._state(element, child)
        for (kind, default), name in self._export.histories.get(node, {}).items():
            depth = "deep" if kind is Kind.DEEP_HISTORY else "shallow"
            first = [default] if default else leaves_among(entry_set(Scope(node, False), []))
            history = SubElement(element, "history", id=name, type=depth)
            SubElement(history, "transition", target=" ".join(each.key for each in first))

    def _transition(self, parent: Element, transition: Transition, timers: dict[str, str]) -> None:
        row, place = transition.row, transition.place
        target, reenters = self._export.way(transition)
        stays_inside = target and not reenters and transition.source.holds(transition.target)
        guards = [self._guard(each, place) for each in row.conditions]
        guards += [f"!{self._guard(each, place)}" for each in row.unless]
        attributes = filled(
            event=timers.get(transition.trigger) or self._event(transition),
            cond=" && ".join(guards),
            target=target,
            type="internal" if stays_inside else None,
        )
        element = SubElement(parent, "transition", attributes)
        if row.update and (row.before or row.after):
            self._export.refuse(place, "effects and updates on one row: their order would be lost")
        self._calls(element, self._export.effects_of(transition))
        for update in row.update:
            self._assign(element, update, place)

    def _event(self, transition: Transition) -> str:
        trigger, place = transition.trigger, transition.place
        if trigger == forms.FINISHED:
            trigger = f"done.state.{transition.source.key}"
        if forms.is_timeout(trigger):
            self._export.refuse(place, "a timeout from the data")
        elif trigger in self._chart.triggers and not _EVENT.fullmatch(trigger):
            self._export.refuse(place, f"an event named {trigger!r}")
        elif longer := [each for each in self._events.get(trigger, ()) if each != trigger]:
            self._export.differs(place, f"there it would take {longer[0]!r} too")
        return "" if trigger == forms.ALWAYS else trigger

    def _calls(self, parent: Element, effects: Iterable[Any]) -> None:
        for effect in effects:
            SubElement(parent, "fsm:call", name=str(effect))

    def _guard(self, guard: object, place: str) -> str:
        if (state := forms.watched_state(guard)) is not None:
            return f"In('{state}')"
        try:
            return script_of(parse(guard, Role.GUARD), self._data) if isinstance(guard, str) else ""
        except BadExpression as fault:
            self._export.refuse(place, f"{quoted(guard)}, which {fault}")
            return ""

    def _assign(self, parent: Element, update: object, place: str) -> None:
        try:
            tree = (
                parse(update, Role.UPDATE)
                if "=" in str(update) and isinstance(update, str)
                else None
            )
            if not isinstance(tree, ast.Assign | ast.AugAssign):
                raise BadExpression("is not a change, as in gold -= 10")
            name, value = target_of(tree), tree.value
            if isinstance(tree, ast.AugAssign):
                value = ast.BinOp(ast.Name(name), tree.op, value)
            is_a_copy = isinstance(value, ast.Name)
            expr = script_of(value, {} if is_a_copy else self._data)
            SubElement(parent, "assign", location=script_of(ast.Name(name), {}), expr=expr)
        except BadExpression as fault:
            self._export.refuse(place, f"the update {quoted(update)}, which {fault}")
