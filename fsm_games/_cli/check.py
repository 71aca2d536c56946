"""`fsm-games check`: every error and warning of each target."""

from collections.abc import Collection

from .._core.program import checked_callbacks
from .._table.chart import chart_of, declared_callbacks
from .._table.problems import Problems, TableError
from .output import UserError, complain, say
from .targets import FileOptions, Target, load_target


def check(specs: list[str], options: FileOptions, ignored: Collection[str]) -> int:
    results = [_is_sound(spec, options, ignored) for spec in specs]
    return 0 if all(results) else 1


def _is_sound(spec: str, options: FileOptions, ignored: Collection[str]) -> bool:
    try:
        target = load_target(spec, options, must_run=False)
        errors = _callback_faults(target)
        warnings = [
            warning
            for warning in (target.table.warnings if target.warnings is None else target.warnings)
            if getattr(warning, "kind", "") not in ignored and warning not in errors
        ]
    except TableError as error:
        errors, warnings = error.errors, []
    except OSError as error:
        complain(f"{spec}: {error.strerror}")
        return False
    except UserError as error:
        complain(error)
        return False
    for kind, messages in {"error": errors, "warning": warnings}.items():
        for message in messages:
            names_it = message.startswith((f"{spec}:", f"{spec}["))
            say(f"{kind}: {message}" if names_it else f"{kind}: {spec}: {message}")
    if not errors and not warnings:
        say(f"{spec}: ok")
    return not errors and not warnings


def _callback_faults(target: Target) -> tuple[str, ...]:
    """Add the faults of callables to those of names, which were checked on loading."""
    problems = Problems()
    problems.extend(target.faults)
    declared = declared_callbacks(chart_of(target.table))
    checked_callbacks((each for each in declared if callable(each[0])), None, problems)
    return problems.messages
