"""Fit a statechart to a table, and say where the two may play differently."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ..._table import forms
from ..._table.building.located import Located
from ..._table.chart import Chart, Node, Scope, chart_of, entry_set, scope_between
from ..._table.limits import MAX_ROWS
from ..._table.names import FileText
from ..._table.parts import Row, State
from ..._table.table import Table
from ..text import UnreadableFile
from .differences import differences, overruled_rows
from .model import XSTATE, Action, Assignment, Edge, Raise, Statechart, StateDraft
from .scopes import Marked, foreign_scope, noticed_difference, widest_form

_START = "(start)"


def table_keywords(statechart: Statechart) -> dict[str, Any]:
    statechart.problems.raise_any()
    return _Builder(statechart).keywords()


class _Builder:
    def __init__(self, statechart: Statechart) -> None:
        self._statechart, self._problems = statechart, statechart.problems
        self._differs = statechart.differs
        self._triggers = {edge.trigger for edge in statechart.edges}
        self._boxes = {box.name: box for box in statechart.root.descendants()}
        self._size = 0
        self._initials: dict[str, str] = {}
        self._chart = self._chart_with([])
        for box in reversed([statechart.root, *self._boxes.values()]):
            if box.initial:
                self._choose_initial(box)
        nodes, boxes = self._chart.nodes, self._boxes.values()
        self._exits = Marked(nodes[box.name] for box in boxes if box.exit)
        self._entries = Marked(nodes[box.name] for box in boxes if box.entry)
        self._exit_effects = Marked(node for node in nodes.values() if node.state.on_exit)
        self._exit_changes = Marked(nodes[box.name] for box in boxes if _changes(box.exit))
        self._entry_changes = Marked(nodes[box.name] for box in boxes if _changes(box.entry))
        timed = (e.home or e.source for e in statechart.edges if forms.is_timeout(e.trigger))
        remembered = (history.parent for history in statechart.histories.values())
        acting = (box.name for box in boxes if box.entry or box.exit or box.task)
        self._noticed = Marked(nodes[name] for name in (*timed, *remembered, *acting))

    def keywords(self) -> dict[str, Any]:
        statechart = self._statechart
        edges = sorted(statechart.edges, key=self._rank)
        rows = [Located(row, edge.place) for edge in edges if (row := self._row(edge))]
        self._problems.raise_any()
        chart = self._chart_with(rows)
        for place, cause in differences(chart, statechart.dialect, self._exits, self._entries):
            self._differs(place, cause)
        if statechart.dialect == XSTATE:
            self._let_regions_overrule(chart, rows)
        self._find_overheard_events()
        states, initial = self._states(statechart.root), chart.initial.key
        if first := self._changes_on_entry(entry_set(Scope(chart.root, False), [])):
            start = Row(forms.ALWAYS, _START, initial, update=first)  # only a row can update
            rows.append(Located(start, statechart.root.place))
            states, initial = [Located(_START, statechart.root.place), *states], _START
        return {
            "states": states,
            "transitions": rows,
            "initial": initial,
            "name": statechart.name,
            "ignore_invalid_triggers": True,
            "data": Located(statechart.data, statechart.root.place),
        }

    def _rank(self, edge: Edge) -> tuple[int, bool]:
        return self._chart.nodes[edge.home or edge.source].order, edge.trigger == forms.FINISHED

    def _chart_with(self, rows: list[Any]) -> Chart:
        states: list[Any] = self._states(self._statechart.root)
        return chart_of(Table(states, rows, self._initials.get("")))

    def _states(self, parent: StateDraft) -> list[Located]:
        return [Located(self._state(box), box.place) for box in parent.children]

    def _state(self, box: StateDraft) -> State:
        inside: dict[str, Any] = {"parallel" if box.is_parallel else "children": self._states(box)}
        return State(
            box.name,
            initial=self._initials.get(box.name),
            final=box.is_final,
            on_enter=self._effects(box.entry),
            on_exit=self._effects(box.exit),
            task=box.task and FileText(box.task),
            tags=box.tags,
            meta=box.meta,
            **inside,
        )

    def _effects(self, actions: list[Action]) -> list[Any]:
        """A raised event that no row takes does nothing there, and is unknown here."""
        return [
            each if isinstance(each, Raise) else FileText(each)
            for each in actions
            if (
                each.event in self._triggers
                if isinstance(each, Raise)
                else type(each) is not Assignment
            )
        ]

    def _choose_initial(self, box: StateDraft) -> None:
        node, names = self._chart.nodes[box.name], box.initial
        if history := self._statechart.histories.get(names[0]):
            self._differs(box.place, "its initial state is a history, which only a row can go to")
            names = history.default
        targets = self._nodes(names, box.place)
        if not all(node.holds(target) and node is not target for target in targets):
            self._problems.add(box.place, "its initial state is not inside it")
        elif targets and (only := self._one_for(targets, Scope(node, False), box.place)):
            node.initial = only
            if only is not node.children[0]:
                self._initials[box.name] = only.key

    def _nodes(self, names: list[str], place: str) -> list[Node]:
        for name in names:
            if name in self._statechart.histories:
                self._problems.add(place, f"the history {name!r} can only be a row's one target")
            elif name not in self._boxes:
                self._problems.unknown(place, "target", name, self._boxes)
        return [self._chart.nodes[name] for name in names if name in self._boxes]

    def _one_for(self, targets: list[Node], scope: Scope, place: str) -> Node | None:
        wanted = entry_set(scope, targets)
        found = next((each for each in targets if entry_set(scope, [each]) == wanted), None)
        if found is None:
            self._problems.add(place, "it has targets in several regions, and a row has one dest")
        return found

    def _row(self, edge: Edge) -> Row | None:
        home = self._chart.nodes[edge.home or edge.source]
        if home.ends_machine:
            return None  # the machine has stopped by then
        dest, scope, entered = self._way(edge, home) if edge.targets else (None, None, [])
        changes, effects = _changes(edge.actions), self._effects(edge.actions)
        if scope is not None:
            changes = self._changes_on_exit(edge, home, scope) + changes
            changes += self._changes_on_entry(entered)
            if self._exit_effects.left_by(home, scope):
                effects = list(map(_after_exits, effects))
        self._size += 1 + len(changes)
        if self._size > MAX_ROWS:
            cause = (
                f"with each <assign> copied to the rows that it applies to, rows pass {MAX_ROWS:,}"
            )
            raise UnreadableFile(f"{edge.place}: {cause}")
        trigger = edge.trigger
        return Row(
            FileText(trigger) if forms.length_from_data(trigger) else trigger,
            home.key,
            dest,
            conditions=list(map(FileText, edge.conditions)),
            unless=list(map(FileText, edge.unless)),
            update=changes,
            before=effects,
            meta=edge.meta,
        )

    def _way(self, edge: Edge, home: Node) -> tuple[str | None, Scope | None, list[Node]]:
        """The dest that leaves and enters the same states, and what those are."""
        if len(edge.targets) == 1 and edge.targets[0] in self._statechart.histories:
            return self._way_to_history(edge, home)
        targets = self._nodes(edge.targets, edge.place)
        if not targets:
            return None, None, []
        scope = self._scope(edge, targets)
        entered = entry_set(scope, targets)
        if not entered:
            return None, None, []
        for dest in (*targets, *reversed(targets[0].path[1:]), *entered):
            ours = widest_form(scope_between(home, dest))
            if ours == scope and entry_set(ours, [dest]) == entered:
                return dest.key, scope, entered
        nearest = self._one_for(targets, scope, edge.place) or targets[0]
        if nearest is scope.node:
            nearest = entered[0]
        self._compare(edge, scope, scope_between(home, nearest))
        return nearest.key, scope, entered

    def _way_to_history(self, edge: Edge, home: Node) -> tuple[str, Scope, list[Node]]:
        history = self._statechart.histories[edge.targets[0]]
        parent = self._chart.nodes[history.parent]
        if not parent.children or parent is self._chart.root:
            self._problems.add(edge.place, "its history is not in a state that holds others")
            return "=", Scope(home, True), []
        scope, within = self._scope(edge, parent.children[:1]), Scope(parent, False)
        if parent.holds(scope.node):
            cause = f"here it leaves {parent.key!r} first, so its history is where it just was"
            self._differs(edge.place, cause)
        else:
            self._compare(edge, scope, scope_between(home, parent))
        if self._entry_changes.inside(parent):
            self._problems.add(edge.place, "it goes to a history, past states that assign on entry")
        defaults = self._nodes(history.default, edge.place)
        if not all(map(within.covers, defaults)):
            self._problems.add(edge.place, "its history's default is not inside the same state")
        is_usual = entry_set(within, filter(within.covers, defaults)) == entry_set(within, [])
        default = None if is_usual else self._one_for(defaults, within, edge.place)
        form = forms.deep_history if history.is_deep else forms.history
        on_the_way = [] if parent.holds(scope.node) else entry_set(scope, [parent])
        maybe = self._chart.states[parent.order + 1 : parent.end]
        return form(parent.key, default.key if default else None), scope, [*on_the_way, *maybe]

    def _scope(self, edge: Edge, targets: list[Node]) -> Scope:
        source = self._chart.nodes[edge.source]
        scope = foreign_scope(self._statechart.dialect, source, targets, edge.reenters)
        if self._statechart.dialect != XSTATE and edge.reenters:
            around = foreign_scope(XSTATE, source, targets, True).node
            if around.parallel and (around in self._exits or around in self._entries):
                cause = f"it leaves {around.key!r}, as the W3C text says; some engines do not"
                self._differs(edge.place, cause)
        return scope

    def _compare(self, edge: Edge, theirs: Scope, ours: Scope) -> None:
        if node := noticed_difference(theirs, ours, self._noticed):
            only = "there" if theirs.covers(node) else "here"
            self._differs(edge.place, f"only {only} does it leave {node.key!r} and enter it again")

    def _changes_on_entry(self, entered: Iterable[Node]) -> list[str]:
        return [each for node in entered for each in _changes(self._boxes[node.key].entry)]

    def _changes_on_exit(self, edge: Edge, home: Node, scope: Scope) -> list[str]:
        """List the exit assignments that a row must make, since our states have no updates."""
        if not self._exit_changes.left_by(home, scope):
            return []
        left, waiting, is_finished = [], [scope.node], edge.trigger == forms.FINISHED
        while waiting:
            node = waiting.pop()
            left += [node] * scope.covers(node)
            if node.parallel or len(node.children) == 1:
                waiting += node.children
            elif node.holds(home) and node is not home:
                waiting.append(node.child_toward(home))
            elif is_finished and home.holds(node) and len(finals := _finals_of(node)) == 1:
                waiting += finals
            elif self._exit_changes.inside(node):
                cause = f"it leaves {node.key!r}, inside which only some states assign on exit"
                self._problems.add(edge.place, cause)
        left.sort(key=lambda node: -node.order)
        return [each for node in left for each in _changes(self._boxes[node.key].exit)]

    def _let_regions_overrule(self, chart: Chart, rows: list[Located]) -> None:
        blockers: dict[int, dict[str, None]] = {}
        pairs = list(overruled_rows(chart))
        certain = {(inner.source, inner.trigger) for _, inner in pairs if not inner.guarded}
        for outer, inner in pairs:
            if (inner.source, inner.trigger) in certain:
                blockers.setdefault(outer.number, {})[forms.in_state(inner.source.key)] = None
            else:
                cause = f"here it can fire along with a guarded row of {inner.source.key!r}"
                self._differs(outer.place, cause)
        for number, guards in blockers.items():
            row = chart.rows[number - 1].row
            rows[number - 1].item = replace(row, unless=(*row.unless, *guards))

    def _find_overheard_events(self) -> None:
        nodes = self._chart.nodes
        for names, events in self._statechart.overheard:
            listeners = Marked(nodes[name] for name in names)
            for event in events:
                owner = nodes[event.owner]
                is_passed_on = not event.stops_at_owner and any(n in listeners for n in owner.path)
                if is_passed_on or listeners.inside(owner) or listeners.beside(owner):
                    self._differs(
                        event.place, "there another state's transition can take its event"
                    )


def _finals_of(node: Node) -> list[Node]:
    return [child for child in node.children if child.state.final]


def _after_exits(effect: Action) -> Action:
    return FileText(f"{forms.AFTER_EXITS} {effect}") if isinstance(effect, str) else effect


def _changes(actions: list[Action]) -> list[str]:
    return [FileText(each) for each in actions if isinstance(each, Assignment)]
