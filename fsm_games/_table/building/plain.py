"""Turn the plain forms (names, dicts, lists, Enum classes) into a tree of states and `Row`s."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import fields, replace
from itertools import islice
from typing import Any

from .. import forms
from ..chart import Chart, Charted, Node, PlacedRow, chart_of
from ..frozen import FrozenMap, field_fault, frozen
from ..limits import MAX_DEPTH, MAX_ROWS, MAX_STATES
from ..names import Name, key_of, quoted
from ..parts import ROW_COLUMNS, Row, State, as_tuple
from ..problems import Problems, TableError
from .located import unwrap
from .nesting import nested_rows, nested_state

STATE_KEYS = tuple(field.name for field in fields(State))
# A row written as a list is in the order of the arguments of `add_transition`.
LIST_COLUMNS = ("trigger", "source", "dest", "conditions", "unless", "before", "after", "prepare")


def name_fault(name: object) -> str | None:
    if not isinstance(name, Name) or not key_of(name):
        return f"a name is non-empty text or an Enum member, not {quoted(name)}"
    if key_of(name) in ("*", "=") or forms.parse(key_of(name)):
        return f"{quoted(name)} has a special meaning, so it cannot be a name"
    return None


def _known_keys(
    plain: Mapping[Any, Any], keys: Collection[str], place: str, problems: Problems
) -> dict[str, Any]:
    for key in plain:
        if key not in keys:
            problems.unknown(place, "key", key, keys)
    return {key: value for key, value in plain.items() if key in keys}


class TreeReader:
    def __init__(self, problems: Problems) -> None:
        self._problems = problems
        self._seen: set[str] = set()
        self._count = 0
        self.nested: dict[str, Chart] = {}  # by the state that holds each

    def read(self, states: object) -> Node:
        root = Node(State(""), None, "table")
        self._add_children(root, as_tuple(states))
        return root

    def _add_children(self, parent: Node, items: tuple[object, ...]) -> None:
        if items and len(parent.path) > MAX_DEPTH:
            raise TableError([f"{parent.place}: states nest more than {MAX_DEPTH} deep"])
        self._count += len(items)
        if self._count > MAX_STATES:
            raise TableError([f"{parent.place}: a table holds at most {MAX_STATES:,} states"])
        for item in items:
            node = self._read_node(item, parent)
            if node:
                parent.children.append(node)
        if parent.children:
            column = "parallel" if parent.parallel else "children"
            nested: dict[str, Any] = {column: [child.state for child in parent.children]}
            parent.state = replace(parent.state, **nested)

    def _read_node(self, item: object, parent: Node) -> Node | None:
        plain, line = unwrap(item)
        state = self._read_state(plain, line or parent.place)
        if state is None:
            return None
        named = f"state {quoted(state.name)}"
        place = f"{line} ({named})" if line else named
        node = Node(state := self._with_its_table(state, place), parent, place)
        node.line = line
        if node.key in self._seen:
            advice = "to use a behaviour twice, nest it with State(name, table=...)"
            self._problems.add(
                place, f"declared twice; state names are unique at any depth; {advice}"
            )
        self._seen.add(node.key)
        if state.children and state.parallel:
            self._problems.add(node.place, "has both children and parallel; choose one")
        node.parallel = bool(state.parallel)
        self._add_children(node, state.children + state.parallel)
        return node

    def _with_its_table(self, state: State, place: str) -> State:
        if state.table is None:
            return state
        if not isinstance(state.table, Charted):
            self._problems.add(place, f"table takes a Table, not {quoted(state.table)}")
        elif state.children or state.parallel:
            self._problems.add(place, "has both a table and states of its own; choose one")
        else:
            inner = self.nested[key_of(state.name)] = chart_of(state.table)
            return nested_state(state, inner)
        return state

    def _read_state(self, plain: object, place: str) -> State | None:
        if isinstance(plain, Mapping):
            if place.startswith(("table", "state ")) and "name" in plain:
                place = f"state {quoted(plain['name'])}"
            keywords = _known_keys(plain, (*STATE_KEYS, "states"), place, self._problems)
            if "states" in keywords:  # the other word that `transitions` has for children
                children = as_tuple(keywords.get("children")) + as_tuple(keywords.pop("states"))
                keywords["children"] = children
            if "name" not in keywords:
                self._problems.add(place, "a state needs a 'name'")
                return None
            plain = State(**keywords)
        state = plain if isinstance(plain, State) else State(plain)  # type: ignore[arg-type]
        if fault := name_fault(state.name):
            self._problems.add(place, fault)
            return None
        return state


def read_data(data: object, nested: dict[str, Chart], problems: Problems) -> FrozenMap | None:
    """The declared data, with that of nested tables for the names that it leaves out."""
    data, place = unwrap(data)
    place = place or "table"
    if not isinstance(data, Mapping | None):
        problems.add(place, f"data maps names to their first values, and is not {quoted(data)}")
        return None
    values: dict[str, Any] = {}
    for holder, inner in nested.items():
        for name, value in (inner.data or {}).items():
            if values.setdefault(name, value) != value and name not in (data or {}):
                cause = f"the table in {holder!r} starts {name!r} differently from an earlier one"
                problems.add(place, f"{cause}; settle it in this table's data")
    for name, value in (data or {}).items():
        try:
            if fault := field_fault(name):
                raise ValueError(fault)
            values[name] = frozen(value)
        except ValueError as error:
            problems.add(place, f"data {quoted(name)}: {error}")
    return FrozenMap(values) if values or data is not None else None


def read_rows(transitions: object, nested: dict[str, Chart], problems: Problems) -> list[PlacedRow]:
    """A table's own rows, and then those that its nested tables bring."""
    items = as_tuple(transitions)
    count = len(items) + sum(len(inner.rows) for inner in nested.values())
    if count > MAX_ROWS:
        raise TableError([f"table: {count:,} rows; a table holds at most {MAX_ROWS:,}"])
    own = list(islice(placed_rows(items, problems), MAX_ROWS + 1))
    if len(own) > MAX_ROWS:
        raise TableError([f"table: with a row for each trigger, its rows pass {MAX_ROWS:,}"])
    brought = (row for prefix, inner in nested.items() for row in nested_rows(prefix, inner))
    numbered = enumerate(brought, max(len(items), own[-1].number if own else 0) + 1)
    return [*own, *(PlacedRow(number, *row) for number, row in numbered)]


