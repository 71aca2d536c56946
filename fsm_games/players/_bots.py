"""A bot that picks any move, and one that searches."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from random import Random
from typing import Any

from .._engine import Snapshot, Value, as_snapshot
from .._table.parts import Data
from ..analysis._moves import Move, Number, without_luck
from ..analysis._playing import lucks_move
from ._game import Game, rules_of
from ._referee import Bot, Referee, Rules, is_lucks

_CURIOSITY = 1.0  # how far a seldom tried move may be overrated, in ranges of the scores
MOST_MOVES_IN_A_SIMULATION = 2_000

Evaluate = Callable[[Snapshot[Any]], Sequence[Number]]


def random_bot(view: Any, moves: Sequence[Move], rng: Random) -> Move:
    """A bot that picks any legal move."""
    return rng.choice(moves)


def search_bot(
    game: Game[Data],
    *,
    simulations: int | None = 1000,
    seconds: float | None = None,
    evaluate: Callable[[Snapshot[Data]], Sequence[Number]] | None = None,
) -> Bot:
    """Return a bot that chooses by Monte Carlo tree search, from what its seat can see.

    It stops after `simulations` or `seconds`, whichever comes first; either may be None.
    `evaluate(snapshot)` gives the scores to expect, in place of a random playout.
    """
    rules = rules_of(game)
    if rules.view is not None and rules.imagine is None:
        raise ValueError("a search needs whole snapshots, so a game with a view needs imagine too")
    limits = [each for each in (simulations, seconds) if each is not None]
    if not limits or not all(0 < each < math.inf for each in limits):
        raise ValueError(
            f"give simulations or seconds above 0, not {simulations!r} and {seconds!r}"
        )
    return _SearchBot(rules, simulations, seconds, evaluate)


class _SearchBot:
    def __init__(
        self,
        rules: Rules,
        simulations: int | None,
        seconds: float | None,
        evaluate: Evaluate | None,
    ) -> None:
        self.__name__ = f"search_bot({simulations if seconds is None else f'{seconds:g} s'})"
        self._rules, self._evaluate = rules, evaluate
        self._simulations, self._seconds = simulations or math.inf, seconds or math.inf

    def __call__(self, view: Any, moves: Sequence[Move], rng: Random) -> Move:
        if len(moves) == 1:
            return moves[0]
        search = _Search(
            Referee(self._rules), self._evaluate, rng, time.monotonic() + self._seconds
        )
        return search.best(view, moves, self._simulations)


class _Edge:
    __slots__ = ("doubt", "ends", "known", "mean", "move", "visits")

    def __init__(self, move: Move) -> None:
        self.move = move
        self.visits, self.mean, self.doubt = 0, 0.0, 1.0
        self.ends = True  # the game, every time so far
        self.known: tuple[_Node, Value] | None = None  # where it leads, if that is always the same


class _Node:
    """All the positions that look alike to the seat on turn."""

    __slots__ = ("edges", "last_simulation", "seat", "untried", "visits")

    def __init__(self, seat: int, moves: Sequence[Move]) -> None:
        self.seat = seat
        self.untried = list(moves)  # the table has yet to say which it takes
        self.edges: list[_Edge] = []
        self.visits = self.last_simulation = 0


class _OutOfTime(Exception):
    pass


class _Search:
    def __init__(
        self, referee: Referee, evaluate: Evaluate | None, rng: Random, deadline: float
    ) -> None:
        self._referee, self._evaluate, self._rng, self._deadline = referee, evaluate, rng, deadline
        self._step = referee.stepper.step
        self._sees_all = referee.rules.view is None
        self._is_certain = self._sees_all and not referee.stepper.planner.program.weighted_rows
        self._nodes: dict[object, _Node] = {}
        self._lowest = [math.inf] * referee.rules.players
        self._highest = [-math.inf] * referee.rules.players

    def best(self, view: Any, moves: Sequence[Move], simulations: float) -> Move:
        referee, count = self._referee, 0
        first = referee.imagined(view, self._rng)
        seat = referee.seat(first)
        root = self._nodes[self._key(first)] = _Node(seat, moves)
        try:
            while count < simulations and time.monotonic() < self._deadline:
                count += 1
                value = first if self._is_certain else referee.imagined(view, self._rng)
                self._simulate(root, value, count)
        except _OutOfTime:
            pass
        tried = [edge for edge in root.edges if edge.visits]
        if not tried:
            return self._rng.choice(moves)
        most = max(edge.visits for edge in tried)

        def merit(edge: _Edge) -> tuple[bool, int, float]:
            mean = edge.mean
            is_the_best_there_is = (
                math.isclose(mean, self._highest[seat]) and 2 * edge.visits >= most
            )
            return edge.ends and is_the_best_there_is, edge.visits, mean

        return max(tried, key=merit).move

    def _simulate(self, root: _Node, value: Value, number: int) -> None:
        path: list[tuple[_Node, _Edge]] = []
        node: _Node | None = root
        # In a loop the statistics would not change, so from a second visit on it plays at random.
        while node is not None and node.last_simulation != number:
            node.last_simulation = number
            edge, after = self._try_one(node, value) if node.untried else (None, None)
            if edge is None and not node.edges:
                break
            edge = edge or self._most_hopeful(node)
            path.append((node, edge))
            if edge.known is not None:
                node, value = edge.known
                continue
            after = after or self._take(edge.move, value)
            edge.ends = edge.ends and after[0].done
            node, value = self._next_node(after)
            if self._is_certain and node is not None and value is after:
                edge.known = node, value
        scores = self._outcome(value)
        for seat, score in enumerate(scores):
            if score < self._lowest[seat]:
                self._lowest[seat] = score
            if score > self._highest[seat]:
                self._highest[seat] = score
        for node, edge in path:
            node.visits += 1
            edge.visits += 1
            edge.mean += (scores[node.seat] - edge.mean) / edge.visits
            edge.doubt = edge.visits**-0.5

    def _try_one(self, node: _Node, value: Value) -> tuple[_Edge | None, Value | None]:
        move, after = self._any_legal(value, node.untried)
        if move is None:
            return None, None
        node.edges.append(edge := _Edge(move))
        return edge, after

    def _most_hopeful(self, node: _Node) -> _Edge:
        spread = self._highest[node.seat] - self._lowest[node.seat] or 1
        reach = _CURIOSITY * spread * math.sqrt(math.log(node.visits + 1))
        best, edge = -math.inf, node.edges[0]
        for each in node.edges:
            hope = each.mean + reach * each.doubt
            if hope > best:
                best, edge = hope, each
        return edge

    def _take(self, move: Move, value: Value) -> Value:
        after = self._step(value, move[0], move[1])
        if after is None:
            raise ValueError(
                f"{move!r} is refused in {as_snapshot(value)!r}, but legal in another snapshot "
                "with the same view; the view must tell the legal moves, as game.check() tests"
            )
        return after

    def _key(self, value: Value) -> object:
        if self._sees_all:
            return without_luck(value)
        return (seat := self._referee.seat(value)), self._referee.view(value, seat)

    def _next_node(self, value: Value) -> tuple[_Node | None, Value]:
        """Play luck up to a seat's turn. A node that is new has its first visit from a playout."""
        referee = self._referee
        for _ in range(MOST_MOVES_IN_A_SIMULATION):
            moves = referee.moves(value)
            if not is_lucks(moves):
                break
            value = referee.after(value, lucks_move(moves, self._rng)) or value
        if not moves or is_lucks(moves):
            return None, value
        node = self._nodes.get(key := self._key(value))
        if node is None:
            self._nodes[key] = _Node(referee.seat(value), moves)
        return node, value

    def _outcome(self, value: Value) -> list[float]:
        referee, step, random = self._referee, self._step, self._rng.random
        if self._evaluate is not None and referee.moves(value):
            return referee.checked_scores(self._evaluate, value)
        for count in range(1, MOST_MOVES_IN_A_SIMULATION):
            moves, after = referee.moves(value), None
            if moves and moves[0][2] is not None:
                after = referee.after(value, lucks_move(moves, self._rng))
            elif moves:
                move = moves[int(random() * len(moves))]
                after = step(value, move[0], move[1]) or self._any_legal(value, list(moves))[1]
            if after is None:
                return referee.scores(value)
            value = after
            if not count % 16 and time.monotonic() > self._deadline:
                raise _OutOfTime
        return [0.0] * referee.rules.players  # as in `solve`, endless play scores 0

    def _any_legal(self, value: Value, left: list[Move]) -> tuple[Move | None, Value | None]:
        """Take moves out of `left` at random, until the table takes one."""
        while left:
            move = left.pop(int(self._rng.random() * len(left)))
            if (after := self._step(value, move[0], move[1])) is not None:
                return move, after
        return None, None
