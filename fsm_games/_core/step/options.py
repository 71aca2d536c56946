"""Which rows are open now, and why the others are not. Only guards run."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile
from typing import Any, NamedTuple

from ..._table import forms
from ..._table.chart import Node, Transition, states_around
from ..._table.names import Name, key_of, printable
from ..._table.parts import Row
from ..timers.cooldown import Cooldown
from ..timers.stopwatch import elapsed_in
from ..timers.timeout import Timeout, why_it_is_stopped
from ..timers.timer import SLACK, Running, to_seconds
from .candidates import Candidate, Guard, first_refusal, select
from .planner import Planner
from .run import Run
from .triggers import find_event, invalid_trigger


class Option(NamedTuple):
    """A row that applies now, as a named tuple.

    Attributes:
        row: The row itself.
        trigger: What to send for it.
        open: Whether it would fire. None if it takes a payload to tell.
        reason: Why it is not open.
        time_left: The seconds left on its timeout, or on its cooldown.
        chance: How likely it is to be drawn, if it is open and has a weight.
    """

    row: Row
    trigger: Name
    open: bool | None
    reason: str | None
    time_left: float | None
    chance: float | None = None

    def __str__(self) -> str:
        dest = "(stay)" if self.row.dest is None else key_of(self.row.dest)
        verdict = "open" if self.open else f"closed: {self.reason}"
        verdict = str(self.reason) if self.open is None else verdict
        verdict += "" if self.chance is None else f", with a chance of {100 * self.chance:.3g}%"
        wait = "" if self.time_left is None else f" ({self.time_left:g} s left)"
        return printable(f"{key_of(self.trigger)} -> {dest}{wait}: {verdict}")


class Judge:
    """Answers questions about one run, whose planner skips effects."""

    def __init__(self, planner: Planner, run: Run) -> None:
        self._planner = planner
        self._chart = planner.program.chart
        self._run = run
        self._leaves = self._chart.leaves_in(run.configuration.leaves)
        timers = run.memory.timers  # they count from 0
        self._timeouts = {(t.state, t.trigger): (due, t) for due, t in timers if type(t) is Timeout}
        self._cooldowns = {
            t.trigger: (due, t) for due, t in timers if type(t) is Cooldown and due > SLACK
        }

    def _refusal(self, guards: Iterable[Guard], payload: object = None) -> tuple[Guard, Any] | None:
        """A cooldown's own guard would search all the timers, for each of thousands of rows."""
        for guard in guards:
            if guard.cooldown in self._cooldowns:
                return guard, False
            if not guard.cooldown and (refusal := first_refusal([guard], self._run, payload)):
                return refusal
        return None

    def can(self, trigger: object, payload: object) -> bool:
        if forms.parse(trigger):
            return self.why_not(trigger, payload) is None
        key, payload = find_event(self._run.configuration, trigger, payload)
        by_region = self._planner.by_region(self._run.configuration.leaves, key)
        return bool(select(by_region, self._run, payload))

    def why_not(self, trigger: Any, payload: Any) -> str | None:
        form = forms.parse(trigger)
        if form and form.word in forms.TRIGGER_FORMS:
            key = key_of(Row(trigger, (), None).trigger)  # as the table spells it
            payload = 0.0 if payload is None and key == forms.TICK else payload
        else:
            key, payload = find_event(self._run.configuration, trigger, payload)
        event = forms.ALWAYS if key == forms.FINISHED else key
        offers = (self._planner.program.offers(leaf).get(event, ()) for leaf in self._leaves)
        rows = dict.fromkeys(each for offered in offers for each in offered if each.trigger == key)
        if not rows:
            name = trigger if isinstance(trigger, Name) else key
            return str(invalid_trigger(self._run.configuration, name)) + self._buffering(key)
        reasons = []
        for transition in rows:
            left = self._time_left(transition)
            refusal = self._refusal(self._candidate(transition).guards, payload)
            if refusal and _is_text(*refusal):
                reasons.append(refusal[1])
            elif reason := self._timer_fault(transition) or (
                refusal and self._verdict(transition, refusal[0])
            ):
                reasons.append(f"{transition.place}: {reason}")
            elif left:
                reasons.append(f"{transition.place}: its timer has {left:g} s left")
            else:
                return None
        return "; ".join(reasons) + self._buffering(key)

    def _buffering(self, trigger: str) -> str:
        program = self._planner.program
        holder = program.buffering_state(self._run.configuration.leaves, trigger)
        if holder is None:
            return ""
        seconds = to_seconds(program.buffers[holder][trigger])
        return f"; {holder.key!r} buffers it for {seconds:g} s"

    def _verdict(self, transition: Transition, guard: Guard) -> str:
        if guard.cooldown:
            return f"{guard.name} has {self._cooling(transition):g} s left"
        if guard.is_weight:
            return f"{guard.name} is 0"
        said = (
            f"the condition {guard.name!r} is false"
            if guard.wanted
            else f"unless {guard.name!r} is true"
        )
        if guard.callback and guard.callback.reads_elapsed:
            return f"{said} (elapsed is {elapsed_in(self._run, transition.source.key):g} s)"
        return said

    def timer_of(self, transition: Transition) -> Running | None:
        """The row's cooldown that has longest to run, or else its timeout."""
        timeout = self._timeouts.get((transition.source.key, transition.trigger))
        return self._cooldown_of(transition) or timeout

    def _cooldown_of(self, transition: Transition) -> Running | None:
        triggers = (guard.cooldown or "" for guard in self._candidate(transition).guards)
        return max(filter(None, map(self._cooldowns.get, triggers)), default=None)

    def _cooling(self, transition: Transition) -> float | None:
        return (running := self._cooldown_of(transition)) and to_seconds(running[0])

    def options(self) -> list[tuple[Transition, Option]]:
        options: dict[Transition, Option] = {}
        for transition in self._transitions():
            is_open, reason = self._judge(transition)
            if is_open is not False:
                is_open, reason = self._behind(transition, options) or (is_open, reason)
            trigger = self._chart.triggers.get(transition.trigger, transition.trigger)
            left = self._time_left(transition)
            left = self._cooling(transition) if left is None else left
            options[transition] = Option(transition.row, trigger, is_open, reason, left)
        self._add_chances(options)
        return list(options.items())

    def _add_chances(self, options: dict[Transition, Option]) -> None:
        contests = defaultdict(list)
        for transition, option in options.items():
            if option.open is not False and (guard := self._candidate(transition).weight):
                contests[transition.source, transition.event].append((transition, guard))
        for rivals in contests.values():
            if all(options[row].open for row, _ in rivals):
                weights = {row: float(guard.call(self._run, None)) for row, guard in rivals}
                total = sum(weights.values())
                for row, weight in weights.items():
                    options[row] = options[row]._replace(chance=weight / total)

    def verdicts(self, transition: Transition) -> list[tuple[Guard, bool | None]]:
        """Whether each guard lets the row fire. None is for one that is not asked."""
        found: list[tuple[Guard, bool | None]] = []
        for guard in self._candidate(transition).guards:
            is_asked = all(passed for _, passed in found) and not _needs_payload(guard)
            found.append((guard, not self._refusal([guard]) if is_asked else None))
        return found

    def _transitions(self) -> list[Transition]:
        """The rows of the active states, innermost first; but `tick()` rows go outermost first."""
        states = states_around(self._leaves, self._chart.root)
        ticks = (each for state in states for each in state.transitions if each.event == forms.TICK)
        inner_first = sorted(states, key=lambda state: (state.end, -state.order))
        rows = (each for state in inner_first for each in state.transitions)
        return [next(ticks) if each.event == forms.TICK else each for each in rows]

    def _leaves_of(self, state: Node) -> list[Node]:
        leaves = self._run.configuration.leaves
        return self._chart.leaves_in(leaves[state.region : state.region + state.width])

    def _candidate(self, transition: Transition) -> Candidate:
        leaf = self._run.configuration.leaves[transition.source.region]
        return self._planner.candidate(transition, self._chart.nodes[leaf])

    def _judge(self, transition: Transition) -> tuple[bool | None, str | None]:
        if fault := self._timer_fault(transition):
            return False, fault
        has_payload = transition.event != forms.ALWAYS and not forms.is_timeout(transition.trigger)
        for guard in self._candidate(transition).guards:
            if has_payload and _needs_payload(guard):
                return None, f"{guard.name!r} needs a payload to tell"
            if refusal := self._refusal([guard]):
                return False, refusal[1] if _is_text(*refusal) else self._verdict(transition, guard)
        return True, None

    def _behind(
        self, transition: Transition, earlier: dict[Transition, Option]
    ) -> tuple[bool | None, str] | None:
        """Tell whether earlier rows take the event first, in every region that has this row."""
        is_inherited = transition.event == forms.ALWAYS or transition.event in self._chart.triggers
        rivals = []
        for leaf in self._leaves_of(transition.source):
            ahead = [
                each
                for each in self._planner.program.offers(leaf)[transition.event]
                if each in earlier
                and earlier[each].open is not False
                and (is_inherited or each.source is transition.source)
            ]
            if self._candidate(transition).weight:  # once a rival is open, the rest cannot hide it
                ahead = list(takewhile(lambda each: not self._are_rivals(each, transition), ahead))
            if not ahead:
                return None
            rivals.append(next((each for each in ahead if earlier[each].open), ahead[0]))
        if all(earlier[each].open for each in rivals):
            return False, f"{rivals[0].place} is open, and goes first"
        return None, f"{rivals[0].place} goes first, and needs a payload to tell"

    def _are_rivals(self, one: Transition, other: Transition) -> bool:
        return one.source is other.source and one.number in self._planner.program.weighted_rows

    def _time_left(self, transition: Transition) -> float | None:
        running = self._timeouts.get((transition.source.key, transition.trigger))
        return running and to_seconds(running[0])

    def _timer_fault(self, transition: Transition) -> str | None:
        if not forms.is_timeout(transition.trigger) or self._time_left(transition) is not None:
            return None
        return why_it_is_stopped(self._run.memory, transition.source.key, transition.trigger)


def _needs_payload(guard: Guard) -> bool:
    callback = guard.callback
    return bool(callback and (callback.needs_payload or callback.signature.keyword("event")))


def _is_text(guard: Guard, answer: object) -> bool:
    return not guard.wanted and isinstance(answer, str)
