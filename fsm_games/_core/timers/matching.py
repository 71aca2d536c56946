"""Find what a saved timer belongs to in a table that may have been edited since."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..._table import forms

Description = Mapping[str, Any]


def paired(
    olds: Sequence[Description], news: Sequence[Description], likenesses: Iterable[str]
) -> dict[int, int]:
    """For each old one's index, that of the new one that it has become.

    Each likeness names the fields that must be equal. The strictest comes first, so that what was
    not edited is paired off, and cannot be mistaken for what was.
    """
    pairs: dict[int, int] = {}
    for fields in map(str.split, likenesses):
        taken, free = set(pairs.values()), defaultdict[str, deque[int]](deque)
        for index, new in enumerate(news):
            if index not in taken:
                free[repr([new[field] for field in fields])].append(index)
        for index, old in enumerate(olds):
            if index not in pairs and (alike := free[repr([old.get(field) for field in fields])]):
                pairs[index] = alike.popleft()
    return pairs


def renamed_dest(dest: str | None, renamed: Mapping[str, str]) -> str | None:
    """States are renamed inside a form too, as in `push(menu)`."""
    form = forms.parse(dest)
    if dest is None or form is None:
        return dest and renamed.get(dest, dest)
    names = [form.argument] if form.argument in renamed else form.argument.split(", ")
    return f"{form.word}({', '.join(renamed.get(name, name) for name in names)})"
