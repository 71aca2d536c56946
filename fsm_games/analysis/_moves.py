"""Moves, and the rules for who makes them."""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from .._core.memory import PICOSECONDS
from .._core.run import Value
from .._runtime.snapshot import Snapshot, value_for, value_of
from .._runtime.stepper import Stepper
from .._table.forms import TICK

Number = int | float | Fraction


class Move(NamedTuple):
    """An event that can come next. With a `chance`, luck picks it; without, a player does."""

    trigger: Any
    payload: Any = None
    chance: Number | None = None

    def __repr__(self) -> str:
        payload = "" if self.payload is None else f", {self.payload!r}"
        chance = "" if self.chance is None else f", chance={self.chance!r}"
        return f"Move({self.trigger!r}{payload}{chance})"


Moves = Callable[[Snapshot[Any]], Iterable[Move]]


def plain_moves(snapshot: Snapshot[Any]) -> list[Move]:
    """Each trigger with no payload, and waiting for the next timeout."""
    configuration, _, memory = value_of(snapshot)
    program = configuration.planner.program
    triggers = list(program.accepted_triggers(configuration.leaves))
    if program.deferrable:
        deferred = program.deferred_triggers(configuration.leaves, memory.stacks)
        declared = program.chart.triggers
        triggers += [declared[key] for key in sorted(deferred) if declared[key] not in triggers]
    moves = [Move(trigger) for trigger in triggers]
    if memory.timers:
        moves.append(Move(TICK, memory.timers[0].due / PICOSECONDS))
    return moves


class Game:
    """A machine with the moves that are open in each of its snapshots."""

    def __init__(self, stepper: Stepper, start: Snapshot[Any], moves: Moves | None) -> None:
        self.stepper = stepper
        self.start = stepper.settled(value_for(stepper.planner, start))
        self._moves = moves or plain_moves
        # A deck or a die is often a constant, which need not be checked again.
        self._choice: Sequence[Move] = ()
        self._lottery: Sequence[Move] = ()

    def moves(self, value: Value) -> Sequence[Move]:
        """The moves on offer: all of them luck's, or all a player's."""
        if value[0].done:
            return ()
        moves = tuple(self._moves(Snapshot(value)))
        if moves is self._choice:
            return moves
        if len(moves) == len(self._lottery) and all(map(operator.is_, moves, self._lottery)):
            return self._lottery
        try:
            for move in moves:
                if move.chance is not None:
                    return self._checked_lottery(moves, Snapshot(value))
        except AttributeError:
            raise TypeError(f"moves must yield Move objects, but gave {moves!r:.200}") from None
        self._choice = moves
        return moves

    def _checked_lottery(self, moves: Sequence[Move], snapshot: Snapshot[Any]) -> Sequence[Move]:
        chances = [move.chance for move in moves if move.chance is not None]
        if len(chances) < len(moves):
            raise ValueError(f"moves with a chance are mixed with a player's moves in {snapshot!r}")
        if min(chances) < 0:
            raise ValueError(f"a chance is negative, {min(chances)}, in {snapshot!r}")
        total = sum(chances)
        if not (math.isclose(total, 1) if isinstance(total, float) else total == 1):
            raise ValueError(f"the chances sum to {total}, not 1, in {snapshot!r}")
        if not all(chances):
            return [move for move in moves if move.chance]
        self._lottery = moves
        return moves

    def after(self, value: Value, move: Move) -> Value | None:
        """Where a move leads, or None for a player's move that the table refuses."""
        return self.stepper.step(value, move.trigger, move.payload) or self.refused(value, move)

    def refused(self, value: Value, move: Move) -> Value | None:
        """Luck that the guards refuse changes nothing, as in `Machine.step`."""
        if move.chance is None:
            return None
        self.stepper.raise_if_invalid(value, move.trigger, move.payload)
        return value
