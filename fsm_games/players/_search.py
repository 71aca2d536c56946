"""Monte Carlo tree search over what each seat can see.

A seat learns only in worlds that are imagined from its own view. If it learnt in the searcher's, it
would come to play as though it saw the searcher's hand (Goodman, "Re-determinizing Information Set
MCTS in Hanabi", 2019).
"""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from random import Random
from typing import Any

from .._core.keep.captured import hold
from .._core.step.run import Value
from .._runtime.snapshot import Snapshot, as_snapshot
from ..analysis._moves import Move, Number, without_random_state
from ..analysis._playing import chance_move
from ._move_keys import MoveKey, keys_of
from ._referee import Referee, are_chance_moves

_CURIOSITY = 1.0  # how far a seldom tried move may be overrated, in ranges of the scores
_MOST_LESSONS = 3  # for other seats, after each simulation
MOST_MOVES_IN_A_SIMULATION = 2_000

Evaluate = Callable[[Snapshot], Sequence[Number]]


class _Edge:
    __slots__ = ("doubt", "ends", "known", "mean", "move", "visits")

    def __init__(self, move: Move | MoveKey) -> None:
        self.move = move
        self.visits, self.mean, self.doubt = 0, 0.0, 1.0
        self.ends = True  # the game, every time so far
        # Where it leads, if that is always the same. An object must still be played there.
        self.known: tuple[_Node, Value | None] | None = None


class _Node:
    """All the positions that look alike to the seat on turn."""

    __slots__ = ("edges", "last_simulation", "seat", "untried", "view", "visits")

    def __init__(self, seat: int, moves: Sequence[Move], view: Any = None) -> None:
        self.seat = seat
        self.view = view
        self.untried = keys_of(moves)  # the table has yet to say which it takes
        self.edges: list[_Edge] = []
        self.visits = self.last_simulation = 0


class _OutOfTime(Exception):
    pass


