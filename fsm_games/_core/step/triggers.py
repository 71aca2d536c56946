"""Find the trigger that a caller means, and say so if there is none, or no row for it."""

from typing import Any

from ..._table import forms
from ..._table.chart import Chart, Leaves
from ..._table.names import Name, are_of_two_enums, hint, key_of, listed, quoted
from ..errors import InvalidTrigger, UnknownTrigger
from .run import Configuration, Plan


def state_of(chart: Chart, leaves: Leaves) -> Name:
    """The innermost state that holds all the active leaves."""
    if len(leaves) == 1:
        return chart.nodes[leaves[0]].state.name
    active = chart.leaves_in(leaves)
    return next(node for node in reversed(active[0].path) if node.holds(active[-1])).state.name


def known_event(chart: Chart, trigger: object, payload: object) -> tuple[str, Any] | None:
    """The key of a trigger or of an event object, with its payload, if the table has it."""
    if isinstance(trigger, Name):
        key = key_of(trigger)
        is_known = key in chart.triggers and not are_of_two_enums(chart.members.get(key), trigger)
        return (key, payload) if is_known else None
    for kind in type(trigger).__mro__[:-1]:  # a table file has only the name of the class
        if kind.__name__ in chart.triggers and chart.event_classes.get(kind.__name__, kind) is kind:
            if payload is not None:
                raise TypeError(f"{trigger!r:.80} is its own payload, so nothing can go with it")
            return kind.__name__, trigger
    return None


def find_event(configuration: Configuration, trigger: object, payload: object) -> tuple[str, Any]:
    chart = configuration.program.chart
    if event := known_event(chart, trigger, payload):
        return event
    if forms.parse(trigger):
        advice = "; it fires by itself, and time passes with tick(dt)"
    elif isinstance(trigger, type):
        advice = f"; send an instance, as in {trigger.__name__}(...)"
    elif isinstance(trigger, Name) and key_of(trigger) in chart.members:
        advice = f"; the table's is {chart.members[key_of(trigger)]!r}"
    else:
        advice = hint(trigger, chart.triggers)
    error = UnknownTrigger(f"unknown trigger {quoted(trigger)}{advice}")
    raise _with_fields(error, configuration, trigger) from None


def find_plan(configuration: Configuration, trigger: object, payload: object) -> tuple[Plan, Any]:
    """The long way to a plan. One that can never be invalid is left in `configuration.plans`."""
    if type(trigger) is str and (plan := configuration.plans.get(trigger)):
        return plan, payload
    key, payload = find_event(configuration, trigger, payload)
    plan = configuration.plan(key)
    is_a_word = isinstance(trigger, Name) and not isinstance(trigger, int | float)  # or 1 passes
    if is_a_word and (plan.transitions or configuration.program.chart.ignores_invalid):
        configuration.plans[trigger] = plan
    return plan, payload


def invalid_trigger(configuration: Configuration, trigger: object) -> InvalidTrigger:
    program = configuration.program
    accepted = program.accepted_triggers(configuration.leaves)
    if configuration.done:
        instead = "the machine is done"
    else:
        instead = f"it accepts {listed(accepted)}" if accepted else "it accepts no trigger"
    where = listed(filter(None, configuration.leaves))
    error = InvalidTrigger(f"no row for {quoted(trigger)} in {where}; {instead}")
    return _with_fields(error, configuration, trigger)


def raise_if_invalid(configuration: Configuration, plan: Plan, trigger: object) -> None:
    """After an event that no row took, raise unless guards refused it or the table ignores it."""
    if not plan.transitions and not configuration.program.chart.ignores_invalid:
        raise invalid_trigger(configuration, trigger if isinstance(trigger, Name) else plan.trigger)


def _with_fields(
    error: InvalidTrigger, configuration: Configuration, trigger: Any
) -> InvalidTrigger:
    error.trigger = trigger
    error.state = state_of(configuration.program.chart, configuration.leaves)
    return error
