"""Find what a TARGET on the command line names."""

import importlib
import importlib.util
import inspect
import sys
import traceback
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from importlib.machinery import SourceFileLoader
from importlib.metadata import EntryPoint, entry_points
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import transitions

from .._converting.checks import errors_of, warnings_of
from .._converting.reader import MachineReader
from .._files.table_files import TABLE_ENDINGS, load_table, sketch_of
from .._runtime.machine import Machine
from .._table.names import hint
from .._table.problems import TableError, TableWarning
from .._table.table import Table
from .output import UserError

GAMES = "fsm_games.games"
TABLES = "fsm_games.tables"


class FileOptions(NamedTuple):
    data: dict[str, Any]
    columns: dict[str, str]
    sheet: str | None


class Target(NamedTuple):
    table: Table
    machine: Machine | None = None
    data: Mapping[str, Any] = {}  # to start it with, beside its defaults
    notes: tuple[str, ...] = ()  # how a `transitions` machine differs from its table
    faults: tuple[str, ...] = ()  # what would raise in play
    warnings: tuple[str, ...] | None = None  # in place of the table's, for a `transitions` machine


def installed(group: str) -> dict[str, EntryPoint]:
    return {
        point.name: point for point in sorted(entry_points(group=group), key=attrgetter("name"))
    }


def load_target(spec: str, options: FileOptions, must_run: bool = True) -> Target:
    """Load a target. A table that declares its data needs no class, so it gets a machine."""
    target = _find(spec, options, must_run)
    if target.machine is None and target.table.data is not None:
        try:
            with warnings.catch_warnings(action="ignore", category=TableWarning):
                return target._replace(machine=Machine(target.table))
        except TableError as error:
            if must_run:
                raise
            return target._replace(faults=error.errors)
    if target.data and target.machine is None:
        raise UserError(f"{spec} has no data for --data to set; give a Machine, or a table file")
    return target


def _find(spec: str, options: FileOptions, must_run: bool) -> Target:
    path, tables = Path(spec), installed(TABLES)
    is_a_file = path.is_file() or (
        path.suffix.lower() in TABLE_ENDINGS and ".py:" not in spec.lower()
    )
    if spec not in tables and path.suffix.lower() != ".py" and is_a_file:
        data = {"data": options.data} if options.data else {}
        return Target(load_table(path, columns=options.columns, sheet=options.sheet, **data))
    if options.columns or options.sheet:
        raise UserError(f"--column and --sheet are for sheets, and {spec} is no table file")
    return _as_target(spec, _find_object(spec, tables), must_run)._replace(data=options.data)


def _find_object(spec: str, tables: dict[str, EntryPoint]) -> object:
    if spec in tables:
        return _running_users_code(spec, tables[spec].load)
    if spec.lower().endswith(".py"):
        raise UserError(f"{spec}: add the name of the table or the machine, as in {spec}:machine")
    source, _, name = spec.rpartition(":")
    if ("/" in name or "\\" in name) or (
        source[-3:].lower() != ".py" and ("/" in spec or "\\" in spec)
    ):
        endings = ", ".join(TABLE_ENDINGS)
        raise UserError(f"{spec}: no such file; a table file's name ends in one of {endings}")
    if not source or not name:
        raise UserError(
            f"unknown target {spec!r}{hint(spec, tables)}\nA target is a table file, "
            f"file.py:name, module:name, or one of {', '.join(tables)}"
        )
    if source.lower().endswith(".py") and not Path(source).is_file():
        raise UserError(f"{source}: no such file")
    module = _running_users_code(source, lambda: _import(source))
    try:
        return attrgetter(name)(module)
    except AttributeError:
        raise UserError(f"{source} has no {name!r}{hint(name, vars(module))}") from None


def _as_target(spec: str, found: Any, must_run: bool) -> Target:
    if (isinstance(found, type) or inspect.isroutine(found)) and _needs_no_arguments(found):
        found = _running_users_code(spec, found)
    if isinstance(found, Machine):
        return Target(found.table, found)
    if isinstance(found, Table):
        return Target(found)
    machine = _machine_of(spec, found)
    reader = MachineReader(machine, takes_anything=not must_run)
    table = reader.table()
    if must_run:  # we play it, by our own rules
        notes = *reader.losses, *reader.differences(table)
        return Target(table, notes=notes, faults=tuple(reader.faults))
    errors, remarks = errors_of(machine, reader, table), warnings_of(machine, reader, table)
    return Target(table, faults=tuple(dict.fromkeys(errors)), warnings=tuple(remarks))


def _needs_no_arguments(function: Any) -> bool:
    try:
        inspect.signature(function).bind()
    except (TypeError, ValueError):
        return False
    return True


def _machine_of(spec: str, found: Any) -> transitions.Machine:
    """The `transitions` machine that `found` is, is a model of, or holds."""
    values = [found, *getattr(found, "__dict__", {}).values()]
    owners = (getattr(each.func, "__self__", None) for each in values if type(each) is partial)
    for each in (*values, *owners):
        if isinstance(each, transitions.Machine) and "states" in vars(each):
            return each
    what = "needs arguments" if callable(found) else f"is a {type(found).__name__}"
    raise UserError(
        f"{spec} {what}; give a Table, a Machine, a transitions machine or its model, or a class "
        "or a function that makes one with no arguments"
    )


def _import(source: str) -> ModuleType:
    if not source.lower().endswith(".py"):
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
    spec: Any = importlib.util.spec_from_loader(name, SourceFileLoader(name, str(path)))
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


def table_to_draw(spec: str, options: FileOptions) -> Target:
    """Load a target to draw. An XState or SCXML file need not be playable."""
    try:
        return load_target(spec, options, must_run=False)
    except TableError as error:
        if not Path(spec).is_file() or (sketch := sketch_of(Path(spec))) is None:
            raise
        return Target(sketch, notes=("it is drawn, but could not be played:", *error.errors))
