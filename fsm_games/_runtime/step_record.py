"""A step, as a listener hears of it."""

from typing import Any, Generic, NamedTuple

from .._core.keep.captured import Captured
from .._core.keep.layouts import Reference
from .._core.outcome import Outcome
from .._core.step.run import Fired, Run
from .._core.timers.timer import PICOSECONDS
from .._table.names import Name, key_of, printable
from .._table.parts import Data
from .holding import subject_of
from .snapshot import Snapshot, snapshot_of, value_of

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
    actor: Any = None  # whose step it was


_SNAPSHOT = _StepFields._fields.index("snapshot")


class Step(_StepFields[Data], Reference):
    """One transaction, with the `always()` rows that followed it. It prints as one line.

    It is a named tuple of `trigger`, `payload`, `outcome`, `rows`, `left`, `entered`, `time`,
    `snapshot`, `error` and `actor`.
    """

    _details: "Details"

    @property
    def snapshot(self) -> Snapshot[Data]:
        """Where the step left the actor. To keep an object's data, read this in the listener."""
        snapshot = position_of(self)
        hold_on_to(value_of(snapshot)[1])
        return snapshot

    def __str__(self) -> str:
        who = "" if getattr(self.actor, "id", None) is None else f"#{self.actor.id} "
        payload = "" if self.payload is None else f" {self.payload!r:.80}"
        where = ", ".join(map(key_of, position_of(self).states))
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
        return Step, self[:-1]  # a copy is plain data, and does not take the actor with it


class Details(NamedTuple):
    """What recordings and the page need to know of a step, and programs do not."""

    fired: Fired
    was_interrupted: bool
    task_state: str | None


def details_of(step: Step) -> Details:
    return step._details  # noqa: SLF001


def position_of(step: Step) -> Snapshot:
    """Return a step's snapshot without walking its data, for a caller that will not read that."""
    return step[_SNAPSHOT]  # type: ignore[return-value]


def hold_on_to(captured: object) -> None:
    """Look at an object now. If that fails, only one who reads the data hears of it."""
    if type(captured) is Captured and captured.fault is None and not captured.is_captured:
        try:
            captured.now()
        except Exception as error:
            captured.fault = error


@subject_of.register
def _(step: Step) -> Any:
    return subject_of(position_of(step))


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
    snapshot = snapshot_of(run, is_lazy=True)
    step = Step(
        run.program.chart.triggers.get(trigger, trigger),
        snapshot if trigger is RESTORE and payload is None else payload,
        outcome,
        tuple([transition.number for transition in transitions]),
        tuple([node.state.name for microstep in fired for node in microstep.left]),
        tuple([node.state.name for microstep in fired for node in microstep.entered]),
        run.loop.now / PICOSECONDS,
        snapshot,
        None if error is None else f"{type(error).__name__}: {error}",
        run.actor,
    )
    was_interrupted = error is not None and not isinstance(error, Exception)
    vars(step).update(_details=Details(fired, was_interrupted, task_state))
    return step
