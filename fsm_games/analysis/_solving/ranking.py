"""Order moves of equal value by how soon they end the game."""

from array import array
from typing import Any

from .._moves import Move, Number
from .linear import components
from .precision import ignore, solve_part
from .solved import Solved
from .strategies import CHANCE, Strategies

_FOR_EVER = 1e9  # as a number of moves
_FLOAT_TIE = 1e-12


class Ranking:
    """A value is a loss for a player if it is on the far side of the middle of the rewards."""

    def __init__(self, solved: Solved) -> None:
        self._solved = solved
        edges = solved.edges
        ends = [v for n, v in enumerate(solved.values) if edges.starts[n] == edges.starts[n + 1]]
        self._twice_the_middle: Any = min(ends, default=0) + max(ends, default=0)
        self._lengths = array("d", [0]) * len(edges)  # the moves that are left, on average
        # In a loop, a player who is ahead has a move that is sure not to circle.
        self._safe: dict[int, int] = {}
        for component in components(edges):
            if solved.is_a_loop(component):
                self._measure_loop(component)
            else:
                self._measure_one(component[0])

    def of(self, number: int) -> list[tuple[Move, Number]]:
        edges = self._solved.edges
        moves, targets = edges.moves[edges.span(number)], edges.targets[edges.span(number)]
        return [(moves[i], self._solved.values[targets[i]]) for i in self._order(number)]

    def _order(self, number: int) -> list[int]:
        solved, player = self._solved, self._solved.owners[number]
        targets = solved.edges.targets[solved.edges.span(number)]
        best: Any = solved.values[number]

        def key(index: int) -> tuple[Number, bool, float]:
            value: Any = solved.values[targets[index]]
            length = self._lengths[targets[index]]
            if isinstance(value, float) and abs(value - best) <= _FLOAT_TIE * abs(best):
                value = best
            is_a_loss = player * (2 * value - self._twice_the_middle) < 0
            return (
                -player * value,
                index != self._safe.get(number),
                -length if is_a_loss else length,
            )

        return sorted(range(len(targets)), key=key)

    def _measure_one(self, number: int) -> None:
        edges, lengths = self._solved.edges, self._lengths
        targets = edges.targets[edges.span(number)]
        if self._solved.owners[number] != CHANCE:
            lengths[number] = 1 + lengths[targets[self._order(number)[0]]]
        elif targets:
            chances = (float(move.chance or 0) for move in edges.moves[edges.span(number)])
            lengths[number] = 1 + sum(c * lengths[t] for c, t in zip(chances, targets, strict=True))

    def _measure_loop(self, component: list[int]) -> None:
        solved = self._solved
        part, exits = solved.part(component)
        onward = [self._lengths[number] for number in exits]
        terms = [-float(value) * length for value, length in zip(part.exits, onward, strict=True)]
        choices = [solved.choices[number] for number in component]
        solve_part(part._replace(exit_terms=terms), choices, hurry=True)
        strategies = Strategies(part.in_numbers(float), choices, 0, ignore)
        lengths = strategies.totals([1.0] * len(component), onward, _FOR_EVER)
        for number, choice, length in zip(component, choices, lengths, strict=False):
            self._lengths[number] = length
            if solved.owners[number] * solved.values[number] > 0:
                self._safe[number] = choice
