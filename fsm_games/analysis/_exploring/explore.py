from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, Generic

from ..._core.program import Program
from ..._core.step.run import Value
from ..._runtime.machine import Machine, planners_of
from ..._runtime.pure_step import Stepper
from ..._runtime.snapshot import Snapshot, as_snapshot
from ..._table.forms import TICK
from ..._table.parts import Data, Row
from .._branching import game_of
from .._moves import Endless, GameTree, Move, Moves, TooLarge
from .._progress import Progress
from .._search import DEFAULT_LIMIT, Search
from .grain import Grain, cannot_see_thresholds


def explore(
    machine: Machine[Data],
    snapshot: Snapshot[Data],
    moves: Moves | None = None,
    *,
    limit: int = DEFAULT_LIMIT,
    dt: float | None = None,
    progress: Progress = True,
) -> Graph[Data]:
    """Return a `Graph` of every snapshot that can be reached.

    Args:
        machine: The rules.
        snapshot: Where play starts.
        moves: `moves(snapshot)` gives the `Move`s that come next. None stands for each plain
            trigger with no payload, and waiting.
        limit: The most snapshots. Past it, this raises `LimitError`.
        dt: The seconds of a frame, and the grain at which events come between timeouts. By default
            it is chosen from the timers.
        progress: False to show none on a terminal, or a function that gets each line of it.
    """
    if moves is not None and dt is not None:
        raise ValueError(
            "dt is for moves=None; your own moves pass time with Move(tick(), seconds)"
        )
    planner = planners_of(machine).pure
    grain = Grain(planner.program, dt) if moves is None else None
    if grain is not None and dt is None and (cause := why_it_needs_dt(planner.program)):
        raise ValueError(f"{cause}, so the moments that matter are unknown; pass dt=, as in 1 / 60")
    game = game_of(Stepper(planner), snapshot, grain.moves if grain else moves)
    search = searched(game, limit, progress, grain)
    return Graph(game, search, grain.dt if grain else None)


def searched(game: GameTree, limit: int, progress: Progress, grain: Grain | None) -> Search:
    try:
        search = Search(game, limit, progress)
        while grain is not None and grain.learn_from(search.values):
            search = Search(game, limit, progress)
    except TooLarge as error:
        if grain is None or grain.dt is None or isinstance(error, Endless):
            raise
        raise TooLarge(f"{error}; or give a coarser dt than {grain.dt:g} s") from None
    return search


def why_it_needs_dt(program: Program) -> str | None:
    rows = [each.row for each in program.chart.transitions if each.trigger == TICK]
    if any(c.needs_payload or "dt" in c.signature.names for c in program.pure_callbacks(rows)):
        return "a tick() row reads dt"
    return "a function reads elapsed" if cannot_see_thresholds(program) else None


