"""Names of states and triggers: when two are the same, and how they are shown."""

from collections.abc import Iterable, Mapping
from enum import Enum
from typing import Any

Name = str | Enum
Trigger = Name | type  # a class stands for its own name

_LONGEST_HINTED_NAME = 100


class FileText(str):
    """A callback's name that came from a table file, and so may not name anything private."""

    __slots__ = ()


class ConvertedGuard(str):
    """A converted guard's name. As in `transitions`, its answer must equal True or False."""

    __slots__ = ()
    is_converted = True


def key_of(name: Trigger) -> str:
    """Return the text that identifies a name, so that a member and its spelling are the same."""
    if isinstance(name, Enum):
        return str(name.value) if isinstance(name, str) else name.name
    return name.__name__ if isinstance(name, type) else name


def are_of_two_enums(one: object, other: object) -> bool:
    """Tell `Key.UP` from `Mouse.UP`. Classes go by name, since modules may be reloaded."""
    both_are_members = isinstance(one, Enum) and isinstance(other, Enum)
    return both_are_members and type(one).__name__ != type(other).__name__


def renaming(renamed: Mapping[Any, Name] | None) -> dict[str, str]:
    return {key_of(old): key_of(new) for old, new in (renamed or {}).items()}


def quoted(name: object) -> str:
    """Show a name in a message. `repr` also keeps control characters away from the terminal."""
    text = repr(key_of(name) if isinstance(name, Enum | type) else name)
    return text if len(text) <= 200 else text[:197] + "..."


def listed(names: Iterable[object], most: int = 12) -> str:
    shown = [quoted(name) for name in names]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def printable(text: str) -> str:
    """Spell out the characters that would act on a terminal or break a file format."""
    if text.isprintable():
        return text
    joiners = "\u200c\u200d\u00a0\u3000"  # ordinary in emoji and in several scripts
    return "".join(c if c.isprintable() or c in joiners else repr(c)[1:-1] for c in text)


def callback_name(callback: object) -> str:
    if isinstance(callback, str):
        return key_of(callback)
    inner = getattr(callback, "func", callback)  # functools.partial
    return str(getattr(inner, "__name__", type(inner).__name__))


def nearest(word: object, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    import difflib  # only a mistake pays for it

    text = key_of(word) if isinstance(word, Name) else ""
    if not 0 < len(text) <= _LONGEST_HINTED_NAME:
        return None
    by_folded = {name.casefold(): name for name in known if name}
    matches = difflib.get_close_matches(text.casefold(), by_folded, n=1, cutoff=cutoff)
    return by_folded[matches[0]] if matches else None


def hint(word: object, known: Iterable[str], cutoff: float = 0.6) -> str:
    """Return the end of a message that proposes the nearest name, or nothing."""
    match = nearest(word, known, cutoff)
    return f"; did you mean {match!r}?" if match else ""
