"""An SCXML document, as a statechart."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from ..._table import forms
from ..._table.expressions import BadExpression
from ..._table.problems import Problems, remark
from ..text import UnreadableFile
from .javascript import guards_from, value_from
from .model import (
    SCXML,
    Action,
    Assignment,
    Edge,
    History,
    OwnEvent,
    Statechart,
    StateDraft,
    by_prefix,
)
from .xml_tree import Element, read_xml

NAMESPACE = "http://www.w3.org/2005/07/scxml"
OUR_NAMESPACE = "urn:fsm-games"  # of <call name="..."/>, which names an effect
_MILLISECONDS = {"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000, "d": 86_400_000}
_DELAY = re.compile(rf"(\d*\.?\d+(?:e[-+]?\d{{1,3}})?)({'|'.join(_MILLISECONDS)})")
_STATES = ("state", "parallel", "final")
_ATTRIBUTES = {
    "scxml": ("initial", "name", "version", "datamodel", "binding", "exmode"),
    **dict.fromkeys(_STATES, ("id", "initial")),
    "history": ("id", "type"),
    "transition": ("event", "cond", "target", "type"),
    "data": ("id", "expr"),
    "assign": ("location", "expr"),
    "raise": ("event",),
    "send": ("event", "delay", "id"),
    "cancel": ("sendid",),
    "log": ("label", "expr"),
    **dict.fromkeys(("initial", "onentry", "onexit", "datamodel"), ()),
}

_Takers = dict[str, dict[str, list[Edge]]]  # by event, and then by source


class _Timer(NamedTuple):
    place: str
    path: tuple[str, ...]  # of the state that starts it
    event: str
    trigger: str


def read_scxml(content: bytes, path: Path, problems: Problems) -> Statechart:
    root = read_xml(content, path)
    if root.tag != "scxml":
        raise UnreadableFile(f"{root.place}: expected <scxml>, not <{root.tag}>")
    return _Reader(root.namespace, problems).read(root)


class _Reader:
    def __init__(self, namespace: str, problems: Problems) -> None:
        self._namespace, self._problems = namespace, problems
        self._chart = Statechart(SCXML, problems)
        self._edges: list[tuple[list[str], Edge]] = []  # each with its event descriptors
        self._paths: dict[str, tuple[str, ...]] = {}
        self._timers: list[_Timer] = []
        self._raised: list[str] = []

    def read(self, root: Element) -> Statechart:
        chart = self._chart
        self._check(root)
        chart.name = root.attributes.get(f"{OUR_NAMESPACE} name", root.attributes.get("name", ""))
        chart.root = self._box(root, ())
        if chart.data and root.attributes.get("binding") == "late":
            chart.differs(root.place, "here all data has its first value from the start")
        self._add_edges()
        return chart

    def _check(self, element: Element) -> bool:
        known = _ATTRIBUTES.get(element.tag)
        unknown = [key for key in element.attributes if " " not in key and key not in (known or ())]
        if known is None or unknown:
            what = f"<{element.tag}{f' {unknown[0]}=...' if known is not None else ''}>"
            self._problems.add(element.place, f"{what} has no meaning in a table")
        return known is not None and not unknown

    def _inside(self, parent: Element, *tags: str) -> Iterator[Element]:
        """Yield an element's children, and skip those of an editor's own namespace."""
        for child in parent.children:
            if child.namespace != self._namespace or not self._check(child):
                continue
            if child.tag in tags:
                yield child
            else:
                self._problems.add(child.place, f"<{child.tag}> cannot stand in <{parent.tag}>")

    def _box(self, element: Element, path: tuple[str, ...]) -> StateDraft:
        name = path[-1] if path else ""
        box = StateDraft(name, element.place, element.tag == "parallel", element.tag == "final")
        box.initial = element.attributes.get("initial", "").split()
        box.tags = element.attributes.get(f"{OUR_NAMESPACE} tags", "").split()
        self._paths[name] = path
        own = ("transition", "onentry", "onexit", "history", "initial") if path else ("initial",)
        timers: list[Element] = []
        cancels: list[Element] = []
        for child in self._inside(element, *_STATES, "datamodel", *own):
            if child.tag in _STATES:
                unnamed = f"{name}.{child.tag}{len(box.children) + 1}".removeprefix(".")
                box.children.append(self._box(child, (*path, child.attributes.get("id", unnamed))))
            elif child.tag == "transition":
                self._transition(child, name)
            elif child.tag == "onentry":
                box.entry += self._actions(child, timers)
            elif child.tag == "onexit":
                box.exit += self._actions(child, cancels)
            elif child.tag == "datamodel":
                self._declare(child)
            elif child.tag == "initial":
                box.initial = self._default(child)
            else:
                is_deep = child.attributes.get("type") == "deep"
                history = History(name, is_deep, self._default(child))
                self._chart.histories[child.attributes.get("id", "")] = history
        others = (each for each in element.children if each.namespace == self._namespace)
        box.entry += [_as_text(each) for each in others if each.tag not in _ATTRIBUTES]
        self._start_timers(timers, cancels, path)
        return box

    def _default(self, element: Element) -> list[str]:
        targets = []
        for transition in self._inside(element, "transition"):
            targets += transition.attributes.get("target", "").split()
            if self._actions(transition):
                cause = f"the transition of <{element.tag}> has no actions here; use <onentry>"
                self._problems.add(transition.place, cause)
        return targets

    def _declare(self, datamodel: Element) -> None:
        data = self._chart.data = self._chart.data or {}
        for element in self._inside(datamodel, "data"):
            text = element.attributes.get("expr", "".join(element.text)).strip() or "null"
            try:
                if element.children:
                    raise ValueError
                data[element.attributes.get("id", "")] = _plain_value(text)
            except (ValueError, RecursionError):
                cause = f"<data> holds {text!r:.60}, which is not a plain value, as in JSON"
                self._problems.add(element.place, cause)

    def _transition(self, element: Element, source: str) -> None:
        get = element.attributes.get
        guards = self._translated(guards_from, get("cond", ""), element) if get("cond") else None
        conditions, unless = guards or (list(filter(None, [get("cond")])), [])
        edge = Edge(
            element.place,
            source,
            get("target", "").split(),
            get("type") != "internal",
            conditions,
            unless,
            self._actions(element),
            {},
        )
        descriptors = get("event", "").split()
        if any(each.endswith("*") or each.split(".")[0] == "error" for each in descriptors):
            self._chart.differs(element.place, "it takes only the events that the file names")
        self._edges.append(
            ([each.removesuffix("*").removesuffix(".") for each in descriptors], edge)
        )

    def _translated(self, translate: Any, script: str, element: Element) -> Any:
        self._chart.mind_the_signs(element.place, script)
        try:
            return translate(script)
        except BadExpression as fault:
            self._problems.add(element.place, f"{script!r:.60} {fault}")
            return None

    def _actions(self, parent: Element, timing: list[Element] | None = None) -> list[Action]:
        """Read executable content. `timing` gathers its delayed sends and its cancels."""
        actions: list[Action] = []
        for element in parent.children:
            tag, get = element.tag, element.attributes.get
            if (element.namespace, tag) == (OUR_NAMESPACE, "call"):
                actions.append(get("name", ""))
            elif element.namespace != self._namespace:
                if parent.tag != "transition":  # there, editors keep the route of the arrow
                    self._chart.differs(element.place, f"<{tag}> is not run here")
            elif not self._check(element) or list(self._inside(element)):
                actions.append(_as_text(element))
            elif tag == "log":
                self._chart.remarks.append(
                    remark("log", element.place, "<log> writes nothing here")
                )
            elif tag == "assign":
                value = self._translated(value_from, get("expr", ""), element) or get("expr")
                actions.append(Assignment(f"{get('location')} = {value}"))
                if not get("location", "").isidentifier():
                    self._problems.add(element.place, "<assign> can set only a name of the data")
            elif tag == "raise" or (tag == "send" and not get("delay")):
                self._raised.append(get("event", ""))
                actions.append(self._chart.raised(element.place, get("event", "")))
            elif timing is not None and (parent.tag, tag) in (
                ("onentry", "send"),
                ("onexit", "cancel"),
            ):
                timing.append(element)
            else:
                advice = "a timeout is a delayed <send> in <onentry>, with its <cancel> in <onexit>"
                self._problems.add(element.place, f"<{tag}> has no meaning here; {advice}")
                actions.append(_as_text(element))
        return actions

    def _start_timers(
        self, sends: list[Element], cancels: list[Element], path: tuple[str, ...]
    ) -> None:
        cancelled = {each.attributes.get("sendid"): each for each in cancels}
        triggers = set()
        for send in sends:
            is_cancelled = cancelled.pop(send.attributes.get("id", ""), None) is not None
            if (delay := _DELAY.fullmatch(send.attributes["delay"].strip())) is None:
                self._problems.add(send.place, "a delay is written as in 200ms, 1.5s, 2m, 3h or 1d")
                continue
            trigger = forms.timeout(Decimal(delay[1]) * _MILLISECONDS[delay[2]] / 1000)
            if not is_cancelled:
                self._chart.differs(send.place, "here the timer stops when its state is left")
            if trigger in triggers:
                self._chart.differs(send.place, "here a state's equal delays are one timer")
            triggers.add(trigger)
            self._timers.append(_Timer(send.place, path, send.attributes.get("event", ""), trigger))
        for cancel in cancelled.values():
            self._problems.add(cancel.place, "<cancel> is not for a <send> of its own state")

    def _add_edges(self) -> None:
        named = [each for descriptors, _ in self._edges for each in descriptors if each]
        events = by_prefix([*named, *self._raised, *(timer.event for timer in self._timers)])
        self._note_wider_matches(events)
        self._add_timeouts(self._add_event_rows(events))

    def _note_wider_matches(self, events: dict[str, list[str]]) -> None:
        """In SCXML, "hit" also takes "hit.hard". Say where that is more than our rows take."""
        boxes = self._chart.root.descendants()
        ending = (box for box in boxes if any(child.is_final for child in box.children))
        endings = by_prefix(f"done.state.{box.name}" for box in ending)
        for descriptors, edge in self._edges:
            if any(len(events.get(each, ())) > 1 for each in descriptors if each):
                self._chart.differs(edge.place, "it takes only the events that the file names")
            for descriptor in filter(None, descriptors):
                others = (each for each in endings.get(descriptor, ()) if each != descriptor)
                if other := next(others, None):
                    self._chart.differs(edge.place, f"there it takes {other!r} too")

    def _add_event_rows(self, events: dict[str, list[str]]) -> _Takers:
        takers: _Takers = defaultdict(lambda: defaultdict(list))
        for descriptors, edge in self._edges:
            matched = (event for each in descriptors for event in events.get(each, ()))
            for event in dict.fromkeys(matched) if descriptors else [forms.ALWAYS]:
                takers[event][edge.source].append(edge)
                if not _is_done(event):
                    self._chart.add(edge._replace(trigger=event))
            for event in filter(_is_done, descriptors):
                self._add_done(event, edge)
        return takers

    def _add_timeouts(self, takers: _Takers) -> None:
        """Turn each delayed <send> into timeouts, and drop the events that nothing else sends."""
        timed: dict[str, set[str]] = defaultdict(set)
        for timer in self._timers:
            by_source, owner = takers[timer.event], timer.path[-1]
            for source in reversed(timer.path):
                timed[timer.event].add(source)
                for edge in by_source.get(source, ()):
                    self._chart.add(edge._replace(trigger=timer.trigger, home=owner))
            self._chart.overheard.append((list(by_source), [OwnEvent(timer.place, owner, True)]))
        only_timed = {event for event in timed if timed[event] >= takers[event].keys()}
        only_timed -= set(self._raised)
        self._chart.edges = [edge for edge in self._chart.edges if edge.trigger not in only_timed]

    def _add_done(self, event: str, edge: Edge) -> None:
        state = event.removeprefix("done.state.")
        if edge.source in self._paths.get(state, ()):
            self._chart.add(edge._replace(trigger=forms.FINISHED, home=state))
        else:
            cause = (
                "a 'done' event is taken here only as done.state.ID, by that state or one around it"
            )
            self._problems.add(edge.place, cause)
            self._chart.add(edge._replace(trigger=event))


def _as_text(element: Element) -> str:
    """Return text to draw in place of an element that has no meaning here."""
    get = element.attributes.get
    return f"<{' '.join(filter(None, [element.tag, get('event') or get('src') or get('cond')]))}>"


def _is_done(event: str) -> bool:
    return event in ("done.state", "done.invoke") or event.startswith(
        ("done.state.", "done.invoke.")
    )


def _plain_value(text: str) -> Any:
    if re.fullmatch(r"'[^'\\]*'", text):
        return text[1:-1]
    return None if text == "undefined" else json.loads(text)
