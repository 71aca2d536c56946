"""Find what a saved timer belongs to in a table that may have been edited since."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from ..._table import forms
from ..._table.pairing import pair_up

Description = Mapping[str, Any]


def paired(
    olds: Sequence[Description], news: Sequence[Description], likenesses: Iterable[str]
) -> dict[int, int]:
    """As `pair_up`, where each likeness names the fields that must be equal."""
    return pair_up(olds, news, (partial(_values, each.split()) for each in likenesses))


def _values(fields: list[str], description: Description) -> str:
    return repr([description.get(field) for field in fields])


def renamed_dest(dest: str | None, renamed: Mapping[str, str]) -> str | None:
    """Apply renamed states to a dest, also inside a form such as `push(menu)`."""
    form = forms.parse(dest)
    if dest is None or form is None:
        return dest and renamed.get(dest, dest)
    names = [form.argument] if form.argument in renamed else form.argument.split(", ")
    return f"{form.word}({', '.join(renamed.get(name, name) for name in names)})"
