"""Resolve every name in a table, and report each one that does not fit."""

import copy
import math
import re
from collections.abc import Iterable, Mapping
from enum import Enum, EnumType
from itertools import accumulate
from numbers import Real

from .. import forms
from ..chart import Chart, Kind, Node, PlacedRow, Transition
from ..expressions import BadExpression, Role, parse
from ..limits import MAX_ROW_LEAF_PAIRS
from ..names import FileText, Name, Trigger, are_of_two_enums, key_of, quoted
from ..parts import CALLBACK_COLUMNS, GUARD_COLUMNS, STATE_EFFECTS, as_tuple
from ..problems import Problems, TableError
from .plain import name_fault

_ONLY_A_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)")


class Resolver:
    def __init__(self, chart: Chart, problems: Problems) -> None:
        self._chart = chart
        self._problems = problems
        self._for_any_trigger: list[Transition] = []
        self._wildcards: dict[Node, list[Node]] = {}
        self._leaves_before = [0, *accumulate(not node.children for node in chart.states)]

    def resolve_states(self) -> None:
        for node in self._chart.states[1:]:
            state = node.state
            if state.final not in (True, False):
                self._problems.add(node.place, f"final is true or false, not {quoted(state.final)}")
            elif state.final and node.children:
                self._problems.add(node.place, "a final state cannot hold other states")
            if isinstance(inner := getattr(state.name, "value", 0), EnumType) and not node.children:
                advice = (
                    f"to nest its members, write State({state.name}, children={inner.__name__})"
                )
                self._problems.add(node.place, f"its value is an Enum; {advice}")
            if state.timed not in (True, False):
                self._problems.add(node.place, f"timed is true or false, not {quoted(state.timed)}")
            for tag in state.tags:
                if isinstance(tag, Name) and key_of(tag):
                    self._chart.tags.setdefault(key_of(tag), []).append(node)
                else:
                    self._problems.add(node.place, f"a tag is a word, not {quoted(tag)}")
            self._check_meta(state.meta, node.place)
            self.resolve_initial(node, state.initial, node.place)
            self._check_callbacks(state, (*STATE_EFFECTS, "task"), node.place)
            if isinstance(state.task, list | tuple):
                self._problems.add(node.place, "task takes one async callback, not a list")

    def _check_meta(self, meta: object, place: str) -> None:
        if not isinstance(meta, Mapping):
            self._problems.add(place, f"meta is a mapping, not {quoted(meta)}")

    def resolve_initial(self, node: Node, initial: object, place: str) -> None:
        if initial is None:
            return
        found = self._state(initial, "initial state", place)
        if found and (found is node or not node.holds(found)):
            self._problems.add(place, f"the initial state {quoted(initial)} is not inside it")
        else:
            node.initial = found

    def resolve_rows(self, rows: Iterable[PlacedRow]) -> None:
        for placed in rows:
            self._resolve_row(placed)
        for node in self._chart.states:
            for trigger in node.state.defer:
                self._declare_trigger(trigger, node.place)
            self._resolve_buffer(node)
        self._spread_wildcards()
        self._check_pops()

    def _resolve_buffer(self, node: Node) -> None:
        buffer, known = node.state.buffer, self._chart.triggers
        if not isinstance(buffer, Mapping):
            cause = (
                f"buffer maps triggers to seconds, as in {{'attack': 0.15}}, not {quoted(buffer)}"
            )
            self._problems.add(node.place, cause)
            return
        for trigger, seconds in buffer.items():
            if not isinstance(trigger, Trigger) or key_of(trigger) not in known:
                cause = f"buffers {quoted(trigger)}, which no row takes"
                self._problems.add(node.place, cause + self._problems.hint(trigger, known))
            elif not isinstance(seconds, Real) or not 0 < float(seconds) < math.inf:
                cause = f"the buffer of {quoted(trigger)} is seconds above 0, not {quoted(seconds)}"
                self._problems.add(node.place, cause)

    def _resolve_row(self, placed: PlacedRow) -> None:
        _, row, place = placed
        trigger = self._trigger(row.trigger, place)
        sources = self._sources(row.source, place)
        kind, target = self._destination(row.dest, place)
        default = self._default(row.dest, target, place)
        self._check_callbacks(row, CALLBACK_COLUMNS, place)
        self._check_meta(row.meta, place)
        self._count_pairs(sources, place)
        if trigger is None or kind is None:
            return
        for source in sources:
            transition = Transition(placed, trigger, source, kind, target or source)
            transition.default = default
            if kind is Kind.PUSH:
                self._check_push(transition)
            self._chart.as_written.append(transition)
            (self._for_any_trigger.append if trigger == forms.ANY else self._add)(transition)

    def _add(self, transition: Transition) -> None:
        transition.source.transitions.append(transition)
        self._chart.transitions.append(transition)

    def _spread_wildcards(self) -> None:
        """Give a `"*"` row to each plain trigger, after the rows that its source has for that."""
        plain = list(filter(forms.is_for_a_wildcard, self._chart.triggers))
        sources = {wild.source for wild in self._for_any_trigger}
        taken = {source: _taken_in(source) for source in sources}
        for wild in self._for_any_trigger:
            self._count_pairs([wild.source], wild.place, times=len(plain))
            for trigger in (each for each in plain if each not in taken[wild.source]):
                self._add(transition := copy.copy(wild))
                transition.trigger = trigger

    def _count_pairs(self, sources: list[Node], place: str, times: int = 1) -> None:
        before, chart = self._leaves_before, self._chart
        chart.row_leaf_pairs += times * sum(
            before[each.end] - before[each.order] for each in sources
        )
        if chart.row_leaf_pairs > MAX_ROW_LEAF_PAIRS:
            cause = f"counted once for each leaf they apply to, rows pass {MAX_ROW_LEAF_PAIRS:,}"
            raise TableError([f"{place}: the table is too big: {cause}"])

    def _state(self, name: object, role: str, place: str) -> Node | None:
        node = self._chart.find(name)
        if node is None:
            self._problems.unknown(place, role, name, self._chart.nodes)
        return node

    def _trigger(self, trigger: Trigger, place: str) -> str | None:
        if trigger == forms.ANY:
            return forms.ANY
        form = forms.parse(trigger)
        if form is None or form.word not in forms.TRIGGER_FORMS:
            return self._declare_trigger(trigger, place)
        if form.word == "timeout" and not _has_a_length(trigger):
            cause = "a timeout takes seconds, 0 or more, as in timeout(1.5), or a name in the data"
            self._problems.add(place, cause)
            return None
        return key_of(trigger)

    def _declare_trigger(self, trigger: Trigger, place: str) -> str | None:
        if isinstance(trigger, type):
            if isinstance(trigger, EnumType) or issubclass(trigger, str):
                self._problems.add(
                    place, f"bad trigger: a {quoted(trigger)} is a name, not an event"
                )
            elif self._chart.event_classes.setdefault(key_of(trigger), trigger) is not trigger:
                self._problems.add(place, f"two different classes are named {quoted(trigger)}")
            trigger = key_of(trigger)
        if fault := name_fault(trigger):
            self._problems.add(place, f"bad trigger: {fault}")
            return None
        if isinstance(trigger, Enum):
            first = self._chart.members.setdefault(key_of(trigger), trigger)
            if are_of_two_enums(first, trigger):
                cause = f"{first!r} and {trigger!r} would both be the trigger {quoted(trigger)}"
                self._problems.add(place, f"{cause}; rename one")
        self._chart.triggers.setdefault(key_of(trigger), trigger)
        return key_of(trigger)

    def _parent_of_wildcard(self, source: object) -> Node | None:
        """Return the state whose children a source such as `*` or `left.*` stands for."""
        if source == "*":
            return self._chart.root
        if isinstance(source, str) and source.endswith(".*") and not self._chart.find(source):
            parent = self._chart.find(source[:-2])
            return parent if parent and parent.children else None
        return None

    def _sources(self, source: object, place: str) -> list[Node]:
        if parent := self._parent_of_wildcard(source):
            if parent not in self._wildcards:
                self._wildcards[parent] = [node for node in parent.children if not node.state.final]
            return self._wildcards[parent]
        if source == ():
            self._problems.add(place, "the source is empty")
        sources: dict[Node, None] = {}
        for name in as_tuple(source):
            node = self._state(name, "source", place)
            if node and node.ends_machine:
                cause = f"{quoted(name)} is a top-level final state, so no row can leave it"
                self._problems.add(place, cause)
            elif node:
                sources[node] = None
        return list(sources)

    def _destination(self, dest: object, place: str) -> tuple[Kind | None, Node | None]:
        if dest is None:
            return Kind.STAY, None
        if dest == "=":
            return Kind.GO, None
        if dest == forms.POP:
            return Kind.POP, None
        if callable(dest) and not isinstance(dest, Name):
            cause = "a dest cannot be computed, since it could not be checked or drawn"
            rows = 'Row("hit", "alive", "dead", conditions="hp <= 0"), Row("hit", "alive", "hurt")'
            self._problems.add(place, f"{cause}; write a guarded row for each, as in {rows}")
            return None, None
        form = forms.parse(dest)
        kind = Kind.GO
        if form and form.word in forms.DEST_FORMS:
            kind, dest = Kind(form.word), self._chart.state_and_default(form)[0]
        target = self._state(dest, "dest", place)
        return (kind if target else None), target

    def _default(self, dest: object, target: Node | None, place: str) -> Node | None:
        form = forms.parse(dest)
        name = self._chart.state_and_default(form)[1] if form else None
        default = None if name is None else self._state(name, "default", place)
        if default and target and (default is target or not target.holds(default)):
            self._problems.add(place, f"the default {name!r} is not inside {target.key!r}")
            return None
        return default

    def _check_callbacks(self, owner: object, columns: Iterable[str], place: str) -> None:
        for column in columns:
            for callback in as_tuple(getattr(owner, column)):
                watched = forms.watched_state(callback)
                if watched is not None and column in GUARD_COLUMNS:
                    self._state(watched, "state", place)
                elif self._chart.tags and (tag := forms.watched_tag(callback)) is not None:
                    if column not in GUARD_COLUMNS:
                        self._problems.add(place, f"{quoted(callback)} cannot stand in {column}")
                    elif tag not in self._chart.tags:
                        self._problems.unknown(place, "tag", tag, self._chart.tags)
                elif type(callback) is FileText and _ONLY_A_NUMBER.fullmatch(callback):
                    cause = f"{quoted(callback)} under {column} is only a number"
                    self._problems.add(place, f"{cause}; is there a comma in it, or a stray cell?")
                elif forms.parse(callback):
                    self._problems.add(place, f"{quoted(callback)} cannot stand in {column}")
                elif not callable(callback) and not (isinstance(callback, str) and callback):
                    cause = f"{column} takes callables or their names, not {quoted(callback)}"
                    self._problems.add(place, cause)

    def _check_push(self, transition: Transition) -> None:
        source, target, parent = transition.source, transition.target, transition.target.parent
        common = next(node for node in reversed(parent.path) if node.holds(source))
        if parent.parallel:
            cause = "it is a region, so it has no sibling to suspend"
        elif target.ends_machine:
            cause = "it ends the machine, so nothing could be resumed"
        elif common not in (source, parent) and not common.parallel:
            cause = f"its parent {parent.key!r} is never active in {source.key!r}"
        else:
            return
        self._problems.add(transition.place, f"cannot push {target.key!r}: {cause}")

    def _check_pops(self) -> None:
        transitions = self._chart.transitions
        pushed = {transition.target for transition in transitions if transition.kind is Kind.PUSH}
        pops = [transition for transition in transitions if transition.kind is Kind.POP]
        idle = [transition for transition in pops if pushed.isdisjoint(transition.source.path)]
        useful_rows = {
            transition.number
            for transition in pops
            if not pushed.isdisjoint(transition.source.path)
        }
        for transition in idle:
            is_wild = self._parent_of_wildcard(transition.row.source)
            if not is_wild or transition.number not in useful_rows:
                cause = f"no row pushes {transition.source.key!r} or a state around it"
                self._problems.add(transition.place, f"pop() has nothing to return to: {cause}")


def _taken_in(node: Node) -> set[str]:
    """The triggers that a state always takes by a row of its own, or holds for later."""
    held = (
        *node.state.defer,
        *(node.state.buffer if isinstance(node.state.buffer, Mapping) else ()),
    )
    taken = {key_of(each) for each in held if isinstance(each, Trigger)}
    return taken | {each.trigger for each in node.transitions if not each.guarded}


def _has_a_length(trigger: Trigger) -> bool:
    length = forms.length_from_data(trigger)
    if length is None:
        return forms.seconds_of(trigger) is not None
    try:
        return length.isidentifier() or bool(parse(length, Role.LENGTH))
    except BadExpression:
        return False
