"""Name each way in which a converted table may play differently from its original."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import Any

from .._table import forms
from .._table.chart import Chart, Kind, Node, Scope, Transition, entry_set
from .._table.names import listed

MACHINE_HOOKS = ("prepare_event", "finalize_event", "on_exception", "on_final")
# The classes of `transitions` that do something which a table does not.
_FEATURES = {
    "Error": "the Error feature, which raises in a state that has no rows",
    "Volatile": "the Volatile feature, which gives each visit an object",
    "AsyncMachine": "AsyncMachine; steps are synchronous, and a state's task does async work",
    "LockedMachine": "LockedMachine's lock; an actor belongs to one thread at a time",
}
_HARMLESS_OVERRIDES = ("__init__", "__repr__", "__str__", "__getstate__", "__setstate__")


def lost_from_the_machine(machine: Any, parts: Iterable[object]) -> Iterator[str]:
    """Name what a table would lose. `parts` are the states, events, rows and guards."""
    for hook in MACHINE_HOOKS:
        if getattr(machine, hook, None):
            yield f"the machine's {hook} callbacks"
    for kind in dict.fromkeys(map(type, [machine, *parts])):
        original = [base for base in kind.__mro__ if base.__module__.startswith("transitions.")]
        yield from (_FEATURES[base.__name__] for base in original if base.__name__ in _FEATURES)
        for base in kind.__mro__[:-1]:
            overrides = [
                name
                for name, value in vars(base).items()
                if name not in _HARMLESS_OVERRIDES
                and not isinstance(value, type)
                and (callable(value) or isinstance(value, property | staticmethod | classmethod))
                and any(hasattr(each, name) for each in original)
            ]
            if overrides and base not in original:
                yield f"what the class {base.__name__} overrides: {listed(overrides)}"


def differences_of_play(chart: Chart, scopes: Sequence[str]) -> Iterator[str]:
    """Yield each difference. `scopes` names the state in which each row was declared."""
    if any(node.state.on_enter for node in entry_set(Scope(chart.root, False), [])):
        yield "start() runs the initial state's on_enter; the original and attach(model) do not"
    by_trigger: dict[str, list[Transition]] = defaultdict(list)
    for transition in chart.transitions:
        by_trigger[transition.trigger].append(transition)
        for cause in _of_one_row(chart, transition, chart.nodes[scopes[transition.number - 1]]):
            yield f"{transition.place}: {cause}"
    if len(chart.leaves) == len(chart.states) - 1:
        return
    for trigger, transitions in by_trigger.items():
        causes = (_of_two_rows(*pair, scopes) for pair in combinations(transitions, 2))
        yield from (f"{trigger!r} {cause}" for cause in dict.fromkeys(filter(None, causes)))
    for node in chart.states:
        for column, doing in (("on_enter", "entered"), ("on_exit", "exited")):
            if node.parallel and _is_in_another_order(node, column):
                yield (
                    f"the regions of {node.key!r} are {doing} in turn, each whole; "
                    f"transitions goes level by level, so {column} may run in another order"
                )


def _of_one_row(chart: Chart, transition: Transition, scope: Node) -> Iterator[str]:
    row, source, target = transition.row, transition.source, transition.target
    if row.prepare and transition.guarded:
        yield "may_...() and can() do not run its prepare callbacks before its guards"
    for watched in filter(None, map(forms.watched_state, row.conditions + row.unless)):
        if chart.nodes[watched].children:
            yield f"is_{watched} is now true in the states inside {watched!r} too"
    if scope.parallel:
        yield f"it is tried once; transitions may try it once for each region of {scope.key!r}"
    if transition.kind is not Kind.GO:
        return
    top = transition.scope.node
    on_the_way = target.path[len(top.path) - 1 + transition.scope.inclusive : -1]
    if parallel := next((node for node in on_the_way if node.parallel), None):
        yield f"it enters every region of {parallel.key!r}; the original acts on its dest's alone"
    elif scope is chart.root and source.holds(target) and _have_callbacks(on_the_way[1:]):
        yield f"it re-enters the states around {target.key!r}; the original keeps active ones"
    elif scope is not chart.root and scope is not (
        top.parent if transition.scope.inclusive else top
    ):
        between = target.path[len(scope.path) : len(top.path) - transition.scope.inclusive]
        if _have_callbacks(between) or any(node.parallel for node in (scope, *between)):
            yield f"transitions exits and enters all that is inside {scope.key!r}, and it does not"


def _have_callbacks(nodes: Iterable[Node]) -> bool:
    return any(node.state.on_enter or node.state.on_exit for node in nodes)


def _of_two_rows(one: Transition, other: Transition, scopes: Sequence[str]) -> str | None:
    outer, inner = sorted((one, other), key=lambda each: each.source.order)
    if outer.source is inner.source:
        is_apart = scopes[outer.number - 1] != scopes[inner.number - 1]
        is_in_regions = any(node.parallel for node in outer.source.path)
        return (
            f"has rows on {outer.source.key!r} from two places; transitions may fire both"
            if is_apart and is_in_regions
            else None
        )
    where = f"has rows on {outer.source.key!r} and on {inner.source.key!r}"
    if outer.source.holds(inner.source):
        if any(node.parallel for node in inner.source.path[:-1]):
            return f"{where}, with regions about; transitions may fire other rows than we do"
        if len(scopes[outer.number - 1]) > len(scopes[inner.number - 1]):
            return f"{where}; the inner one now goes first, and in transitions the outer"
        return None
    common = next(node for node in reversed(outer.source.path) if node.holds(inner.source))
    if common.parallel and not (_is_quiet(outer, common) and _is_quiet(inner, common)):
        return f"{where}, in two regions; all are now judged first, and may fire in another order"
    return None


def _is_quiet(transition: Transition, parallel: Node) -> bool:
    """Tell whether a row only moves within its region, with nothing to see of when it does."""
    row, region = transition.row, parallel.child_toward(transition.source)
    acts = transition.guarded or row.prepare or row.before or row.after
    return not (acts or _have_callbacks(_inside(region))) and region.holds(transition.scope.node)


def _inside(node: Node) -> Iterator[Node]:
    yield node
    for child in node.children:
        yield from _inside(child)


def _is_in_another_order(parallel: Node, column: str) -> bool:
    having = [
        node for node in _inside(parallel) if getattr(node.state, column) and node is not parallel
    ]
    if column == "on_exit":  # transitions also takes the regions in the other order
        return len({parallel.child_toward(node) for node in having}) > 1
    deepest_so_far = 0
    for region in parallel.children:
        depths = [len(node.path) for node in having if region.holds(node)]
        if depths and min(depths) < deepest_so_far:
            return True
        deepest_so_far = max([deepest_so_far, *depths])
    return False
