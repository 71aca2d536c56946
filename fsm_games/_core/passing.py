"""Which `always()` rows pass. A save or a swap notes them, to tell afterwards if others now do.

Rows can pass and not have fired, when an object or `elapsed` changed between two steps.
"""

from collections import Counter
from collections.abc import Iterable

from .._table.forms import ALWAYS
from .._table.names import Trigger, key_of
from .._table.parts import Row, as_tuple
from .keep.captured import Captured, as_data, hold
from .keep.walk import NO_OBJECTS, Objects
from .program import Program
from .step.candidates import first_refusal
from .step.run import BareLoop, Run, Value

_UNKNOWN = "a guard raised"


def signature(row: Row, trigger: Trigger | None = None) -> str:
    """Identify a row in a way that outlives its number. A `"*"` row may go by one `trigger`."""
    sources = ", ".join(map(key_of, as_tuple(row.source)))
    dest = "(stay)" if row.dest is None else key_of(row.dest)
    return f"{key_of(trigger or row.trigger)}: {sources} -> {dest}"


def passing_rows(value: Value, objects: Objects = NO_OBJECTS) -> list[str]:
    """Name the `always()` rows whose guards pass now. The data may be a live object."""
    configuration, data, memory = value
    planner = configuration.planner.pure
    program = planner.program
    if not configuration.settles or _cannot_change_between_steps(program):
        return []
    try:
        by_region = planner.by_region(configuration.leaves, ALWAYS)
        candidates = [each for region in by_region for each in region]
        guards = (guard.callback for each in candidates for guard in each.guards)
        if type(data) is not Captured and any(each and each.runs_code for each in guards):
            data = hold(data, program.keeping, objects)  # a guard may draw from a kept Random
        run = Run(configuration.under(planner), as_data(data), memory, BareLoop())
        return [
            " ".join([signature(each.transition.row), *(guard.name for guard in each.guards)])
            for each in candidates
            if first_refusal(each.guards, run, None) is None
        ]
    except Exception:  # the next step that asks will raise it where it belongs
        return [_UNKNOWN]


def unsettled_if_needed(
    value: Value, passed: Iterable[str], objects: Objects = NO_OBJECTS, is_migrated: bool = False
) -> Value:
    """Give `always()` rows and held events a turn, if the table now has something for them."""
    configuration, data, memory = value
    program = configuration.program
    deferred = memory.held and program.deferred_triggers(configuration.leaves, memory.stacks)
    noted = Counter(each for each in passed if each != _UNKNOWN)
    if (
        (configuration.settles and (is_migrated or _cannot_change_between_steps(program)))
        or any(trigger not in deferred for trigger, _ in memory.held)
        or Counter(passing_rows(value, objects)) - noted
    ):
        return configuration.unsettled(), data, memory
    return value


def _cannot_change_between_steps(program: Program) -> bool:
    """Tell whether only a step can make an `always()` row pass, as with frozen data."""
    return program.is_on_values and not program.timed_states
