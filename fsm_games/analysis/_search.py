"""The breadth-first search that `explore` and `solve` share."""

from array import array
from collections.abc import Iterator
from typing import Any

from .._core.errors import LimitError
from .._core.keep.captured import Captured
from .._core.step.run import Value
from .._runtime.snapshot import as_snapshot
from .._table.expressions import Role
from ._moves import GameTree, Move, TooLarge
from ._progress import Progress, reporting

DEFAULT_LIMIT = 1_000_000
MAX_SEARCH_BYTES = 2 * 2**30  # for snapshots of objects, for each million of the limit


class Edges:
    """The moves out of each snapshot, in flat arrays, since there may be millions."""

    def __init__(self) -> None:
        self.starts = array("q", [0])  # those of snapshot n are from starts[n] to starts[n + 1]
        self.targets = array("i")
        self.moves: list[Move] = []
        self._known: dict[object, Move] = {}
        self._known_ids: set[int] = set()

    def __len__(self) -> int:
        return len(self.starts) - 1

    def add(self, move: Move, target: int) -> None:
        self.targets.append(target)
        self.moves.append(move if id(move) in self._known_ids else self._shared(move))

    def _shared(self, move: Move) -> Move:
        plain = move if type(move) is Move else Move(*move)
        try:
            move = self._known.setdefault((move, *map(type, move)), plain)
        except TypeError:  # its payload does not hash
            return plain
        self._known_ids.add(id(move))
        return move

    def span(self, number: int) -> slice:
        return slice(self.starts[number], self.starts[number + 1])


class Search:
    """Every snapshot that can be reached, numbered in order of distance from the start.

    It keeps either all the `edges`, or else only the way in which each snapshot was first reached.
    """

    def __init__(
        self, game: GameTree, limit: int, progress: Progress, edges: Edges | None = None
    ) -> None:
        _require_all_of_the_game(game.start)
        self.values = [game.start]
        self.numbers: dict[Value, int] = {}
        self.without_moves: list[int] = []
        self._parents, self._moves_in = [0], [Move("")]  # the start has placeholders
        try:
            self.numbers[game.start] = 0
        except TypeError as error:
            raise _unhashable(game.start, error) from None
        with (
            reporting(progress, "snapshots explored") as report,
            game.stepper.searching(game.start, is_exact=True) as what_if,
        ):
            try:
                for number in self._run(game, limit, edges):
                    report(number)
                    if number <= 256:  # to fail early; the end is checked too
                        what_if.check()
            except MemoryError:
                count, self.values, self.numbers = len(self.values), [], {}
                raise _too_heavy(count) from None

    def _run(self, game: GameTree, limit: int, edges: Edges | None) -> Iterator[int]:
        values, numbers, step = self.values, self.numbers, game.stepper.step
        count, is_plain = 1, game.is_plain
        is_on_objects = type(game.start[1]) is Captured
        room = MAX_SEARCH_BYTES * max(1, limit // DEFAULT_LIMIT)
        for number, value in enumerate(values):  # the list grows as it is walked
            target = None
            for move in game.moves(value):
                if is_plain:
                    after = step(value, move[0], move[1]) or game.refused(value, move)
                else:
                    after = game.after(value, move)
                if after is None:
                    continue
                try:
                    target = numbers.setdefault(after, count)
                except TypeError as error:
                    raise _unhashable(after, error) from None
                if edges is not None:
                    edges.add(move, target)
                if target == count:
                    if count >= limit:
                        raise _too_many(limit, value if type(value) is tuple else game.start)
                    if is_on_objects and (room := room - _bytes_of(after)) < 0:
                        raise _too_heavy(count)
                    values.append(after)
                    count += 1
                    if edges is None:
                        self._parents.append(number)
                        self._moves_in.append(move)
            if target is None:
                self.without_moves.append(number)
            if edges is not None:
                edges.starts.append(len(edges.targets))
            if not number % 256:
                yield number

    def way_back(self, number: int) -> Iterator[tuple[int, Move]]:
        """The moves of a shortest path to a snapshot, last first, each with where it was made."""
        while number:
            yield self._parents[number], self._moves_in[number]
            number = self._parents[number]

    def path(self, number: int) -> list[Move]:
        return [move for _, move in self.way_back(number)][::-1]


def _require_all_of_the_game(start: Value) -> None:
    """Refuse updates that change what snapshots leave out, which a search cannot see."""
    program, captured = start[0].program, start[1]
    updates = (each for each in program.callbacks.values() if each.role is Role.UPDATE)
    if type(captured) is Captured and any(each.runs_code for each in updates):
        for other in captured.capture.references.values():
            if captured.objects.find(id(other)) is not None:
                raise ValueError(
                    f"{captured.path_to(other)} belongs "
                    "to another actor or to the world, so a snapshot does not hold what an update "
                    "does to it; analyse an object that is in no world"
                )


def _unhashable(value: Value, error: TypeError) -> TypeError:
    return TypeError(
        f"analysis tells snapshots apart by their hashes, and a held payload or a value in "
        f"{as_snapshot(value)!r:.200} has none ({error})"
    )


def _bytes_of(value: Any) -> int:
    """Estimate a snapshot's memory. With its key for comparing, it is three captures' worth."""
    return 3 * value[1].capture.size() if type(value) is tuple and type(value[1]) is Captured else 0


def _too_heavy(count: int) -> LimitError:
    return TooLarge(
        f"the {count:,} snapshots so far fill the memory that a search may take, and more can be "
        "reached; raise the limit by a million for each 2 GiB more, or use frozen data"
    )


def _too_many(limit: int, latest: Value) -> LimitError:
    return TooLarge(
        f"more than {limit:,} snapshots can be reached, such as {as_snapshot(latest)!r:.300}; "
        "raise the limit, or keep less in the data"
    )