class Graph(Generic[Data]):
    """The reachable snapshots, nearest first. `explore` makes it, and it pickles."""

    def __init__(self, game: GameTree, search: Search, dt: float | None, /) -> None:
        self._game = game
        self._search = search
        self._dt = dt

    def __len__(self) -> int:
        return len(self._search.values)

    def __iter__(self) -> Iterator[Snapshot[Data]]:
        return map(as_snapshot, self._search.values)

    def __repr__(self) -> str:
        return f"<Graph of {len(self):,} snapshots>"

    @property
    def dt(self) -> float | None:
        """The grain of time on which it acted between timeouts, or None if it did not."""
        return self._dt

    def edges(self) -> Iterator[tuple[Snapshot[Data], Move, Snapshot[Data]]]:
        """Each move that can be made, as `(snapshot, move, next)`."""
        values = self._search.values
        return (
            (as_snapshot(values[a]), move, as_snapshot(values[b])) for a, move, b in self._edges
        )

    def path_to(self, predicate: Callable[[Snapshot[Data]], object]) -> list[Move] | None:
        """Return a shortest list of moves to a snapshot that satisfies `predicate`, or None."""
        found = (number for number, snapshot in enumerate(self) if predicate(snapshot))
        return next(map(self._search.path, found), None)

    @property
    def stuck(self) -> list[Snapshot[Data]]:
        """The snapshots that are not done and have no move, nearest first."""
        ends = (self._search.values[number] for number in self._search.without_moves)
        return [as_snapshot(value) for value in ends if not value[0].done]

    @property
    def doomed(self) -> list[Snapshot[Data]]:
        """The snapshots that can reach no end, nearest first, if the table has a final state."""
        numbers = doomed_among(self._search, self._edges)
        return [as_snapshot(self._search.values[number]) for number in numbers]

    @property
    def unused_rows(self) -> list[Row[Data]]:
        """The rows that no move fires, in table order."""
        chart = self._search.values[0][0].program.chart
        return [row for number, row, _ in chart.rows if number not in self._used_rows]

    def cover(self) -> list[list[Move]]:
        """Return move lists from the start that, together, fire every row that can fire."""
        return [list(path) for path in self._cover]

    # These walk the moves again, so that a search that never asks for them pays nothing.

    @cached_property
    def _edges(self) -> list[tuple[int, Move, int]]:
        return list(all_edges(self._game, self._search))

    @cached_property
    def _firings(self) -> dict[int, tuple[int, Move]]:
        return first_firings(self._game, self._search)

    @cached_property
    def _used_rows(self) -> set[int]:
        return self._firings.keys() | rows_fired_on_entry(self._game.stepper, self._game.start)

    @cached_property
    def _cover(self) -> list[list[Move]]:
        search = self._search
        paths: list[list[Move]] = []
        covered: set[int] = set()
        # The farthest rows go first, since the way to one often fires nearer ones.
        for row, (number, move) in reversed(self._firings.items()):
            if row not in covered:
                paths.append([*search.path(number), move])
                for where, made in ((number, move), *search.way_back(number)):
                    covered.update(_rows_fired(self._game, search.values[where], made))
        return paths[::-1]

    def __getstate__(self) -> dict[str, Any]:
        """Pickle the answers and not the game, since `moves` is often a lambda."""
        names = ("_search", "_dt", "_edges", "_used_rows", "_cover")
        return {name: getattr(self, name) for name in names}


def all_edges(game: GameTree, search: Search) -> Iterator[tuple[int, Move, int]]:
    for number, value in enumerate(search.values):
        for move in game.moves(value):
            if (after := game.after(value, move)) is not None:
                yield number, move, search.numbers[after]


def doomed_among(search: Search, edges: Iterable[tuple[int, Move, int]]) -> list[int]:
    if not search.values[0][0].program.endings:
        return []
    sources = defaultdict(list)
    for source, _, target in edges:
        sources[target].append(source)
    waiting = [number for number, value in enumerate(search.values) if value[0].done]
    can_end = set(waiting)
    while waiting:
        new = set(sources[waiting.pop()]) - can_end
        can_end |= new
        waiting += new
    return [number for number in range(len(search.values)) if number not in can_end]


def first_firings(game: GameTree, search: Search) -> dict[int, tuple[int, Move]]:
    """For each row, the nearest snapshot and move that fire it."""
    firings: dict[int, tuple[int, Move]] = {}
    for number, value in enumerate(search.values):
        for move in game.moves(value):
            for row in _rows_fired(game, value, move):
                firings.setdefault(row, (number, move))
        if len(firings) == len(game.stepper.planner.program.chart.rows):
            break
    return firings


def _rows_fired(game: GameTree, value: Value, move: Move) -> list[int]:
    with game.stepper.noting_rows() as rows:
        game.after(value, move)
    return rows


def rows_fired_on_entry(stepper: Stepper, start: Value) -> set[int]:
    """The `always()` rows that led to `start`, if it is what its data gives as a first snapshot."""
    if start[0].is_unsettled:  # they are its moves
        return set()
    with stepper.noting_rows() as rows:
        try:
            entered = stepper.start(start[1])
        except Exception:  # this data belongs to some later moment
            return set()
    return set(rows) if entered[0] is start[0] else set()
