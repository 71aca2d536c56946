"""The breadth-first search that `explore` and `solve` share."""

from collections.abc import Iterator
from typing import Any

from .._engine.errors import LimitError
from .._engine.position import Situation, Snapshot
from ._moves import Game, Move
from ._progress import progress

DEFAULT_LIMIT = 1_000_000

Edges = list[tuple[Move, int]]


class Search:
    """Every snapshot that can be reached, numbered in order of distance from the start."""

    def __init__(self, game: Game, limit: int, *, keep_edges: bool = False) -> None:
        self.game = game
        self.snapshots = [game.start]
        self.numbers: dict[Situation, int] = {}
        # How each snapshot was first reached. The start has placeholders.
        self._parents, self._moves_in = [0], [Move("")]
        self.without_moves: list[int] = []
        self.edges: list[Edges] = []
        try:
            self.numbers[game.start._situation] = 0
        except TypeError as error:
            raise _unhashable(game.start._situation, error) from None
        self._run(limit, keep_edges)

    def _run(self, limit: int, keep_edges: bool) -> None:
        game, snapshots, numbers = self.game, self.snapshots, self.numbers
        machine, step = game.machine, game.stepper.step
        count = 1
        with progress("snapshots explored") as report:
            for number, snapshot in enumerate(snapshots):  # the list grows as it is walked
                edges: Edges = []
                moved = False
                for move in game.moves(snapshot):
                    situation = step(snapshot, move.trigger, move.payload)
                    if situation is None:
                        if move.chance is None:
                            continue
                        situation = game.refused_luck(snapshot, move)
                    moved = True
                    try:
                        target = numbers.setdefault(situation, count)
                    except TypeError as error:
                        raise _unhashable(situation, error) from None
                    if target == count:
                        if count >= limit:
                            raise _too_many(limit, snapshot)
                        snapshots.append(Snapshot(machine, situation))
                        self._parents.append(number)
                        self._moves_in.append(move)
                        count += 1
                    if keep_edges:
                        edges.append((move, target))
                if not moved:
                    self.without_moves.append(number)
                if keep_edges:
                    self.edges.append(edges)
                if not number % 256:
                    report(number)

    def way_back(self, number: int) -> Iterator[tuple[int, Move]]:
        """The moves of a shortest path to a snapshot, last first, each with where it was made."""
        while number:
            yield self._parents[number], self._moves_in[number]
            number = self._parents[number]

    def path(self, number: int) -> list[Move]:
        return [move for _, move in self.way_back(number)][::-1]


def _unhashable(situation: Situation, error: TypeError) -> TypeError:
    return TypeError(
        f"analysis needs hashable data and held payloads, such as frozen dataclasses and tuples, "
        f"but met {situation[1]!r:.200} ({error})"
    )


def _too_many(limit: int, latest: Snapshot[Any]) -> LimitError:
    return LimitError(
        f"more than {limit:,} snapshots can be reached, such as {latest!r:.300}; "
        "raise the limit, or keep less in the data"
    )
