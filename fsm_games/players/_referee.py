"""The rules of a game with seats, over bare values. Each thread needs a referee of its own."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from random import Random
from typing import Any, NamedTuple, cast
from weakref import ref

from .._core.errors import LimitError, add_note
from .._core.keep.captured import as_data, hold
from .._core.keep.originals import holding_on_to_originals
from .._core.step.run import Value
from .._runtime.machine import Machine, planners_of
from .._runtime.pure_step import Stepper
from .._runtime.snapshot import Snapshot, as_snapshot, value_for
from ..analysis._moves import (
    GameTree,
    Move,
    Number,
    Start,
    index_of,
    reseeded,
    without_random_state,
)
from ..analysis._playing import DEFAULT_MOVE_LIMIT, chance_move

Bot = Callable[[Any, list[Move], Random], Move]
_MOST_MOVES_SHOWN = 200


class Rules(NamedTuple):
    machine: Machine
    start: Start[Any]
    moves: Callable[..., Iterable[Move]] | None
    players: int
    turn: Callable[[Snapshot], int | Iterable[int]]
    scores: Callable[[Snapshot], Sequence[Number]]
    view: Callable[[Snapshot, int], Any] | None
    imagine: Callable[[Any, Random], Snapshot] | None
    has_moves_by_seat: bool  # `moves` takes the seat too


class Referee(GameTree):
    def __init__(self, rules: Rules) -> None:
        moves = self._first_moves if rules.has_moves_by_seat else rules.moves
        super().__init__(Stepper(planners_of(rules.machine).pure), rules.start, moves)
        self.rules = rules
        self.keeping_of_views = self.stepper.planner.program.keeping.of_a_view

    def _first_moves(self, snapshot: Snapshot) -> Iterable[Move]:
        """Return the moves of the lowest seat on turn; or with nobody on turn, chance moves."""
        assert self.rules.moves is not None
        seats = self._seats(snapshot)
        moves = list(self.rules.moves(snapshot, seats[0] if seats else None))
        return moves if seats or are_chance_moves(moves) else ()

    def value_of(self, snapshot: Snapshot) -> Value:
        return self.stepper.settled(value_for(self.stepper.planner, snapshot))

    def legal_by_seat(self, value: Value) -> Iterator[tuple[int | None, list[Move]]]:
        """Each seat that can move, lowest first, with its moves. None stands for chance."""
        moves = self.moves(value)
        if are_chance_moves(moves):
            yield None, list(moves)
        elif self.rules.moves is not None and self.rules.has_moves_by_seat:
            for seat in () if value[0].done else self.seats(value):
                if legal := self._taken(value, self.rules.moves(self.stepper.glance(value), seat)):
                    yield seat, legal
        elif legal := self._taken(value, moves):
            yield self.seat(value), legal

    def _taken(self, value: Value, moves: Iterable[Move]) -> list[Move]:
        return [move for move in moves if self.is_legal(value, move)]

    def legal(self, value: Value, seat: int | None = None) -> list[Move]:
        """With no `seat`, the moves of all who are on turn."""
        by_seat = self.legal_by_seat(value)
        return [move for each, moves in by_seat if seat in (None, each) for move in moves]

    def seats(self, value: Value) -> list[int]:
        return self._seats(self.stepper.glance(value))

    def _seats(self, snapshot: Snapshot) -> list[int]:
        given = self.rules.turn(snapshot)
        seats = sorted(given) if isinstance(given, Iterable) else [given]
        if not all(seat in range(self.rules.players) for seat in seats):
            cause = f"seats count from 0 to {self.rules.players - 1}"
        elif len(seats) != 1 and not self.rules.has_moves_by_seat:
            cause = "for several seats at once, moves must take the seat: moves(snapshot, seat)"
        else:
            return seats
        raise ValueError(f"turn gave {given!r} in {snapshot!r}; {cause}")

    def seat(self, value: Value) -> int:
        """The lowest that is on turn."""
        given = self.rules.turn(self.stepper.glance(value))
        is_plain = type(given) is int and 0 <= given < self.rules.players
        return cast(int, given) if is_plain else self.seats(value)[0]

    def captured_view(self, value: Value, seat: int) -> Any:
        """A view as a snapshot would hold it, so that it hashes and cannot be changed.

        Not even the game's own `view` sees the random state, so it cannot give that away.
        """
        value = without_random_state(value)
        if self.rules.view is None:
            return as_snapshot(self.stepper.captured(value))
        if not self.stepper.is_own(value):
            return hold(self.rules.view(as_snapshot(value), seat), self.keeping_of_views)
        lent: Any = self.stepper.glance(value)
        seen, is_kept = self.rules.view(lent, seat), ref(lent)
        del lent
        if (lent := is_kept()) is not None:  # the view is the snapshot, or holds it
            lent.detach()
        return hold(seen, self.keeping_of_views)

    def view(self, value: Value, seat: int) -> Any:
        return as_data(self.captured_view(value, seat))

    def imagined(self, captured_view: Any, rng: Random) -> Value:
        view = as_data(captured_view)
        snapshot = view if self.rules.imagine is None else self.rules.imagine(view, rng)
        return self.stepper.settled(reseeded(value_for(self.stepper.planner, snapshot), rng))

    def scores(self, end: Value) -> list[float]:
        return self.checked_scores(self.rules.scores, end)

    def checked_scores(
        self, score: Callable[[Snapshot], Sequence[Number]], value: Value
    ) -> list[float]:
        given = score(self.stepper.glance(value))
        try:
            scores = list(map(float, given))
        except (TypeError, ValueError):
            scores = []
        if len(scores) != self.rules.players or not all(map(math.isfinite, scores)):
            cause = f"a finite number is needed for each of the {self.rules.players} seats"
            raise ValueError(f"the scores are {given!r:.100} in {as_snapshot(value)!r}; {cause}")
        return scores

    def play(
        self,
        value: Value,
        bots: Sequence[Bot | None],
        rng: Random,
        make: Callable[[Value, Move], Value | None] | None = None,
    ) -> tuple[Value, list[Move]]:
        """Play to the end, or to a seat with no bot. Return where that is, and the moves made.

        `make` carries a move out; by default it is a pure step.
        """
        if len(bots) != self.rules.players:
            raise ValueError(f"the game has {self.rules.players} seats, not {len(bots)}")
        # Each has its own, so that no bot can read or bend the dice, or another's choices.
        rngs = [Random(rng.getrandbits(64)) for _ in bots]
        made: list[Move] = []
        try:
            while (move := self._next_move(value, bots, rng, rngs)) is not None:
                if len(made) >= DEFAULT_MOVE_LIMIT:
                    raise LimitError(f"a game took more than {DEFAULT_MOVE_LIMIT:,} moves")
                made.append(move)
                value = (make or self.after)(value, move) or value
        except _Foul as foul:
            raise ValueError(f"{foul}. {moves_so_far(made)}") from None
        except Exception as error:
            add_note(error, moves_so_far(made))
            raise
        return value, made

    def _next_move(
        self, value: Value, bots: Sequence[Bot | None], rng: Random, rngs: list[Random]
    ) -> Move | None:
        is_waiting = False
        for seat, legal in self.legal_by_seat(value):
            if seat is None:
                return chance_move(legal, rng)
            if (bot := bots[seat]) is None:
                is_waiting = True
                continue
            with holding_on_to_originals():
                move = bot(self.view(value, seat), list(legal), rngs[seat])
            if (index := index_of(move, legal)) is None:
                cause = f"which is not legal in {as_snapshot(value)!r}; it had {legal!r:.300}"
                raise _Foul(f"the bot in seat {seat} chose {move!r}, {cause}")
            return legal[index]
        if not is_waiting and self.is_stuck(value):
            raise _Foul(f"the game is stuck in {as_snapshot(value)!r}: no move is legal there")
        return None


class _Foul(ValueError):
    pass


def are_chance_moves(moves: Sequence[Move]) -> bool:
    return bool(moves) and moves[0].chance is not None


def moves_so_far(made: Sequence[Move]) -> str:
    shown = ", ".join(repr(move._replace(chance=None)) for move in made[-_MOST_MOVES_SHOWN:])
    left_out = f"{len(made) - _MOST_MOVES_SHOWN:,} and then " * (len(made) > _MOST_MOVES_SHOWN)
    return f"The moves so far: {left_out}{shown or 'none'}"
