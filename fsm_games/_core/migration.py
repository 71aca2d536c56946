"""Fit a saved position to a table that may have been edited since."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from .._table import forms
from .._table.chart import Node, Scope, entry_set, leaves_among, states_around
from .._table.frozen import Declared
from .._table.names import listed
from .._table.problems import Problems
from .callbacks.call_sites import CallContext
from .callbacks.subject import Subject
from .document import Convert, Position, StackEntry, StatesEntry, buffered_in, describe, events_in
from .errors import Mismatch
from .keep.captured import Captured, as_data
from .keep.keeping import Keeping
from .keep.known import attributes_of
from .keep.walk import NO_OBJECTS, Objects
from .passing import passing_rows, unsettled_if_needed
from .step.memory import Expiries, Expiry, Memory, Suspension
from .step.microsteps import by_region
from .step.planner import Planner
from .step.random_state import seeded
from .step.run import Value
from .timers.buffer import Buffer, place_in_line, renumbered
from .timers.matching import Description, paired, renamed_dest
from .timers.timeout import TimerEntry, carried_on, timer_entry
from .timers.timer import LAST, Running, Timer

NewRandomState = Callable[[], int]  # for a save from before its table had weights


def _as_it_is(_trigger: str, payload: object) -> Any:
    return payload


def adopted(
    planner: Planner,
    value: Value,
    renamed: Mapping[str, str],
    random_state: NewRandomState | None = None,
    objects: Objects = NO_OBJECTS,
) -> Value:
    """Move a value onto the table of `planner`, as saving it and loading it there would."""
    configuration, data, memory = value
    old, new = configuration.program, planner.program
    fitter = Fitter(planner, renamed, random_state)
    if type(data) is Captured and data.keeping != new.keeping:
        data = _kept_anew(data, new.keeping, fitter.problems)
    try:
        if type(data) is not Captured:
            data = new.first_data(dict(vars(data)) if isinstance(data, Declared) else data)
    except TypeError as error:
        fitter.problems.add("data", str(error))
    document = describe(old, configuration.leaves, memory, _as_it_is)
    passed = () if configuration.is_unsettled else passing_rows(value, objects)
    return unsettled_if_needed(fitter.value(document, lambda: data, _as_it_is), passed, objects)


def _kept_anew(old: Captured, keeping: Keeping, problems: Problems) -> Captured:
    """Fit a snapshot's data to a new machine, whose `keep` or `ignore` may differ."""
    names = attributes_of(old.owner) if keeping.names is None else keeping.names
    if added := [name for name in names if keeping.holds(name) and not old.keeping.holds(name)]:
        problems.add("keep", f"it did not keep {listed(added)}, and the new machine does")
    sandbox = old.sandbox()
    return old.after(sandbox, sandbox.data, keeping)  # type: ignore[no-any-return]


