"""Check a table against the class of its data, and against the classes of its events."""

from __future__ import annotations

import re
from itertools import chain
from typing import TYPE_CHECKING

from .._table.expressions import Role
from .._table.names import hint, key_of
from .._table.parts import CALLBACK_COLUMNS
from .._table.problems import IdleColumn, Problems
from .callbacks.members import Members, Use
from .globals.sharing import NO_CODE
from .keep.keeping import Keeping

if TYPE_CHECKING:
    from .program import Program


def check_fields(program: Program, problems: Problems) -> None:
    members, names = program.members, program.keeping.names or ()
    attributes = (
        each for each in program.keeping.ignored if not _is_a_global(each, program.keeping)
    )
    if program.keeping.names is not None and any(attributes):
        problems.add("keep", "give keep or ignore for the data's attributes, and not both")
    if names and (members is None or members.is_frozen):
        problems.add("keep", "it is for mutable objects, as in Machine(table, Sprite, keep=...)")
    elif members is not None:
        for place, listed in (("keep", names), ("data", program.chart.data or ())):
            for name in listed:
                member = members.find(name)
                if member is None or member.use is Use.METHOD:
                    nearest = hint(name, set(members.public) - {name}) + members.advice
                    problems.add(
                        place, f"{name!r} is not a field of {members.owner.__name__}{nearest}"
                    )
        # An attribute may be set from outside the class, so only a near miss is a mistake.
        for name in sorted(program.keeping.ignored - program.keeping.not_data):
            nearest = "" if members.find(name) else hint(name, members.public, cutoff=0.8)
            if nearest and not _is_a_global(name, program.keeping):
                problems.add(
                    "ignore", f"{name!r} is not a field of {members.owner.__name__}{nearest}"
                )


def _is_a_global(name: str, keeping: Keeping) -> bool:
    return any(each.label == name for each in keeping.globals.variables(NO_CODE))


def check_idle_columns(program: Program, problems: Problems) -> None:
    """A column whose cells mostly name the data's attributes was meant to hold rules."""
    known = set(program.members.public) if program.members else set()
    for column in (each for each in program.chart.remarks if isinstance(each, IdleColumn)):
        firsts = [
            re.split(r"[,(]", re.sub(r"^not +", "", cell))[0].strip() for cell in column.cells
        ]
        if firsts and 2 * sum(each in known for each in firsts) >= len(firsts):
            problems.extend([column.error])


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
