"""`fsm-games explore`: what can be reached, where play gets stuck, and which rows are idle."""

from itertools import islice

from .._runtime.snapshot import Snapshot, value_of
from .._table import forms
from .._table.chart import Chart, chart_of
from .._table.names import key_of, listed
from ..analysis._branching import unbounded_states
from ..analysis._exploring.assumed import first_snapshot, is_constant_form, needs_payload
from ..analysis._exploring.explore import why_it_needs_dt
from ..analysis._exploring.survey import (
    Branch,
    Findings,
    Settings,
    explore_as_it_runs,
    explore_either_way,
)
from ..analysis._moves import Endless, Move, TooLarge
from .output import UserError, counting, say
from .targets import Target

_MOST_STUCK_SHOWN = 20
_GUESSING = "Each guard but in_state() can go either way."


def explore(target: Target, limit: int, dt: float | None, is_strict: bool) -> int:
    chart = chart_of(target.table)
    with counting() as progress:
        findings, assumptions = _survey(target, Settings(limit, dt, progress))
    if any(node.state.defer for node in chart.states):
        assumptions.append("An event that is held is not sent again until it is released.")
    if findings.dt is not None:
        assumptions.append(
            f"Events come on a grain of {findings.dt:g} s between timeouts, and not in between; "
            "--dt sets it."
        )
    for assumption in assumptions:
        say(f"Assumed: {assumption}")
    say(f"Reachable snapshots: {findings.snapshots:,}")
    say(f"Stuck snapshots: {len(findings.stuck):,}")
    for snapshot, path in islice(findings.stuck.items(), _MOST_STUCK_SHOWN):
        say(_place_and_way(snapshot, path))
    if len(findings.stuck) > _MOST_STUCK_SHOWN:
        say(f"  and {len(findings.stuck) - _MOST_STUCK_SHOWN:,} more, farther away")
    say(f"Rows that never fire: {len(findings.unused_rows):,}")
    for number in findings.unused_rows:
        say(f"  {chart.rows[number - 1].place}")
    if findings.doomed or (chart.data is not None and any(n.ends_machine for n in chart.leaves)):
        _tell_of_endings(chart, findings)
    is_a_guess = any(each.startswith(_GUESSING) for each in assumptions)
    if is_strict and is_a_guess and chart.data is not None:
        raise UserError("--strict proves nothing of data that could not be run; see the first line")
    return int(is_strict and bool(findings.stuck or findings.doomed))


def _tell_of_endings(chart: Chart, findings: Findings) -> None:
    for leaf in (leaf for leaf in chart.leaves if leaf.ends_machine):
        ways = [path for end, path in findings.endings.items() if end.is_in(leaf.key)]
        if ways:
            shortest = min(ways, key=len)
            way = ", ".join(map(_spelt, shortest)) or "no event"
            say(f"Ends in {leaf.key!r}, at the soonest after {way}")
        else:
            say(f"Never ends in {leaf.key!r}")
    say(f"Snapshots from which it can no longer end: {findings.doomed:,}")
    if findings.doomed:
        say(_place_and_way(*min(findings.nearest_doomed.items(), key=lambda pair: len(pair[1]))))


def _place_and_way(snapshot: Snapshot, path: list[Move]) -> str:
    data = "" if (held := value_of(snapshot)[1]) == () else f" with {held!r}"
    way = f"after {', '.join(map(_spelt, path))}" if path else "at the start"
    return f"  {listed(snapshot.states)}{data}, {way}"


def _survey(target: Target, settings: Settings) -> tuple[Findings, list[str]]:
    start = first_snapshot(target.machine, target.data, is_drawn=False)
    program = value_of(start)[0].program if start else None
    if start is None or program is None:
        reason = "There is no default data to run them on, or effects may change it"
    elif any(each.signature.takes_rng for each in program.callbacks.values()):
        reason = "An update takes rng"
    elif any(needs_payload(program, trigger) for trigger in program.chart.triggers):
        reason = "Some events need a payload"
    elif (
        settings.dt is None
        and not unbounded_states(program)
        and (cause := why_it_needs_dt(program))
    ):
        reason = f"{cause.capitalize()}; to run it, give --dt"
    else:
        try:
            assumed = f"The data starts as {value_of(start)[1]!r}."
            return explore_as_it_runs(start, settings), [assumed]
        except Endless as error:
            reason = f"With its data, {error}"
        except TooLarge:
            reason = f"With its data, the machine passes the limit of {settings.limit:,} snapshots"
    rows = target.table.transitions
    guards = [guard for row in rows for guard in (*row.conditions, *row.unless)]
    assumptions = []
    watched_by = chart_of(target.table).watched_by
    if not all(watched_by(guard) or is_constant_form(guard) for guard in guards):
        assumptions.append(f"{_GUESSING} {reason}.")
    elif any(row.update for row in rows):
        assumptions.append("The data does not matter, since no guard reads it.")
    if any(forms.length_from_data(row.trigger) for row in rows):
        assumptions.append("A timeout whose length is in the data can run out at any moment.")
    return explore_either_way(target.table, settings), assumptions


def _spelt(move: Move) -> str:
    payload, answers = move.payload if isinstance(move.payload, Branch) else (move.payload, ())
    event = f"tick({payload:g})" if move.trigger == forms.TICK else key_of(move.trigger)
    guards = " and ".join(guard if answer else f"not {guard}" for guard, answer in answers)
    return f"{event} [{guards}]" if guards else event