class Fitter:
    """Fits one document to a table that may have been edited since."""

    def __init__(
        self,
        planner: Planner,
        renamed: Mapping[str, str],
        random_state: NewRandomState | None = None,
        tries_again: bool = True,
    ) -> None:
        self._tries_again = tries_again  # a timeout whose row raised
        self._new_random_state = random_state or (lambda: seeded(None))
        self._planner = planner
        self._program = planner.program
        self._chart = planner.program.chart
        self._microsteps = planner.program.microsteps
        self._renamed = renamed
        self.problems = Problems()
        self._mismatches: list[str] = []
        self._data: Any = None
        self._is_unread = False
        self._expiries: list[Expiry] = []

    def value(self, saved: Position, data: Callable[[], Any], payload: Convert) -> Value:
        """Fit a saved position. One `Mismatch` has all that fails, the readers' errors too."""
        name, saved_name = self._chart.name, saved["table"]
        if name and saved_name and name not in (saved_name, self._new_name(saved_name)):
            raise Mismatch(f"it is a save of another table, {saved_name!r}, not of {name!r}")
        self._data = self._or_note(data)
        root = self._chart.root
        self._payloads: dict[int, Any] = {}
        for event in events_in(saved):
            trigger = self._new_name(event["trigger"])
            if trigger in self._chart.triggers:
                self._payloads[id(event)] = self._or_note(payload, trigger, event.get("payload"))
            else:
                self.problems.unknown("held event", "trigger", trigger, self._chart.triggers)
        in_line = sorted(buffered_in(saved), key=place_in_line)
        self._ranks = {id(event): rank for rank, event in enumerate(in_line)}
        keys, timers, stacks = self._suspension(saved, root, "active state")
        history = self._history(saved.get("history", {}))
        held = [
            (self._new_name(each["trigger"]), self._payloads.get(id(each)))
            for each in saved.get("held", ())
        ]
        cooling = saved.get("cooldowns", []), saved.get("rows", []), self._renamed
        timers = tuple(sorted([*timers, *self._program.cooldowns.fitted(*cooling)]))
        random_state = None
        if self._program.is_random:
            random_state = int(saved["luck"], 16) if saved.get("luck") else self._new_random_state()
        if self.problems.messages or self._mismatches:
            raise Mismatch(*self.problems.messages, *self._mismatches)
        configuration = self._planner.configuration(by_region(root, self._chart.leaves_in(keys)))
        expiries = Expiries(self._expiries) if self._expiries else ()
        memory = Memory(timers, stacks, history, tuple(held), (), expiries, random_state)
        return configuration, self._data, renumbered(memory)

    def _buffered(self, saved: StatesEntry, active: list[Node]) -> Iterable[Running]:
        """Load buffered events. One that is no longer buffered gets one last try."""
        timers = {}
        for old in saved.get("buffered", ()):
            trigger = self._new_name(old["trigger"])
            if (state := self._chart.find(self._new_name(old["state"]))) in active:
                length = self._program.buffers.get(state, {}).get(trigger, 0)
                rank, payload = self._ranks[id(old)], self._payloads.get(id(old))
                timer = Buffer(LAST, rank, state.key, trigger, length, payload)
                timers[state, trigger] = max(0, length - old["spent_ps"]), timer
        return timers.values()

    def _or_note(self, read: Callable[..., Any], *arguments: object) -> Any:
        try:
            return read(*arguments)
        except Mismatch as mismatch:
            self._mismatches += mismatch.args
            self._is_unread = True

    def _new_name(self, name: str) -> str:
        return self._renamed.get(name, name)

    def _states(self, names: Iterable[str], top: Node, place: str) -> list[Node]:
        """Find saved states inside `top`, and make sure that they can be active together."""
        found = []
        for name in map(self._new_name, names):
            node = self._chart.find(name)
            if node is None:
                self.problems.unknown(place, "state", name, self._chart.nodes)
            elif node is top or not top.holds(node):
                self.problems.add(place, f"{name!r} is no longer inside {top.key!r}")
            else:
                found.append(node)
        if not set(found) <= set(entry_set(Scope(top, False), found)):
            keys = listed(node.key for node in found)
            self.problems.add(place, f"{keys} can no longer be active together")
        return found

    def _suspension(self, saved: StatesEntry, top: Node, place: str) -> Suspension:
        if not saved["states"]:
            self.problems.add(place, "there is none")
        # An added region or child starts in its initial state.
        named = self._states(saved["states"], top, place)
        leaves = leaves_among(entry_set(Scope(top, False), named))
        if self._program.tracking:  # `transitions` may rest in a parent, or in some of the regions
            leaves = named
        active = states_around(leaves, top)
        timers_by_state = defaultdict(list)
        for timer in saved.get("timers", ()):
            timers_by_state[self._new_name(timer["state"])].append(timer)
        timers = [t for node in active for t in self._timers(node, timers_by_state[node.key])]
        timers += self._buffered(saved, active)
        stacks: dict[str, tuple[Suspension, ...]] = {}
        for stack in saved.get("stacks", ()):
            stacks |= self._stack(stack, set(active))
        keys = tuple([leaf.key for leaf in leaves])
        return Suspension(keys, tuple(sorted(timers)), tuple(sorted(stacks.items())))

    def _stack(self, saved: StackEntry, active: set[Node]) -> dict[str, tuple[Suspension, ...]]:
        found = self._states([saved["pushed"]], self._chart.root, "pushed state")
        if not found or not saved["suspended"]:
            return {}
        pushed, parent = found[0], found[0].parent
        if pushed not in active or parent not in self._microsteps.stack_owners:
            self.problems.add("pushed state", f"no row can push {pushed.key!r} here any more")
        suspended = [
            self._suspension(each, parent, "suspended state") for each in saved["suspended"]
        ]
        return {parent.key: tuple(suspended)}

    def _timers(self, node: Node, saved: list[TimerEntry]) -> Iterator[Running]:
        """Match each of a state's timers with the saved one that it stands for, and carry it on."""

        def described(entry: TimerEntry, renamed: Mapping[str, str]) -> Description:
            dest = renamed_dest(entry["dest"], renamed)
            return {**entry, "dest": dest, "kind": forms.is_timeout(entry["trigger"])}

        fresh = self._microsteps.timers.get(node, [])
        news = [described(timer_entry(self._chart, each), {}) for each in fresh]
        olds = [described(each, self._renamed) for each in saved]
        pairs = paired(news, olds, ["trigger dest", "kind dest", "trigger", "kind"]) if news else {}
        for index, timer in enumerate(fresh):
            old = saved[pairs[index]] if index in pairs else None
            found = carried_on(timer, old, self._started, self._tries_again)
            if isinstance(found, Expiry):
                self._expiries.append(found)
            elif found is not None:
                yield found

    def _started(self, timer: Timer) -> Timer | None:
        if self._is_unread or not timer.detail:
            return timer
        try:
            read = self._program.timer_starter(timer, CallContext(""))
            return read(Subject(as_data(self._data)), None)
        except Exception as error:  # the data's own code may raise anything
            self._mismatches.append(f"{timer.trigger} in {timer.state!r} cannot start: {error}")
            return None

    def _history(self, saved: dict[str, list[str]]) -> tuple[tuple[str, tuple[str, ...]], ...]:
        history = {}
        for name, names in saved.items():
            for node in self._states([name], self._chart.root, "history"):
                inside = self._states(names, node, f"history of {node.key!r}")
                leaves = leaves_among(entry_set(Scope(node, False), inside))
                if inside and (record := self._microsteps.history_record(node, leaves)):
                    history[node.key] = record
        return tuple(sorted(history.items()))
