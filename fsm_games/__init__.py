"""Finite-state machines for games: one transition table, checked, run, drawn, saved and solved."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from ._core.callbacks.payloads import Args, Event
from ._core.errors import InvalidTrigger, LimitError, ReplayError, SaveError, UnknownTrigger
from ._core.outcome import Outcome
from ._core.step.options import Option
from ._runtime.actor import Actor
from ._runtime.machine import Machine
from ._runtime.snapshot import Snapshot
from ._runtime.step_record import Step
from ._runtime.world.moment import WorldSnapshot
from ._runtime.world.world import World
from ._table.forms import (
    always,
    cooldown,
    deep_history,
    failed,
    finished,
    has_tag,
    history,
    in_state,
    pop,
    push,
    succeeded,
    tick,
    timeout,
    weight,
)
from ._table.parts import Row, State
from ._table.problems import TableError, TableWarning
from ._table.table import Table

__version__ = "0.4.0"

if _TYPE_CHECKING:
    from ._converting.reader import from_transitions
    from ._converting.writer import to_transitions
    from ._diagram import RenderError
    from ._drawing import diagram, save_diagram
    from ._files.table_files import load_table
    from ._files.writer import dump_table
    from ._inspector.watch import watch
    from ._rewind_check import check_rewind
    from ._saves.recording.recorder import record
    from ._saves.recording.replay import replay
    from ._saves.saves import dump_snapshot, load_snapshot
    from ._saves.world.loader import load_world
    from ._saves.world.writer import dump_world
    from ._tracking.tracker import track
else:
    # These bring in Graphviz, YAML or pydantic, so each loads when it is first used.
    _LAZY = {
        "RenderError": "._diagram",
        "diagram": "._drawing",
        "save_diagram": "._drawing",
        "load_table": "._files.table_files",
        "dump_table": "._files.writer",
        "watch": "._inspector.watch",
        "check_rewind": "._rewind_check",
        "record": "._saves.recording.recorder",
        "replay": "._saves.recording.replay",
        "dump_snapshot": "._saves.saves",
        "load_snapshot": "._saves.saves",
        "dump_world": "._saves.world.writer",
        "load_world": "._saves.world.loader",
        "from_transitions": "._converting.reader",
        "to_transitions": "._converting.writer",
        "track": "._tracking.tracker",
    }
    _NEEDED_FOR = {
        **dict.fromkeys(("pydantic", "pydantic_core"), "saves, recordings and the live page"),
        "yaml": "table files",
        "graphviz": "diagrams",
    }

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        try:
            return getattr(_import_module(_LAZY[name], __name__), name)
        except ImportError as error:
            package = (error.name or "").partition(".")[0]
            if package not in _NEEDED_FOR:
                raise
        cause = f"{name} needs the package {package}, which cannot be imported here"

        # Only a call fails, so that `from fsm_games import *` still gives all the rest.
        def unavailable(*_: object, **__: object) -> None:
            advice = f"it is for {_NEEDED_FOR[package]}, and tables run without it"
            raise ModuleNotFoundError(f"{cause}; {advice}", name=package)

        return unavailable

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAZY})


__all__ = [
    "Actor",
    "Args",
    "Event",
    "InvalidTrigger",
    "LimitError",
    "Machine",
    "Option",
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
    "WorldSnapshot",
    "always",
    "check_rewind",
    "cooldown",
    "deep_history",
    "diagram",
    "dump_snapshot",
    "dump_table",
    "dump_world",
    "failed",
    "finished",
    "from_transitions",
    "history",
    "has_tag",
    "in_state",
    "load_snapshot",
    "load_table",
    "load_world",
    "pop",
    "push",
    "record",
    "replay",
    "save_diagram",
    "succeeded",
    "tick",
    "timeout",
    "to_transitions",
    "track",
    "watch",
    "weight",
]
