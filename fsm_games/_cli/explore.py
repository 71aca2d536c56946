"""`fsm-games explore`: what can be reached, where play gets stuck, and which rows are idle."""

from collections.abc import Hashable

from .._engine.errors import LimitError
from .._table import forms
from .._table.names import key_of, listed
from ..analysis._assumed import first_snapshot, needs_payload
from ..analysis._moves import Move
from ..analysis._survey import Branch, Findings, explore_as_it_runs, explore_either_way
from .output import say
from .targets import Target

_MOST_STUCK_SHOWN = 20


def explore(target: Target, limit: int) -> int:
    findings, assumptions = _survey(target, limit)
    if any(node.state.defer for node in target.table._chart.states):
        assumptions.append("An event that is held is not sent again until it is released.")
    for assumption in assumptions:
        say(f"Assumed: {assumption}")
    say(f"Reachable snapshots: {findings.snapshots:,}")
    say(f"Stuck snapshots: {len(findings.stuck):,}")
    for snapshot, path in findings.stuck[:_MOST_STUCK_SHOWN]:
        data = "" if snapshot.data == () else f" with {snapshot.data!r}"
        way = f"after {', '.join(map(_spelt, path))}" if path else "at the start"
        say(f"  {listed(snapshot.states)}{data}, {way}")
    if len(findings.stuck) > _MOST_STUCK_SHOWN:
        say(f"  and {len(findings.stuck) - _MOST_STUCK_SHOWN:,} more, farther away")
    say(f"Rows that never fire: {len(findings.unused_rows):,}")
    places = {link.number: link.place for link in target.table._chart.links}
    for number in findings.unused_rows:
        say(f"  {places.get(number, f'row {number}')}")
    return 0


def _survey(target: Target, limit: int) -> tuple[Findings, list[str]]:
    start = first_snapshot(target.machine)
    if start is None or not isinstance(start.data, Hashable):
        reason = "There is no hashable default data to run them on"
    elif any(needs_payload(start, event) for event in start._machine._events.values()):
        reason = "Some events need a payload"
    else:
        try:
            return explore_as_it_runs(start, limit), [f"The data starts as {start.data!r}."]
        except LimitError:
            reason = f"With its data, the machine passes the limit of {limit:,} snapshots"
    guards = [guard for row in target.table.transitions for guard in (*row.conditions, *row.unless)]
    assumptions = []
    if any(forms.watched_state(guard) is None for guard in guards):
        assumptions.append(f"Each guard but in_state() can go either way. {reason}.")
    elif any(row.update for row in target.table.transitions):
        assumptions.append("The data does not matter, since no guard reads it.")
    return explore_either_way(target.table, limit), assumptions


def _spelt(move: Move) -> str:
    payload, answers = move.payload if isinstance(move.payload, Branch) else (move.payload, ())
    event = f"tick({payload:g})" if move.trigger == forms.TICK else key_of(move.trigger)
    guards = " and ".join(guard if answer else f"not {guard}" for guard, answer in answers)
    return f"{event} [{guards}]" if guards else event
