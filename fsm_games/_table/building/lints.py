"""Warnings about the idle parts of a table. Each is certain: in doubt, they say nothing."""

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from .. import forms
from ..chart import Chart, Kind, Node, Transition, declared_callbacks
from ..expressions import BadExpression, Role, parse
from ..names import key_of, quoted
from ..overriding import Overrides, has_form
from ..parts import CALLBACK_COLUMNS, STATE_EFFECTS, as_tuple
from ..problems import Problems, Remark, remark
from .loops import advice_on_reentry, certain_reentries

_NO_TARGET = (Kind.STAY, Kind.POP)


def find_warnings(chart: Chart) -> tuple[Remark, ...]:
    hints, reachable = Problems(), _reachable(chart)
    found = [
        *chart.remarks,
        *_unreachable_states(chart, reachable),
        *_dead_ends(chart, reachable, hints),
        *_hidden_rows(chart),
        *_overtaken_timeouts(chart),
        *_waits_in_vain(chart, hints),
        *_endless_reentries(chart),
        *_bad_expressions(chart),
        *_misplaced_forms(chart),
        *_lone_weights(chart),
        *_timeouts_that_can_freeze(chart),
    ]
    return tuple(dict.fromkeys(found))


def _unreachable_states(chart: Chart, reachable: set[Node]) -> Iterator[Remark]:
    for node in chart.states[1:]:
        if node not in reachable and node.parent in reachable:
            yield remark("unreachable", node.place, "unreachable: no row leads to it")


def _endless_reentries(chart: Chart) -> Iterator[Remark]:
    for transition in certain_reentries(chart):
        cause = f"once its guards pass, it fires for ever{advice_on_reentry([transition])}"
        yield remark("loop", transition.place, cause)


def _bad_expressions(chart: Chart) -> Iterator[Remark]:
    for callback, role, place in declared_callbacks(chart):
        form = forms.guard_form(callback)
        text = callback if form is None else form.amount
        if isinstance(text, str) and not text.isidentifier():
            try:
                parse(text, role if form is None else Role.GUARD)
            except BadExpression as fault:
                yield remark("expression", place, f"{role.value} {quoted(callback)} {fault}")


def _misplaced_forms(chart: Chart) -> Iterator[Remark]:
    """A table with one can still be drawn. `Machine` refuses one that stands for a callback."""
    columns = ("trigger", "dest", *(each for each in CALLBACK_COLUMNS if each != "conditions"))
    cells = [(place, each, getattr(row, each)) for _, row, place in chart.rows for each in columns]
    cells += [
        (n.place, each, getattr(n.state, each)) for n in chart.states for each in STATE_EFFECTS
    ]
    for place, column, cell in cells:
        for text in as_tuple(cell) if cell else ():
            if form := forms.guard_form(text):
                cause = f"{quoted(text)} cannot stand in {column}; it goes under conditions"
                yield remark(form.word, place, cause)


def _timeouts_that_can_freeze(chart: Chart) -> Iterator[Remark]:
    """Find a timeout whose rows may all be cooling down, since it is tried only once."""

    def moves_by_itself(row: Transition) -> bool:
        is_blocked = forms.is_timeout(row.trigger) and has_form("cooldown", row)
        is_automatic = forms.parse(row.trigger) or row.trigger in (forms.SUCCEEDED, forms.FAILED)
        return bool(is_automatic) and not is_blocked and row.kind is not Kind.STAY

    lively = {row.source for row in chart.transitions if moves_by_itself(row)}
    with_life_inside = {node for source in lively for node in source.path}
    for node in chart.states:
        timeouts = [row for row in node.transitions if forms.is_timeout(row.trigger)]
        cooled = [row for row in timeouts if row.kind is not Kind.STAY]
        if cooled and node not in with_life_inside and lively.isdisjoint(node.path):
            cause = f"if every row of {cooled[0].trigger} is cooling, it stays here for ever"
            advice = f'add a last row that waits again: Row({cooled[0].trigger}, {node.key!r}, "=")'
            yield remark("cooldown", node.place, f"{cause}; {advice}")


def _lone_weights(chart: Chart) -> Iterator[Remark]:
    weighted = [each for each in chart.transitions if has_form("weight", each)]
    rivals = Counter((each.source, each.event) for each in weighted)
    contested = {each.number for each in weighted if rivals[each.source, each.event] > 1}
    for transition in weighted:
        if transition.number not in contested:
            cause = "its weight has no other to be weighed against, so it is always drawn"
            advice = f"give another row for {transition.trigger!r} in {transition.source.key!r} one"
            yield remark("weight", transition.place, f"{cause}; {advice}")


