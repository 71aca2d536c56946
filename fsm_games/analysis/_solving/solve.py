from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import cached_property
from typing import Generic

from ..._core.step.planner import Planner
from ..._core.step.run import Value
from ..._runtime.machine import Machine, planners_of
from ..._runtime.pure_step import Stepper
from ..._runtime.snapshot import Snapshot, as_snapshot, value_for
from ..._table.parts import Data
from .._branching import essence_for, game_of
from .._moves import Move, Moves, Number
from .._progress import Progress, reporting
from .._search import DEFAULT_LIMIT, Edges, Search
from .linear import components
from .precision import solve_part
from .ranking import Ranking
from .solved import Solved
from .strategies import CHANCE, MAX, MIN


def solve(
    machine: Machine[Data],
    snapshot: Snapshot[Data],
    moves: Moves | None,
    reward: Callable[[Snapshot[Data]], Number],
    *,
    minimize: Callable[[Snapshot[Data]], object] | None = None,
    limit: int = DEFAULT_LIMIT,
    progress: Progress = True,
) -> Solution[Data]:
    """Find the expected reward of best play, exactly if chances and rewards are exact.

    The game may loop, and endless play scores 0.

    Args:
        machine, snapshot, moves, limit, progress: As for `explore`.
        reward: `reward(snapshot)` scores an end.
        minimize: `minimize(snapshot)` is true on the opponent's turns. None for one player.
    """
    planner = planners_of(machine).pure
    game, edges = game_of(Stepper(planner), snapshot, moves, with_chances=True), Edges()
    search = Search(game, limit, progress, edges)
    solved = Solved(edges)
    for number, value in enumerate(search.values):
        if edges.starts[number] == edges.starts[number + 1]:
            solved.values[number] = reward(as_snapshot(value))
        elif edges.moves[edges.starts[number]].chance is None:
            solved.owners[number] = MIN if minimize and minimize(as_snapshot(value)) else MAX
    count = 0
    with reporting(progress, f"of {len(edges):,} snapshots solved") as report:
        for component in components(edges):
            if solved.is_a_loop(component):
                _solve_loop(solved, component)
            else:
                _solve_one(solved, component[0])
            count += len(component)
            report(count)
    return Solution(planner, search.numbers, solved)


def _solve_one(solved: Solved, number: int) -> None:
    span, owner = solved.edges.span(number), solved.owners[number]
    offers = [solved.values[target] for target in solved.edges.targets[span]]
    if owner != CHANCE:
        best = solved.values[number] = max(offers) if owner == MAX else min(offers)
        solved.choices[number] = offers.index(best)
    elif offers:
        chances = (move.chance for move in solved.edges.moves[span])
        solved.values[number] = sum(map(operator.mul, chances, offers))


def _solve_loop(solved: Solved, component: list[int]) -> None:
    part, _ = solved.part(component)
    if any(isinstance(value, float) and not math.isfinite(value) for value in part.exits):
        raise ValueError("a game that loops needs finite rewards, not infinity or NaN")
    choices = [0] * len(component)
    values = solve_part(part, choices)
    for number, value, choice in zip(component, values, choices, strict=True):
        solved.values[number], solved.choices[number] = value, choice


class Solution(Generic[Data]):
    """The value and the best move of every reachable snapshot. `solve` makes it."""

    def __init__(self, planner: Planner, numbers: dict[Value, int], solved: Solved, /) -> None:
        self._planner = planner
        self._numbers = numbers
        self._solved = solved

    @property
    def value(self) -> Number:
        """The expected reward from the start, with best play."""
        return self._solved.values[0]

    def value_at(self, snapshot: Snapshot[Data]) -> Number:
        """The expected reward from `snapshot`, with best play."""
        return self._solved.values[self._number(snapshot)]

    def best(self, snapshot: Snapshot[Data]) -> Move:
        """A best move from `snapshot`: of equals, the first, unless it could circle.

        It earns the value, but may put off a win that it could have at once. For a bot that people
        will watch, take the first of `ranked`.
        """
        number, solved = self._turn(snapshot), self._solved
        return solved.edges.moves[solved.edges.starts[number] + solved.choices[number]]

    def ranked(self, snapshot: Snapshot[Data]) -> list[tuple[Move, Number]]:
        """Each move from `snapshot` with its value, best first.

        Of equals, the quickest win or the slowest loss comes first.
        The first call takes about as long again as the solving did.
        """
        return self._ranking.of(self._turn(snapshot))

    @cached_property
    def _ranking(self) -> Ranking:
        return Ranking(self._solved)

    def _essence(self, value: Value) -> Value:
        return essence_for(self._planner.program)(value)

    def _turn(self, snapshot: Snapshot) -> int:
        number = self._number(snapshot)
        if self._solved.owners[number] == CHANCE:
            raise ValueError(
                f"no player moves in {snapshot!r}: it is an end, or a chance move is next"
            )
        return number

    def _number(self, snapshot: Snapshot) -> int:
        value = value_for(self._planner, snapshot)
        if value[0].is_unsettled and self._essence(value) not in self._numbers:
            value = Stepper(self._planner).settled(value)
        number = self._numbers.get(self._essence(value))
        if number is None:
            raise ValueError(f"{snapshot!r} cannot be reached from where the solving started")
        return number

    def __repr__(self) -> str:
        return f"<Solution of {len(self._numbers):,} snapshots, value {float(self.value):.9g}>"
