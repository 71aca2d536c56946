"""Active states and memory as plain names and numbers, which outlive an edit of the table.

This is the form that `docs/formats.md` describes for a save, less the data.
"""

from collections.abc import Callable
from typing import Any, TypedDict, TypeVar, cast

from .._table.chart import Leaves, Node, states_around
from .program import Program
from .step.memory import Memory, Stacks
from .timers.buffer import Buffer, BufferEntry, EventEntry, buffer_entry
from .timers.cooldown import CooldownEntry, RowEntry
from .timers.timeout import TimerEntry, timer_entry
from .timers.timer import Timers

Convert = Callable[[str, Any], Any]  # takes a trigger and its payload


class StatesEntry(TypedDict, total=False):
    """Active or suspended leaves, with their timers and what they suspended in turn."""

    states: list[str]
    timers: list[TimerEntry]
    buffered: list[BufferEntry]
    stacks: list["StackEntry"]


class StackEntry(TypedDict):
    pushed: str
    suspended: list[StatesEntry]  # oldest first


class Position(StatesEntry, total=False):
    """Where an actor is."""

    table: str
    history: dict[str, list[str]]
    held: list[EventEntry]
    cooldowns: list[CooldownEntry]
    rows: list[RowEntry]
    luck: str


_Entry = TypeVar("_Entry", bound=StatesEntry)


def describe(program: Program, leaves: Leaves, memory: Memory, payload: Convert) -> Position:
    chart, expiries = program.chart, {each[:2]: each for each in memory.expiries}

    def states(top: Node, keys: Leaves, timers: Timers, stacks: Stacks) -> StatesEntry:
        leaves = chart.leaves_in(keys)
        entry = StatesEntry(states=[leaf.key for leaf in leaves], timers=[], buffered=[], stacks=[])
        running = {(t.state, t.trigger): (due, t) for due, t in timers if type(t) is not Buffer}
        for node in states_around(leaves, top):
            for fresh in program.microsteps.timers.get(node, ()):
                key = fresh.state, fresh.trigger
                entry["timers"].append(
                    timer_entry(chart, fresh, running.get(key), expiries.get(key))
                )
        for due, timer in timers:
            if type(timer) is Buffer:
                entry["buffered"].append(
                    buffer_entry(due, timer, payload(timer.trigger, timer.payload))
                )
        for state, suspensions in stacks:
            parent = chart.nodes[state]
            pushed = parent.child_toward(next(leaf for leaf in leaves if parent.holds(leaf)))
            suspended = [states(parent, *suspension) for suspension in suspensions]
            entry["stacks"].append({"pushed": pushed.key, "suspended": suspended})
        return _without_empties(entry)

    held = [EventEntry(trigger=on, payload=payload(on, each)) for on, each in memory.held]
    cooldowns, rows = program.cooldowns.entries(memory.timers)
    position: Position = {
        "table": chart.name,
        **states(chart.root, leaves, memory.timers, memory.stacks),
        "history": {state: list(record) for state, record in memory.history},
        "cooldowns": cooldowns,
        "rows": rows,
        "held": held,
        "luck": "" if memory.random_state is None else f"{memory.random_state:016x}",
    }
    return Position(table=chart.name) | _without_empties(position)


def buffered_in(saved: StatesEntry) -> list[BufferEntry]:
    inside = (each for stack in saved.get("stacks", ()) for each in stack["suspended"])
    return [*saved.get("buffered", ()), *(event for each in inside for event in buffered_in(each))]


def events_in(saved: Position) -> list[EventEntry]:
    """The deferred and buffered events, in the order in which their payloads are written."""
    return [*saved.get("held", ()), *buffered_in(saved)]


def _without_empties(entry: _Entry) -> _Entry:
    return cast(_Entry, {key: value for key, value in entry.items() if value})