def _reachable(chart: Chart) -> set[Node]:
    """Every state that could be active if each guard passed whenever it was needed to.

    To stay linear, it counts each region's initial states as reached along with the region.
    """
    shallow = {
        transition.target for transition in chart.transitions if transition.kind is Kind.HISTORY
    }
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
            targets += (
                dest
                for transition in node.transitions
                for dest in (transition.target, transition.default)
                if dest and transition.kind not in _NO_TARGET
            )
            if node.parallel:
                targets += node.children
            if node is not chart.root and node.parent in shallow:
                targets.append(node)  # history enters this child again by its own initial state
    return reached


def _dead_ends(chart: Chart, reachable: set[Node], hints: Problems) -> Iterator[Remark]:
    rows_before = [0, *accumulate(len(node.transitions) for node in chart.states)]

    sources = [node.key for node in chart.states if node.transitions]

    def rows_in(node: Node) -> int:
        return rows_before[node.end] - rows_before[node.order]

    def has_life(node: Node, leaf: Node) -> bool:
        others = node.parallel and rows_in(node) > rows_in(node.child_toward(leaf))
        return bool(node.transitions or node.state.on_tick) or others

    for leaf in chart.leaves:
        lives = leaf.state.final or any(has_life(node, leaf) for node in leaf.path)
        if leaf in reachable and not lives:
            # In a sheet, a misspelt dest makes a new state, and shows up here.
            hint = hints.hint(leaf.key, sources, cutoff=0.8)
            cause = f"a dead end: no row applies there, and it is not final{hint}"
            yield remark("dead-end", leaf.place, cause)


def _hidden_rows(chart: Chart) -> Iterator[Remark]:
    overrides, spread = Overrides(chart), {each.number for each in chart.transitions}
    for each in chart.as_written:
        if each.number not in spread:
            yield remark("never-fires", each.place, "never fires: no trigger is left for it")
    sources_in_view = Counter(transition.number for transition in chart.transitions)
    for transition in chart.transitions:
        if found := overrides.winner_over(transition, transition.source):
            sources_in_view[transition.number] -= 1
            if not sources_in_view[transition.number]:
                cause = f"never fires: {found.place} has no guard and wins"
                yield remark("never-fires", transition.place, cause)


def _overtaken_timeouts(chart: Chart) -> Iterator[Remark]:
    """Find timeouts that never fire, because a shorter one always leaves the state."""
    sure: dict[Node, list[tuple[float, Transition]]] = {}
    may_stay: set[tuple[Node, str]] = set()
    for row in chart.transitions:
        seconds, key = forms.seconds_of(row.trigger), (row.source, row.trigger)
        if seconds is not None and not _leaves(row):
            may_stay.add(key)
        elif seconds is not None and not row.guarded and key not in may_stay:
            sure.setdefault(row.source, []).append((seconds, row))
    sources_in_view = Counter(transition.number for transition in chart.transitions)
    for transition in chart.transitions if sure else ():
        own = forms.seconds_of(transition.trigger) or 0
        around = (pair for node in transition.source.path for pair in sure.get(node, ()))
        if first := next((row for seconds, row in around if seconds < own), None):
            sources_in_view[transition.number] -= 1
            if not sources_in_view[transition.number]:
                cause = f"never fires: {first.place} is shorter, has no guard and leaves first"
                yield remark("never-fires", transition.place, cause)


def _leaves(row: Transition) -> bool:
    is_a_move = row.kind not in (Kind.STAY, Kind.PUSH, Kind.POP)
    return is_a_move and row.scope.covers(row.source)


def _waits_in_vain(chart: Chart, hints: Problems) -> Iterator[Remark]:
    for transition in chart.transitions:
        source = transition.source
        can_finish = source.children or source.state.final
        if (
            transition.trigger == forms.FINISHED
            and transition.row.source == source.key
            and not can_finish
        ):
            cause = f"never fires: {source.key!r} holds no states to finish"
            yield remark("never-fires", transition.place, cause)
    taken = {transition.trigger for transition in chart.transitions}
    for node in chart.states:
        for trigger in map(key_of, node.state.defer):
            if trigger not in taken:
                cause = f"defers {trigger!r}, which no row takes{hints.hint(trigger, taken)}"
                yield remark("defer", node.place, cause)
