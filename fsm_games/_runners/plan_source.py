"""Write a plan that runs often as one function, with its callbacks' lines inside it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .._core.callbacks.source import LOOK, Lines, indented, maker_of
from .._core.step.run import Action

# The rows go between these two, which read as `transact` does.
_BEGIN = (
    "configuration, memory, fired = run.configuration, run.memory, ()",
    "data = old_data = run.data",
    "kind = type(data)",
    "try:",
)
_END = (
    "except BaseException as error:",
    "    roll_back(run, plan, payload, (configuration, old_data, memory), error)",
    "    raise",
    "if run.listeners is not None:",
    "    run.loop.report(run, plan, payload, FIRED if fired else REFUSED, fired)",
    "return FIRED if fired else REFUSED",
)


class RowScript(NamedTuple):
    """One row, as the things to do in order."""

    prepare: Sequence[Action]
    guards: Sequence[tuple[Action, bool]]  # each with the answer that lets the row fire
    leaving: Sequence[Action]
    target: Any  # the new configuration, if it is known
    arriving: Sequence[Action]
    result: Any  # what to return; with None, the answer of the last call


def plan_function(rows: Sequence[RowScript], roll_back: Callable[..., None] | None) -> Any:
    """One function that judges these rows in order, and fires the first that passes.

    With `roll_back`, it is the whole transaction.
    """
    values: dict[str, Any] = {} if roll_back is None else {"roll_back": roll_back}

    def named(word: str, value: Any) -> str:
        values[name := f"{word}_{len(values)}"] = value
        return name

    def taken_in(calls: Sequence[Action]) -> list[str]:
        body: list[str] = []
        for call in calls:
            lines = getattr(call, "lines", None) or Lines(
                ("answer = call_#(run, payload)",), {"call": call}
            )
            ending = f"_{len(values)}"
            values.update({name + ending: value for name, value in lines.values.items()})
            body += (line.replace("_#", ending) for line in lines.text)
            if not hasattr(call, "lines") or lines.text[-1] == "run.data = answer":
                body += LOOK
        return body

    body: list[str] = []
    for row in rows:
        body += taken_in(row.prepare)
        for depth, (guard, wanted) in enumerate(row.guards):
            body += indented(
                [*taken_in([guard]), "if answer:" if wanted else "if not answer:"], depth
            )
        firing = taken_in(row.leaving)
        if not row.arriving and tuple(firing[-len(LOOK) :]) == LOOK:
            del firing[-len(LOOK) :]  # no call is left to read the new data
        if row.target is not None:
            firing.append(f"run.configuration = {named('target', row.target)}")
        firing += taken_in(row.arriving)
        firing.append(f"fired = {named('fired', row.result)}" if row.result else "fired = answer")
        body += indented(firing, len(row.guards))
        if row is not rows[-1]:
            body += indented(["break"], len(row.guards))
    if len(rows) > 1:
        body = ["while True:  # until a row has fired", *indented([*body, "break"])]
    if roll_back is None:
        header, lines = "fire(run, payload)", [*LOOK, "fired = ()", *body, "return fired"]
    else:
        header, lines = "take(run, plan, payload)", [*_BEGIN, *indented(body), *_END]
    return maker_of(header, tuple(values), tuple(lines))(*values.values())
