"""Say why an event is not taken."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._table import forms
from .._table.names import Name, hint, key_of, listed, quoted
from .callbacks import first_refusal
from .errors import InvalidTrigger, UnknownTrigger
from .events import Event
from .position import Position
from .transition import Transition

if TYPE_CHECKING:
    from .actor import Actor


def find_event(position: Position[Any], trigger: Name) -> Event:
    """Look up a trigger that is not spelt as the table spells it, or raise."""
    known = position._machine._events
    if isinstance(trigger, Name) and key_of(trigger) in known:
        return known[key_of(trigger)]
    if forms.parse(trigger):
        advice = "; it fires by itself, and time passes with tick(dt)"
    else:
        advice = hint(trigger, position._machine._chart.triggers)
    error = UnknownTrigger(f"unknown trigger {quoted(trigger)}{advice}")
    error.trigger, error.state = trigger, position.state
    raise error


def invalid_trigger(position: Position[Any], trigger: Name) -> InvalidTrigger:
    accepted = position._machine._engine.accepted_triggers(position._lanes)
    if position.done:
        instead = "the machine is done"
    else:
        instead = f"it accepts {listed(accepted)}" if accepted else "it accepts no trigger"
    error = InvalidTrigger(f"no row for {quoted(trigger)} in {listed(position.states)}; {instead}")
    error.trigger, error.state = trigger, position.state
    return error


def raise_if_invalid(position: Position[Any], event: Event, trigger: Name) -> None:
    """After an event that no row took, raise unless guards refused it or the table ignores it."""
    if position._machine._strict and not event.offered(position._lanes):
        raise invalid_trigger(position, trigger)


def explain_guards(offered: list[Transition], actor: Actor[Any], payload: object) -> str:
    rows = {transition.link: transition for transition in offered}.values()
    return "; ".join(_refusing_guard(transition, actor, payload) for transition in rows)


def _refusing_guard(transition: Transition, actor: Actor[Any], payload: object) -> str:
    refused = first_refusal(transition.guards, actor, payload)
    if refused is None:
        return f"{transition.link.place}: its guards gave two answers, so they are not pure"
    name, is_unless = actor._machine._callbacks.name_of(refused[0]), refused[1]
    verdict = f"unless {name!r} is true" if is_unless else f"the condition {name!r} is false"
    return f"{transition.link.place}: {verdict}"
