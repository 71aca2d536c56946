"""Explore a table that comes with no moves of its own, as `fsm-games explore` does."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

from ..._core.errors import LimitError
from ..._core.step.run import Value
from ..._runtime.pure_step import Stepper
from ..._runtime.snapshot import Snapshot, as_snapshot, value_of
from ..._table.names import key_of
from ..._table.table import Table
from .._branching import game_of
from .._moves import GameTree, Move
from .._progress import Progress
from .._search import Search
from .assumed import Guesser
from .explore import all_edges, doomed_among, first_firings, rows_fired_on_entry, searched
from .grain import Grain

_MOST_BRANCHES = 4096
_MOST_ASKINGS = 2  # of one row's guard in one event; a third would only go round a loop again

_MOST_DRAWS = 6

Result = TypeVar("Result")
Answers = tuple[tuple[str, bool], ...]


Ways = dict[Snapshot, list[Move]]  # the shortest way to each, nearest first


class Findings(NamedTuple):
    snapshots: int
    stuck: Ways
    doomed: int
    nearest_doomed: Ways
    endings: Ways  # one for each final state that is reached
    unused_rows: list[int]
    dt: float | None


class Settings(NamedTuple):
    limit: int
    dt: float | None
    progress: Progress


def _fresh_moves(grain: Grain, snapshot: Snapshot) -> list[Move]:
    """The usual moves, less events that are held already."""
    held = {trigger for trigger, _ in value_of(snapshot)[2].held}
    return [move for move in grain.moves(snapshot) if key_of(move.trigger) not in held]


def _findings(games: list[GameTree], fired: set[int], grain: Grain, settings: Settings) -> Findings:
    reached, doomed = set[Value](), set[Value]()
    stuck, nearest_doomed, endings = Ways(), Ways(), Ways()
    for game in games:
        search = searched(game, settings.limit, settings.progress, grain)
        values, lost = search.values, doomed_among(search, all_edges(game, search))
        reached.update(values)
        doomed.update(values[number] for number in lost)
        fired |= first_firings(game, search).keys()
        ends = {values[n][0]: n for n in reversed(search.without_moves) if values[n][0].done}
        _add_ways(stuck, search, (n for n in search.without_moves if not values[n][0].done))
        _add_ways(nearest_doomed, search, lost[:1])
        _add_ways(endings, search, ends.values())
    rows = games[0].stepper.planner.program.chart.rows
    unused = [placed.number for placed in rows if placed.number not in fired]
    return Findings(len(reached), stuck, len(doomed), nearest_doomed, endings, unused, grain.dt)


def _add_ways(ways: Ways, search: Search, numbers: Iterable[int]) -> None:
    for number in numbers:
        snapshot, path = as_snapshot(search.values[number]), search.path(number)
        ways[snapshot] = min(ways.get(snapshot, path), path, key=len)


class Branch(NamedTuple):
    """A move's payload in a survey: the real payload, and each guard's answer in order."""

    payload: Any
    answers: Answers


class _Unanswered(BaseException):
    """A guard has no scripted answer yet. As a BaseException, it passes through a step."""


class _LoopedEnough(BaseException):
    pass


class _EitherWay(Stepper):
    """Takes each event once for every way that its guards can answer."""

    def __init__(self, table: Table, dt: float | None) -> None:
        self._script: Iterator[tuple[str, bool]] = iter(())
        self._askings: Counter[tuple[str, int]] = Counter()
        self._guesser = Guesser(table, self._answer)
        super().__init__(self._guesser.planner)
        self.grain = Grain(self.planner.program, dt)
        self.take_over_draws(self._pick)

    def _pick(self, weights: Sequence[Any]) -> int:
        """Treat a weighted choice as another branch to explore."""
        choices = range(len(weights) - 1)
        return next(
            (n for n in choices if self._answer(f"the draw gives choice {n + 1}", 0)), len(choices)
        )

    def load(self, answers: Answers) -> None:
        self._script = iter(answers)
        self._askings.clear()
        self._guesser.forget()

    def step(
        self, value: Value, trigger: Any, payload: Any, is_apart: bool = False
    ) -> Value | None:
        self.load(payload.answers)
        return super().step(value, trigger, payload.payload)

    def moves(self, snapshot: Snapshot) -> Iterator[Move]:
        for trigger, payload, _ in _fresh_moves(self.grain, snapshot):
            attempt = partial(super().step, value_of(snapshot), trigger, payload)
            for answers, _ in self.branches(attempt):
                yield Move(trigger, Branch(payload, answers))

    def _answer(self, guard: str, row: int) -> bool:
        self._askings[guard, row] += 1
        if self._askings[guard, row] > (_MOST_ASKINGS if row else _MOST_DRAWS):
            raise _LoopedEnough
        for _, answer in self._script:
            return answer
        raise _Unanswered(guard)

    def branches(self, attempt: Callable[[], Result]) -> Iterator[tuple[Answers, Result]]:
        scripts: list[Answers] = [()]
        for script in scripts:  # the list grows as it is walked
            self.load(script)
            try:
                yield script, attempt()
            except _Unanswered as question:
                scripts += [(*script, (question.args[0], answer)) for answer in (True, False)]
            except _LoopedEnough:
                continue
            if len(scripts) > _MOST_BRANCHES:
                cause = f"the guards of one event can answer in over {_MOST_BRANCHES} ways"
                raise LimitError(cause)


def explore_either_way(table: Table, settings: Settings) -> Findings:
    stepper = _EitherWay(table, settings.dt)
    starts = list(stepper.branches(lambda: stepper.start(())))
    if not starts:
        raise LimitError("the always() rows at the start never settle, however guards answer")
    fired: set[int] = set()
    for answers, start in starts:
        stepper.load(answers)
        fired |= rows_fired_on_entry(stepper, start)
    distinct = dict.fromkeys(start for _, start in starts)
    games = [GameTree(stepper, as_snapshot(start), stepper.moves) for start in distinct]
    return _findings(games, fired, stepper.grain, settings)


def explore_as_it_runs(start: Snapshot, settings: Settings) -> Findings:
    planner = value_of(start)[0].planner
    grain = Grain(planner.program, settings.dt)
    game = game_of(Stepper(planner), start, partial(_fresh_moves, grain))
    return _findings([game], rows_fired_on_entry(game.stepper, game.start), grain, settings)
