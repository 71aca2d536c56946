"""Resolve every name in a table, and report each one that does not fit."""

from collections.abc import Iterable
from itertools import accumulate

from . import forms
from .chart import Chart, Link, Move, Node, PlacedRow
from .limits import MAX_ROW_LEAF_PAIRS
from .names import Name, key_of, quoted
from .parts import CALLBACK_COLUMNS, GUARD_COLUMNS, as_tuple
from .plain import name_fault
from .problems import Problems, TableError


class Resolver:
    def __init__(self, chart: Chart, problems: Problems) -> None:
        self._chart = chart
        self._problems = problems
        self._wildcard = [node for node in chart.root.children if not node.state.final]
        self._leaves_before = [0, *accumulate(not node.children for node in chart.states)]
        self._pairs = 0

    def resolve_states(self) -> None:
        for node in self._chart.states[1:]:
            state = node.state
            if state.final not in (True, False):
                self._problems.add(node.place, f"final is true or false, not {quoted(state.final)}")
            elif state.final and node.children:
                self._problems.add(node.place, "a final state cannot hold other states")
            self.resolve_initial(node, state.initial, node.place)
            self._check_callbacks(state, ("on_enter", "on_exit"), node.place)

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
        self._check_pops()

    def _resolve_row(self, placed: PlacedRow) -> None:
        _, row, place = placed
        trigger = self._trigger(row.trigger, place)
        sources = self._sources(row.source, place)
        move, target = self._destination(row.dest, place)
        self._check_callbacks(row, CALLBACK_COLUMNS, place)
        self._count_pairs(sources, place)
        if trigger is None or move is None:
            return
        for source in sources:
            link = Link(placed, trigger, source, move, target or source)
            if move is Move.PUSH:
                self._check_push(link)
            source.links.append(link)
            self._chart.links.append(link)

    def _count_pairs(self, sources: list[Node], place: str) -> None:
        before = self._leaves_before
        self._pairs += sum(before[source.end] - before[source.order] for source in sources)
        if self._pairs > MAX_ROW_LEAF_PAIRS:
            cause = f"counted once for each leaf they apply to, rows pass {MAX_ROW_LEAF_PAIRS:,}"
            raise TableError([f"{place}: the table is too big: {cause}"])

    def _state(self, name: object, role: str, place: str) -> Node | None:
        node = self._chart.find(name)
        if node is None:
            self._problems.unknown(place, role, name, self._chart.nodes)
        return node

    def _trigger(self, trigger: Name, place: str) -> str | None:
        form = forms.parse(trigger)
        if form is None or form.word not in forms.TRIGGER_FORMS:
            return self._declare_trigger(trigger, place)
        if form.word == "timeout" and forms.seconds_of(trigger) is None:
            self._problems.add(place, "a timeout takes seconds, 0 or more, as in timeout(1.5)")
            return None
        return key_of(trigger)

    def _declare_trigger(self, trigger: Name, place: str) -> str | None:
        if fault := name_fault(trigger):
            self._problems.add(place, f"bad trigger: {fault}")
            return None
        self._chart.triggers.setdefault(key_of(trigger), trigger)
        return key_of(trigger)

    def _sources(self, source: object, place: str) -> list[Node]:
        if source == "*":
            return self._wildcard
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

    def _destination(self, dest: object, place: str) -> tuple[Move | None, Node | None]:
        if dest is None:
            return Move.STAY, None
        if dest == "=":
            return Move.GO, None
        if dest == forms.POP:
            return Move.POP, None
        form = forms.parse(dest)
        move = Move.GO
        if form and form.word in forms.DEST_FORMS:
            move, dest = Move(form.word), form.argument
        target = self._state(dest, "dest", place)
        return (move if target else None), target

    def _check_callbacks(self, owner: object, columns: Iterable[str], place: str) -> None:
        for column in columns:
            for callback in getattr(owner, column):
                watched = forms.watched_state(callback)
                if watched is not None and column in GUARD_COLUMNS:
                    self._state(watched, "state", place)
                elif forms.parse(callback):
                    self._problems.add(place, f"{quoted(callback)} cannot stand in {column}")
                elif not callable(callback) and not (isinstance(callback, str) and callback):
                    cause = f"{column} takes callables or their names, not {quoted(callback)}"
                    self._problems.add(place, cause)

    def _check_push(self, link: Link) -> None:
        source, target, parent = link.source, link.target, link.target.parent
        common = next(node for node in reversed(parent.path) if node.holds(source))
        if parent.parallel:
            cause = "it is a region, so it has no sibling to suspend"
        elif target.ends_machine:
            cause = "it ends the machine, so nothing could be resumed"
        elif common not in (source, parent) and not common.parallel:
            cause = f"its parent {parent.key!r} is never active in {source.key!r}"
        else:
            return
        self._problems.add(link.place, f"cannot push {target.key!r}: {cause}")

    def _check_pops(self) -> None:
        links = self._chart.links
        pushed = {link.target for link in links if link.move is Move.PUSH}
        pops = [link for link in links if link.move is Move.POP]
        idle = [link for link in pops if pushed.isdisjoint(link.source.path)]
        useful_rows = {link.number for link in pops if not pushed.isdisjoint(link.source.path)}
        for link in idle:
            if link.row.source != "*" or link.number not in useful_rows:
                cause = f"no row pushes {link.source.key!r} or a state around it"
                self._problems.add(link.place, f"pop() has nothing to return to: {cause}")
