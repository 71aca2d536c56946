"""What would go wrong silently if an object were attached, told before it is."""

from ..._core.callbacks.members import is_a_stub, is_frozen
from ..._core.keep.helpers import state_attribute_of
from ..._core.keep.known import row_of
from ..._core.program import Program
from ..._table.chart import Node
from ..._table.names import callback_name
from ..._table.problems import Problems, TableError
from .helpers import helper_calls

_SHARED_NAMES = ("trigger", "may_trigger")  # two machines on one object share these


def check_attachable(program: Program, obj: object, attribute: str) -> None:
    problems, kind = Problems(), type(obj).__name__
    if not hasattr(obj, "__dict__") or is_frozen(type(obj)):
        problems.add("attach", f"a {kind} takes no new attributes; use machine.start(obj)")
        problems.raise_any()
    seen = {attribute}
    for name, _ in helper_calls(program, attribute):
        its_attribute = state_attribute_of(vars(obj).get(name))
        is_free = its_attribute == attribute or (its_attribute and name in _SHARED_NAMES)
        is_a_method = hasattr(type(obj), name) and not _is_declared_for_it(program, obj, name)
        if name in seen:
            problems.add("attach", f"{name!r} would be the name of two things; rename one")
        elif not is_free and (name in vars(obj) or is_a_method):
            problems.add("attach", f"the helper {name!r} would hide {kind}.{name}; rename one")
        seen.add(name)
    for node in program.chart.states[1:]:
        for column in ("on_enter", "on_exit"):
            _check_called(obj, node, column, problems)
    problems.raise_any()


def _is_declared_for_it(program: Program, obj: object, name: str) -> bool:
    """Tell whether an attribute is a helper's stub, which editors need to see."""
    found = getattr(type(obj), name)
    return found is getattr(program.data_type, name, None) and is_a_stub(found)


def _check_called(obj: object, node: Node, column: str, problems: Problems) -> None:
    """Refuse an `on_enter_<state>` method, which only `transitions` finds by name."""
    name = f"{column}_{node.key}"
    is_called = name in map(callback_name, getattr(node.state, column))
    if not is_called and callable(getattr(type(obj), name, None)):
        cause = f"{type(obj).__name__}.{name} is never called; give the state {column}={name!r}"
        problems.add(node.place, cause)


def refuse_timers_on_a_row(program: Program, obj: object) -> None:
    """A column holds a state's name, and not how long it has been there."""
    kind = type(obj)
    if row_of(kind) and (program.microsteps.timers or program.cooldowns.guards):
        raise TableError(
            f"attach: a {kind.__name__} is a database row, so each load would start the table's "
            "timers afresh, and they might never run out; store dump_snapshot(...) in a column "
            "with the time, and on loading use resume and catch_up, as in docs/tasks/database.md"
        )