class TreeSearch:
    def __init__(
        self, referee: Referee, evaluate: Evaluate | None, rng: Random, deadline: float
    ) -> None:
        self._referee, self._evaluate, self._rng, self._deadline = referee, evaluate, rng, deadline
        self._step = referee.stepper.step
        self._sees_all = referee.rules.view is None
        # Whether a move that draws no random number always leads to the same position.
        self._is_repeatable = self._sees_all
        self._simulations = 0
        self._nodes: dict[object, _Node] = {}
        self._lowest = [math.inf] * referee.rules.players
        self._highest = [-math.inf] * referee.rules.players

    def best(self, view: object, moves: Sequence[Move], simulations: float) -> Move:
        referee, count, view = self._referee, 0, hold(view, self._referee.keeping_of_views)
        first = referee.imagined(view, self._rng)
        seat = self._seat_of(view, moves, first)
        root = self._root = self._nodes[self._key(first, seat)] = _Node(seat, moves, view)
        with referee.stepper.searching(first) as what_if, suppress(_OutOfTime):
            self._is_repeatable &= not what_if.reach.dice
            is_certain = self._is_repeatable and first[2].random_state is None
            while count < simulations and time.monotonic() < self._deadline:
                count += 1
                others = self._simulate(root, first if is_certain else None)
                if count == 1:  # to fail early; the end is checked too
                    what_if.check()
                for _ in range(_MOST_LESSONS):
                    if not others:
                        break
                    others = self._simulate(self._rng.choice(others), None)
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

        best = max(tried, key=merit).move
        return best if isinstance(best, Move) else moves[keys_of(moves).index(best)]

    def _seat_of(self, view: object, moves: Sequence[Move], value: Value) -> int:
        """A bot is not told its seat. Of those on turn, it is the one with its view and moves."""
        referee = self._referee
        seats = referee.seats(value)
        if len(seats) > 1 and not self._sees_all:
            seats = [seat for seat in seats if referee.captured_view(value, seat) == view] or seats
        if len(seats) > 1:
            seats = [
                seat for seat in seats if keys_of(moves)[0] in keys_of(referee.legal(value, seat))
            ] or seats
        return seats[0]

    def _simulate(self, root: _Node, given: Value | None) -> list[_Node]:
        """Play once from a world that fits the root's view. Return the other seats' nodes met."""
        value = self._referee.stepper.own(given or self._referee.imagined(root.view, self._rng))
        path: list[tuple[_Node, _Edge]] = []
        others: list[_Node] = []
        node: _Node | None = root
        number = self._simulations = self._simulations + 1
        # In a loop the statistics would not change, so from a second visit on it plays at random.
        while node is not None and node.last_simulation != number:
            node.last_simulation = number
            if not self._sees_all and node.seat != root.seat:
                others.append(node)
                if node.untried or not node.visits:
                    break
                node, value = self._next_node(self._take(node, self._habit(node), value))
                continue
            edge, after = self._try_one(node, value) if node.untried else (None, None)
            if edge is None and not node.edges:
                break
            edge = edge or self._most_hopeful(node)
            path.append((node, edge))
            if edge.known is not None:
                node, value = edge.known[0], edge.known[1] or self._take(node, edge.move, value)
                continue
            after = after or self._take(node, edge.move, value)
            edge.ends = edge.ends and after[0].done
            random_state = value[2].random_state
            is_repeatable = self._is_repeatable and after[2].random_state == random_state
            node, value = self._next_node(after, edge if is_repeatable else None)
            if is_repeatable and random_state is None and node is not None and value is after:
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
        return others

    def _habit(self, node: _Node) -> Move | MoveKey:
        """What a seat would play here. Squaring favours the moves that it has come to prefer."""
        return self._rng.choices(node.edges, [each.visits**2 for each in node.edges])[0].move

    def _try_one(self, node: _Node, value: Value) -> tuple[_Edge | None, Value | None]:
        move, after = self._any_legal(value, node.untried, node)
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

    def _found(self, node: _Node | None, key: Any, value: Value) -> Any:
        """The move of this imagined game that a key stands for, or None if it has no such move."""
        if type(key) is not MoveKey or node is None:
            return key
        referee = self._referee  # the bot was given only legal moves, and other nodes have all
        moves = referee.legal(value, node.seat) if node is self._root else referee.moves(value)
        return next(
            (m for m, its_key in zip(moves, keys_of(moves), strict=True) if its_key == key), None
        )

    def _take(self, node: _Node, key: Move | MoveKey, value: Value) -> Value:
        after = (move := self._found(node, key, value)) and self._step(value, move[0], move[1])
        if after is None:
            raise ValueError(
                f"{move or 'a move'} is refused in {as_snapshot(value)!r}, but legal in another "
                "snapshot with the same view; the view must tell the legal moves, as "
                "game.check() tests"
            )
        return after

    def _key(self, value: Value, seat: int | None = None) -> Any:
        if self._sees_all:
            return without_random_state(self._referee.stepper.captured(value))
        seat = self._referee.seat(value) if seat is None else seat
        return seat, self._referee.captured_view(value, seat)

    def _next_node(self, value: Value, edge: _Edge | None = None) -> tuple[_Node | None, Value]:
        """Play chance moves until a seat is on turn. Its node is None on the first visit."""
        referee, given = self._referee, value
        for _ in range(MOST_MOVES_IN_A_SIMULATION):
            moves = referee.moves(value)
            if not are_chance_moves(moves):
                break
            value = referee.after(value, chance_move(moves, self._rng)) or value
        if not moves or are_chance_moves(moves):
            return None, value
        if edge and value is given and referee.stepper.is_own(value):
            # To compare a whole object with the other positions would cost more than a playout.
            edge.known = _Node(referee.seat(value), moves), None
            return None, value
        node = self._nodes.get(key := self._key(value))
        if node is None:
            self._nodes[key] = _Node(referee.seat(value), moves, None if self._sees_all else key[1])
        return node, value

    def _outcome(self, value: Value) -> list[float]:
        referee, step, random = self._referee, self._step, self._rng.random
        if self._evaluate is not None and referee.moves(value):
            return referee.checked_scores(self._evaluate, value)
        for count in range(1, MOST_MOVES_IN_A_SIMULATION):
            moves, after = referee.moves(value), None
            if moves and moves[0][2] is not None:
                after = referee.after(value, chance_move(moves, self._rng))
            elif moves:
                move = moves[int(random() * len(moves))]
                after = step(value, move[0], move[1]) or self._any_legal(value, list(moves))[1]
            if after is None:
                return referee.scores(value)
            value = after
            if not count % 16 and time.monotonic() > self._deadline:
                raise _OutOfTime
        return [0.0] * referee.rules.players  # as in `solve`, endless play scores 0

    def _any_legal(
        self, value: Value, left: list[Any], node: _Node | None = None
    ) -> tuple[Any, Value | None]:
        """Take moves, or a node's keys, out of `left` at random, until the table takes one."""
        while left:
            key = left.pop(int(self._rng.random() * len(left)))
            move = self._found(node, key, value)
            if move and (after := self._step(value, move[0], move[1])) is not None:
                return key, after
        return None, None
