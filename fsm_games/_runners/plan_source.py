"""Write a plan that runs often as one function, with its callbacks' lines inside it."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, cast

from .._core.callbacks.source import LOOK, Lines, indented, maker_of
from .._core.outcome import Outcome
from .._core.step.planner import Finish
from .._core.step.run import Action, Configuration, Fire, Fired, Plan, Run
from .._core.step.transaction import roll_back

Unheard = Literal["report", "schedule", "schedule if new"] | None

_NOTE_THE_START = "configuration, old_data, memory = run.configuration, data, run.memory"
_IS_HEARD = "run.listeners or run.loop.is_heard"
_REPORT = "run.loop.report(run, plan, payload, FIRED, fired)"
_AFTER_A_ROW = {
    "report": [_REPORT],
    "schedule": [f"if {_IS_HEARD}:", f"    {_REPORT}", "else:", "    run.loop.schedule(run)"],
    "schedule if new": [
        f"if {_IS_HEARD}:",
        f"    {_REPORT}",
        "elif run.data is not old_data:",
        "    run.loop.schedule(run)",
    ],
    None: [f"if {_IS_HEARD}:", f"    {_REPORT}"],
}


class RowScript(NamedTuple):
    """One row, as the things to do in order."""

    prepare: Sequence[Action]
    # Each with the answer that lets the row fire. None is for no row, but only `prepare`.
    guards: Sequence[tuple[Action, bool]] | None
    leaving: Sequence[Action] = ()
    target: Configuration | None = None  # if it is known
    arriving: Sequence[Action] = ()
    result: Fired = ()  # if it is known; otherwise the last call answers with it
    changes_more: bool = True  # than the configuration and the data
    finish: Finish | None = None


def fire_function(rows: Sequence[RowScript]) -> Fire:
    """One function that judges these rows in order, and fires the first that passes."""
    writer = _RowWriter()
    lines = [LOOK, "fired = ()", *writer.lines(rows), "return fired"]
    return cast(Fire, writer.function("fire(run, payload)", lines))


def take_function(
    rows: Sequence[RowScript], unheard: Unheard, has_updates: bool
) -> Callable[[Run, Plan, Any], Outcome]:
    """As `fire_function`, inside the same transaction as `transact`.

    `unheard` is what the loop must do after a row has fired, even if nobody listens.
    """
    writer = _RowWriter()
    # Guards change nothing, so a row that is refused needs nothing to go back to.
    is_lazy = not any(row.prepare or not row.result for row in rows)
    body = writer.lines(rows, [_NOTE_THE_START] * is_lazy)
    lines = [
        LOOK,
        "fired = ()",
        "configuration = None" if is_lazy else _NOTE_THE_START,
        "try:",
        *indented(body),
        *["    if run.undo:", "        run.undo = ()"] * has_updates,
        "except BaseException as error:",
        "    before = configuration and (configuration, old_data, memory)",
        f"    {writer.named('roll_back', roll_back)}(run, plan, payload, before, error)",
        "    raise",
        "if run.listeners is None:",
        "    return FIRED if fired else REFUSED",
        "if not fired:",
        f"    if {_IS_HEARD}:",
        "        run.loop.report(run, plan, payload, REFUSED, ())",
        "    return REFUSED",
        *_AFTER_A_ROW[unheard],
        "return FIRED",
    ]
    return writer.function("take(run, plan, payload)", lines)


class _RowWriter:
    def __init__(self) -> None:
        self._values: dict[str, object] = {}

    def function(self, header: str, lines: list[str]) -> Callable[..., Any]:
        return maker_of(header, tuple(self._values), tuple(lines))(*self._values.values())

    def named(self, word: str, value: object) -> str:
        self._values[name := f"{word}_{len(self._values)}"] = value
        return name

    def lines(self, rows: Sequence[RowScript], on_passing: Sequence[str] = ()) -> list[str]:
        body: list[str] = []
        has_rivals = any(row.guards is not None for row in rows[:-1])
        for row in rows:
            body += self._calls(row.prepare)
            if row.guards is None:
                continue
            for depth, (guard, wanted) in enumerate(row.guards):
                test = "if answer:" if wanted else "if not answer:"
                body += indented([*self._calls([guard]), test], depth)
            firing = [*on_passing, *self._firing(row), *["break"] * has_rivals]
            body += indented(firing, len(row.guards))
        loop = ["while True:  # until a row has fired", *indented([*body, "break"])]
        return loop if has_rivals else body

    def _firing(self, row: RowScript) -> list[str]:
        lines = self._calls(row.leaving, is_last=not row.arriving)
        if row.target is not None:
            lines.append(f"run.configuration = {self.named('target', row.target)}")
        lines += self._calls(row.arriving, is_last=True)
        fired = self.named("fired", row.result) if row.result else "answer"
        if row.finish:
            fired = f"{self.named('finish', row.finish)}(run, payload, {fired})"
        return [*lines, f"fired = {fired}"]

    def _calls(self, calls: Sequence[Action], is_last: bool = False) -> list[str]:
        body: list[str] = []
        for number, call in enumerate(calls, 1):
            own: Lines | None = getattr(call, "lines", None)
            text, values = own or Lines(("answer = call_#(run, payload)",), {"call": call})
            ending = f"_{len(self._values)}"
            self._values.update({name + ending: value for name, value in values.items()})
            body += (line.replace("_#", ending) for line in text)
            may_replace_the_data = own is None  # an update's own lines keep `data` current
            if may_replace_the_data and not (is_last and number == len(calls)):
                body.append(LOOK)
        return body
