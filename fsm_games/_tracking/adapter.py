"""A stock machine as a table of ours, and the way between its states and ours."""

from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from enum import Enum
from typing import Any

import transitions

from .._core.callbacks.members import assigned_by
from .._core.keep.keeping import Keeping
from .._core.keep.parts import is_computed, set_quietly
from .._core.program import Program, Tracking
from .._core.step.microsteps import Microstep, by_region
from .._core.step.run import Configuration
from .._runtime.machine import machine_of, planners_of
from .._runtime.snapshot import unknown_state
from .._stock.reader import StockReader
from .._table.chart import Leaves, Node, states_around
from .._table.names import Name, key_of, listed
from .hook import Firing


class Adapter:
    """Our table for a stock machine. One that gains states or rows gets a new adapter."""

    def __init__(self, stock: Any, kind: type, keeping: Keeping) -> None:
        self._stock = stock
        with _at_the_top(stock):
            self._reader = reader = StockReader(stock, takes_anything=True)
            program = Program(reader.table(), kind, _less_stocks(keeping, stock, kind))
            self._chart = chart = program.chart
            self.states = {chart.nodes[key_of(n)]: s for n, s in reader.states_by_name().items()}
            ours = {(each.number, each.source.key): each for each in chart.transitions}
            self._rows: dict[Any, Any] = dict.fromkeys(reader.stock_rows)
            self._rows |= {row: ours.get((n, key_of(at))) for row, n, at in reader.row_numbers()}
            self._size = _size_of(stock)
        losses = tuple([each for each in reader.losses if "lock" not in each])
        program.tracking = Tracking(self._show_on_a_copy, losses)
        self.machine = machine_of(program)
        self._values: dict[Leaves, Any] = {}  # as stock had them, for it orders regions its own way

    @property
    def is_stale(self) -> bool:
        with _at_the_top(self._stock):
            return _size_of(self._stock) != self._size

    def knows(self, firing: Firing) -> bool:
        return firing.row in self._rows

    def nodes_in(self, value: Any) -> list[Node]:
        """The states that a state attribute names."""
        with _at_the_top(self._stock):
            return list(map(self._node, self._reader.names_in(value) or [value]))

    def configuration(self, value: object) -> Configuration:
        """Where a model is whose state attribute has this value."""
        found = self.among(node.key for node in self.nodes_in(value))
        if isinstance(value, list):
            self._values[found.leaves] = _copied(value)
        return found

    def among(self, names: Iterable[Name]) -> Configuration:
        nodes = set(map(self._node, names))
        leaves = by_region(self._chart.root, nodes)
        if len(self._chart.leaves_in(leaves)) < len(nodes):
            together = listed(sorted(node.key for node in nodes))
            raise ValueError(f"the model is in {together} at once, and those are not regions")
        return planners_of(self.machine).pure.configuration(leaves)

    def _node(self, name: object) -> Node:
        if (node := self._chart.find(name)) is None:
            raise unknown_state(self._chart, name)
        return node

    def value_of(self, leaves: Leaves) -> Any:
        """What stock would have in the state attribute."""
        if leaves in self._values:
            return _copied(self._values[leaves])
        active = states_around(self._chart.leaves_in(leaves), self._chart.root)

        def below(node: Node) -> Any:
            inside = [below(child) for child in node.children if child in active]
            return inside if len(inside) > 1 else inside[0] if inside else self.name_of(node)

        return below(self._chart.root)

    def name_of(self, node: Node) -> Any:
        value = self.states[node].value
        return value if isinstance(value, Enum) else node.key

    def _show_on_a_copy(self, model: object, leaves: Leaves) -> None:
        if not is_computed(model, self._stock.model_attribute):  # or it follows from the data
            set_quietly(model, self._stock.model_attribute, self.value_of(leaves))

    def microstep(self, firing: Firing) -> Microstep:
        microstep, root = Microstep(self._rows.get(firing.row)), self._chart.root
        before, after = (states_around(self.nodes_in(each), root) for each in firing[1:])
        kept = set(before) & set(after)
        if before == after and firing.row is not None and firing.row.dest:  # it entered again
            row = microstep.transition
            again = (row.target if row else before[-1]).holds
            kept = {node for node in kept if not again(node)}
        microstep.left = [node for node in reversed(before) if node not in kept]
        microstep.entered = [node for node in after if node not in kept]
        return microstep


def _less_stocks(keeping: Keeping, stock: Any, kind: type) -> Keeping:
    """Helpers are skipped anyway. A machine that is its own model has much more of stock's."""
    names = {stock.model_attribute}
    if issubclass(kind, transitions.Machine):
        bases = (each for each in kind.__mro__ if each.__module__.startswith("transitions."))
        names.update(["callbacks"], *(assigned_by(m) for b in bases for m in vars(b).values()))
    if not keeping.is_whole:
        return replace(keeping, names=tuple([n for n in keeping.names or () if n not in names]))
    return replace(keeping, ignored=keeping.ignored | names, not_data=frozenset(names))


def _at_the_top(stock: Any) -> Any:
    """During an event, a nested machine shows only the states inside the one that it is at."""
    return stock() if hasattr(type(stock), "trigger_event") else nullcontext()


def _size_of(scope: Any) -> int:
    events, states = getattr(scope, "events", {}), getattr(scope, "states", {})
    rows = sum(len(each) for event in events.values() for each in event.transitions.values())
    return 1 + rows + sum(map(_size_of, states.values()))


def _copied(value: Any) -> Any:
    return list(map(_copied, value)) if isinstance(value, list) else value
