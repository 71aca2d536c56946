from .._engine.callbacks import callable_faults
from .._table.problems import TableError
from .output import UserError, complain, say
from .targets import load_target


def check(specs: list[str]) -> int:
    results = [_is_sound(spec) for spec in specs]
    return 0 if all(results) else 1


def _is_sound(spec: str) -> bool:
    try:
        table, _, notes = load_target(spec)
        findings = {"error": callable_faults(table._chart), "warning": table.warnings}
    except TableError as error:
        findings, notes = {"error": error.errors}, ()
    except OSError as error:
        complain(f"{spec}: {error.strerror}")
        return False
    except UserError as error:
        complain(error)
        return False
    for kind, messages in {**findings, "note": notes}.items():
        for message in messages:
            say(
                f"{kind}: {message}"
                if message.startswith(f"{spec}:")
                else f"{kind}: {spec}: {message}"
            )
    sound = not any(findings.values())
    if sound:
        say(f"{spec}: ok")
    return sound
