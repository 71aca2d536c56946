"""Warnings about the idle parts of a table. Each is certain: in doubt, they say nothing."""

from collections import Counter
from itertools import accumulate

from . import forms
from .chart import Chart, Link, Move, Node
from .names import key_of
from .problems import Problems

_NO_TARGET = (Move.STAY, Move.POP)


def find_warnings(chart: Chart) -> tuple[str, ...]:
    problems = Problems()
    reachable = _reachable(chart)
    for node in chart.states[1:]:
        if node not in reachable and node.parent in reachable:
            problems.add(node.place, "unreachable: no row leads to it")
    _warn_of_dead_ends(chart, reachable, problems)
    _warn_of_hidden_rows(chart, problems)
    _warn_of_rows_and_defers_that_wait_in_vain(chart, problems)
    return problems.messages


def _reachable(chart: Chart) -> set[Node]:
    """Every state that could be active if each guard passed whenever it was needed to.

    To stay linear, it counts each region's initial states as reached along with the region.
    """
    shallow = {link.target for link in chart.links if link.move is Move.HISTORY}
    reached: set[Node] = set()
    aimed_at: set[Node] = set()
    targets = [chart.root]
    while targets:
        target = targets.pop()
        if target in aimed_at:
            continue
        aimed_at.add(target)
        if target.children:
            targets.append(target.initial or target.children[0])
        for node in target.path:
            if node in reached:
                continue
            reached.add(node)
            targets += (link.target for link in node.links if link.move not in _NO_TARGET)
            if node.parallel:
                targets += node.children
            if node is not chart.root and node.parent in shallow:
                targets.append(node)  # history enters this child again by its own initial state
    return reached


def _warn_of_dead_ends(chart: Chart, reachable: set[Node], problems: Problems) -> None:
    rows_before = [0, *accumulate(len(node.links) for node in chart.states)]

    sources = [node.key for node in chart.states if node.links]

    def rows_in(node: Node) -> int:
        return rows_before[node.end] - rows_before[node.order]

    def has_life(node: Node, leaf: Node) -> bool:
        others = node.parallel and rows_in(node) > rows_in(node.child_toward(leaf))
        return bool(node.links) or others

    for leaf in chart.leaves:
        lives = leaf.state.final or any(has_life(node, leaf) for node in leaf.path)
        if leaf in reachable and not lives:
            # In a sheet, a misspelt dest makes a new state, and shows up here.
            hint = problems.hint(leaf.key, sources, cutoff=0.8)
            problems.add(leaf.place, f"a dead end: no row applies there, and it is not final{hint}")


def _warn_of_hidden_rows(chart: Chart, problems: Problems) -> None:
    unguarded: dict[tuple[Node, str], Link] = {}
    for link in chart.links:
        if not link.guarded:
            unguarded.setdefault((link.source, link.trigger), link)

    def hider_below(node: Node, event: str) -> Link | None:
        """A row that, with its like in the other children, leaves nothing for `node` to take."""
        found = None
        for child in node.children:
            found = unguarded.get((child, event)) or hider_below(child, event)
            if found is None:
                break
        return found

    def hider(link: Link) -> Link | None:
        for trigger in (link.trigger, link.event):
            first = unguarded.get((link.source, trigger))
            if first and first.number < link.number:
                return first
        # Ticks and timeouts belong to each state alone, so children never hide them.
        inherited = link.event == forms.ALWAYS or link.event in chart.triggers
        return hider_below(link.source, link.event) if inherited else None

    sources_in_view = Counter(link.number for link in chart.links)
    for link in chart.links:
        if found := hider(link):
            sources_in_view[link.number] -= 1
            if not sources_in_view[link.number]:
                problems.add(link.place, f"never fires: {found.place} has no guard and wins")


def _warn_of_rows_and_defers_that_wait_in_vain(chart: Chart, problems: Problems) -> None:
    for link in chart.links:
        source = link.source
        can_finish = source.children or source.state.final
        if link.trigger == forms.FINISHED and link.row.source == source.key and not can_finish:
            problems.add(link.place, f"never fires: {source.key!r} holds no states to finish")
    taken = {link.trigger for link in chart.links}
    for node in chart.states:
        for trigger in map(key_of, node.state.defer):
            if trigger not in taken:
                cause = f"defers {trigger!r}, which no row takes{problems.hint(trigger, taken)}"
                problems.add(node.place, cause)
