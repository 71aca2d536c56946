"""The mistakes in a `transitions` machine, judged by how that package runs it."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from .._core.keep.helpers import state_attribute_of
from .._table.chart import chart_of
from .._table.names import hint
from .._table.parts import as_tuple
from .._table.problems import remark
from .._table.table import Table
from .reader import MachineReader

_SENDING_WORDS = {"trigger", "trigger_event", "dispatch", "events"}


def errors_of(machine: Any, reader: MachineReader, table: Table) -> Iterator[str]:
    """What would raise in play."""
    states = _state_names(reader)
    for _, row, place in chart_of(table).rows:
        sources = as_tuple(row.source)
        for column, name in [*(("source", each) for each in sources), ("dest", row.dest)]:
            if name in reader.unknown_states:
                yield f"{place}: unknown {column} {name!r}{hint(name, states)}"
    for name in dict.fromkeys(each for each in reader.callbacks() if isinstance(each, str)):
        if (faults := list(reader.faults_of_name(name))) and not _can_import(machine, name):
            yield from faults


def warnings_of(machine: Any, reader: MachineReader, table: Table) -> Iterator[str]:
    """What would never run."""
    named = {getattr(each, "__name__", each) for each in reader.callbacks()}
    for model in {type(each): each for each in machine.models}.values():
        yield from _misspelt_callbacks(machine, model, reader, named)
        yield from _hidden_triggers(machine, model, reader, named)
    if len(chart_of(table).leaves) == len(chart_of(table).states) - 1:  # nested rows go otherwise
        yield from (each for each in table.warnings if getattr(each, "kind", "") == "never-fires")
    # `to_<state>()` leads anywhere, and `add_model` may start a model in any state.
    if not machine.auto_transitions and machine.models:
        yield from _unreachable_states(machine, reader, table)


def _state_names(reader: MachineReader) -> list[str]:
    return [str(getattr(name, "name", name)) for name in reader.states_by_name()]


def _can_import(machine: Any, name: str) -> bool:
    try:
        return "." in name and bool(machine.resolve_callable(name, SimpleNamespace(model=None)))
    except AttributeError:
        return False


def _misspelt_callbacks(
    machine: Any, model: object, reader: MachineReader, named: set[Any]
) -> Iterator[str]:
    """A method such as `on_enter_playing` is found by its name alone."""
    states = _state_names(reader)
    for name in dir(type(model)):
        for prefix in machine.state_cls.dynamic_methods:
            state = name.removeprefix(f"{prefix}_")
            is_idle = state != name and state not in states and name not in named
            if is_idle and (nearest := hint(state, states, cutoff=0.75)):
                place = f"{type(model).__name__}.{name}"
                yield remark("never-fires", place, f"there is no state {state!r}{nearest}")


def _hidden_triggers(
    machine: Any, model: object, reader: MachineReader, named: set[Any]
) -> Iterator[str]:
    """Find a model's attributes that keep `transitions` from adding a trigger."""
    for trigger in () if machine.model_override else sorted(reader.triggers - named):
        own = getattr(model, trigger, None)
        words = getattr(getattr(own, "__code__", None), "co_names", ())
        is_a_helper = state_attribute_of(own) or getattr(own, "__self__", model) is not model
        if own is not None and not is_a_helper and _SENDING_WORDS.isdisjoint(words):
            cause = f"it hides the trigger {trigger!r}, so calling it fires no row; rename one"
            yield remark("never-fires", f"{type(model).__name__}.{trigger}", cause)


def _unreachable_states(machine: Any, reader: MachineReader, table: Table) -> Iterator[str]:
    places = (getattr(model, machine.model_attribute, None) for model in machine.models)
    starts = {table.initial: None} | {name: None for at in places for name in reader.names_in(at)}
    from_each = [
        Table(table.states, table.transitions, start).warnings
        for start in starts
        if start is None or chart_of(table).find(start)
    ]
    for each in from_each[0]:
        is_idle = getattr(each, "kind", "") == "unreachable" and all(each in w for w in from_each)
        if is_idle and each.split(":")[0] != "state 'initial'":  # `transitions` makes that one up
            yield each
