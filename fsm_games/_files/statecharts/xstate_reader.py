"""An XState 5 machine's JSON, as a statechart."""

import json
import math
import re
from collections import Counter
from pathlib import Path
from typing import Any

from ..._table import forms
from ..._table.expressions import BadExpression, Role, parse
from ..._table.parts import as_tuple
from ..._table.problems import Problems
from ..text import UnreadableFile
from .javascript import guards_from
from .model import XSTATE, Action, Edge, History, OwnEvent, Statechart, StateDraft, by_prefix

_NOTES = ("description", "meta", "tags", "version", "types", "schemas", "$schema")
_IDLE_IN_VERSION_4 = (
    "predictableActionArguments",
    "preserveActionOrder",
    "schema",
    "tsTypes",
    "key",
)
_STATE_KEYS = (
    "id", "type", "initial", "states", "on", "after", "always", "onDone", "entry", "exit",
    "history", "target", "context", "output", "invoke", *_NOTES, *_IDLE_IN_VERSION_4,
)  # fmt: skip
_EDGE_KEYS = ("target", "guard", "actions", "reenter", "description", "meta")
_TYPES = ("atomic", "compound", "parallel", "final", "history")
_INVOKE_KEYS = ("src", "id", "systemId", "input", "onDone", "onError", "description", "meta")
_FROM_VERSION_4 = ("cond", "internal", "in", "onEntry", "onExit", "activities")
_WORDS = re.compile(r"(?!xstate\.)[^\W\d][\w ,'?!.:/-]*")


