"""Find `always()` rows that, once reached, are certain to fire for ever."""

from collections.abc import Iterable, Iterator

from .. import forms
from ..chart import Chart, Kind, Node, Transition, entry_set, leaves_among, transitions_by_priority
from ..names import Name, key_of
from ..problems import Problems


def check_always_loops(chart: Chart, problems: Problems) -> None:
    forced = {leaf: transition for leaf in chart.leaves if (transition := _forced_row(leaf))}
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
        if all(transition in members for node in around for transition in rescuers.get(node, ())):
            others = "".join(f", then {transition.place}" for transition in rows[1:12])
            cause = f"unguarded always() rows loop for ever: this one{others}"
            problems.add(rows[0].place, cause + advice_on_reentry(rows))


def advice_on_reentry(loop: Iterable[Transition]) -> str:
    """The end of a message about a loop, if a row in it takes its own dest as a source."""
    for transition in loop:
        if _reenters(transition):
            dest = transition.target.key
            return f"; it applies in its own dest {dest!r} too, so add unless=in_state({dest!r})"
    return ""


def certain_reentries(chart: Chart) -> Iterator[Transition]:
    """Guarded `always()` rows that enter their dest again, with nothing to change the answer."""
    for transition in filter(_reenters, chart.transitions):
        row, dest = transition.row, transition.target
        acts = row.update or row.prepare or row.before or row.after
        is_plain = not (dest.children or dest.state.on_enter or dest.state.on_exit)
        sees_states = any(
            chart.watched_by(each) or forms.guard_form(each) for each in row.conditions + row.unless
        )
        first = next(each for each in dest.transitions if each.event == forms.ALWAYS)
        in_regions = any(node.parallel for node in dest.path)
        if is_plain and first is transition and not (acts or sees_states or in_regions):
            yield transition


def _reenters(transition: Transition) -> bool:
    row = transition.row
    has_other_sources = not isinstance(row.source, Name) or key_of(row.source).endswith("*")
    goes_back = transition.kind is Kind.GO and transition.source is transition.target
    return (
        transition.trigger == forms.ALWAYS and goes_back and has_other_sources and row.dest != "="
    )


def _forced_row(leaf: Node) -> Transition | None:
    """Return the `always()` row that fires in `leaf` whatever the data, if there is one."""
    for transition in transitions_by_priority(leaf):
        if transition.event != forms.ALWAYS:
            continue
        if transition.trigger == forms.FINISHED:
            if any(node.parallel for node in leaf.path[len(transition.source.path) - 1 :]):
                return None
            if not (leaf.state.final and transition.source in leaf.path[-2:]):
                continue
        return (
            transition
            if not transition.guarded and transition.kind in (Kind.STAY, Kind.GO)
            else None
        )
    return None


def _next_leaf(leaf: Node, forced: dict[Node, Transition]) -> Node | None:
    transition = forced[leaf]
    if transition.kind is Kind.STAY:
        return leaf
    entered = leaves_among(entry_set(transition.scope, [transition.target]))
    return next((candidate for candidate in entered if candidate in forced), None)


def _rows_that_reach_across_regions(chart: Chart) -> dict[Node, list[Transition]]:
    """For each parallel state, the `always()` rows by which one region may end another's loop."""
    rows: dict[Node, list[Transition]] = {}
    for transition in chart.transitions:
        if transition.event != forms.ALWAYS or transition.kind is Kind.STAY:
            continue
        for node in transition.source.path:
            if node.parallel and (
                transition.kind is Kind.POP
                or node is transition.source
                or not node.child_toward(transition.source).holds(transition.scope.node)
            ):
                rows.setdefault(node, []).append(transition)
    return rows
