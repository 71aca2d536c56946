"""A snapshot in its saved form."""

import hashlib
from collections.abc import Iterable
from typing import Any
from weakref import WeakKeyDictionary

from .._engine.machine import Machine
from .._engine.memory import Stacks, Timer
from .._engine.position import Snapshot
from .._table.chart import Node, states_around
from .._table.names import key_of
from .schema import NestedSnapshot, SavedEvent, SavedFrame, SavedSnapshot, SavedStack, SavedTimer
from .values import data_annotation, encode, payload_annotation

_fingerprints: WeakKeyDictionary[Machine[Any], str] = WeakKeyDictionary()


def fingerprint(machine: Machine[Any]) -> str:
    """Tell apart machines that have the same name and data type."""
    if machine not in _fingerprints:
        chart = machine._chart
        states = [(node.key, node.end, node.parallel) for node in chart.states]
        rows = [
            (link.trigger, link.source.key, link.move.value, link.target.key)
            for link in chart.links
        ]
        _fingerprints[machine] = hashlib.sha256(ascii((states, rows)).encode()).hexdigest()[:12]
    return _fingerprints[machine]


def type_name(machine: Machine[Any]) -> str:
    return getattr(machine.data_type, "__name__", "")


def timer_dest(machine: Machine[Any], timer: Timer) -> str | None:
    dest = machine.table.transitions[timer.first_row - 1].dest
    return None if dest is None else key_of(dest)


def save_snapshot(machine: Machine[Any], snapshot: Snapshot[Any]) -> SavedSnapshot:
    memory, chart = snapshot._memory, machine._chart
    frame = _save_frame(machine, chart.root, snapshot._lanes, memory.timers, memory.stacks)
    return SavedSnapshot(
        **dict(frame),
        table=machine.table.name,
        data=save_data(machine, snapshot.data),
        history={state: list(record) for state, record in memory.history},
        held=[
            SavedEvent(trigger=trigger, payload=save_payload(machine, trigger, payload))
            for trigger, payload in memory.held
        ],
    )


def save_data(machine: Machine[Any], data: object) -> Any:
    return encode(data, data_annotation(machine), "data", _save_nested)


def save_payload(machine: Machine[Any], trigger: str, payload: object) -> Any:
    if payload is None:
        return None
    annotation = payload_annotation(machine, trigger)
    return encode(payload, annotation, f"the payload of {trigger!r}", _save_nested)


def _save_nested(snapshot: object) -> dict[str, Any]:
    if not isinstance(snapshot, Snapshot):
        raise TypeError(f"expected a Snapshot, not {type(snapshot).__name__}")
    machine = snapshot._machine
    return NestedSnapshot(
        **dict(save_snapshot(machine, snapshot)),
        data_type=type_name(machine),
        fingerprint=fingerprint(machine),
    ).plain()


def _save_frame(
    machine: Machine[Any], top: Node, lanes: Iterable[str], timers: Iterable[Timer], stacks: Stacks
) -> SavedFrame:
    chart = machine._chart
    leaves = chart.leaves_in(tuple(lanes))
    left = {(timer.state, timer.trigger): timer.due for timer in timers}
    saved_timers = []
    for node in states_around(leaves, top):
        for timer in machine._engine.router.timers.get(node, ()):
            due = left.get((timer.state, timer.trigger))
            saved_timers.append(
                SavedTimer(
                    state=timer.state,
                    trigger=timer.trigger,
                    dest=timer_dest(machine, timer),
                    spent_ps=None if due is None else timer.due - due,
                )
            )
    saved_stacks = []
    for key, frames in stacks:
        parent = chart.nodes[key]
        pushed = parent.child_toward(next(leaf for leaf in leaves if parent.holds(leaf)))
        suspended = [_save_frame(machine, parent, *frame) for frame in frames]
        saved_stacks.append(SavedStack(pushed=pushed.key, suspended=suspended))
    return SavedFrame(
        states=[leaf.key for leaf in leaves], timers=saved_timers, stacks=saved_stacks
    )
