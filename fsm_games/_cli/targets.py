"""Find what a TARGET on the command line names."""

import importlib
import importlib.util
import sys
import traceback
import warnings
from collections.abc import Callable
from importlib.metadata import EntryPoint, entry_points
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import transitions

from .._engine.machine import Machine
from .._formats.stock_in import StockReader
from .._formats.table_files import TABLE_ENDINGS, load_table
from .._table.names import hint
from .._table.problems import TableError, TableWarning
from .._table.table import Table
from .output import UserError

GAMES = "fsm_games.games"
TABLES = "fsm_games.tables"


class Target(NamedTuple):
    table: Table[Any]
    machine: Machine[Any] | None = None
    notes: tuple[str, ...] = ()  # what a stock machine has that its table lacks


def installed(group: str) -> dict[str, EntryPoint]:
    return {
        point.name: point for point in sorted(entry_points(group=group), key=attrgetter("name"))
    }


def load_target(spec: str) -> Target:
    path, tables = Path(spec), installed(TABLES)
    if spec in tables:
        return _as_target(spec, _running_users_code(spec, tables[spec].load))
    if path.suffix == ".py":
        raise UserError(f"{spec}: add the name of the table or the machine, as in {spec}:machine")
    if path.is_file() or (path.suffix.lower() in TABLE_ENDINGS and ".py:" not in spec):
        return Target(load_table(path))
    source, _, name = spec.rpartition(":")
    if not source or not name:
        raise UserError(
            f"unknown target {spec!r}{hint(spec, tables)}\nA target is a table file, "
            f"file.py:name, module:name, or one of {', '.join(tables)}"
        )
    if source.endswith(".py") and not Path(source).is_file():
        raise UserError(f"{source}: no such file")
    module = _running_users_code(source, lambda: _import(source))
    try:
        found = attrgetter(name)(module)
    except AttributeError:
        raise UserError(f"{source} has no {name!r}{hint(name, vars(module))}") from None
    return _as_target(spec, found)


def _as_target(spec: str, found: object) -> Target:
    if isinstance(found, Machine):
        return Target(found.table, found)
    if isinstance(found, Table):
        return Target(found)
    if isinstance(found, transitions.Machine):
        reader = StockReader(found)
        return Target(reader.table(), notes=tuple(reader.notes))
    raise UserError(
        f"{spec} is a {type(found).__name__}, not a Table, a Machine or a stock machine"
    )


def _import(source: str) -> ModuleType:
    if not source.endswith(".py"):
        sys.path.insert(0, str(Path.cwd()))
        return importlib.import_module(source)
    path = Path(source).resolve()
    root = path.parent
    while (root / "__init__.py").is_file() and root != root.parent:
        root = root.parent
    sys.path.insert(0, str(root))
    if root != path.parent:  # inside a package, where its relative imports must work
        return importlib.import_module(".".join(path.relative_to(root).with_suffix("").parts))
    name = path.stem if path.stem not in sys.modules else f"{path.stem}_{len(sys.modules)}"
    spec: Any = importlib.util.spec_from_file_location(name, path)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _running_users_code(source: str, load: Callable[[], Any]) -> Any:
    try:
        with warnings.catch_warnings(action="ignore", category=TableWarning):
            return load()
    except TableError:
        raise
    except (Exception, SystemExit) as error:
        raise UserError(f"cannot load {source}: {one_line(error)}") from None


def one_line(error: BaseException) -> str:
    """An exception from users' code, with the place in their code where it was raised."""
    library = str(Path(__file__).parents[1])
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [f for f in frames if not f.filename.startswith((library, "<", sys.base_prefix))]
    place = f" ({Path(theirs[-1].filename).name}, line {theirs[-1].lineno})" if theirs else ""
    return f"{type(error).__name__}: {error}{place}"
