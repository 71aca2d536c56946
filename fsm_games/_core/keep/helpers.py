"""Tell the helpers that a machine put on an object, such as `jump()`, from the object's data."""

import copy
from collections.abc import Mapping
from functools import partial
from typing import Any

import transitions

from ..by_class import once_per_class

COPY_HOOK = "__reduce_ex__"  # a helper that `attach` adds, and that no copy may share


class AttachedHelper:
    """The base of what `attach` puts on an object."""

    attribute: str  # the one that names the state
    actor: Any = None

    def for_actor(self, actor: Any) -> Any:
        new = copy.copy(self)
        new.actor = actor
        return new


@once_per_class
def may_be_a_helper(kind: type) -> bool:
    is_nested = kind.__module__ == "transitions.extensions.nesting"
    return kind is partial or is_nested or issubclass(kind, AttachedHelper)


def state_attribute_of(value: object) -> str | None:
    """For a helper such as `model.jump`, return the name of the state attribute."""
    if isinstance(value, AttachedHelper):
        return value.attribute
    if type(value).__module__ == "transitions.extensions.nesting" and callable(value):
        return "state"  # what a HierarchicalMachine makes of its helpers under another separator
    if not isinstance(value, partial):
        return None
    owner = getattr(value.func, "__self__", None)
    machine = owner.machine if isinstance(owner, transitions.Event) else owner
    if isinstance(machine, transitions.Machine):
        return machine.model_attribute
    # A LockedMachine wraps its methods in further partials.
    inner = value.func, *map(_as_partial, value.args)
    return next(filter(None, map(state_attribute_of, inner)), None)


def _as_partial(argument: object) -> object:
    return partial(argument) if callable(argument) and hasattr(argument, "__self__") else None


def trigger_of(value: object) -> tuple[Any, str] | None:
    """If `value` is a trigger that `transitions` gave to a model, that model and its name."""
    if type(value) is not partial:
        return None
    function: Any = value.func
    arguments = value.args
    while type(function) is partial or (arguments and hasattr(arguments[0], "__func__")):
        if type(function) is partial:
            arguments, function = (*function.args, *arguments), function.func
        else:  # a LockedMachine passes its method to the one that takes the lock
            function, arguments = arguments[0], arguments[1:]
    owner, name = getattr(function, "__self__", None), getattr(function, "__name__", "")
    if isinstance(owner, transitions.Event) and len(arguments) == 1:
        return arguments[0], owner.name
    is_nested = isinstance(owner, transitions.Machine) and name == "trigger_event"
    return (arguments[0], arguments[1]) if is_nested and len(arguments) == 2 else None


def helper_names(attributes: Mapping[str, Any]) -> set[str]:
    """The names of the helpers among these, and of the state attribute of each attached machine."""
    names = set[str]()
    for name, value in attributes.items():
        if isinstance(value, AttachedHelper):
            names.update((name, value.attribute))
        elif state_attribute_of(value) and (trigger_of(value) or (None, name))[1] == name:
            names.add(name)  # under another name, as in `self.on_ok = self.start`, it is data
    return names


def rebound(helper: Any, copies: Mapping[int, Any]) -> Any:
    """A helper for the copy of its object. Those of `transitions` are partials that hold it."""
    if type(helper) is not partial:
        return copies.get(id(helper), helper)
    arguments = [copies.get(id(each), each) for each in helper.args]
    return partial(helper.func, *arguments, **helper.keywords)
