"""Best play in one strongly connected part of a game, by improving both players' strategies.

A pair of strategies is valued exactly, by linear equations, with 0 for endless play. A player then
switches wherever another move leads to a better value.

That alone can stop short: to a player who must exit at a loss, going round once more looks no
better, although going round for ever is. So ties are broken as if each move discounted the reward
a little. The `terms` of a snapshot are the series of that discounted value, the first being the
value itself. Once no switch improves the first two, both strategies are optimal.
"""

from collections.abc import Callable, Sequence
from operator import mul
from typing import Any, NamedTuple

from .linear import solve_linear

MAX, CHANCE, MIN = 1, 0, -1
_OPENING_ROUNDS = 12
_ENDLESS = -1


class Component(NamedTuple):
    """Snapshots that lead to each other, numbered from 0. Those that they lead out to follow."""

    owners: list[int]
    targets: list[list[int]]
    chances: Sequence[Sequence[Any]]  # empty for a player
    exits: list[Any]  # their values
    exit_terms: list[Any]  # their second terms

    def in_numbers(self, convert: Callable[[Any], Any]) -> "Component":
        chances = [list(map(convert, each)) for each in self.chances]
        exits, terms = (list(map(convert, each)) for each in (self.exits, self.exit_terms))
        return Component(self.owners, self.targets, chances, exits, terms)


class Strategies:
    """`choices` has the index of each player's move. Differences within `noise` are ties."""

    def __init__(
        self, part: Component, choices: list[int], noise: Any, watch: Callable[[Any, int], None]
    ) -> None:
        self._part = part
        self.choices = choices
        self._noise = noise
        self._watch = watch
        self._deciding = [n for n, o in enumerate(part.owners) if o and len(part.targets[n]) > 1]
        self._terms: list[list[Any]] = []

    @property
    def values(self) -> list[Any]:
        return self._term(0)

    def guess(self) -> None:
        """Let both players switch at once, each looking as far ahead as one sweep sees.

        This mostly finds the best strategies in a few rounds, but it promises nothing.
        """
        if not self._deciding:
            return
        size, exits = len(self.choices), self._part.exits
        estimates = [sum(exits) / len(exits)] * size + exits
        for _ in range(3):
            self._sweep(estimates, range(size - 1, -1, -1))
        for round_ in range(_OPENING_ROUNDS):
            order = range(size) if round_ % 2 else range(size - 1, -1, -1)
            if not self._sweep(list(self.values), order):
                break
            self._terms = []

    def _sweep(self, estimates: list[Any], order: range) -> bool:
        owners, targets, chances, *_ = self._part
        choices, noise, estimate = self.choices, self._noise, estimates.__getitem__
        has_switched = False
        for node in order:
            owner = owners[node]
            if not owner:
                estimates[node] = sum(map(mul, chances[node], map(estimate, targets[node])))
                continue
            offers = list(map(estimate, targets[node]))
            best = estimates[node] = max(offers) if owner == MAX else min(offers)
            if abs(best - offers[choices[node]]) > noise:
                choices[node], has_switched = offers.index(best), True
        return has_switched

    def is_plainly_best(self, hurry: bool) -> bool:
        """Tell whether each other move that stays in the part is worse, and none is better."""
        values, (owners, targets, *_) = self.values, self._part
        for node in self._deciding:
            chosen = targets[node][self.choices[node]]
            for target in targets[node]:
                gain = owners[node] * (values[target] - values[chosen])
                may_tie = target >= len(owners) and not hurry  # an exit is taken only once
                if target != chosen and (
                    gain > self._noise / 1000 if may_tie else gain >= -self._noise
                ):
                    return False
        return True

    def perfect(self, hurry: bool) -> None:
        """Improve one player against the other's best reply, until neither can.

        With `hurry`, a player who is ahead also takes the quickest way. That is slower to find,
        but it can never go round in circles, so it is also the way out if the plain search does.
        """
        seen: set[tuple[int, ...]] = set()
        while True:
            # A reply that is best in two terms takes a third to find.
            while self._improve(MIN, 3 if hurry else 2, hurry):
                pass
            hurry = hurry or tuple(self.choices) in seen
            seen.add(tuple(self.choices))
            if not self._improve(MAX, 2, hurry):
                return

    def _improve(self, player: int, depth: int, hurry: bool) -> bool:
        owners, targets, *_ = self._part
        switches = {}
        for node in self._deciding:
            if owners[node] != player:
                continue
            best = self.choices[node]
            its_depth = depth if hurry or player * self.values[node] < -self._noise else 1
            for index, target in enumerate(targets[node]):
                if self._is_better(player, target, targets[node][best], its_depth):
                    best = switches[node] = index
        for node, index in switches.items():
            self.choices[node] = index
        if switches:
            self._terms = []
        return bool(switches)

    def _is_better(self, player: int, target: int, rival: int, depth: int) -> bool:
        for order in range(depth if target != rival else 0):
            term = self._term(order)
            if term[target] != term[rival]:
                gain = player * (term[target] - term[rival])
                if not self._noise or abs(gain) > self._noise * (
                    1 + abs(term[rival]) * bool(order)
                ):
                    return bool(gain > 0)
        return False

    def _term(self, order: int) -> list[Any]:
        while len(self._terms) <= order:
            part, known = self._part, len(self._terms)
            costs = [-each for each in self._terms[-1]] if known else None
            exits = (part.exits, part.exit_terms, [0] * len(part.exits))[known]
            self._terms.append(self.totals(costs, exits, 0))
        return self._terms[order]

    def totals(self, costs: list[Any] | None, exits: list[Any], endless: object) -> list[Any]:
        """The expected sum of `costs` on the way out, plus what `exits` has for where it ends."""
        owners, targets, chances, *_ = self._part
        size = len(owners)
        anchors, offsets = self._follow_choices(costs)
        known = dict(enumerate(exits, size)) | {_ENDLESS: endless}
        weights: dict[int, dict[int, Any]] = {}
        escapes, constants = {}, {}
        for node in range(size):
            if owners[node]:
                continue
            row = weights[node] = {}
            escape, constant = 0, costs[node] if costs else 0
            for chance, target in zip(chances[node], targets[node]):  # noqa: B905
                anchor = anchors[target]
                if costs:
                    constant += chance * offsets[target]
                if anchor in known:
                    escape += chance
                    constant += chance * known[anchor]
                else:
                    row[anchor] = row.get(anchor, 0) + chance
            escapes[node], constants[node] = escape, constant
        known |= solve_linear(weights, escapes, constants, endless, self._watch)
        if not costs:
            return [known[anchor] for anchor in anchors]
        return [known[anchor] + offset for anchor, offset in zip(anchors, offsets, strict=True)]

    def _follow_choices(self, costs: list[Any] | None) -> tuple[list[Any], list[Any]]:
        """The chance node or the exit that the players steer each snapshot to, and the cost."""
        owners, targets, _, exits, _ = self._part
        anchors: list[Any] = [None if owner else node for node, owner in enumerate(owners)]
        anchors += range(len(owners), len(owners) + len(exits))
        offsets: list[Any] = [0] * len(anchors)
        for start in range(len(owners)):
            trail, node = [], start
            while anchors[node] is None:
                anchors[node] = _ENDLESS  # which it is, if the trail comes back here
                trail.append(node)
                node = targets[node][self.choices[node]]
            anchor, offset = anchors[node], offsets[node]
            for node in reversed(trail):
                anchors[node] = anchor
                if costs and anchor != _ENDLESS:
                    offset = offsets[node] = offset + costs[node]
        return anchors, offsets
