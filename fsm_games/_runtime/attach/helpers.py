"""The helpers that `transitions` gives a model, such as `jump()`, `may_jump()` and `is_dead()`."""

import operator
from functools import wraps
from types import FunctionType
from typing import Any, NoReturn

from ..._core.callbacks.payloads import NOTHING, Args, packed
from ..._core.keep.helpers import COPY_HOOK, AttachedHelper, state_attribute_of
from ..._core.program import Program
from ..._core.step.triggers import known_event
from ..._table.chart import Chart, Leaves
from ..._table.names import Name, key_of


class Helper(AttachedHelper):
    """One of an object's helpers. As in `transitions`, it answers True or False."""

    def __init__(self, actor: Any, program: Program, attribute: str, call: tuple[str, ...]) -> None:
        self.actor = actor
        self.program = program
        self.attribute = attribute
        self.call = call  # a method of the actor, and perhaps its first argument

    def __call__(self, /, *args: Any, **kwargs: Any) -> bool:
        method, name, *rest = self.call + args
        if method == "is_in":
            return bool(self.actor.is_in(name))
        if len(self.call) == 1 and (other := self._of_another_machine(name)):
            if type(other) is not Helper:
                return bool(other(*rest, **kwargs))
            return Helper(other.actor, other.program, other.attribute, self.call)(*args, **kwargs)
        payload = packed(rest[0] if rest else NOTHING, tuple(rest[1:]), kwargs)
        if rest and payload is None:
            payload = Args(None)  # `transitions` hands on a None as it does any other argument
        return bool(getattr(self.actor, method)(name, payload))

    def _of_another_machine(self, trigger: object) -> Any:
        """Find another machine's `trigger` helper, since one serves all on the object."""
        if known_event(self.program.chart, trigger, None):
            return None
        key = key_of(trigger if isinstance(trigger, Name) else type(trigger))
        other = vars(self.actor.data).get(key if self.call == ("send",) else f"may_{key}")
        return other if state_attribute_of(other) not in (None, self.attribute) else None

    def __repr__(self) -> str:
        return f"<helper for actor.{self.call[0]}({', '.join(map(repr, self.call[1:]))})>"


class Gone(AttachedHelper):
    """Replaces a helper of `transitions` after `attach`, and says what to use instead."""

    def __init__(self, name: str, attribute: str) -> None:
        self.name, self.attribute = name, attribute

    def __call__(self, *_: object, **__: object) -> NoReturn:
        instead = f"add a row, or set {self.attribute!r}, which runs no callbacks"
        instead = "use fsm_games.diagram(actor)" if self.name == "get_graph" else instead
        raise AttributeError(
            f"{self.name}() belonged to the transitions machine; after attach, {instead}"
        )


class CopyHook(AttachedHelper):
    """Keeps `copy.copy` from sharing an object's helpers, which would move the original."""

    def __init__(self, obj: object, attribute: str) -> None:
        self.obj, self.attribute = obj, attribute

    def __call__(self, protocol: int) -> tuple[Any, ...]:
        kind: Any = type(self.obj)
        make, arguments, state, *rest = kind.__reduce_ex__(self.obj, protocol)
        return make, arguments, _without_live_helpers(state), *rest


def _without_live_helpers(state: Any) -> Any:
    """Mark the helpers as copied in `state`: the attributes, or a pair of those and the slots."""
    if type(state) is tuple:
        return tuple(map(_without_live_helpers, state))
    if type(state) is not dict:
        return state
    kept = (pair for pair in state.items() if pair[0] != COPY_HOOK)
    return {name: Copied(each) if type(each) is Helper else each for name, each in kept}


class Copied(AttachedHelper):
    """What a shallow copy has for a helper. A deep copy or a pickle gets a working one."""

    def __init__(self, helper: Helper) -> None:
        self.helper, self.attribute = helper, helper.attribute

    def __call__(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("this is a copy of an attached object; call machine.attach on it first")

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, ((self.helper,), 0)


def helper_calls(program: Program, attribute: str) -> list[tuple[str, tuple[str, ...]]]:
    """Each helper's name, with the method of the actor that it calls and its first argument."""
    helpers: list[tuple[str, tuple[str, ...]]] = [("trigger", ("send",)), ("may_trigger", ("can",))]
    for key in program.chart.triggers:
        helpers += [(key, ("send", key)), (f"may_{key}", ("can", key))]
    for node in program.chart.states[1:]:
        helpers.append((f"is_{node.key}", ("is_in", node.key)))
        if attribute != "state":  # as `transitions` spells it
            helpers.append((f"is_{attribute}_{node.key}", ("is_in", node.key)))
    return helpers


def add_helpers(program: Program, actor: Any, obj: object, attribute: str) -> None:
    own, gone = vars(obj), {}
    # One that stayed, such as to_solid(), would change the state behind the actor's back.
    for name in [name for name, value in own.items() if state_attribute_of(value) == attribute]:
        is_ours = type(own.pop(name)) in (Helper, Copied)
        if not is_ours and (name == "get_graph" or name.startswith("to")):
            gone[name] = Gone(name, attribute)
    for name, call in helper_calls(program, attribute):
        own.setdefault(name, Helper(actor, program, attribute, call))
    own.update({name: each for name, each in gone.items() if name not in own})
    own[COPY_HOOK] = CopyHook(obj, attribute)
    _guard_copies(type(obj))


def _guard_copies(kind: Any) -> None:
    """A class that copies itself, as a pydantic model does, never asks the `CopyHook`."""
    method = getattr(kind, "__copy__", None)
    if not isinstance(method, FunctionType) or hasattr(method, "guards_helpers"):
        return

    @wraps(method)
    def guarded(self: object) -> Any:
        if (new := method(self)) is not self and COPY_HOOK in vars(new):
            own = _without_live_helpers(vars(new))
            vars(new).clear()
            vars(new).update(own)
        return new

    vars(guarded)["guards_helpers"] = True
    kind.__copy__ = guarded


def helper_of(program: Program, obj: object) -> Helper | None:
    """One of the helpers of `obj`, if it is attached to this machine."""
    found = getattr(obj, "__dict__", {}).values() if program.is_attached else ()
    return next((each for each in found if type(each) is Helper and each.program is program), None)


def states_named(chart: Chart, obj: object, attribute: str) -> Any:
    """What an object's attribute holds. A database gives back an `IntEnum` state as its number."""
    named = getattr(obj, attribute, None)
    if type(named) is not int:
        return named
    return next((node.state.name for node in chart.states if node.state.name == named), named)  # type: ignore[comparison-overlap]


def attribute_value(chart: Chart, leaves: Leaves) -> Name | list[Name]:
    """What the state attribute holds: the leaf, or with regions a list of leaves."""
    names = [leaf.state.name for leaf in chart.leaves_in(leaves)]
    return names if len(names) > 1 else names[0]
