"""The states and the rows of a table that builds on another."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from .. import forms
from ..chart import Chart, Node, PlacedRow
from ..names import Name, Trigger, key_of, quoted
from ..parts import Row, as_tuple
from ..problems import Problems
from .located import Located
from .plain import placed_rows

Slot = tuple[str, str]  # a trigger, with all timeouts as one, and a source


def extended_states(base: Chart, added: object, problems: Problems) -> list[Located]:
    """Return the base's states with those `added`: lists by parent, or one for the top level."""
    by_parent = {base.root: as_tuple(added)}
    if isinstance(added, Mapping):
        by_parent = {}
        for name, states in added.items():
            if (parent := base.root if name in (None, "") else base.find(name)) is None:
                problems.unknown("states", "parent", name, base.nodes)
            else:
                by_parent[parent] = as_tuple(states)

    def inside(node: Node) -> list[Any]:
        return [*map(rebuilt, node.children), *by_parent.get(node, ())]

    def rebuilt(node: Node) -> Located:
        column: Any = {"parallel" if node.parallel else "children": inside(node)}
        return Located(replace(node.state, **column), node.line)

    return inside(base.root)


def extended_rows(
    base: Chart, add: object, replacements: object, remove: object, problems: Problems
) -> list[Located]:
    """The added rows come first. Each replacement stands where the first row that it ousts did."""
    slots = {_slot(each.trigger, each.source.key): None for each in base.as_written}
    ousted: dict[Slot, list[PlacedRow]] = {}
    for placed in placed_rows(as_tuple(replacements), problems, "replace, row"):
        for slot in _slots(
            base, slots, placed.row.trigger, placed.row.source, placed.place, problems
        ):
            ousted.setdefault(slot, []).append(placed)
    for number, pair in enumerate(as_tuple(remove), 1):
        pair = (pair.trigger, pair.source) if isinstance(pair, Row) else pair
        if isinstance(pair, list | tuple) and len(pair) == 2:
            for trigger in pair[0] if isinstance(pair[0], list | tuple) else [pair[0]]:
                for slot in _slots(
                    base, slots, trigger, pair[1], f"remove, item {number}", problems
                ):
                    ousted.setdefault(slot, [])
        else:
            cause = f"it is a list of pairs, as in [(trigger, source)], and has {quoted(pair)}"
            problems.add("remove", cause)
    added = [_located(each, each.row) for each in placed_rows(as_tuple(add), problems, "add, row")]
    return [*added, *_rows_of_the_base(base, ousted)]


def _slots(
    base: Chart,
    slots: Mapping[Slot, None],
    trigger: Any,
    source: Any,
    place: str,
    problems: Problems,
) -> Iterator[Slot]:
    """Return those of the base's rows that a `replace` or a `remove` names."""
    names = as_tuple(source)
    if not isinstance(trigger, Trigger) or not all(isinstance(each, Name) for each in names):
        problems.add(place, f"{quoted(trigger)} and {quoted(source)} are not names")
        return
    for name in map(key_of, names):
        is_wild = name.endswith("*") and name not in base.nodes
        around = base.nodes.get(name[:-1].removesuffix(".")) if is_wild else None
        sources = [child.key for child in around.children] if around else [name]
        found = [slot for each in sources if (slot := _slot(trigger, each)) in slots]
        if not found:
            problems.add(place, _why_none(_slot(trigger, name), slots, problems))
        yield from found


def _why_none(slot: Slot, slots: Mapping[Slot, None], problems: Problems) -> str:
    trigger, source = slot
    cause = f"the base has no row for {quoted(trigger)} from {quoted(source)}"
    if sources := [each for on, each in slots if on == trigger]:
        return cause + (problems.hint(source, sources) or f"; it has one from {sources[0]!r}")
    return cause + problems.hint(trigger, {on for on, _ in slots})


def _rows_of_the_base(base: Chart, ousted: dict[Slot, list[PlacedRow]]) -> Iterator[Located]:
    by_row: dict[int, list[Slot]] = {}
    for each in base.as_written:
        by_row.setdefault(each.number, []).append(_slot(each.trigger, each.source.key))
    waiting = {each.number: each for rows in ousted.values() for each in rows}
    for placed in base.rows:
        slots = by_row.get(placed.number, [])
        last = max((each.number for slot in slots for each in ousted.get(slot, ())), default=0)
        # Replacements keep their own order, so those that were listed earlier come along.
        for number in sorted(each for each in waiting if each <= last):
            yield _located(waiting[number], waiting.pop(number).row)
        staying = [base.nodes[slot[1]].state.name for slot in slots if slot not in ousted]
        if len(staying) == len(slots):
            yield _located(placed, placed.row, "base, ")
        elif staying:
            yield _located(placed, replace(placed.row, source=tuple(staying)), "base, ")


def _slot(trigger: Trigger, source: str) -> Slot:
    return "timeout(...)" if forms.is_timeout(trigger) else key_of(trigger), source


def _located(placed: PlacedRow, row: Row, prefix: str = "") -> Located:
    place = placed.place.replace(f" ({quoted(row.trigger)})", "")
    return Located(row, prefix + place if place.startswith("row ") else place)
