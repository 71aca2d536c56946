"""Fit a saved snapshot to a machine whose table may have been edited since."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .._engine.machine import LIVE_MACHINES, Machine
from .._engine.memory import Frame, Memory, Timer
from .._engine.position import Snapshot
from .._engine.routes import lanes_of
from .._table.chart import Node, Scope, entry_set, leaves_among, states_around
from .._table.names import listed
from .._table.problems import Problems
from .save_writer import fingerprint, timer_dest, type_name
from .schema import NestedSnapshot, SavedFrame, SavedSnapshot, SavedStack, SavedTimer, validate
from .values import Misfit, data_annotation, decode, payload_annotation


class SaveReader:
    def __init__(self, machine: Machine[Any], renamed: Mapping[str, str]) -> None:
        self._machine = machine
        self._chart = machine._chart
        self._router = machine._engine.router
        self._renamed = renamed
        self._problems = Problems()

    def snapshot(self, saved: SavedSnapshot) -> Snapshot[Any]:
        """Raises `Misfit` with every mismatch."""
        self._problems = Problems()
        name, saved_name = self._machine.table.name, saved.table
        if name and saved_name and name not in (saved_name, self.new_name(saved_name)):
            raise Misfit(f"it is a save of another table, {saved_name!r}, not of {name!r}")
        root = self._chart.root
        frame = self._frame(saved, root, "active state")
        history = self._history(saved.history)
        misfits: list[str] = []
        data = _or_note(misfits, self.data, saved.data)
        held = []
        for event in saved.held:
            trigger = self.new_name(event.trigger)
            if trigger in self._chart.triggers:
                held.append((trigger, _or_note(misfits, self.payload, trigger, event.payload)))
            else:
                self._problems.unknown("held event", "trigger", trigger, self._chart.triggers)
        if self._problems.messages or misfits:
            raise Misfit(*self._problems.messages, *misfits)
        lanes = lanes_of(root, self._chart.leaves_in(frame.leaves))
        memory = Memory(frame.timers, frame.stacks, history, tuple(held))
        return Snapshot(self._machine, (lanes, data, memory))

    def data(self, saved: object) -> Any:
        return decode(saved, data_annotation(self._machine), "data", self._nested)

    def payload(self, trigger: str, saved: object) -> Any:
        if saved is None:
            return None
        annotation = payload_annotation(self._machine, trigger)
        return decode(saved, annotation, f"the payload of {trigger!r}", self._nested)

    def new_name(self, name: str) -> str:
        return self._renamed.get(name, name)

    def _nested(self, document: object) -> Snapshot[Any]:
        saved = validate(NestedSnapshot, document, "the snapshot")
        try:
            machine = _find_machine(saved, self.new_name)
            known = machine._chart
            # A name that this machine still has was renamed in some other table.
            renamed = {
                old: new
                for old, new in self._renamed.items()
                if old not in known.nodes and old not in known.triggers
            }
            return SaveReader(machine, renamed).snapshot(saved)
        except Misfit as misfit:
            raise ValueError("; ".join(misfit.args)) from None  # pydantic adds the place

    def _states(self, names: Iterable[str], top: Node, place: str) -> list[Node]:
        """Find saved states inside `top`, and make sure that they can be active together."""
        found = []
        for name in map(self.new_name, names):
            node = self._chart.find(name)
            if node is None:
                self._problems.unknown(place, "state", name, self._chart.nodes)
            elif node is top or not top.holds(node):
                self._problems.add(place, f"{name!r} is no longer inside {top.key!r}")
            else:
                found.append(node)
        if not set(found) <= set(entry_set(Scope(top, False), found)):
            keys = listed(node.key for node in found)
            self._problems.add(place, f"{keys} can no longer be active together")
        return found

    def _frame(self, saved: SavedFrame, top: Node, place: str) -> Frame:
        if not saved.states:
            self._problems.add(place, "there is none")
        # An added region or child starts in its initial state.
        leaves = leaves_among(entry_set(Scope(top, False), self._states(saved.states, top, place)))
        active = states_around(leaves, top)
        timers_by_state = defaultdict(list)
        for timer in saved.timers:
            timers_by_state[self.new_name(timer.state)].append(timer)
        timers = [t for node in active for t in self._timers(node, timers_by_state[node.key])]
        stacks: dict[str, tuple[Frame, ...]] = {}
        for stack in saved.stacks:
            stacks |= self._stack(stack, set(active))
        keys = tuple([leaf.key for leaf in leaves])
        return Frame(keys, tuple(sorted(timers)), tuple(sorted(stacks.items())))

    def _stack(self, saved: SavedStack, active: set[Node]) -> dict[str, tuple[Frame, ...]]:
        found = self._states([saved.pushed], self._chart.root, "pushed state")
        if not found or not saved.suspended:
            return {}
        pushed, parent = found[0], found[0].parent
        if pushed not in active or parent not in self._router.stack_owners:
            self._problems.add("pushed state", f"no row can push {pushed.key!r} here any more")
        frames = [self._frame(frame, parent, "suspended state") for frame in saved.suspended]
        return {parent.key: tuple(frames)}

    def _timers(self, node: Node, saved: list[SavedTimer]) -> list[Timer]:
        """Give each of a state's timers the time spent by the saved one that it stands for."""
        fresh = self._router.timers.get(node, ())
        unmatched, spent = list(saved), {}

        def same_dest(new: Timer, old: SavedTimer) -> bool:
            return timer_dest(self._machine, new) == (old.dest and self.new_name(old.dest))

        def same_length(new: Timer, old: SavedTimer) -> bool:
            return new.trigger == old.trigger

        for tests in ([same_dest, same_length], [same_dest], [same_length], []):
            for new in fresh:
                alike = (old for old in unmatched if all(test(new, old) for test in tests))
                if new not in spent and (old := next(alike, None)):
                    unmatched.remove(old)
                    spent[new] = old.spent_ps
        return [
            new._replace(due=max(0, new.due - time))
            for new in fresh
            if (time := spent.get(new, 0)) is not None
        ]

    def _history(self, saved: dict[str, list[str]]) -> tuple[tuple[str, tuple[str, ...]], ...]:
        history = {}
        for name, names in saved.items():
            for node in self._states([name], self._chart.root, "history"):
                inside = self._states(names, node, f"history of {node.key!r}")
                leaves = leaves_among(entry_set(Scope(node, False), inside))
                if inside and (record := self._router.history_record(node, leaves)):
                    history[node.key] = record
        return tuple(sorted(history.items()))


def _or_note(misfits: list[str], read: Callable[..., Any], *arguments: object) -> Any:
    try:
        return read(*arguments)
    except Misfit as misfit:
        misfits += misfit.args


def _find_machine(saved: NestedSnapshot, new_name: Callable[[str], str]) -> Machine[Any]:
    references = reversed(LIVE_MACHINES.valuerefs())
    newest_first: list[Machine[Any]] = [machine for ref in references if (machine := ref())]
    named = [
        machine
        for machine in newest_first
        if machine.table.name in (saved.table, new_name(saved.table))
        and type_name(machine) in (saved.data_type, new_name(saved.data_type))
    ]
    candidates = [
        machine for machine in named if fingerprint(machine) == saved.fingerprint
    ] or named
    wanted = f"table {saved.table!r} on {saved.data_type or 'no data type'}"
    if not candidates:
        raise Misfit(f"it holds a snapshot of {wanted}; build that Machine before loading")
    if len({fingerprint(machine) for machine in candidates}) > 1:
        raise Misfit(f"several machines have {wanted}; give their tables different names")
    return candidates[0]
