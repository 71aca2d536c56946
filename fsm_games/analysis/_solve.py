from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any, Generic

from .._engine.machine import Machine
from .._engine.position import Situation, Snapshot
from .._table.parts import Data
from ._linear import components, solve_linear
from ._moves import Game, Move, Moves, Number
from ._progress import progress
from ._search import DEFAULT_LIMIT, Search

_LONGEST_LOOP_SHOWN = 12


def solve(
    machine: Machine[Data],
    snapshot: Snapshot[Data],
    moves: Moves | None,
    reward: Callable[[Snapshot[Data]], Number],
    *,
    minimize: Callable[[Snapshot[Data]], object] | None = None,
    limit: int = DEFAULT_LIMIT,
) -> Solution[Data]:
    """Find the expected `reward` of best play, exactly if chances and rewards are exact.

    `minimize` marks the opponent's turns. Loops of luck are solved, and endless play scores 0;
    a loop through a player's choice raises `ValueError`.
    """
    search = Search(Game(machine, snapshot, moves), limit, keep_edges=True)
    values: list[Number] = [0] * len(search.snapshots)
    best: dict[int, Move] = {}
    successors = [[target for _, target in edges] for edges in search.edges]
    solved = 0
    with progress(f"of {len(values):,} snapshots solved") as report:
        for component in components(successors):
            number = component[0]
            here, edges = search.snapshots[number], search.edges[number]
            if len(component) > 1 or number in successors[number]:
                _solve_loop(search, component, values, best)
            elif not edges:
                values[number] = reward(here)
            elif edges[0][0].chance is not None:
                values[number] = sum(_weight(move) * values[target] for move, target in edges)
            else:
                prefer = min if minimize and minimize(here) else max
                best[number], target = prefer(edges, key=lambda edge: values[edge[1]])
                values[number] = values[target]
            solved += len(component)
            report(solved)
    return Solution(search.numbers, values, best)


class Solution(Generic[Data]):
    """The value and the best move of every reachable snapshot. `solve` makes it."""

    def __init__(
        self, numbers: dict[Situation, int], values: list[Number], best: dict[int, Move], /
    ) -> None:
        self._numbers = numbers
        self._values = values
        self._best = best

    @property
    def value(self) -> Number:
        """The expected reward from the start, with best play."""
        return self._values[0]

    def value_at(self, snapshot: Snapshot[Data]) -> Number:
        return self._values[self._number(snapshot)]

    def best(self, snapshot: Snapshot[Data]) -> Move:
        """The best move of the player on turn; of equals, the first."""
        move = self._best.get(self._number(snapshot))
        if move is None:
            raise ValueError(f"no player moves in {snapshot!r}: it is an end, or luck's turn")
        return move

    def _number(self, snapshot: Snapshot[Any]) -> int:
        number = self._numbers.get(snapshot._situation)
        if number is None:
            raise ValueError(f"{snapshot!r} cannot be reached from where the solving started")
        return number

    def __repr__(self) -> str:
        return f"<Solution of {len(self._values):,} snapshots, value {float(self.value):.9g}>"


def _weight(move: Move) -> Number:
    return 1 if move.chance is None else move.chance


def _solve_loop(
    search: Search, component: list[int], values: list[Number], best: dict[int, Move]
) -> None:
    members = set(component)
    turns = [number for number in component if search.edges[number][0][0].chance is None]
    # A turn with one move, such as "roll", is no choice, as long as luck has a say somewhere.
    choices = [number for number in turns if len(search.edges[number]) > 1]
    if choices or len(turns) == len(component):
        raise ValueError(_show_loop(search, min(choices or turns), members))
    best.update((number, search.edges[number][0][0]) for number in turns)
    if all(target in members for number in component for _, target in search.edges[number]):
        return  # play never ends
    weights: dict[int, dict[int, Number]] = {number: {} for number in component}
    constants: dict[int, Number] = dict.fromkeys(component, 0)
    for number in component:
        for move, target in search.edges[number]:
            if target in members:
                weights[number][target] = weights[number].get(target, 0) + _weight(move)
            else:
                constants[number] += _weight(move) * values[target]
    for number, value in solve_linear(weights, constants).items():
        values[number] = value


def _show_loop(search: Search, start: int, members: set[int]) -> str:
    ways_in: dict[int, tuple[int, Move]] = {}
    waiting = deque([start])
    while start not in ways_in:
        number = waiting.popleft()
        for move, target in search.edges[number]:
            if target in members and target not in ways_in:
                ways_in[target] = number, move
                waiting.append(target)
    lines: list[str] = []
    number = start
    while not lines or number != start:
        before, move = ways_in[number]
        lines.append(f"{move!r} -> {search.snapshots[number]!r}")
        number = before
    lines.reverse()
    if len(lines) > _LONGEST_LOOP_SHOWN:
        lines[_LONGEST_LOOP_SHOWN - 2 : -1] = [f"... {len(lines):,} moves in all"]
    advice = "cannot solve a loop through a player's choice; a turn counter in the data breaks it:"
    return "\n  ".join([advice, repr(search.snapshots[start]), *lines])
