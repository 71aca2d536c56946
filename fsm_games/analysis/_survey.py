"""Explore a table that comes with no moves of its own, as `fsm-games explore` does."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, TypeVar

from .._engine.errors import LimitError
from .._engine.position import Situation, Snapshot
from .._engine.stepper import Stepper
from .._table import forms
from .._table.names import Name, key_of
from .._table.table import Table
from ._assumed import Guesser
from ._explore import Graph, rows_fired_on_entry
from ._moves import Game, Move, plain_moves
from ._search import Search

_MOST_BRANCHES = 4096
_MOST_ASKINGS = 2  # of one row's guard in one event; a third would only go round a loop again

Result = TypeVar("Result")


def fresh_moves(snapshot: Snapshot[Any]) -> list[Move]:
    """The plain moves and a frame of no length, less events that are held already."""
    held = set(map(key_of, snapshot.held))
    moves = [move for move in plain_moves(snapshot) if key_of(move.trigger) not in held]
    if not snapshot._machine._ticking_leaves.isdisjoint(snapshot._lanes):
        moves.append(Move(forms.TICK, 0))
    return moves


class Findings(NamedTuple):
    snapshots: int
    stuck: list[tuple[Snapshot[Any], list[Move]]]
    unused_rows: list[int]


def findings_of(graphs: list[Graph[Any]], fired_on_entry: set[int]) -> Findings:
    searches = [graph._search for graph in graphs]
    stuck: dict[Snapshot[Any], list[Move]] = {}
    for search in searches:
        for number in search.without_moves:
            snapshot, path = search.snapshots[number], search.path(number)
            if not snapshot.done:
                stuck[snapshot] = min(stuck.get(snapshot, path), path, key=len)
    fired = fired_on_entry.union(*(graph._first_firings for graph in graphs))
    rows = range(1, len(searches[0].game.machine.table.transitions) + 1)
    return Findings(
        len({situation for search in searches for situation in search.numbers}),
        list(stuck.items()),
        [number for number in rows if number not in fired],
    )


class Branch(NamedTuple):
    """Stands as a move's payload: its real payload, and how the guards answer, in order."""

    payload: Any
    answers: tuple[tuple[str, bool], ...]


class _Unanswered(BaseException):
    """A guard was asked beyond the script. It is no Exception, so the engine lets it through."""


class _LoopedEnough(BaseException):
    pass


class _EitherWay(Stepper):
    """Takes each event once for every way that its guards can answer."""

    def __init__(self, table: Table[Any]) -> None:
        self._script: Iterator[tuple[str, bool]] = iter(())
        self._askings: Counter[tuple[str, int]] = Counter()
        self._guesser = Guesser(table, self._answer)
        self.machine = machine = self._guesser.machine
        self.starts = list(self._branches(lambda: machine.initial(())))
        if not self.starts:
            raise LimitError("the always() rows at the start never settle, however guards answer")
        super().__init__(machine, self.starts[0][1])

    def load(self, answers: tuple[tuple[str, bool], ...]) -> None:
        self._script = iter(answers)
        self._askings.clear()
        self._guesser.forget()

    def step(self, snapshot: Snapshot[Any], trigger: Name, payload: Any) -> Situation | None:
        self.load(payload.answers)
        return super().step(snapshot, trigger, payload.payload)

    def moves(self, snapshot: Snapshot[Any]) -> Iterator[Move]:
        for trigger, payload, _ in fresh_moves(snapshot):
            attempt = partial(super().step, snapshot, trigger, payload)
            for answers, _ in self._branches(attempt):
                yield Move(trigger, Branch(payload, answers))

    def _answer(self, guard: str, row: int) -> bool:
        self._askings[guard, row] += 1
        if self._askings[guard, row] > _MOST_ASKINGS:
            raise _LoopedEnough
        for _, answer in self._script:
            return answer
        raise _Unanswered(guard)

    def _branches(
        self, attempt: Callable[[], Result]
    ) -> Iterator[tuple[tuple[tuple[str, bool], ...], Result]]:
        scripts: list[tuple[tuple[str, bool], ...]] = [()]
        for script in scripts:  # the list grows as it is walked
            self.load(script)
            try:
                yield script, attempt()
            except _Unanswered as question:
                scripts += [(*script, (question.args[0], answer)) for answer in (True, False)]
            except _LoopedEnough:
                continue
            if len(scripts) > _MOST_BRANCHES:
                raise LimitError(
                    f"the guards of one event can answer in over {_MOST_BRANCHES} ways"
                )


def explore_either_way(table: Table[Any], limit: int) -> Findings:
    stepper = _EitherWay(table)
    graphs: list[Graph[Any]] = []
    fired: set[int] = set()
    for answers, start in stepper.starts:
        stepper.load(answers)
        fired |= rows_fired_on_entry(stepper.machine, start)
    for start in dict.fromkeys(start for _, start in stepper.starts):
        game = Game(stepper.machine, start, stepper.moves)
        game.stepper = stepper
        graphs.append(Graph(Search(game, limit)))
    return findings_of(graphs, fired)


def explore_as_it_runs(start: Snapshot[Any], limit: int) -> Findings:
    graph: Graph[Any] = Graph(Search(Game(start._machine, start, fresh_moves), limit))
    return findings_of([graph], rows_fired_on_entry(start._machine, start))
