"""Follow a running game. The game's thread takes notes, and the server's threads read them."""

import itertools
import threading
import time
from collections import Counter, defaultdict, deque
from functools import lru_cache
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary, WeakValueDictionary

from .._core.outcome import FIRED, REFUSED, Outcome
from .._core.program import Program
from .._core.step.memory import Memory, Stacks, suspensions_in
from .._core.step.run import Configuration, Fired, Run
from .._core.timers.buffer import held_triggers
from .._core.timers.stopwatch import Stopwatch, reading
from .._core.timers.timeout import Timeout
from .._core.timers.timer import PICOSECONDS, to_seconds
from .._runtime.actor import Actor, judge_of, run_of
from .._runtime.listeners import Observer
from .._runtime.loop import LiveRun
from .._runtime.step_record import RESTORE, Step, details_of
from .._runtime.world.scheduler import scheduler_of
from .._runtime.world.world import World
from .._saves.digests import row_key
from .._saves.recording.outline import Outline, outline, payload_outline
from .._table.chart import Transition
from .._table.forms import TICK
from .._table.names import key_of, printable
from .timeline import Moment, Polling, moment_of

STEPS_OF_ANY_ACTOR, STEPS_OF_THE_CHOSEN, TICKS_OF_THE_CHOSEN = 20, 500, 120
_SECONDS_BETWEEN_JUDGINGS = 0.05
_MOST_LISTED = 200
_TABLE_KEYS = itertools.count(1)


class _Note(NamedTuple):
    """A step in raw form. It is prepared for the page only if a page asks for it."""

    number: int  # among its actor's steps, so that a gap shows
    now: int
    own_time: int  # what its timers go by, which differs from `now` if its speed is not 1
    trigger: str
    payload: Any
    result: object  # an outcome, or what was raised
    fired: Fired
    is_routine: bool
    configuration: Configuration
    memory: Memory
    data: Outline | None


class _Judgement(NamedTuple):
    configuration: Configuration
    options: list[dict[str, Any]]
    steps: int
    now: int


class _Tally:
    """All that an actor has done while it was watched, whether or not the steps were kept."""

    __slots__ = ("last_tick", "rows", "steps")

    def __init__(self) -> None:
        self.steps = 0
        self.last_tick: Fired = ()
        self.rows: dict[Transition | None, int] = defaultdict(int)

    def counts_in(self, program: Program) -> list[tuple[int, int]]:
        """Each row's number and count. A row that outlives an edit of its table keeps its count."""
        chart, counts = program.chart, Counter[int]()
        for row, count in self.rows.copy().items():
            if row is not None and chart.nodes.get(row.source.key) is row.source:
                counts[row.number] += count
            elif row is not None and (number := _numbers_of(program).get(row_key(row.row))):
                counts[number] += count
        return list(counts.items())


@lru_cache(maxsize=4)
def _numbers_of(program: Program) -> dict[tuple[str, str], int]:
    return {row_key(row): number for number, row, _ in reversed(program.chart.rows)}


class Chosen:
    """An actor that some browser has chosen."""

    def __init__(self, run: LiveRun, earlier: deque[_Note]) -> None:
        self.run = run
        self.viewers = 0
        self.steps = deque(earlier, STEPS_OF_THE_CHOSEN)
        self.ticks = deque[_Note](maxlen=TICKS_OF_THE_CHOSEN)  # so that they push out no event
        self.polling = Polling()
        self.judged_at = 0.0
        self.judgement: _Judgement | None = None
        self.data: Outline | None = None  # as of the last step


