"""Move a run with no step: to a snapshot, or to where its object's attribute says that it is."""

from typing import Any

from .._core.step.memory import BLANK, rebased, with_luck
from .attach.attached import Attached, LiveRun, become
from .listeners import replaced
from .snapshot import Snapshot, value_at, value_for


def restore(run: LiveRun, snapshot: Snapshot[Any]) -> None:
    configuration, data, memory = value_for(run.configuration.planner, snapshot)
    become(run, configuration, data, rebased(memory, run.now))
    replaced(run, snapshot)


def refresh(run: LiveRun, caller: object) -> None:
    """Before an answer or an event. A run is left alone in the middle of its own step."""
    if type(run) is not Attached or not run.is_behind:
        return
    loop = run.loop
    if not loop.is_inside_a_step():
        loop.do(caller, lambda: _follow(run))
    elif run.actor is not loop.serving and run is not loop.open_backlog().stepping:
        _follow(run)


def try_to_follow(run: Attached) -> bool:
    """As `refresh`, but an attribute that names no state is an error that waits."""
    try:
        if run.is_behind:
            _follow(run)
    except Exception as error:
        run.loop.open_backlog().add_error(run, error)
        return False
    return True


def _follow(run: Attached) -> None:
    named = getattr(run.data, run.attribute, None)
    try:
        states = [named] if named is None or named == [] else named
        configuration, data, memory = value_at(
            run.configuration.planner, states, run.data, with_luck(BLANK, run.memory.luck)
        )
    except ValueError as error:
        kind = type(run.data).__name__
        raise ValueError(f"{kind}.{run.attribute} was set to {named!r:.80}: {error}") from None
    become(run, configuration, data, rebased(memory, run.now))
    replaced(run)
