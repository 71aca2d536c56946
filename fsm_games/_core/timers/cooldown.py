"""A cooldown: a timer that belongs to no state, so it outlives them all.

When it is due, `always()` rows and buffered events get a turn.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import NamedTuple, NotRequired, TypedDict, cast

from ..._table import forms
from ..._table.chart import Chart
from ..._table.names import callback_name, key_of
from ..._table.parts import CALLBACK_COLUMNS, as_tuple
from ..callbacks.callback import Callback
from ..step.memory import Memory, with_timers
from .matching import Description, paired, renamed_dest
from .timer import FIRST, SLACK, Running, Timer, Timers, to_picoseconds


class Cooldown(Timer):
    __slots__ = ()

    @property
    def row(self) -> int:
        """The number of the row that started it."""
        return cast(int, self.detail)


class CooldownGuard(NamedTuple):
    """One `cooldown(...)` in a table."""

    row: int
    # Its name; or its row's trigger, sources and dest, and how many such rows came before.
    identity: tuple[str, ...]
    length: int | None  # None if it is in the data
    callback: Callback

    @property
    def name(self) -> str | None:
        return self.identity[0] if len(self.identity) == 1 else None

    @property
    def trigger(self) -> str:
        """What its timer is called, and the step in which it ends."""
        if self.name:
            return f"cooldown({self.name})"
        trigger, *sources, dest, count = self.identity
        ending = "" if count == "1" else f" #{count}"
        return f"cooldown({trigger}: {', '.join(sources)} -> {dest or '(stay)'}{ending})"

    def timer(self, length: int) -> Cooldown:
        return Cooldown(FIRST, 0, "", self.trigger, length, self.row)


def cooling_until(timers: Timers, trigger: str, now: int) -> int | None:
    for due, timer in timers:
        if timer.trigger == trigger and type(timer) is Cooldown and due > now + SLACK:
            return due
    return None


def with_cooldown(memory: Memory, new: Cooldown, now: int) -> Memory:
    kept = [
        (due, t) for due, t in memory.timers if type(t) is not Cooldown or t.trigger != new.trigger
    ]
    return with_timers(memory, [*kept, (now + new.length, new)] if new.length > SLACK else kept)


class RowEntry(TypedDict):
    """Enough of a row to know it again after an edit."""

    trigger: str
    sources: list[str]
    dest: str | None
    callbacks: list[str]
    cooldowns: list[str]


class CooldownEntry(TypedDict):
    of: list[str]  # its guard's identity
    spent_ps: int
    length_ps: int
    row: NotRequired[int]  # an index into the save's rows; older saves lack it


_LIKENESSES = (
    "kind sources dest callbacks cooldowns trigger",
    "kind sources dest callbacks",
    "kind sources dest cooldowns",
    "kind sources dest",
    "kind sources cooldowns",
    "kind dest cooldowns",
    "kind sources callbacks",
)
_MOST_KIN = 32  # a dest that more rows of one trigger share tells nothing of which is which


class Cooldowns:
    """All the `cooldown(...)` guards of one table."""

    def __init__(self, chart: Chart, find_guard: Callable[[object], Callback | None]) -> None:
        self._chart = chart
        self.guards: dict[tuple[int, int], CooldownGuard] = {}  # by row, and index in `conditions`
        self.by_row: dict[int, list[CooldownGuard]] = {}
        self.by_name: dict[str, list[CooldownGuard]] = {}
        alike = Counter[tuple[str, ...]]()
        for number, row, _ in chart.rows:
            for index, callback in enumerate(map(find_guard, row.conditions)):
                if callback and (form := callback.form) and form.word == "cooldown":
                    names = row.trigger, *as_tuple(row.source), row.dest or ""
                    alike[spelt := tuple([str(key_of(name)) for name in names])] += 1
                    identity = (form.name,) if form.name else (*spelt, str(alike[spelt]))
                    length = None if isinstance(form.amount, str) else to_picoseconds(form.amount)
                    guard = CooldownGuard(number, identity, length, callback)
                    self.guards[number, index] = guard
                    self.by_row.setdefault(number, []).append(guard)
                    self.by_name.setdefault(form.name, []).append(guard)

    @cached_property
    def _rows(self) -> list[RowEntry]:
        entries = []
        for number, row, _ in self._chart.rows:
            cooldowns = [guard.callback.name for guard in self.by_row.get(number, ())]
            names = (
                callback_name(each) for column in CALLBACK_COLUMNS for each in getattr(row, column)
            )
            entries.append(
                RowEntry(
                    trigger=key_of(row.trigger),
                    sources=list(map(key_of, as_tuple(row.source))),
                    dest=None if row.dest is None else key_of(row.dest),
                    callbacks=[name for name in names if name not in cooldowns],
                    cooldowns=cooldowns,
                )
            )
        return entries

    @cached_property
    def _descriptions(self) -> list[Description]:
        return [_described(row, {}) for row in self._rows]

    def entries(self, timers: Timers) -> tuple[list[CooldownEntry], list[RowEntry]]:
        """The running cooldowns; and their rows, with all that an edit might confuse those with."""
        running = [(due, timer) for due, timer in timers if type(timer) is Cooldown]
        if not running:
            return [], []
        own = {timer.row for _, timer in running}
        kin = sorted(own.union(self._kin_of(self._descriptions[number - 1] for number in own)))
        places = {number: index for index, number in enumerate(kin)}
        entries = [
            CooldownEntry(
                of=next(list(g.identity) for g in self.by_row[t.row] if g.trigger == t.trigger),
                row=places[t.row],
                spent_ps=t.length - due,
                length_ps=t.length,
            )
            for due, t in running
        ]
        return entries, [self._rows[number - 1] for number in kin]

    def _kin_of(self, rows: Iterable[Description]) -> list[int]:
        """The numbers of the rows that share a trigger with these, and their sources or dest."""
        traits = {trait for row in rows for trait in _traits(row)}
        return sorted({number for trait in traits for number in self._rows_by_trait.get(trait, ())})

    @cached_property
    def _rows_by_trait(self) -> dict[tuple[str, str], list[int]]:
        found = defaultdict(list)
        for number, row in enumerate(self._descriptions, 1):
            for trait in _traits(row):
                found[trait].append(number)
        return {t: rows for t, rows in found.items() if t[0] != "dest" or len(rows) <= _MOST_KIN}

    def fitted(
        self, saved: list[CooldownEntry], rows: list[RowEntry], renamed: Mapping[str, str]
    ) -> Iterable[Running]:
        """Fit saved cooldowns to this table. Each stays with its row, and keeps its time spent."""
        olds = [_described(row, renamed) for row in rows]
        kin = self._kin_of(olds)
        pairs = paired(olds, [self._descriptions[n - 1] for n in kin], _LIKENESSES) if olds else {}
        timers = {}
        for old in saved:
            if (index := pairs.get(old.get("row", -1))) is not None:
                guards = self.by_row.get(kin[index], [])
                guards = [g for g in guards if self._is_called(g, old, renamed)] or guards[:1]
            else:
                guards = self._without_its_row(old, renamed)
            if guards:
                lengths = {guard.length for guard in guards}
                sure = lengths.pop() if len(lengths) == 1 else None
                length = old["length_ps"] if sure is None else sure
                left = max(0, length - old["spent_ps"])
                timers[guards[0].trigger] = left, guards[0].timer(length)
        return timers.values()

    @staticmethod
    def _is_called(guard: CooldownGuard, old: CooldownEntry, renamed: Mapping[str, str]) -> bool:
        if len(old["of"]) == 1:
            return guard.name == old["of"][0]
        *names, dest, count = old["of"]
        now = *(renamed.get(name, name) for name in names), renamed_dest(dest, renamed), count
        return guard.identity == now

    def _without_its_row(
        self, old: CooldownEntry, renamed: Mapping[str, str]
    ) -> list[CooldownGuard]:
        """Fit a saved cooldown whose row is gone, or whose save is too old to name it."""
        name, *rest = old["of"]
        if not rest:
            named = self.by_name.get(name, [])
            return [each._replace(length=None) for each in named] if "row" in old else named
        unnamed = [] if "row" in old else self.by_name.get("", [])
        alike = [each for each in unnamed if each.identity[0] == renamed.get(name, name)]
        return [g for g in alike if self._is_called(g, old, renamed)] or alike * (len(alike) == 1)


def _traits(row: Description) -> list[tuple[str, str]]:
    return [(field, repr((row["kind"], row[field]))) for field in ("sources", "dest")]


def _described(row: RowEntry, renamed: Mapping[str, str]) -> Description:
    trigger = renamed.get(row["trigger"], row["trigger"])
    return {
        **row,
        "trigger": trigger,
        "kind": "timeout()" if forms.is_timeout(trigger) else trigger,  # which may be retuned
        "sources": sorted(renamed.get(name, name) for name in row["sources"]),
        "dest": renamed_dest(row["dest"], renamed),
    }