class Live:
    def __init__(self, subject: Actor | World, payloads: bool = False) -> None:
        self._shows_all_payloads = payloads  # a tracker's may be passwords
        self._tallies: dict[LiveRun, _Tally] = {}
        self._notes: dict[LiveRun, deque[_Note]] = {}
        # It is replaced whole, so the game's thread needs no lock.
        self._chosen: dict[LiveRun, Chosen] = {}
        self._lock = threading.Lock()  # among the server's threads
        self._keys: WeakKeyDictionary[Program, int] = WeakKeyDictionary()
        self.programs: WeakValueDictionary[int, Program] = WeakValueDictionary()
        self._alone = run_of(subject) if isinstance(subject, Actor) else None
        self.is_a_world = self._alone is None
        if isinstance(subject, Actor):
            choice = self._chosen[run_of(subject)] = Chosen(run_of(subject), deque())
            choice.viewers = 1
            self._judge(choice)
            self.stop = subject.listen(self._hear)
        else:
            self._loop = scheduler_of(subject)
            self.stop = self._loop.observe(Observer(self.note, self.after_a_call))

    # On the game's thread

    def _hear(self, step: Step) -> None:
        assert self._alone is not None
        result = step.error or step.outcome
        is_hidden = self._alone.program.tracking and not self._shows_all_payloads
        payload = None if is_hidden else step.payload
        self.note(self._alone, key_of(step.trigger), payload, result, details_of(step).fired)

    def note(self, run: LiveRun, trigger: str, payload: Any, result: object, fired: Fired) -> None:
        tally = self._tallies.get(run)
        if tally is None:
            self._forget_those_gone()
            tally = self._tallies[run] = _Tally()
        tally.steps += 1
        for microstep in fired:
            tally.rows[microstep.transition] += 1
        choice = self._chosen.get(run)
        is_routine = False
        if trigger == TICK:
            is_routine = type(result) is Outcome and not _is_news(fired, tally.last_tick)
            tally.last_tick = fired
        elif choice is not None and (result is FIRED or result is REFUSED):
            rows, has_moved = [each.transition for each in fired], any(each.left for each in fired)
            is_routine = not choice.polling.is_news(trigger, run.loop.now, rows, has_moved)
        if choice is None and is_routine:
            return
        data = None if choice is None else _outline_of(run)
        note = (
            tally.steps,
            run.loop.now,
            run.now,
            trigger,
            payload,
            result,
            fired,
            is_routine,
            run.configuration,
            run.memory,
            data,
        )
        if choice is not None:
            choice.data = data
            (choice.ticks if is_routine else choice.steps).append(_Note(*note))
            if not is_routine or _is_stale(choice):
                self._judge(choice, data)
        elif (notes := self._notes.get(run)) is not None:
            notes.append(note)  # type: ignore[arg-type]
        else:
            self._notes[run] = deque([note], STEPS_OF_ANY_ACTOR)  # type: ignore[list-item]

    def after_a_call(self) -> None:
        for choice in filter(_is_stale, self._chosen.values()):
            self._judge(choice)

    def _forget_those_gone(self) -> None:
        if self.is_a_world and len(self._tallies) > 2 * len(self._loop.members) + 64:
            kept = {run for run in self._tallies if self._loop.holds(run) or run in self._chosen}
            self._tallies = {run: self._tallies[run] for run in kept}
            self._notes = {run: each for run, each in self._notes.copy().items() if run in kept}

    def _judge(self, choice: Chosen, data: Outline | None = None) -> None:
        run, choice.judged_at = choice.run, time.monotonic()
        try:
            # A tracked program's guards are called only by `transitions`.
            options = _unjudged(run.configuration) if run.program.tracking else _judged(run)
        except Exception as error:  # the game did not ask, so it must not suffer for it
            options = [{"fault": printable(f"a guard raised {type(error).__name__}: {error}")}]
        steps = self._tallies.get(run, _Tally()).steps
        choice.data = data or _outline_of(run)
        choice.judgement = _Judgement(run.configuration, options, steps, run.loop.now)

    # On the server's threads

    def choose(self, number: int | None) -> Chosen | None:
        with self._lock:
            run = self._alone or self._loop.members.get(number)  # type: ignore[arg-type]
            run = run or next((each for each in self._chosen if each.id == number), None)
            if run is None:
                return None
            choice = self._chosen.get(run) or Chosen(run, self._notes.get(run, deque()).copy())
            choice.viewers += 1
            self._chosen = self._chosen | {run: choice}
            return choice

    def let_go(self, choice: Chosen) -> None:
        with self._lock:
            choice.viewers -= 1
            if not choice.viewers:
                self._notes[choice.run] = deque(choice.steps.copy(), STEPS_OF_ANY_ACTOR)
                self._chosen = {
                    run: each for run, each in self._chosen.items() if each is not choice
                }

    def _key(self, program: Program) -> int:
        with self._lock:
            if program not in self._keys:
                key = self._keys[program] = next(_TABLE_KEYS)
                self.programs[key] = program
            return self._keys[program]

    def roster(self, table: str | None, state: str | None) -> dict[str, Any]:
        """A count for each state of each table, and the first actors that pass the filters."""
        runs = list(self._loop.members.values())
        where = [run.configuration for run in runs]
        counts: Counter[tuple[str, str]] = Counter()
        passing = set()
        for configuration, count in Counter(where).items():
            name, leaves = _table_name(configuration), _leaves(configuration)
            counts.update({(name, leaf): count for leaf in leaves})
            if table in (None, name) and (state is None or state in leaves):
                passing.add(configuration)
        found = [(run, at) for run, at in zip(runs, where, strict=True) if at in passing]
        return {
            "counts": sorted([*key, count] for key, count in counts.items()),
            "actors": [
                [run.id, _table_name(at), ", ".join(_leaves(at))]
                for run, at in found[:_MOST_LISTED]
            ],
            "matching": len(found),
            "total": len(runs),
        }

    def moments(self, choice: Chosen, after: int) -> list[Moment]:
        notes = sorted(
            map(_Note._make, (*choice.steps.copy(), *choice.ticks.copy())),
            key=lambda note: note.number,
        )
        moments, was_waiting = [], False
        for note in notes:
            if note.number > after:
                moments.append(self._moment(note, is_released=was_waiting))
            was_waiting = bool(note.memory.released)
        return moments

    def _moment(self, note: _Note, is_released: bool) -> Moment:
        configuration, trigger = note.configuration, note.trigger
        moment = self._place(
            note.now,
            trigger,
            _as_text(note.result),
            configuration,
            note.memory,
            not note.is_routine,
        )
        moment["waits"] = [
            [printable(timer.state), printable(timer.trigger), to_seconds(due - note.own_time)]
            for due, timer in note.memory.timers
            if type(timer) is Timeout
        ]
        moment["number"], moment["released"] = note.number, is_released and trigger != RESTORE
        transitions = (each.transition for each in note.fired if each.transition)
        moment["rows"] = [
            [transition.number, transition.source.order] for transition in transitions
        ]
        if note.payload is not None and trigger != RESTORE:
            moment["payload"] = payload_outline(
                trigger, note.payload, configuration.program.keeping
            )
        moment["data"] = note.data or "(not kept, since this actor was not chosen then)"
        moment["isUnknown"] = note.data is None
        return moment

    def _place(
        self,
        now: int,
        trigger: str,
        outcome: str,
        configuration: Configuration,
        memory: Memory,
        is_news: bool,
    ) -> Moment:
        program = configuration.program
        states, held = (
            program.chart.leaves_in(tuple(configuration.leaves)),
            held_triggers(memory),
        )
        moment = moment_of(now, trigger, printable(outcome), states, held, is_news)
        return moment | {"table": self._key(program), "suspended": _suspended(memory.stacks)}

    def present(self, choice: Chosen) -> Moment:
        """The actor as it stands, with the verdicts that the game's thread last reached."""
        run, judgement = choice.run, choice.judgement
        configuration, memory, now = run.configuration, run.memory, run.loop.now
        moment = self._place(now, "", "", configuration, memory, True)
        watches = (each.state for _, each in memory.timers if type(each) is Stopwatch)
        moment["elapsed"] = [[printable(s), reading(memory.timers, s, run.now)] for s in watches]
        moment["speed"] = 1 if run.pace is None else float(run.pace.speed)
        moment["done"] = configuration.done
        moment["gone"] = self.is_a_world and not self._loop.holds(run)
        tally = self._tallies.get(run, _Tally())
        moment["counts"], moment["steps"] = tally.counts_in(configuration.program), tally.steps
        if (
            judgement is None
            or judgement.configuration.leaves != configuration.leaves
            or judgement.configuration.planner is not configuration.planner
        ):
            options = _unjudged(configuration)
        else:
            options = judgement.options
            moment["judged"] = [judgement.now / PICOSECONDS, judgement.steps != tally.steps]
        data = choice.data or _outline_of(run)
        timers = {
            timer[:4]: [to_seconds(due - run.now), to_seconds(timer.length)]
            for due, timer in memory.timers
        }
        shown = [
            each | {"timer": each.get("timer") and timers.get(each["timer"][:4])}
            for each in options
        ]
        return moment | {"options": shown, "data": data}


