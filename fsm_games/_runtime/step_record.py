"""A step, as a listener hears of it."""

from typing import Any, Generic, NamedTuple

from .._core.outcome import Outcome
from .._core.step.run import Fired, Run
from .._core.timers.timer import PICOSECONDS
from .._table.names import Name, key_of, printable
from .._table.parts import Data
from .snapshot import Snapshot, snapshot_of

RESTORE = "restore()"


class _StepFields(NamedTuple, Generic[Data]):
    trigger: Name
    payload: Any
    outcome: Outcome
    rows: tuple[int, ...]  # in firing order, numbered from 1 as in messages
    left: tuple[Name, ...]
    entered: tuple[Name, ...]
    time: float
    snapshot: Snapshot[Data]  # after the step
    error: str | None  # what was raised, if the step was rolled back


class Step(_StepFields[Data]):
    """One transaction, with the `always()` rows that followed it. It prints as one line.

    It is a named tuple of `trigger`, `payload`, `outcome`, `rows`, `left`, `entered`, `time`,
    `snapshot` and `error`. Beside those, `actor` tells whose step it was.
    """

    actor: Any = None
    _details: "Details"

    def __str__(self) -> str:
        who = "" if getattr(self.actor, "id", None) is None else f"#{self.actor.id} "
        payload = "" if self.payload is None else f" {self.payload!r:.80}"
        where = ", ".join(map(key_of, self.snapshot.states))
        if self.error is not None:
            result = f"failed in {where}: {self.error}"
        elif self.rows:
            result = (
                f"-> {where} (row{'s' * (len(self.rows) > 1)} {', '.join(map(str, self.rows))})"
            )
        elif self.trigger == RESTORE:
            payload, result = "", f"-> {where}"
        else:
            result = f"{self.outcome.value} in {where}"
        return printable(f"{self.time:.3f}s {who}{key_of(self.trigger)}{payload} {result}")

    def __reduce__(self) -> tuple[Any, ...]:
        return Step, tuple(self)  # a copy is plain data, and does not take the actor with it


class Details(NamedTuple):
    """What recordings and the page need to know of a step, and programs do not."""

    fired: Fired
    was_interrupted: bool
    task_state: str | None


def details_of(step: Step) -> Details:
    return step._details  # noqa: SLF001


def step_of(
    run: Run,
    trigger: str,
    payload: object,
    outcome: Outcome,
    fired: Fired = (),
    error: BaseException | None = None,
    task_state: str | None = None,
) -> Step:
    transitions = [microstep.transition for microstep in fired if microstep.transition]
    step = Step(
        run.program.chart.triggers.get(trigger, trigger),
        payload,
        outcome,
        tuple([transition.number for transition in transitions]),
        tuple([node.state.name for microstep in fired for node in microstep.left]),
        tuple([node.state.name for microstep in fired for node in microstep.entered]),
        run.loop.now / PICOSECONDS,
        snapshot_of(run),
        None if error is None else f"{type(error).__name__}: {error}",
    )
    was_interrupted = error is not None and not isinstance(error, Exception)
    vars(step).update(actor=run.actor, _details=Details(fired, was_interrupted, task_state))
    return step
