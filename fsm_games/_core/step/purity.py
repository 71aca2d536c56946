"""Notice a guard or an update that changes the real data while a step is only being imagined."""

import warnings
from collections.abc import Callable
from typing import Any

from ..._table.problems import TableWarning
from ..callbacks.subject import Call
from ..keep.inventory import differences, inventory_of

WATCHED_RUNS = 3
_MOST_VALUES = 5_000  # data may lead to a whole application, so only the nearest are compared


def watching_for_changes(call: Callable[[Any, Any], Any], what: str) -> Call:
    """It looks on the first few runs alone. A plan's source then takes in the call itself."""
    runs_left = WATCHED_RUNS

    def watch(run: Any, payload: object) -> Any:
        nonlocal runs_left
        if not runs_left or not run.loop.is_imagined:
            return call(run, payload)
        roots = {"data": run.data}
        before, answer = inventory_of(roots, most=_MOST_VALUES), call(run, payload)
        runs_left -= 1
        if changed := differences(before, inventory_of(roots, most=_MOST_VALUES)):
            runs_left, cause = 0, f"changed {''.join(changed[0])} in place"
            harm = "so `step`, `legal` and searches alter the real data"
            advice = "leave it alone and return a changed copy, or give the machine keep="
            warnings.warn(f"{what} {cause}, {harm}; {advice}", TableWarning, stacklevel=1)
        if not runs_left:
            vars(watch).update(vars(call))
        return answer

    return watch
