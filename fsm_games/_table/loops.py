"""Find `always()` rows that, once reached, are certain to fire for ever."""

from . import forms
from .chart import Chart, Link, Move, Node, entry_set, leaves_among, links_by_priority
from .problems import Problems


def check_always_loops(chart: Chart, problems: Problems) -> None:
    forced = {leaf: link for leaf in chart.leaves if (link := _forced_row(leaf))}
    if not forced:
        return
    rescuers = _rows_that_reach_across_regions(chart)
    visited: set[Node] = set()
    for start in forced:
        trail: list[Node] = []
        leaf: Node | None = start
        while leaf is not None and leaf not in visited:
            visited.add(leaf)
            trail.append(leaf)
            leaf = _next_leaf(leaf, forced)
        if leaf not in trail:
            continue
        loop = trail[trail.index(leaf) :]
        rows = [forced[member] for member in loop]
        members = set(rows)
        around = {node for member in loop for node in member.path}
        if all(link in members for node in around for link in rescuers.get(node, ())):
            others = "".join(f", then {link.place}" for link in rows[1:12])
            problems.add(rows[0].place, f"unguarded always() rows loop for ever: this one{others}")


def _forced_row(leaf: Node) -> Link | None:
    """Return the `always()` row that fires in `leaf` whatever the data, if there is one."""
    for link in links_by_priority(leaf):
        if link.event != forms.ALWAYS:
            continue
        if link.trigger == forms.FINISHED:
            if any(node.parallel for node in leaf.path[len(link.source.path) - 1 :]):
                return None
            if not (leaf.state.final and link.source in leaf.path[-2:]):
                continue
        return link if not link.guarded and link.move in (Move.STAY, Move.GO) else None
    return None


def _next_leaf(leaf: Node, forced: dict[Node, Link]) -> Node | None:
    link = forced[leaf]
    if link.move is Move.STAY:
        return leaf
    entered = leaves_among(entry_set(link.scope, [link.target]))
    return next((candidate for candidate in entered if candidate in forced), None)


def _rows_that_reach_across_regions(chart: Chart) -> dict[Node, list[Link]]:
    """For each parallel state, the `always()` rows by which one region may end another's loop."""
    rows: dict[Node, list[Link]] = {}
    for link in chart.links:
        if link.event != forms.ALWAYS or link.move is Move.STAY:
            continue
        for node in link.source.path:
            if node.parallel and (
                link.move is Move.POP
                or node is link.source
                or not node.child_toward(link.source).holds(link.scope.node)
            ):
                rows.setdefault(node, []).append(link)
    return rows
