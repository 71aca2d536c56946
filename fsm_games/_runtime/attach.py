"""Give an object of the user's the helpers that `transitions` gives a model."""

from functools import partial
from typing import Any

import transitions

from .._core.members import Members
from .._core.payloads import NOTHING, Args, packed
from .._core.program import Program
from .._table.chart import Node
from .._table.names import callback_name, key_of
from .._table.parts import as_tuple
from .._table.problems import Problems
from .actor import Actor, run_of

_SHARED_NAMES = ("trigger", "may_trigger")  # with two machines on an object, the first has them


class _Helper:
    """One of an object's helpers. Like stock's, it answers True or False."""

    def __init__(self, actor: Actor[Any], method: str, *name: str) -> None:
        self.actor = actor
        self._method = method
        self._name = name

    def __call__(self, /, *args: Any, **kwargs: Any) -> bool:
        actor, name, rest = self.actor, (self._name + args)[0], (self._name + args)[1:]
        run = run_of(actor)
        shown = getattr(run.data, run.attribute)
        if list(map(key_of, as_tuple(shown))) != list(map(key_of, actor.states)):
            raise ValueError(
                f"{run.attribute} was set to {shown!r} by hand, but the actor is in "
                f"{actor.state!r}; to move it, use actor.restore(machine.at({shown!r}, obj))"
            )
        if self._method == "is_in":
            return actor.is_in(name)
        payload = packed(rest[0] if rest else NOTHING, rest[1:], kwargs)
        if rest and payload is None:
            payload = Args(None)  # stock hands on a None as it does any other argument
        return bool(getattr(actor, self._method)(name, payload))

    def __repr__(self) -> str:
        return f"<helper for actor.{self._method}({', '.join(map(repr, self._name))})>"


def _helpers(program: Program, attribute: str) -> list[tuple[str, tuple[str, ...]]]:
    """Each helper's name, with the method of the actor that it calls and its first argument."""
    helpers: list[tuple[str, tuple[str, ...]]] = [("trigger", ("send",)), ("may_trigger", ("can",))]
    for key in program.chart.triggers:
        helpers += [(key, ("send", key)), (f"may_{key}", ("can", key))]
    for node in program.chart.states[1:]:
        helpers.append((f"is_{node.key}", ("is_in", node.key)))
        if attribute != "state":  # stock's spelling
            helpers.append((f"is_{attribute}_{node.key}", ("is_in", node.key)))
    return helpers


def _state_attribute_of(value: object) -> str | None:
    """For a helper, ours or stock's, the attribute that its machine keeps the state in."""
    if isinstance(value, _Helper):
        return str(run_of(value.actor).attribute)
    if type(value).__module__ == "transitions.extensions.nesting" and callable(value):
        return "state"  # what a HierarchicalMachine makes of its helpers under another separator
    if not isinstance(value, partial):
        return None
    owner = getattr(value.func, "__self__", None)
    machine = owner.machine if isinstance(owner, transitions.Event) else owner
    if isinstance(machine, transitions.Machine):
        return machine.model_attribute
    # A LockedMachine wraps its methods in further partials.
    return next(
        filter(None, map(_state_attribute_of, (value.func, *map(_as_partial, value.args)))), None
    )


def _as_partial(argument: Any) -> object:
    return partial(argument) if callable(argument) and hasattr(argument, "__self__") else None


def check_attachable(program: Program, obj: Any, attribute: str) -> None:
    problems, kind = Problems(), type(obj).__name__
    if not hasattr(obj, "__dict__") or Members(type(obj)).is_frozen:
        problems.add("attach", f"a {kind} takes no new attributes; use machine.start(obj)")
        problems.raise_any()
    for _, row, place in program.chart.rows:
        if row.update:
            problems.add(place, "an attached object stays the data, so update must be an effect")
    seen = {attribute}
    for name, _ in _helpers(program, attribute):
        its_attribute = _state_attribute_of(vars(obj).get(name))
        is_free = its_attribute == attribute or (its_attribute and name in _SHARED_NAMES)
        if name in seen:
            problems.add("attach", f"{name!r} would be the name of two things; rename one")
        elif not is_free and (name in vars(obj) or hasattr(type(obj), name)):
            problems.add("attach", f"the helper {name!r} would hide {kind}.{name}; rename one")
        seen.add(name)
    for node in program.chart.states[1:]:
        for column in ("on_enter", "on_exit"):
            _check_called(obj, node, column, problems)
    problems.raise_any()


def _check_called(obj: object, node: Node, column: str, problems: Problems) -> None:
    """Stock finds such a method by its name, and we do not."""
    name = f"{column}_{node.key}"
    is_called = name in map(callback_name, getattr(node.state, column))
    if not is_called and callable(getattr(type(obj), name, None)):
        cause = f"{type(obj).__name__}.{name} is never called; give the state {column}={name!r}"
        problems.add(node.place, cause)


def add_helpers(program: Program, actor: Actor[Any], attribute: str) -> None:
    own = vars(actor.data)
    # One that stayed, such as stock's to_solid(), would change the state behind the actor's back.
    for name in [name for name, value in own.items() if _state_attribute_of(value) == attribute]:
        del own[name]
    for name, call in _helpers(program, attribute):
        own.setdefault(name, _Helper(actor, *call))
