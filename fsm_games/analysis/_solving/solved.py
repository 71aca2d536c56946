"""A searched game with what is known so far of each snapshot, by its number."""

from array import array

from .._moves import Number
from .._search import Edges
from .strategies import Component


class Solved:
    def __init__(self, edges: Edges) -> None:
        self.edges = edges
        self.owners = array("b", [0]) * len(edges)  # an end counts as a chance node
        self.choices = array("i", [0]) * len(edges)  # the index of the best move
        self.values: list[Number] = [0] * len(edges)

    def is_a_loop(self, component: list[int]) -> bool:
        return (
            len(component) > 1 or component[0] in self.edges.targets[self.edges.span(component[0])]
        )

    def part(self, component: list[int]) -> tuple[Component, list[int]]:
        """A component whose exits are solved, and the numbers of those exits."""
        edges = self.edges
        local = {number: index for index, number in enumerate(component)}
        owners = [self.owners[number] for number in component]
        spans = list(map(edges.span, component))
        targets = [[local.setdefault(t, len(local)) for t in edges.targets[span]] for span in spans]
        chances = [
            () if owner else [move.chance for move in edges.moves[span]]
            for owner, span in zip(owners, spans, strict=True)
        ]
        exits = list(local)[len(component) :]
        values = [self.values[number] for number in exits]
        return Component(owners, targets, chances, values, [0] * len(exits)), exits