def placed_rows(
    items: tuple[object, ...], problems: Problems, word: str = "row"
) -> Iterator[PlacedRow]:
    """Yield the rows with their numbers, counting one for each trigger of a list."""
    number = 1
    for item in items:
        plain, line = unwrap(item)
        row = (
            plain
            if isinstance(plain, Row)
            else _row_from(plain, line or f"{word} {number}", problems)
        )
        for each in [None] if row is None else _one_for_each_trigger(row):
            if each is not None:
                yield PlacedRow(
                    number, each, _with_trigger(line or f"{word} {number}", each.trigger)
                )
            number += 1


def _row_from(plain: Any, place: str, problems: Problems) -> Row | None:
    if isinstance(plain, list | tuple) and 3 <= len(plain) <= len(LIST_COLUMNS):
        plain = dict(zip(LIST_COLUMNS, plain, strict=False))
    if not isinstance(plain, Mapping):
        problems.add(place, f"a row is [trigger, source, dest], not {quoted(plain)}")
        return None
    if "trigger" in plain:
        place = _with_trigger(place, plain["trigger"])
    keywords = _known_keys(plain, (*ROW_COLUMNS, "meta"), place, problems)
    if missing := [column for column in ROW_COLUMNS[:3] if column not in keywords]:
        problems.add(place, f"a row needs a {' and a '.join(map(repr, missing))}")
        return None
    return Row(**keywords)


def _one_for_each_trigger(row: Row) -> Iterable[Row]:
    """Spread a list of triggers. The rows share cooldowns, so no second key skips the wait."""
    triggers: Any = row.trigger
    if not isinstance(triggers, tuple) or not triggers:
        return [row]

    def shared(guard: Any) -> Any:
        form = forms.guard_form(guard)
        if form is None or form.word != "cooldown" or form.name or len(triggers) == 1:
            return guard
        words = (str(key_of(each)) for each in (*triggers, "in", *as_tuple(row.source)))
        return type(guard)(forms.cooldown(form.amount, re.sub(r"\W+", "_", " ".join(words))))

    conditions = tuple(map(shared, row.conditions))
    return (replace(row, trigger=each, conditions=conditions) for each in triggers)


def _with_trigger(place: str, trigger: object) -> str:
    return f"{place} ({quoted(trigger)})"