def read_xstate(text: str, path: Path, problems: Problems) -> Statechart:
    def without_doubles(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        for key, count in Counter(key for key, _ in pairs).items():
            if count > 1:
                problems.add(str(path), f"the key {key!r} is doubled in one object")
        return dict(pairs)

    try:
        config = json.loads(text, object_pairs_hook=without_doubles)
    except ValueError as error:  # a number with thousands of digits
        raise UnreadableFile(f"{path}: {str(error).partition(';')[0]}") from None
    return _Reader(path, problems).read(config)


class _State:
    def __init__(
        self, config: dict[str, Any], parent: "_State | None", path: str, where: str
    ) -> None:
        self.config, self.parent, self.path, self.where = config, parent, path, where
        self.name = str(config.get("id") or path)
        self.children: dict[str, _State] = {}
        self.type = config.get("type") or ("history" if config.get("history") else "compound")


class _Reader:
    def __init__(self, path: Path, problems: Problems) -> None:
        self._path, self._problems = path, problems
        self._chart = Statechart(XSTATE, problems)
        self._states: list[_State] = []
        self._by_id: dict[str, _State] = {}
        self._raised: list[str] = []
        self._left_to_a_wildcard: set[str] = set()  # the events that our own "*" row takes
        self._spellings: dict[str, str] = {}  # by each name as we have it
        self._own_events: list[OwnEvent] = []

    def read(self, config: dict[str, Any]) -> Statechart:
        chart = self._chart
        chart.name = self._id = str(config.get("id") or "")
        root = self._state(config, None, "", "")
        self._by_id[self._id or "(machine)"] = root
        taken = {state.name for state in self._states[1:]}
        root.name = self._id if self._id and self._id not in taken else "(machine)"
        chart.root = self._top_of(root, self._box(root))
        if "context" in config:
            chart.data = self._mapping(config["context"], "context") or None
        found = [(state, self._edges_on(state)) for state in self._states]
        sent = (event for _, on in found for event in on if not event.endswith("()"))
        named = (event for event in sent if not _is_a_wildcard(event))
        events = by_prefix([*named, *self._raised])
        # Where regions may overrule each other, each event needs a row of its own.
        if not any(state.type == "parallel" for state in self._states):
            with_rows = {event for _, on in found for event in on if on[event]}
            self._left_to_a_wildcard = with_rows.intersection(events.get("", ()))
        for state, on in found:
            self._add_edges(state, on, events)
        listeners = [state.name for state, on in found if "*" in on]
        chart.overheard = [(listeners, self._own_events)] if listeners else []
        return chart

    def _place(self, where: str) -> str:
        return f"{self._path}: {where.removeprefix('.') or 'the machine'}"

    def _refuse(self, where: str, cause: str) -> None:
        self._problems.add(self._place(where), cause)

    def _mapping(self, value: object, where: str, keys: tuple[str, ...] = ()) -> dict[str, Any]:
        if not isinstance(value, dict | None):
            self._refuse(where, f"expected an object, not {json.dumps(value):.40}")
            return {}
        for key in (value or {}) if keys else ():
            if key in _FROM_VERSION_4 and value[key] != []:  # type: ignore[index]
                self._refuse(where, f"{key!r} is from XState 4; migrate the machine to XState 5")
            elif key not in (*keys, *_FROM_VERSION_4):
                self._problems.unknown(self._place(where), "key", key, keys)
        return value or {}

    def _state(self, config: object, parent: _State | None, path: str, where: str) -> _State:
        state = _State(self._mapping(config, where, _STATE_KEYS), parent, path, where)
        if state.type not in _TYPES:
            self._problems.unknown(self._place(where), "type", state.type, _TYPES)
        self._states.append(state)
        self._by_id[state.name if "id" in state.config else f"{self._id}.{path}"] = state
        inside = self._mapping(state.config.get("states"), f"{where}.states")
        # JavaScript puts keys that are whole numbers first, in order.
        for key in sorted(inside, key=lambda key: int(key) if _INDEX.fullmatch(key) else math.inf):
            inner = f"{path}.{key}" if parent else key
            state.children[key] = self._state(inside[key], state, inner, f"{where}.states.{key}")
        return state

    def _box(self, state: _State) -> StateDraft:
        config, where = state.config, state.where
        box = StateDraft(
            state.name, self._place(where), state.type == "parallel", state.type == "final"
        )
        box.entry = self._actions(config.get("entry"), f"{where}.entry")
        box.exit = self._actions(config.get("exit"), f"{where}.exit")
        box.meta, box.tags = _meta(config), list(as_tuple(config.get("tags")))
        for invoke in self._invokes(state):
            if box.task:
                self._refuse(where, "it invokes two sources, and a state has one task; use regions")
            box.task = self._name(invoke.get("src"), "source", f"{where}.invoke")
            if not invoke.get("onDone"):
                cause = "a task is like a promise, and cannot send events as other sources do"
                self._chart.differs(box.place, f"it has no onDone; {cause}")
            if "input" in invoke:
                self._chart.differs(box.place, "a task reads the data, and gets no 'input'")
        if "output" in config:
            self._chart.differs(box.place, "'output' is not passed on here")
        for child in state.children.values():
            if child.type != "history":
                box.children.append(self._box(child))
                continue
            if child.children:
                self._refuse(child.where, "a history state holds no states")
            default = self._targets(child, child.config.get("target"), child.where)
            is_deep = child.config.get("history") == "deep"
            self._chart.histories[child.name] = History(state.name, is_deep, default)
        if box.children and not box.is_parallel:
            box.initial = self._initial(state)
        if state.parent and any(child.is_final for child in box.children):
            stops = any("guard" not in each for each in _configs(config.get("onDone") or []))
            self._own_events.append(OwnEvent(box.place, box.name, stops))
        if box.is_parallel and any(child.is_final for child in box.children):
            self._chart.differs(box.place, "a region that is itself final ends differently")
        return box

    def _invokes(self, state: _State) -> list[dict[str, Any]]:
        where, found = f"{state.where}.invoke", as_tuple(state.config.get("invoke"))
        return [self._mapping(each, where, _INVOKE_KEYS) for each in found]

    def _initial(self, state: _State) -> list[str]:
        key, where = state.config.get("initial"), f"{state.where}.initial"
        if isinstance(key, dict):
            if key.get("actions"):
                self._refuse(where, "an initial state has no actions here; move them to 'entry'")
            key = key.get("target")
        if key is None:
            self._refuse(state.where, "it has states, so it needs an 'initial'")
        elif not isinstance(key, str) or key not in state.children:
            self._problems.unknown(self._place(where), "initial state", key, state.children)
        else:
            return [state.children[key].name]
        return []

    def _top_of(self, root: _State, box: StateDraft) -> StateDraft:
        """A machine that does anything itself becomes a state, with its final states beside it."""
        does_anything = not box.children or any(
            map(root.config.get, ("on", "after", "always", "onDone", "invoke"))
        )
        has_history = any(child.type == "history" for child in root.children.values())
        if not (does_anything or has_history or box.is_parallel or box.entry or box.exit):
            for child in box.children:
                child.tags += box.tags
            box.name = ""
            return box
        endings = [child for child in box.children if child.is_final and not box.is_parallel]
        box.children = [child for child in box.children if box.is_parallel or not child.is_final]
        if box.is_parallel and all(map(_can_finish, box.children)):
            self._chart.differs(box.place, "here it runs on when all its regions are final")
        elif endings and (box.exit or root.config.get("onDone")):
            self._chart.differs(box.place, "here it is left before its final state is entered")
        return StateDraft("", box.place, children=[box, *endings])

    def _edges_on(self, state: _State) -> dict[str, list[Edge]]:
        config, where = state.config, state.where
        on = {}
        for event, value in self._mapping(config.get("on"), f"{where}.on").items():
            if not event or event.startswith("xstate.") or forms.parse(event):
                self._refuse(f"{where}.on", f"{event!r} cannot be an event's name here")
            on[event] = self._edges(state, value, f"{where}.on.{event}")
        on[forms.ALWAYS] = self._edges(state, config.get("always") or [], f"{where}.always")
        on[forms.FINISHED] = self._edges(state, config.get("onDone") or [], f"{where}.onDone")
        for invoke in self._invokes(state):
            for key, trigger in (("onDone", forms.SUCCEEDED), ("onError", forms.FAILED)):
                on[trigger] = self._edges(state, invoke.get(key) or [], f"{where}.invoke.{key}")
        for delay, value in self._mapping(config.get("after"), f"{where}.after").items():
            at = f"{where}.after.{delay}"
            edges = on[self._timeout(delay, at)] = self._edges(state, value, at)
            stops = not all(edge.is_guarded for edge in edges)
            self._own_events.append(OwnEvent(self._place(at), state.name, stops))
        return on

    def _timeout(self, delay: str, where: str) -> str:
        if delay.isidentifier():
            return forms.timeout(f"{delay} / 1000")
        if not re.fullmatch(r"\d+\.?\d*(e-?\d+)?", delay):
            self._refuse(where, "a delay is a number of milliseconds, or a name on the data")
            return forms.timeout(0)
        return forms.timeout(float(delay) / 1000)

    def _add_edges(
        self, state: _State, on: dict[str, list[Edge]], events: dict[str, list[str]]
    ) -> None:
        """An event's own transitions come first, and then those of wildcards, longest first."""
        for key in sorted(on, key=lambda key: (_is_a_wildcard(key), -len(key) * key.endswith("*"))):
            matched = events.get(key[:-2], []) if _is_a_wildcard(key) else [key]
            matched = [each for each in matched if each == key or not forms.parse(each)]
            if not matched and on[key]:
                self._chart.differs(on[key][0].place, "the file names no event that it matches")
            if key == forms.ANY and self._left_to_a_wildcard:
                matched = [*(each for each in matched if each not in self._left_to_a_wildcard), key]
            for event in matched:
                for edge in on[key]:
                    self._chart.add(edge._replace(trigger=event))

    def _edges(self, state: _State, value: object, where: str) -> list[Edge]:
        edges = []
        for index, each in enumerate(_configs(value)):
            at = f"{where}[{index}]" if isinstance(value, list) else where
            config = self._mapping(each, at, _EDGE_KEYS)
            edges.append(
                Edge(
                    self._place(at),
                    state.name,
                    self._targets(state, config.get("target"), at),
                    bool(config.get("reenter")),
                    *self._guards(config.get("guard"), at),
                    self._actions(config.get("actions"), at),
                    _meta(config),
                )
            )
        if edges and state.type == "history":
            self._refuse(where, "a history state has no transitions")
        return edges

    def _targets(self, source: _State, value: object, where: str) -> list[str]:
        names = []
        for target in map(str, as_tuple(value or None)):
            first, *steps = [re.sub(r"\\(.)", r"\1", each) for each in _STEP.findall(target + ".")]
            state: _State | None
            if first.startswith("#"):
                state = self._by_id.get(first[1:])
            else:
                state = source.parent and source.parent.children.get(first) if first else source
            for step in steps:
                state = state and state.children.get(step)
            if state is None:
                advice = "a sibling is 'name', a child '.name', and any other '#id'"
                self._refuse(where, f"unknown target {target!r}; {advice}")
            else:
                names.append(state.name)
        return names

    def _guards(self, guard: object, where: str) -> tuple[list[str], list[str]]:
        if guard is None:
            return [], []
        if not isinstance(guard, str) or guard.isidentifier():
            return [self._call(guard, "guard", where)], []
        self._chart.mind_the_signs(self._place(where), guard)
        try:
            return guards_from(guard)
        except BadExpression as fault:
            if _WORDS.fullmatch(guard):
                return [self._name(guard, "guard", where)], []
            self._refuse(where, f"the guard {guard!r:.60} is no name, and {fault}")
            return [guard], []

    def _actions(self, value: object, where: str) -> list[Action]:
        actions: list[Action] = []
        for action in as_tuple(value):
            match action:
                case {
                    "type": "xstate.raise",
                    "event": {"type": str(event)} | str(event),
                    **rest,
                } if not any(rest.values()):
                    self._raised.append(event)
                    actions.append(self._chart.raised(self._place(where), event))
                case _:
                    actions.append(self._call(action, "action", where))
        return actions

    def _name(self, given: object, role: str, where: str) -> str:
        """Spell a name as a Python method's, so that `move snake` is `move_snake`."""
        if not isinstance(given, str) or not (given.isidentifier() or _WORDS.fullmatch(given)):
            self._refuse(where, f"the {role} {given!r:.60} has no meaning here; give it a name")
            return str(given)
        name = given if given.isidentifier() else re.sub(r"\W+", "_", given).strip("_")
        if (other := self._spellings.setdefault(name, given)) != given:
            self._refuse(where, f"{given!r} and {other!r} would both be {name!r}; rename one")
        return name

    def _call(self, value: object, role: str, where: str) -> str:
        """`name`, or `name(key=value)` for one with params."""
        config = value if isinstance(value, dict) else {"type": value}
        name, params = self._name(config.get("type"), role, where), config.get("params")
        if not name.isidentifier():
            return name
        self._mapping(config, where, ("type", "params", "description"))
        if params in (None, {}):
            return name
        pairs = params.items() if isinstance(params, dict) else ()
        call = f"{name}({', '.join(f'{key}={item!r}' for key, item in pairs) or repr(params)})"
        try:
            if not all(key.isidentifier() for key, _ in pairs):
                raise BadExpression("has a key that is no name")
            parse(call, Role.EFFECT)
        except BadExpression as fault:
            self._refuse(where, f"with its params, the {role} {name!r} {fault}")
        return call


_INDEX = re.compile(r"0|[1-9][0-9]{0,8}")
_STEP = re.compile(r"((?:[^.\\]|\\.)*+\\?)\.", re.DOTALL)


def _is_a_wildcard(event: str) -> bool:
    return event == "*" or event.endswith(".*")


def _meta(config: dict[str, Any]) -> dict[str, Any]:
    meta = config.get("meta") or {}
    described = {"description": config["description"]} if config.get("description") else {}
    return described | (meta if isinstance(meta, dict) else {"meta": meta})


def _configs(value: object) -> list[Any]:
    """A transition is a target, an object or nothing, or a list of those."""
    items = value if isinstance(value, list) else [value]
    return [each if isinstance(each, dict) else {"target": each} for each in items]


def _can_finish(box: StateDraft) -> bool:
    if box.is_parallel:
        return all(map(_can_finish, box.children))
    return box.is_final or any(child.is_final for child in box.children)
