"""A cooldown is a timer that belongs to no state, so it outlives them all."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..._table.chart import Chart
from ..._table.names import key_of
from ..._table.parts import as_tuple
from ..callbacks.callback import Callback
from ..step.memory import COOLDOWN, SLACK, Memory, Timer, with_timers


class Cooldown(NamedTuple):
    # Its name; or its row's trigger, sources and dest, and how many such rows came before.
    identity: tuple[str, ...]
    callback: Callback

    @property
    def trigger(self) -> str:
        """What its timer is called, and the step in which it ends."""
        if len(self.identity) == 1:
            return f"cooldown({self.identity[0]})"
        trigger, *sources, dest, count = self.identity
        ending = "" if count == "1" else f" #{count}"
        return f"cooldown({trigger}: {', '.join(sources)} -> {dest or '(stay)'}{ending})"


def cooldowns_of(chart: Chart, guards: Any) -> Iterator[tuple[tuple[int, int], Cooldown]]:
    """Each by the number of its row and its index among the conditions."""
    alike = Counter[tuple[str, ...]]()
    for number, row, _ in chart.rows:
        for index, callback in enumerate(map(guards, row.conditions)):
            if callback is not None and callback.form and callback.form.word == "cooldown":
                names = row.trigger, *as_tuple(row.source), row.dest or ""
                alike[spelt := tuple([str(key_of(name)) for name in names])] += 1
                name = callback.form.name
                identity = (name,) if name else (*spelt, str(alike[spelt]))
                yield (number, index), Cooldown(identity, callback)


def running(memory: Memory, trigger: str, now: int) -> Timer | None:
    for timer in memory.timers:
        if timer.trigger == trigger and timer.first_row == COOLDOWN and timer.due > now + SLACK:
            return timer
    return None


def started(memory: Memory, trigger: str, length: int, now: int) -> Memory:
    timers = [
        each for each in memory.timers if (each.first_row, each.trigger) != (COOLDOWN, trigger)
    ]
    if length > SLACK:
        timers.append(Timer(now + length, COOLDOWN, "", trigger, length))
    return with_timers(memory, tuple(sorted(timers)))
