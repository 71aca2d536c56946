"""Active states and memory as plain names and numbers, which outlive an edit of the table.

This is the form that `docs/formats.md` describes for a save, less the data.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .._table import forms
from .._table.chart import Leaves, Node, Scope, entry_set, leaves_among, states_around
from .._table.frozen import Declared
from .._table.names import key_of, listed
from .._table.problems import Problems
from .callbacks.call_sites import CallContext
from .callbacks.subject import Subject
from .errors import Mismatch
from .keep.kept import Kept, as_data
from .program import Program
from .step.luck import seeded
from .step.memory import (
    BUFFER,
    COOLDOWN,
    Expiries,
    Expiry,
    Memory,
    Stacks,
    Suspension,
    Timer,
    is_timeout,
    to_picoseconds,
)
from .step.microsteps import by_region
from .step.planner import Planner
from .step.run import Value
from .timers.buffer import buffer_timer, trigger_of

Document = dict[str, Any]
NewLuck = Callable[[], int]  # for a save from before its table had weights
Convert = Callable[[str, Any], Any]  # takes a trigger and its payload


def as_it_is(_trigger: str, payload: Any) -> Any:
    return payload


def describe(program: Program, leaves: Leaves, memory: Memory, payload: Convert) -> Document:
    held = [{"trigger": on, "payload": payload(on, each)} for on, each in memory.held]
    expiries = {(each.state, each.trigger): each for each in memory.expiries}
    document = _describe(
        payload, program, expiries, program.chart.root, leaves, memory.timers, memory.stacks
    )
    document["history"] = {state: list(record) for state, record in memory.history}
    identities = {each.trigger: each.identity for each in program.cooldowns.values()}
    document["cooldowns"] = [
        {"of": list(identities[each.trigger]), **_times(each)}
        for each in memory.timers
        if each.first_row == COOLDOWN
    ]
    luck = {} if memory.luck is None else {"luck": f"{memory.luck:016x}"}
    return {"table": program.chart.name} | _without_empties(document | {"held": held}) | luck


def _times(timer: Timer) -> Document:
    return {"spent_ps": timer.length - timer.due, "length_ps": timer.length}


def events_in(saved: Document) -> list[Document]:
    """The held and buffered events of a document, in the order in which their payloads come."""
    inside = (each for stack in saved.get("stacks", ()) for each in stack["suspended"])
    events = [*saved.get("held", ()), *saved.get("buffered", ())]
    return events + [event for each in inside for event in events_in(each)]


def _without_empties(document: Document) -> Document:
    return {key: value for key, value in document.items() if value}


def _describe(
    payload: Convert,
    program: Program,
    expiries: Mapping[tuple[str, str], Expiry],
    top: Node,
    keys: Leaves,
    timers: Iterable[Timer],
    stacks: Stacks,
) -> Document:
    leaves = program.chart.leaves_in(keys)
    running = {(timer.state, timer.trigger): timer for timer in timers}
    document: Document = {"states": [leaf.key for leaf in leaves], "timers": [], "stacks": []}
    for node in states_around(leaves, top):
        for fresh in program.microsteps.timers.get(node, ()):
            timer = running.get((fresh.state, fresh.trigger))
            described = {
                "state": fresh.state,
                "trigger": fresh.trigger,
                "dest": _dest_of(program, fresh),
                "spent_ps": timer and timer.length - timer.due,
            }
            last = timer or expiries.get((fresh.state, fresh.trigger))
            if not timer and isinstance(last, Expiry) and last.error:
                described["error"] = last.error
            if last and fresh.length < 0:
                described["length_ps"] = last.length
            document["timers"].append(described)
    document["buffered"] = [
        {
            "state": each.state,
            "trigger": (on := trigger_of(each)),
            "payload": payload(on, each.payload),
            **_times(each),
        }
        for each in timers
        if each.first_row == BUFFER
    ]
    for key, suspensions in stacks:
        parent = program.chart.nodes[key]
        pushed = parent.child_toward(next(leaf for leaf in leaves if parent.holds(leaf)))
        suspended = [
            _describe(payload, program, expiries, parent, *suspension) for suspension in suspensions
        ]
        document["stacks"].append({"pushed": pushed.key, "suspended": suspended})
    return _without_empties(document)


def _dest_of(program: Program, timer: Timer) -> str | None:
    dest = program.chart.rows[timer.first_row - 1].row.dest if is_timeout(timer) else None
    return None if dest is None else key_of(dest)


def _length_of(timer: Document) -> int | None:
    """None is for a timeout whose length in the data was "never"."""
    seconds = forms.seconds_of(timer["trigger"])
    return timer.get("length_ps") if seconds is None else to_picoseconds(seconds)


def adopted(
    planner: Planner, value: Value, renamed: Mapping[str, str], luck: NewLuck | None = None
) -> Value:
    """Move a value onto the table of `planner`, as saving it and loading it there would."""
    configuration, data, memory = value
    old, new = configuration.program, planner.program
    fitter = Fitter(planner, renamed, luck)
    if type(data) is Kept and data.names != new.keep:
        fitter.problems.add("keep", f"it kept {listed(data.names)}, and now {listed(new.keep)}")
    try:
        data = new.first_data(dict(vars(data)) if isinstance(data, Declared) else data)
    except TypeError as error:
        if type(data) is not Kept:
            fitter.problems.add("data", str(error))
    document = describe(old, configuration.leaves, memory, as_it_is)
    configuration, data, memory = fitter.value(document, lambda: data, as_it_is)
    return (
        configuration.unsettled() if configuration.settles or memory.held else configuration,
        data,
        memory,
    )


class Fitter:
    """Fits one document to a table that may have been edited since."""

    def __init__(
        self,
        planner: Planner,
        renamed: Mapping[str, str],
        luck: NewLuck | None = None,
        tries_again: bool = True,
    ) -> None:
        self._tries_again = tries_again  # a timeout whose row raised
        self._new_luck = luck or (lambda: seeded(None))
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

    def value(self, saved: Document, data: Callable[[], Any], payload: Convert) -> Value:
        """Raises `Mismatch` with all that does not fit, including what the two readers raise."""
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
        keys, timers, stacks = self._suspension(saved, root, "active state")
        history = self._history(saved.get("history", {}))
        held = [
            (self._new_name(each["trigger"]), self._payloads.get(id(each)))
            for each in saved.get("held", ())
        ]
        timers = tuple(sorted([*timers, *self._cooldowns(saved.get("cooldowns", ()))]))
        luck = None
        if self._program.weighted_rows:
            luck = int(saved["luck"], 16) if saved.get("luck") else self._new_luck()
        if self.problems.messages or self._mismatches:
            raise Mismatch(*self.problems.messages, *self._mismatches)
        configuration = self._planner.configuration(by_region(root, self._chart.leaves_in(keys)))
        expiries = Expiries(self._expiries) if self._expiries else ()
        return (
            configuration,
            self._data,
            Memory(timers, stacks, history, tuple(held), (), expiries, luck),
        )

    def _cooldowns(self, saved: Iterable[Document]) -> Iterable[Timer]:
        """Each keeps the time that it has spent. One whose row is gone has nothing to hold back."""
        timers = {}
        for old in saved:
            name, *rest = identity = (*map(self._new_name, old["of"]),)
            known = self._program.cooldowns.values()
            found = [each for each in known if each.identity == identity]
            # Its row may have got another source or dest.
            alike = [
                each for each in known if rest and each.identity[0] == name and each.identity[1:]
            ]
            if found := found or alike * (len(alike) == 1):
                amounts = [each.callback.form.amount for each in found if each.callback.form]
                lengths = {
                    old["length_ps"] if isinstance(each, str) else to_picoseconds(each)
                    for each in amounts
                }
                length = old["length_ps"] if old["length_ps"] in lengths else max(lengths)
                due, trigger = max(0, length - old["spent_ps"]), found[0].trigger
                timers[trigger] = Timer(due, COOLDOWN, "", trigger, length)
        return timers.values()

    def _buffered(self, saved: Document, active: list[Node]) -> Iterable[Timer]:
        """One that its state no longer buffers is due to be tried once more, and dropped."""
        timers = {}
        for old in saved.get("buffered", ()):
            trigger, state = (
                self._new_name(old["trigger"]),
                self._chart.find(self._new_name(old["state"])),
            )
            if state in active:
                length = self._program.buffers.get(state, {}).get(trigger, 0)
                due, payload = max(0, length - old["spent_ps"]), self._payloads.get(id(old))
                timers[state, trigger] = buffer_timer(due, state.key, trigger, length, payload)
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

    def _suspension(self, saved: Document, top: Node, place: str) -> Suspension:
        if not saved["states"]:
            self.problems.add(place, "there is none")
        # An added region or child starts in its initial state.
        named = self._states(saved["states"], top, place)
        leaves = leaves_among(entry_set(Scope(top, False), named))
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

    def _stack(self, saved: Document, active: set[Node]) -> dict[str, tuple[Suspension, ...]]:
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

    def _timers(self, node: Node, saved: list[Document]) -> list[Timer]:
        """Match each of a state's timers with the saved one that it stands for, and carry it on."""
        fresh = self._microsteps.timers.get(node, ())
        unmatched, matches = list(saved), {}

        def same_dest(new: Timer, old: Document) -> bool:
            return _dest_of(self._program, new) == (old["dest"] and self._new_name(old["dest"]))

        def same_length(new: Timer, old: Document) -> bool:
            return bool(new.trigger == old["trigger"])

        for tests in ([same_dest, same_length], [same_dest], [same_length], []):
            for new in fresh:
                kin = (
                    old for old in unmatched if forms.is_timeout(old["trigger"]) == is_timeout(new)
                )
                alike = (old for old in kin if all(test(new, old) for test in tests))
                if new not in matches and (old := next(alike, None)):
                    unmatched.remove(old)
                    matches[new] = old
        return [timer for new in fresh if (timer := self._carried_on(new, matches.get(new)))]

    def _carried_on(self, new: Timer, old: Document | None) -> Timer | None:
        if old is None:
            timer = self._started(new)
            return timer and timer._replace(due=timer.length)
        spent, length, is_same = old["spent_ps"], _length_of(old), old["trigger"] == new.trigger
        if is_same and new.length < 0:
            timer = None if length is None else new._replace(length=length)
        else:
            timer = self._started(new)
        if timer is not None and spent is None and length is not None:
            spent = length  # it had run out, so at least its old length was spent
            error = old.get("error", "")
            if spent >= timer.length and not (error and self._tries_again):
                self._expiries += [Expiry(new.state, new.trigger, spent, error)] * bool(
                    error or new.length < 0
                )
                return None
        return timer and timer._replace(due=max(0, timer.length - (spent or 0)))

    def _started(self, new: Timer) -> Timer | None:
        if new.length >= 0:
            return new
        return None if self._is_unread else self._read_length(new)

    def _read_length(self, timer: Timer) -> Timer | None:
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