def _judged(run: LiveRun) -> list[dict[str, Any]]:
    judge, found = judge_of(run), []
    for transition, option in judge.options():
        guards = [
            [printable(guard.name if guard.wanted else f"not {guard.name}"), passed]
            for guard, passed in judge.verdicts(transition)
        ]
        chance = option.chance and f"it is drawn {100 * option.chance:.3g}% of the time"
        reason = printable(option.reason) if option.reason else chance
        timer = (running := judge.timer_of(transition)) and running[1]
        found.append(_option(transition, option.open, reason, guards, timer))
    return _once_for_each_row(found)


def _once_for_each_row(options: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A `"*"` row is an option for each trigger, and is shown as open if any of those is."""
    by_row: dict[tuple[int, int], dict[str, Any]] = {}
    for each in options:
        key = each["row"], each["source"]
        if key not in by_row or (each["open"] and not by_row[key]["open"]):
            by_row[key] = each
    return list(by_row.values())


def _option(row: Transition, is_open: Any, reason: Any, guards: Any, timer: Any) -> dict[str, Any]:
    place = {"row": row.number, "source": row.source.order}
    return place | {"open": is_open, "reason": reason, "guards": guards, "timer": timer}


def _unjudged(configuration: Configuration) -> list[dict[str, Any]]:
    program, found = configuration.program, []
    leaves = program.chart.leaves_in(tuple(configuration.leaves))
    reason = (
        f"its guards are asked when {'it is sent' if program.tracking else 'the game next runs'}"
    )
    for state in dict.fromkeys(node for leaf in leaves for node in leaf.path[::-1]):
        timers = {each.trigger: each for each in program.microsteps.timers.get(state, ())}
        for row in state.transitions:
            is_open = True if program.tracking and not row.guarded else None
            found.append(
                _option(row, is_open, None if is_open else reason, [], timers.get(row.trigger))
            )
    return _once_for_each_row(found)


def _as_text(result: object) -> str:
    if isinstance(result, BaseException):
        return f"{type(result).__name__}: {result}"
    return result.value if isinstance(result, Outcome) else str(result)


def _is_stale(choice: Chosen) -> bool:
    return time.monotonic() - choice.judged_at > _SECONDS_BETWEEN_JUDGINGS


def _is_news(fired: Fired, last_tick: Fired) -> bool:
    for microstep in fired:  # noqa: SIM110 (every step of a watched world comes through here)
        if microstep.leaves or microstep not in last_tick:
            return True
    return False


def _outline_of(run: Run) -> Outline:
    return outline(run.data, run.program.keeping)


def _table_name(configuration: Configuration) -> str:
    return printable(configuration.program.chart.name) or "(no name)"


def _leaves(configuration: Configuration) -> list[str]:
    return [printable(leaf) for leaf in configuration.leaves if leaf]


def _suspended(stacks: Stacks) -> list[str]:
    found = []
    for suspension in suspensions_in(stacks):
        waits = [
            f" ({to_seconds(due):.2f} s left)"
            for due, timer in suspension.timers[:1]
            if type(timer) is Timeout
        ]
        found.append(printable(", ".join(suspension.leaves)) + "".join(waits))
    return found
