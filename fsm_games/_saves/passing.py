"""Which `always()` rows pass. A save notes them, so that loading can tell if others now do.

Rows can pass and not have fired, when mutable data or `elapsed` changed between two steps.
"""

from collections import Counter

from .._core.keep.image import Objects
from .._core.keep.kept import Kept, as_data
from .._core.program import Program
from .._core.step.candidates import first_refusal
from .._core.step.run import BareLoop, Run, Value
from .._table.forms import ALWAYS
from .digests import signature
from .schema import Document

_UNKNOWN = "a guard raised"


def passing_rows(value: Value, objects: Objects) -> list[str]:
    configuration, data, memory = value
    planner = configuration.planner.pure
    program = planner.program
    if not configuration.settles or _cannot_change_between_steps(program):
        return []
    try:
        if program.keep and type(data) is not Kept:  # a guard may draw from a kept Random
            kept = Kept(data, program.keep, objects)
            data = kept if kept.has_mutable_values else data
        run = Run(configuration.under(planner), as_data(data), memory, BareLoop())
        by_region = planner.by_region(configuration.leaves, ALWAYS)
        return [
            " ".join([signature(each.transition.row), *(guard.name for guard in each.guards)])
            for candidates in by_region
            for each in candidates
            if first_refusal(each.guards, run, None) is None
        ]
    except Exception:  # the next step that asks will raise it where it belongs
        return [_UNKNOWN]


def unsettled_if_needed(
    value: Value, saved: Document, objects: Objects, is_migrated: bool
) -> Value:
    """Give `always()` rows and held events a turn, if the table now has something for them."""
    configuration, data, memory = value
    program = configuration.program
    deferred = memory.held and program.deferred_triggers(configuration.leaves, memory.stacks)
    noted = Counter(each for each in saved.get("passing", ()) if each != _UNKNOWN)
    if (
        (configuration.settles and (is_migrated or _cannot_change_between_steps(program)))
        or any(trigger not in deferred for trigger, _ in memory.held)
        or Counter(passing_rows(value, objects)) - noted
    ):
        return configuration.unsettled(), data, memory
    return value


def _cannot_change_between_steps(program: Program) -> bool:
    """With frozen data and no stopwatch, only a step can make an `always()` row pass."""
    return bool(program.members and program.members.is_frozen and not program.timed_states)
