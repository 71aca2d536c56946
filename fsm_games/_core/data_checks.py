"""Check a table against the class of its data, and against the classes of its events."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

from .._table.expressions import Role
from .._table.names import hint, key_of, quoted
from .._table.parts import CALLBACK_COLUMNS
from .._table.problems import Problems, Remark, remark
from .callbacks.callback import Callback
from .callbacks.members import Members, Use, assigned_by, has_method

if TYPE_CHECKING:
    from .program import Program


def check_fields(program: Program, problems: Problems) -> None:
    members = program.members
    if program.keep and (members is None or members.is_frozen):
        problems.add("keep", "it is for mutable objects, as in Machine(table, Sprite, keep=...)")
    elif members is not None:
        for place, names in (("keep", program.keep), ("data", program.chart.data or ())):
            for name in names:
                member = members.find(name)
                if member is None or member.use is Use.METHOD:
                    cause = f"{name!r} is not a field of {members.owner.__name__}"
                    problems.add(
                        place, cause + hint(name, set(members.public) - {name}) + members.advice
                    )


def check_payload_fields(program: Program, problems: Problems) -> None:
    """Check each `payload.field` in an expression against the class of its row's event."""
    for _, row, place in program.chart.rows if program.chart.event_classes else ():
        family = list(filter(None, [program.chart.event_classes.get(key_of(row.trigger))]))
        for kind in family:  # the list grows as it is walked
            family += type.__subclasses__(kind)
        members = list(map(Members, family))
        if not members or any(each.is_open for each in members):
            continue
        columns = (getattr(row, column) for column in CALLBACK_COLUMNS)
        found = (program.find_callback(each, role) for each in chain(*columns) for role in Role)
        for callback in filter(None, found):
            for name in (callback.amount or callback).payload_fields:
                if not any(each.find(name) for each in members):
                    cause = f"{callback.name!r} reads {name!r}, which no {family[0].__name__} has"
                    problems.add(place, cause + hint(name, members[0].public))


def warnings_of(program: Program) -> list[Remark]:
    """The table's own warnings, and those that depend on the class of the data."""
    overruled = [word for word in ("cooldown", "weight") if has_method(program.members, word)]
    found = [each for each in program.table.warnings if getattr(each, "kind", "") not in overruled]
    if program.members is not None and not program.members.is_frozen:
        for _, row, place in program.chart.rows:
            for update in row.update:
                found += _update_warnings(program, program.callback(update, Role.UPDATE), place)
    return found  # type: ignore[return-value]


def _update_warnings(program: Program, update: Callback, place: str) -> Iterator[Remark]:
    assert program.members is not None
    owner, what = program.members.owner, f"update {quoted(update.name)}"
    if update.copies_data:
        cause = f"{what} swaps the data for a changed copy; to change the {owner.__name__}"
        advice = "itself, put it under `after`, or give the machine keep="
        yield remark("copy", place, f"{cause} {advice}")
    if program.keep:
        names = assigned_by(update.member.value) if update.member else [update.changed_name]
        for name in filter(None, names):
            # A property may store its value in what is kept, or a kept one in this.
            is_wrapped = any(
                isinstance(getattr(owner, n, None), property) for n in (name, name.lstrip("_"))
            )
            if name not in program.keep and not is_wrapped:
                cause = f"{what} sets {name!r}, which is not kept, so no rewind or load undoes it"
                yield remark("keep", place, f"{cause}; add it to keep=")
