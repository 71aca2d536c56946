from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, Generic

from .._engine.loop import PureLoop
from .._engine.machine import Machine
from .._engine.position import Snapshot
from .._engine.trace import Step, Trace
from .._table.parts import Data, Row
from ._moves import Game, Move, Moves
from ._search import DEFAULT_LIMIT, Search


def explore(
    machine: Machine[Data],
    snapshot: Snapshot[Data],
    moves: Moves | None = None,
    *,
    limit: int = DEFAULT_LIMIT,
) -> Graph[Data]:
    """Find every snapshot that `moves` can reach, or raise `LimitError` past `limit` of them.

    Without `moves`, it tries each plain trigger with no payload, and waits for the next timeout.
    """
    return Graph(Search(Game(machine, snapshot, moves), limit))


class Graph(Generic[Data]):
    """The reachable snapshots, nearest first. `explore` makes it."""

    def __init__(self, search: Search, /) -> None:
        self._search = search

    def __len__(self) -> int:
        return len(self._search.snapshots)

    def __iter__(self) -> Iterator[Snapshot[Data]]:
        return iter(self._search.snapshots)

    def __repr__(self) -> str:
        return f"<Graph of {len(self):,} snapshots>"

    def path_to(self, predicate: Callable[[Snapshot[Data]], object]) -> list[Move] | None:
        """Return a shortest list of moves to a snapshot that satisfies `predicate`, or None."""
        found = (number for number, snapshot in enumerate(self) if predicate(snapshot))
        return next(map(self._search.path, found), None)

    @property
    def stuck(self) -> list[Snapshot[Data]]:
        """The snapshots that are not done and have no move, nearest first."""
        ends = (self._search.snapshots[number] for number in self._search.without_moves)
        return [snapshot for snapshot in ends if not snapshot.done]

    @property
    def unused_rows(self) -> list[Row[Data]]:
        """The rows that no move fires, in table order."""
        game = self._search.game
        fired = self._first_firings.keys() | rows_fired_on_entry(game.machine, game.start)
        rows = enumerate(game.machine.table.transitions, 1)
        return [row for number, row in rows if number not in fired]

    def cover(self) -> list[list[Move]]:
        """Return move lists from the start that, together, fire every row that can fire."""
        search = self._search
        paths: list[list[Move]] = []
        covered: set[int] = set()
        # The farthest rows go first, since the way to one often fires nearer ones.
        for row, (number, move) in reversed(self._first_firings.items()):
            if row not in covered:
                paths.append([*search.path(number), move])
                for made in ((number, move), *search.way_back(number)):
                    covered.update(self._rows_fired(*made))
        return paths[::-1]

    @cached_property
    def _first_firings(self) -> dict[int, tuple[int, Move]]:
        """For each row, the nearest snapshot and move that fire it.

        The moves are walked again to learn this, so a search that never asks pays nothing.
        """
        game = self._search.game
        firings: dict[int, tuple[int, Move]] = {}
        for number, snapshot in enumerate(self):
            for move in game.moves(snapshot):
                for row in self._rows_fired(number, move):
                    firings.setdefault(row, (number, move))
            if len(firings) == len(game.machine.table.transitions):
                break
        return firings

    def _rows_fired(self, number: int, move: Move) -> list[int]:
        game = self._search.game
        steps: list[Step] = []
        stop = game.stepper.actor.listen(steps.append)
        try:
            game.after(self._search.snapshots[number], move)
        finally:
            stop()
        return [row for step in steps for row in step.rows]


def rows_fired_on_entry(machine: Machine[Any], start: Snapshot[Any]) -> set[int]:
    """The `always()` rows that led to `start`, if it is what its data gives as a first snapshot."""
    actor = machine._new_actor(start.data, PureLoop())
    trace = actor._trace = Trace()
    try:
        actor._enter_initial_states()
    except Exception:  # this data belongs to some later moment
        return set()
    return {link.number for link, _ in trace.fired} if actor._lanes == start._lanes else set()
