"""Say so when a state's task waits for a `running` that nobody has begun."""

import sys
import warnings
from contextlib import suppress
from typing import Any

from .._core.step.run import Run

_PATIENCE = 1.0  # seconds that a new actor may wait for `running`


def warn_of_idle_tasks(run: Run, is_starting: bool = False) -> None:
    planner = run.configuration.planner
    loop: Any = run.loop
    if planner is planner.pure or loop.driver is not None:
        return
    states = planner.program.open_states(run.configuration.leaves, ())
    idle = next((node for node in states if node.state.task), None)
    if idle is None:
        return
    if not is_starting:
        advice = "run the actor or its world inside `async with fsm_games.aio.running(...)`"
        message = f"the task of {idle.place} cannot start, since nothing runs it; {advice}"
        warnings.warn(message, RuntimeWarning, stacklevel=1)
    elif asyncio := sys.modules.get("asyncio"):
        with suppress(RuntimeError):  # with no event loop, its first step will tell
            asyncio.get_running_loop().call_later(_PATIENCE, warn_of_idle_tasks, run)
