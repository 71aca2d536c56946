"""A `transitions` machine as a table of ours, and the way between its states and ours."""

from collections.abc import Iterable
from dataclasses import replace
from enum import Enum
from itertools import chain
from typing import Any

from .._converting.callbacks import held_by
from .._converting.reader import MachineReader, Top
from .._core.callbacks.members import assigned_in
from .._core.keep.keeping import Keeping
from .._core.keep.libraries.transitions import HOOK
from .._core.keep.ownership import package_of
from .._core.keep.parts import ATOMS, is_computed, set_quietly
from .._core.program import Program, Tracking
from .._core.step.microsteps import Microstep, by_region
from .._core.step.run import Configuration
from .._runtime.machine import machine_of, planners_of
from .._runtime.snapshot import unknown_state
from .._table.chart import Leaves, Node, states_around
from .._table.names import Name, key_of, listed
from .hook import Firing


class Adapter:
    """Our table for a `transitions` machine. One whose states or rows change gets a new adapter."""

    def __init__(self, original: Any, top: Top, model: object, keeping: Keeping) -> None:
        self._original, self._top, self._parts = original, top, _parts_of(top)
        self._reader = reader = MachineReader(original, takes_anything=True, top=top)
        program = Program(reader.table(), type(model), _for_a_model(keeping, original, model))
        self._chart = chart = program.chart
        self.states = {chart.nodes[key_of(n)]: s for n, s in reader.states_by_name().items()}
        ours = {(each.number, each.source.key): each for each in chart.transitions}
        self._rows: dict[Any, Any] = dict.fromkeys(reader.original_rows)
        self._rows |= {row: ours.get((n, key_of(at))) for row, n, at in reader.row_numbers()}
        losses = tuple([each for each in reader.losses if "lock" not in each])
        callbacks = {id(each): each for each in reader.callbacks()}.values()
        bound = tuple([held for each in callbacks for held in held_by(each, depth=1)])
        program.tracking = Tracking(self._show_on_a_copy, losses, model, bound)
        self.machine = machine_of(program)
        self._values: dict[Leaves, Any] = {}  # as `transitions` had them, in its order of regions

    @property
    def is_stale(self) -> bool:
        return _parts_of(self._top) != self._parts

    def set_finalize_apart(self) -> None:
        """Give `finalize_event` a list of its own, by which the hook knows an event's end."""
        last = self._original.finalize_event
        if sum(each is last for each in self._reader.callback_lists()) > 1:
            self._original.finalize_event = list(last)

    def knows(self, firing: Firing) -> bool:
        return firing.row in self._rows

    def nodes_in(self, value: Any) -> list[Node]:
        """The states that a state attribute names."""
        return list(map(self._node, self._reader.names_in(value) or [value]))

    def configuration(self, value: object) -> Configuration:
        """Return the configuration that a value of the state attribute stands for."""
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
        """What `transitions` would have in the state attribute."""
        if leaves in self._values:
            return _copied(self._values[leaves])
        active = states_around(self._chart.leaves_in(leaves), self._chart.root)

        def below(node: Node) -> Any:
            inside = [below(child) for child in node.children if child in active]
            return inside if len(inside) > 1 else inside[0] if inside else self.name_of(node)

        return below(self._chart.root)

    def name_of(self, node: Node) -> Any:
        if node not in self.states:
            raise unknown_state(self._chart, node.key)
        value = self.states[node].value
        return value if isinstance(value, Enum) else node.key

    def _show_on_a_copy(self, model: object, leaves: Leaves) -> None:
        if not is_computed(model, self._original.model_attribute):  # or it follows from the data
            set_quietly(model, self._original.model_attribute, self.value_of(leaves))

    def microstep(self, firing: Firing) -> Microstep:
        microstep, root = Microstep(self._rows.get(firing.row)), self._chart.root
        before, after = (states_around(self.nodes_in(each), root) for each in firing[1:3])
        kept = set(before) & set(after)
        if before == after and firing.row is not None and firing.row.dest:  # it entered again
            row = microstep.transition
            again = (row.target if row else before[-1]).holds
            kept = {node for node in kept if not again(node)}
        microstep.left = [node for node in reversed(before) if node not in kept]
        microstep.entered = [node for node in after if node not in kept]
        return microstep


def _for_a_model(keeping: Keeping, original: Any, model: object) -> Keeping:
    """Leave out what `transitions` put on the model. Its helpers are skipped anyway."""
    names, keeping = {original.model_attribute}, replace(keeping, is_tracked=True)
    if model is original:
        theirs = [each for each in type(model).__mro__ if package_of(each) == "transitions"]
        own = assigned_in(each for each in type(model).__mro__ if each not in theirs)
        plain = {name for name in own if type(vars(model).get(name)) in ATOMS}  # such as `name`
        names |= {HOOK, *assigned_in(theirs)} - plain
    if not keeping.is_whole:
        return replace(keeping, names=tuple([n for n in keeping.names or () if n not in names]))
    return replace(keeping, ignored=keeping.ignored | names, not_data=frozenset(names))


def _parts_of(scope: Any) -> list[Any]:
    """Every state and row. Each dict is read in one call, since another thread may be playing."""
    states = list(getattr(scope, "states", {}).values())
    events = list(getattr(scope, "events", {}).values())
    rows = [row for event in events for each in list(event.transitions.values()) for row in each]
    return [*states, *rows, *chain.from_iterable(map(_parts_of, states))]


def _copied(value: Any) -> Any:
    return list(map(_copied, value)) if isinstance(value, list) else value
