"""Finite-state machines for games: one transition table, checked, run, drawn, saved and solved."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from ._engine.actor import Actor
from ._engine.errors import InvalidTrigger, LimitError, UnknownTrigger
from ._engine.machine import Machine
from ._engine.outcome import Outcome
from ._engine.position import Snapshot
from ._engine.trace import Step
from ._engine.world import World
from ._table.forms import (
    always,
    deep_history,
    finished,
    history,
    in_state,
    pop,
    push,
    tick,
    timeout,
)
from ._table.parts import Row, State
from ._table.problems import TableError, TableWarning
from ._table.table import Table

if _TYPE_CHECKING:
    from ._diagram.render import RenderError
    from ._drawing import diagram, save_diagram
    from ._formats.errors import ReplayError, SaveError
    from ._formats.recording import record
    from ._formats.replay import replay
    from ._formats.saves import dump_snapshot, load_snapshot
    from ._formats.stock_in import from_transitions
    from ._formats.stock_out import to_transitions
    from ._formats.table_files import load_table
else:
    # These bring in Graphviz, YAML or pydantic, so each loads when it is first used.
    _LAZY = {
        "RenderError": "._diagram.render",
        "diagram": "._drawing",
        "save_diagram": "._drawing",
        "ReplayError": "._formats.errors",
        "SaveError": "._formats.errors",
        "record": "._formats.recording",
        "replay": "._formats.replay",
        "dump_snapshot": "._formats.saves",
        "load_snapshot": "._formats.saves",
        "from_transitions": "._formats.stock_in",
        "to_transitions": "._formats.stock_out",
        "load_table": "._formats.table_files",
    }

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(_import_module(_LAZY[name], __name__), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAZY})


__all__ = [
    "Actor",
    "InvalidTrigger",
    "LimitError",
    "Machine",
    "Outcome",
    "RenderError",
    "ReplayError",
    "Row",
    "SaveError",
    "Snapshot",
    "State",
    "Step",
    "Table",
    "TableError",
    "TableWarning",
    "UnknownTrigger",
    "World",
    "always",
    "deep_history",
    "diagram",
    "dump_snapshot",
    "finished",
    "from_transitions",
    "history",
    "in_state",
    "load_snapshot",
    "load_table",
    "pop",
    "push",
    "record",
    "replay",
    "save_diagram",
    "tick",
    "timeout",
    "to_transitions",
]
