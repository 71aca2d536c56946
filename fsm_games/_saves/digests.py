"""Short texts that identify a table or a row from one run of a program to the next."""

import hashlib
from types import CodeType
from weakref import WeakKeyDictionary

from .._core.passing import signature
from .._core.program import Program
from .._table.names import callback_name
from .._table.parts import CALLBACK_COLUMNS, Row

_fingerprints: WeakKeyDictionary[Program, str] = WeakKeyDictionary()


def row_key(row: Row) -> tuple[str, str]:
    """Identify a row across edits of its table, which may renumber it."""
    return signature(row), callbacks_text(row)


def callbacks_text(row: Row) -> str:
    """What tells apart rows with one signature. A lambda has no name, so its code stands in."""

    def spelt(callback: object) -> str:
        name = callback_name(callback)
        return _digest(_body(callback)) if name == "<lambda>" else name

    columns = ((column, getattr(row, column)) for column in CALLBACK_COLUMNS)
    return "; ".join(f"{name}: {', '.join(map(spelt, each))}" for name, each in columns if each)


def fingerprint(program: Program) -> str:
    """Tell apart machines that have the same name and data type."""
    if program not in _fingerprints:
        chart = program.chart
        states = [(node.key, node.end, node.parallel) for node in chart.states]
        rows = [(t.trigger, t.source.key, t.kind.value, t.target.key) for t in chart.transitions]
        _fingerprints[program] = _digest((states, rows))
    return _fingerprints[program]


def _body(function: object) -> object:
    code = getattr(getattr(function, "fget", function), "__code__", function)
    if not isinstance(code, CodeType):
        return code if isinstance(code, int | float | str) else None
    return code.co_code, code.co_names, [_body(constant) for constant in code.co_consts]


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]
