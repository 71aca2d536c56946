"""Where the same rows would play differently there. Reading warns of these; writing refuses."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ..._table import forms
from ..._table.chart import Chart, Kind, Node, Transition
from .model import XSTATE
from .scopes import Marked

Difference = tuple[str, str]  # a place and a cause


class _Doings(NamedTuple):
    """Which parts of a row run anything, and how far it reaches."""

    exits: bool
    acts: bool
    enters: bool
    moves: bool
    leaves_its_region: bool


def differences(chart: Chart, dialect: str, exits: Marked, entries: Marked) -> Iterator[Difference]:
    yield from _effects_out_of_place(chart, exits, entries)
    yield from _rows_that_fire_together(chart, dialect, exits, entries)
    yield from _rows_without_events(chart, dialect)
    for node in chart.root.children:
        if node.ends_machine and node in exits:
            yield node.place, "the exit actions of a final state do not run here"


def overruled_rows(chart: Chart) -> Iterator[tuple[Transition, Transition]]:
    """Pairs of a row around regions and one inside. In XState the inner one stops the outer."""
    own = _by_source_and_trigger(chart)
    for inner in chart.transitions:
        if inner.trigger not in chart.triggers:
            continue
        path = inner.source.path[:-1]
        regions = [depth for depth, node in enumerate(path) if node.parallel]
        for node in path[: regions[-1] + 1] if regions else ():
            for outer in own.get((node, inner.trigger), ()):
                may_lose = len(node.path) > regions[0] + 1 and not node.holds(inner.scope.node)
                if Kind.STAY in (inner.kind, outer.kind) or may_lose:
                    yield outer, inner


def _by_source_and_trigger(chart: Chart) -> dict[tuple[Node, str], list[Transition]]:
    own = defaultdict(list)
    for transition in chart.transitions:
        own[transition.source, transition.trigger].append(transition)
    return own


def _effects_out_of_place(chart: Chart, exits: Marked, entries: Marked) -> Iterator[Difference]:
    for each in chart.transitions:
        row, early = each.row, forms.split_at_exits(each.row.before)[0]
        if each.kind is not Kind.STAY and (
            (early and exits.left_by(each.source, each.scope))
            or (row.after and entries.entered_by(each))
        ):
            when = "before the exit actions" if early else "after the entry actions"
            yield each.place, f"its actions run {when} here, and between exits and entries there"


def _rows_that_fire_together(
    chart: Chart, dialect: str, exits: Marked, entries: Marked
) -> Iterator[Difference]:
    """Find rows of several regions that the other format would run in another order."""

    def doings(each: Transition, region: Node) -> _Doings:
        moves, row = each.kind is not Kind.STAY, each.row
        return _Doings(
            moves and exits.left_by(each.source, each.scope),
            bool(row.before or row.update or row.after),
            moves and entries.entered_by(each),
            moves,
            moves and not region.holds(each.scope.node),
        )

    own = _by_source_and_trigger(chart)
    inside: dict[tuple[Node, str], list[Transition]] = defaultdict(list)
    for each in chart.transitions:
        if each.trigger in chart.triggers or each.trigger == forms.ALWAYS:
            for node in each.source.path[:-1]:
                inside[node, each.trigger] += [each] * node.parallel
    for (parallel, trigger), rows in inside.items():
        by_region: dict[Node, dict[_Doings, Transition]] = defaultdict(dict)
        for each in sorted(rows, key=lambda each: each.source.order):
            region = parallel.child_toward(each.source)
            by_region[region].setdefault(doings(each, region), each)
        groups = list(by_region.values())
        if rows and (dialect != XSTATE or trigger == forms.ALWAYS):
            around = (each for node in parallel.path for each in own.get((node, trigger), ()))
            outer = {doings(each, parallel.children[0]): each for each in around}
            groups = [outer, *groups, outer]  # any region may be the one that chooses these
        earlier: dict[_Doings, Transition] = {}
        for group in groups:
            for second, row in group.items():
                for first, other in earlier.items():
                    are_both_outer = all(each.source.holds(parallel) for each in (row, other))
                    if not are_both_outer and _order_matters(first, second):
                        cause = f"it can fire with a row of {other.source.key!r}, and here each"
                        yield row.place, f"{cause} runs whole; there all exits run first"
                        break
            earlier |= group


def _order_matters(first: _Doings, second: _Doings) -> bool:
    if first.moves and second.moves and (first.leaves_its_region or second.leaves_its_region):
        return False  # they conflict, so only one fires
    first_runs_any = first.exits or first.acts or first.enters
    return (second.exits and first_runs_any) or (first.enters and second.acts)


def _rows_without_events(chart: Chart, dialect: str) -> Iterator[Difference]:
    own = _by_source_and_trigger(chart)
    always = Marked(node for node, trigger in own if trigger == forms.ALWAYS)
    finishing = Marked(node for node, trigger in own if trigger == forms.FINISHED)
    for (node, trigger), rows in own.items():
        stays = any(each.kind is Kind.STAY for each in rows)
        if trigger == forms.ALWAYS and stays and dialect == XSTATE:
            yield rows[0].place, "an always() row that stays fires for as long as it passes"
        elif trigger != forms.FINISHED:
            continue
        elif stays or all(each.guarded for each in rows):
            yield rows[0].place, "finished() is tried after every step, and 'done' only once"
        elif (
            always.beside(node)
            or any(outer in always for outer in node.path[:-1])
            or (node.parallel and finishing.inside(node))
        ):
            yield rows[0].place, "there 'done' waits its turn behind other rows without events"


def timers_out_of_order(chart: Chart) -> Iterator[Difference]:
    """Find timeouts that may tie. We fire them by row, and other engines by start time."""
    timed = [
        (row, seconds) for row in chart.transitions if (seconds := forms.seconds_of(row.trigger))
    ]
    firsts = {(row.source, row.trigger): (row, round(s * 10**9)) for row, s in reversed(timed)}
    lengths = {length for _, length in firsts.values()}
    earlier: dict[Node, list[tuple[Transition, int]]] = defaultdict(list)  # by their top state
    for row, length in sorted(firsts.values(), key=lambda each: each[0].number):
        for other, shorter in earlier[row.source.path[1]]:
            around = next(node for node in reversed(row.source.path) if node.holds(other.source))
            are_together = other.source is not row.source and (
                around.parallel or around is row.source
            )
            may_meet = not length % (shorter or 1) or length - shorter in lengths
            if (
                are_together
                and may_meet
                and (length > shorter or row.source.order < other.source.order)
            ):
                yield (
                    row.place,
                    f"when due with {other.place}, it goes first there; move it above that",
                )
        earlier[row.source.path[1]].append((row, length))
