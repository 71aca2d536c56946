"""Name a subclass in a save, and find it again among those that exist. Nothing is imported."""

from collections.abc import Iterable, Mapping

from ..._core.errors import Mismatch
from ..._table.names import hint


def class_name(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def bare_name(name: str) -> str:
    return name.replace(":", ".").rpartition(".")[2]


def findable_name(kind: type, bases: Iterable[type], path: str) -> str:
    name = class_name(kind)
    if find_class(name, bases, {}, path) is not kind:
        cause = f"two classes are named {name!r}, and loading would take the other"
        raise Mismatch(f"{path}: {cause}; give each its own __qualname__")
    return name


def find_class(name: str, bases: Iterable[type], renamed: Mapping[str, str], path: str) -> type:
    """Find a saved class by its whole name, or if it has moved module, by the last part."""
    family = list(bases)
    wanted = " or ".join(base.__name__ for base in family)
    for kind in family:  # the list grows as it is walked
        family += type.__subclasses__(kind)
    bare = renamed.get(bare_name(name), bare_name(name))
    named = [kind for kind in family if kind.__name__ == bare]
    found = [kind for kind in family if class_name(kind) == name] or named
    if not found:
        nearest = hint(bare, [kind.__name__ for kind in family])
        advice = nearest or "; import its module before loading, or pass renamed="
        raise Mismatch(f"{path}: no subclass of {wanted} is named {bare!r}{advice}")
    if len(places := sorted(set(map(class_name, found)))) > 1:
        raise Mismatch(f"{path}: {name!r} is gone, and may now be any of {', '.join(places)}")
    return found[-1]  # a class that was defined again, as slots=True does, comes after its first
