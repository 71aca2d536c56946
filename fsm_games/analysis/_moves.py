"""Moves, and the rules for who makes them."""

import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from .._engine.machine import Machine
from .._engine.memory import PICOSECONDS
from .._engine.position import Situation, Snapshot
from .._engine.stepper import Stepper
from .._table.forms import TICK
from .._table.names import Name

Number = int | float | Fraction


class Move(NamedTuple):
    """An event that can come next. With a `chance`, luck picks it; without, a player does."""

    trigger: Name
    payload: Any = None
    chance: Number | None = None

    def __repr__(self) -> str:
        payload = "" if self.payload is None else f", {self.payload!r}"
        chance = "" if self.chance is None else f", chance={self.chance!r}"
        return f"Move({self.trigger!r}{payload}{chance})"


Moves = Callable[[Snapshot[Any]], Iterable[Move]]


def plain_moves(snapshot: Snapshot[Any]) -> list[Move]:
    """Each trigger with no payload, and waiting for the next timeout."""
    engine, memory = snapshot._machine._engine, snapshot._memory
    triggers = list(engine.accepted_triggers(snapshot._lanes))
    if engine.deferrable:
        deferred = engine.deferred_triggers(snapshot._lanes, memory.stacks)
        declared = engine.chart.triggers
        triggers += [declared[key] for key in sorted(deferred) if declared[key] not in triggers]
    moves = [Move(trigger) for trigger in triggers]
    if memory.timers:
        moves.append(Move(TICK, memory.timers[0].due / PICOSECONDS))
    return moves


class Game:
    """A machine with the moves that are open in each of its snapshots."""

    def __init__(self, machine: Machine[Any], start: Snapshot[Any], moves: Moves | None) -> None:
        self.machine = machine
        self.stepper = Stepper(machine, start)
        self.start = Snapshot(machine, start._situation)
        self._moves = moves or plain_moves
        self._checked: Sequence[Move] = ()

    def moves(self, snapshot: Snapshot[Any]) -> Sequence[Move]:
        """The moves on offer: all of them luck's, or all a player's."""
        if snapshot._lanes[0] in self.machine._endings:
            return ()
        moves = tuple(self._moves(snapshot))
        if moves is self._checked:  # a deck or a die is often one constant tuple
            return moves
        try:
            for move in moves:
                if move.chance is not None:
                    return self._lottery(moves, snapshot)
        except AttributeError:
            raise TypeError(f"moves must yield Move objects, but gave {moves!r:.200}") from None
        self._checked = moves
        return moves

    def _lottery(self, moves: Sequence[Move], snapshot: Snapshot[Any]) -> Sequence[Move]:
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
        self._checked = moves
        return moves

    def after(self, snapshot: Snapshot[Any], move: Move) -> Situation | None:
        """Where a move leads, or None for a player's move that the table refuses."""
        situation = self.stepper.step(snapshot, move.trigger, move.payload)
        if situation is None and move.chance is not None:
            return self.refused_luck(snapshot, move)
        return situation

    def refused_luck(self, snapshot: Snapshot[Any], move: Move) -> Situation:
        """Luck that the guards refuse changes nothing, as in `Machine.step`."""
        self.stepper.raise_if_invalid(move.trigger)
        return snapshot._situation
