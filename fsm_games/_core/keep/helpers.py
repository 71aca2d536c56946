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
        twin = copy.copy(self)
        twin.actor = actor
        return twin


@once_per_class
def may_be_a_helper(kind: type) -> bool:
    is_nested = kind.__module__ == "transitions.extensions.nesting"
    return kind is partial or is_nested or issubclass(kind, AttachedHelper)


def state_attribute_of(value: object) -> str | None:
    """If `value` is a helper, ours or stock's, the attribute in which it keeps the state."""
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


def helper_names(attributes: Mapping[str, Any]) -> set[str]:
    """The names of the helpers among these, and of the state attribute of each attached machine."""
    names = set[str]()
    for name, value in attributes.items():
        if isinstance(value, AttachedHelper):
            names.update((name, value.attribute))
        elif state_attribute_of(value):
            names.add(name)
    return names


def rebound(helper: Any, copies: Mapping[int, Any]) -> Any:
    """A helper for the copy of its object. Those of `transitions` are partials that hold it."""
    if type(helper) is not partial:
        return copies.get(id(helper), helper)
    arguments = [copies.get(id(each), each) for each in helper.args]
    return partial(helper.func, *arguments, **helper.keywords)
