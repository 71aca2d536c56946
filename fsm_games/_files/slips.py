"""The usual slips in a sheet's cells. Each could be read to the letter, and would play wrongly."""

import ast
import re
import unicodedata
from contextlib import suppress

from .._table import forms
from .._table.expressions import BadExpression, Role, parse
from .._table.parts import GUARD_COLUMNS
from .._table.problems import Problems

_FORM_WITHOUT_BRACKETS = re.compile(
    r"(?i)always|(?:timeout|after)[ :=]+([\d.]+) *(?:s|secs?|seconds?)?"
)
_SIGN_AFTER_THE_EQUALS = re.compile(r"(\w+)(?: +=([-+]) *| *=([-+]) +| *=(\+))(.+)", re.DOTALL)
_WORD_FOR_NOWHERE = re.compile(r"(?i)[-\u2013\u2014]+|none|null|n/a")


def slip_in(item: str, column: str) -> str | None:
    """What is probably meant by one item of a cell, if that is not what it says."""
    if column == "trigger" and (found := _FORM_WITHOUT_BRACKETS.fullmatch(item)):
        ours = f"timeout({found[1]})" if found[1] else forms.ALWAYS
        cause = f"{item!r} would wait for an event of that name"
        return f"{cause}; for a row that fires by itself, write {ours}"
    if column in GUARD_COLUMNS:
        with suppress(BadExpression):
            return _bare_constant_in(parse(item, Role.GUARD), item) if " or " in item else None
    elif column not in ("trigger", "source") and (found := _SIGN_AFTER_THE_EQUALS.fullmatch(item)):
        name, sign, amount = found[1], found[2] or found[3] or found[4], found[5]
        advice = (
            f"write {f'{name} {sign}= {amount}'!r}, or to set it, {f'{name} = {sign}{amount}'!r}"
        )
        return f"{item!r} would set {name}, and not change it; {advice}"
    return None


def _bare_constant_in(test: ast.AST, text: str) -> str | None:
    match test:
        case ast.UnaryOp(ast.Not(), inner):
            return _bare_constant_in(inner, text)
        case ast.BoolOp(ast.Or(), [*_, ast.Compare(left, _, [first]), ast.Constant(value)] | [
            ast.Compare(left, _, [first]), ast.Constant(value), *_
        ]) if value and not isinstance(value, bool):  # fmt: skip
            meant = f"{ast.unparse(left)} in ({ast.unparse(first)}, {value!r})"
            return f"{text!r} always passes, since {value!r} after 'or' is true; write {meant}"
        case ast.BoolOp(_, parts):
            return next(filter(None, (_bare_constant_in(each, text) for each in parts)), None)
    return None


def check_for_nowhere(dead_ends: dict[str, str], problems: Problems) -> None:
    """Refuse a dest such as `-`. `dead_ends` has the states that no row leaves."""
    for name, place in dead_ends.items():
        if _WORD_FOR_NOWHERE.fullmatch(name):
            cause = f"the dest {name!r} would be a state of that name, with no way out"
            problems.add(place, f"{cause}; to stay in the source, leave the cell empty")


def check_lookalikes(named: dict[str, str], what: str, problems: Problems) -> None:
    """Refuse names that differ only in case or accents, which a sheet would keep apart."""
    first_spelling: dict[str, str] = {}
    for name, place in named.items():
        likeness = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        first = first_spelling.setdefault(likeness, name)
        if first != name:
            cause = f"{name!r} looks like the {what} {first!r} of {named[first]}"
            problems.add(place, f"{cause}; spell them alike, or tell them further apart")
