"""The transaction: an event with all that follows from it happens whole, or not at all."""

from ..._table.forms import ALWAYS
from ..errors import add_note
from ..keep.values import passes_as_a_value
from ..limits import MAX_HELD_EVENTS, runaway
from ..outcome import DEFERRED, FIRED, REFUSED, Outcome
from ..timers.buffer import with_buffered
from .memory import without_first_timer
from .run import Plan, Run, Value
from .undo import NOT_ATOMIC, undo_all


def transact(run: Run, plan: Plan, payload: object) -> Outcome:
    """A plan that runs often has this written around its rows, as `plan.take`."""
    configuration, data, memory = run.configuration, run.data, run.memory
    try:
        fire = plan.fire
        fired = fire(run, payload)
        outcome = FIRED if fired else _hold(run, plan, payload) if plan.deferrable else REFUSED
        if run.undo:
            run.undo = ()
    except BaseException as error:
        roll_back(run, plan, payload, (configuration, data, memory), error)
        raise
    if run.listeners is not None:
        run.loop.report(run, plan, payload, outcome, fired)
    return outcome


def roll_back(
    run: Run, plan: Plan, payload: object, before: Value | None, error: BaseException
) -> None:
    if before is not None:
        run.configuration, run.data, run.memory = before
    if undos := run.undo:
        run.undo = ()
        if note := undo_all(undos):
            add_note(error, note)
    elif undos is None and before is not None and _may_have_changed_objects(run, plan):
        add_note(error, NOT_ATOMIC)
    # An event that failed is used up. One that Ctrl-C cut short gets another turn.
    if plan.use_up is not None and isinstance(error, Exception):
        is_a_timer = plan.use_up is without_first_timer
        run.memory = (
            without_first_timer(run.memory, error) if is_a_timer else plan.use_up(run.memory)
        )
    if run.listeners is not None:
        run.loop.report(run, plan, payload, REFUSED, (), error)


def _may_have_changed_objects(run: Run, plan: Plan) -> bool:
    planner = run.configuration.planner
    if planner is planner.pure or passes_as_a_value(run.data):
        return False
    following = (each for each in run.program.chart.transitions if each.event == ALWAYS)
    return any(each.row.update for each in (*plan.transitions, *following))


def _hold(run: Run, plan: Plan, payload: object) -> Outcome:
    memory, program, trigger = run.memory, run.program, plan.trigger
    if trigger not in program.deferred_triggers(run.configuration.leaves, memory.stacks):
        holder = program.buffering_state(run.configuration.leaves, trigger)
        if holder is None:
            return REFUSED
        length = program.buffers[holder][trigger]
        run.memory = with_buffered(memory, run.now, holder.key, trigger, length, payload)
        return DEFERRED
    if len(memory.held) >= MAX_HELD_EVENTS:
        rows = (each for each in program.chart.transitions if each.trigger == trigger)
        raise runaway(f"{MAX_HELD_EVENTS:,} events are held, and {trigger!r} is next", rows)
    run.memory = memory._replace(held=(*memory.held, (trigger, payload)))
    return DEFERRED
