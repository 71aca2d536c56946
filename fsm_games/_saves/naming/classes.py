"""Name a class in a save, and find it again among those that exist."""

import sys
from collections.abc import Iterable, Mapping
from types import FunctionType
from typing import Any

from ..._core.errors import Mismatch
from ..._core.keep.ownership import is_own, package_of
from ..._table.names import hint

ANY_OWN = (object,)  # as the bases, where there is no annotation


def class_name(kind: Any) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def bare_name(name: str) -> str:
    return name.replace(":", ".").rpartition(".")[2]


def findable_name(kind: type, bases: Iterable[type], path: str) -> str:
    name, bases = class_name(kind), tuple(bases)
    if not _may_be_built(kind, bases):
        why = "has __del__" if is_own(kind) else "is a library's"
        cause = f"a {kind.__name__} {why}, so no save may name it"
        raise Mismatch(f"{path}: {cause}; give a codec for it, or leave it out with ignore=")
    if find_class(name, bases, {}, path) is not kind:
        cause = f"two classes are named {name!r}, and loading would take the other"
        raise Mismatch(f"{path}: {cause}; give each its own __qualname__")
    return name


def _may_be_built(kind: type, bases: tuple[type, ...]) -> bool:
    """Allow only the user's classes and annotated ones, since a save is not trusted."""
    if bases != ANY_OWN and not is_own(kind):
        return any(package_of(kind) == package_of(base) for base in bases)
    has_del = isinstance(getattr(kind, "__del__", None), FunctionType)
    return is_own(kind) and not (has_del and bases == ANY_OWN) and not issubclass(kind, type)


def find_class(name: str, bases: Iterable[type], renamed: Mapping[str, str], path: str) -> type:
    """Find a saved class by its whole name, or if it has moved module, by the last part."""
    bases, name = tuple(bases), renamed.get(name, name)
    bare = renamed.get(bare_name(name), bare_name(name))
    name, bare = (bare, bare_name(bare)) if ":" in bare else (name, bare)
    module, _, qualname = name.partition(":")
    usual = getattr(sys.modules.get(module), "__dict__", {}).get(qualname)
    is_usual = isinstance(usual, type) and class_name(usual) == name
    if is_usual and not set(bases).isdisjoint(usual.__mro__) and _may_be_built(usual, bases):  # type: ignore[union-attr,arg-type]
        return usual  # type: ignore[return-value]
    family = _family(bases)
    found = [kind for kind in family if kind.__name__ in (bare, bare_name(name))]
    found = [kind for kind in found if _may_be_built(kind, bases)]
    found = [k for k in found if class_name(k) == name] or [k for k in found if k.__name__ == bare]
    if not found:
        nearest = hint(bare, [kind.__name__ for kind in family if _may_be_built(kind, bases)])
        advice = nearest or "; import its module before loading, or pass renamed="
        wanted = "subclass of " + " or ".join(base.__name__ for base in bases)
        wanted = "class of your own" if bases == ANY_OWN else wanted
        raise Mismatch(f"{path}: no {wanted} is named {bare!r:.100}{advice}")
    if len(places := sorted(set(map(class_name, found)))) > 1:
        advice = f"say which, as in renamed={{{name!r}: {places[0]!r}}}"
        raise Mismatch(
            f"{path}: {name!r} is gone, and may now be any of {', '.join(places)}; {advice}"
        )
    return found[-1]  # a class that was defined again, as slots=True does, comes after its first


def _family(bases: tuple[type, ...]) -> list[type]:
    family, met = list(bases), set(map(id, bases))
    for kind in family:  # the list grows as it is walked
        children: list[type] = type.__subclasses__(kind)
        new = [each for each in children if id(each) not in met]
        met.update(map(id, new))
        family += new
    return family
