"""Moves, and the rules for who makes them."""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from random import Random
from typing import Any, NamedTuple

from .._core.errors import LimitError
from .._core.globals.dice import seeded
from .._core.globals.finder import Reachable
from .._core.globals.sharing import NO_CODE, Code
from .._core.globals.what_if import code_in
from .._core.keep.captured import Captured
from .._core.keep.content import Content
from .._core.keep.libraries.numpy import is_a_generator
from .._core.step.memory import BLANK, first_due, with_random_state
from .._core.step.run import Value
from .._core.timers.timer import PICOSECONDS, to_picoseconds
from .._runtime.pure_step import Stepper
from .._runtime.snapshot import Dealt, Snapshot, as_snapshot, value_for, value_of
from .._table.forms import TICK
from .._table.parts import Data

Number = int | float | Fraction


class TooLarge(LimitError):
    """There are too many snapshots. Any other `LimitError` is a fault of the table's own."""


class Endless(TooLarge):
    """The snapshots go on for ever, so no limit would be high enough."""


class Move(NamedTuple):
    """An event that can come next.

    Args:
        trigger: As for `Actor.send`; or `tick()`, to pass time.
        payload: As for `Actor.send`; or for `tick()`, the seconds.
        chance: If it has one, the move is drawn at random. If not, a player picks it.
    """

    trigger: Any
    payload: Any = None
    chance: Number | None = None

    def __repr__(self) -> str:
        payload = "" if self.payload is None else f", {self.payload!r}"
        chance = "" if self.chance is None else f", chance={self.chance!r}"
        return f"Move({self.trigger!r}{payload}{chance})"


Moves = Callable[[Snapshot], Iterable[Move]]
Start = Snapshot[Data] | Callable[[], Snapshot[Data]]


def index_of(move: object, moves: Sequence[Move]) -> int | None:
    """Find a move in a list. Not by `==`: named tuples of two classes may be equal."""
    for index, each in enumerate(moves):
        if each is move:
            return index
    equal = [index for index, each in enumerate(moves) if each == move]
    if len(equal) == 1:
        return equal[0]
    wanted = Content(move, is_exact=True)
    alike = (n for n in equal or range(len(moves)) if Content(moves[n], None, True).is_like(wanted))
    return next(alike, equal[0] if equal else None)


def plain_moves(snapshot: Snapshot) -> list[Move]:
    """The default moves: each trigger with no payload, and a wait for the next timeout."""
    configuration, _, memory = value_of(snapshot)
    program = configuration.program
    triggers = list(program.accepted_triggers(configuration.leaves))
    if program.deferrable:
        leaves, declared = configuration.leaves, program.chart.triggers
        held = (on for on in program.deferrable if program.holds_back(leaves, memory.stacks, on))
        triggers += [declared[key] for key in sorted(held) if declared[key] not in triggers]
    moves = [Move(trigger) for trigger in triggers]
    if (due := first_due(memory)) is not None:
        is_exact = to_picoseconds(due / PICOSECONDS) == due  # or each wait would leave a remainder
        moves.append(Move(TICK, due / PICOSECONDS if is_exact else Fraction(due, PICOSECONDS)))
    return moves


def without_random_state(value: Value) -> Value:
    return (value[0], value[1], with_random_state(value[2], 0)) if value[2].random_state else value


def reseeded(value: Value, rng: Random) -> Value:
    configuration, data, memory = value
    return (
        value
        if memory.random_state is None
        else (configuration, data, with_random_state(memory, rng.getrandbits(64)))
    )


class GameTree:
    """A machine with the moves that are open in each of its snapshots."""

    is_plain = True  # `after` is no more than a step

    def __init__(self, stepper: Stepper, start: Start, moves: Moves | None) -> None:
        self.stepper = stepper
        self._given = start
        self._moves = moves or plain_moves
        # A deck or a die is often a constant, which need not be checked again.
        self._choice: Sequence[Move] = ()
        self._lottery: Sequence[Move] = ()

    @cached_property
    def start(self) -> Value:
        """Where a game starts. If that is a function, an example of what it gives."""
        given = self._given
        modules = self._dice_of(given) if callable(given) else ()
        with seeded(modules, "an example"):
            snapshot = given() if callable(given) else given
        return self.stepper.settled(value_for(self.stepper.planner, snapshot))

    def first(self, rng: Random) -> Value:
        """The start of one game, with a shuffle and a random state of its own."""
        stepper = self.stepper
        if not callable(self._given) and not stepper.planner.program.is_random:
            return self.start
        given = self._given() if callable(self._given) else self._given
        if isinstance(given, Dealt):
            return stepper.start(given.undealt, with_random_state(BLANK, rng.getrandbits(64)))
        return stepper.settled(reseeded(value_for(stepper.planner, given), rng))

    def dice(self, *functions: object) -> set[str]:
        """The modules whose shared generator the rules, or these functions, draw from."""
        code, keeping = code_in(self.start[1]), self.stepper.planner.program.keeping
        functions = (*functions, self._moves, *[self._given] * callable(self._given))
        return keeping.globals.of_the_rules(code).dice | self._dice_of(*functions, code=code)

    def _dice_of(self, *functions: object, code: Code = NO_CODE) -> set[str]:
        reach = Reachable().add_contents(code.classes)
        for function in functions:
            reach.add_callback(function)
        return reach.dice

    def require_fair_dice(self) -> None:
        """Refuse a generator in the data: each game would roll alike, and bots could peek."""
        captured = self.start[1]
        for kind, _, values in captured.capture.mutables if type(captured) is Captured else ():
            if issubclass(kind, Random) or is_a_generator(kind):
                raise ValueError(
                    f"{captured.path_to(values[0])} is a {kind.__name__}, so every game would "
                    "draw the same numbers, and a bot would foresee them; take it out of the "
                    "data, and let the update that draws take rng, as in def deal(self, *, rng)"
                )

    def require_fair_games(self) -> None:
        """Refuse a start that a constructor has shuffled, since each game would have that deal."""
        self.require_fair_dice()
        classes = () if callable(self._given) else code_in(self.start[1]).classes
        if drawn := Reachable().add_constructors(classes).dice:
            raise ValueError(
                f"the data's constructors draw from the module {min(drawn)}, so every game would "
                "begin with the same deal; give a function as the start, as in "
                "start=lambda: machine.initial(Cards())"
            )

    def moves(self, value: Value) -> Sequence[Move]:
        """The moves on offer: all of them chance moves, or all a player's."""
        if value[0].done:
            return ()
        moves = tuple(self._moves(self.stepper.glance(value)))
        if moves is self._choice:
            return moves
        if len(moves) == len(self._lottery) and all(map(operator.is_, moves, self._lottery)):
            return self._lottery
        try:
            for move in moves:
                if move.chance is not None:
                    return self._checked_lottery(moves, as_snapshot(value))
        except AttributeError:
            raise TypeError(f"moves must yield Move objects, but gave {moves!r:.200}") from None
        self._choice = moves
        return moves

    def _checked_lottery(self, moves: Sequence[Move], snapshot: Snapshot) -> Sequence[Move]:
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

    def is_stuck(self, end: Value) -> bool:
        """Tell whether a game with no move left has stopped short of a final state."""
        return not end[0].done and bool(self.stepper.planner.program.endings)

    def after(self, value: Value, move: Move) -> Value | None:
        """Where a move leads, or None for a player's move that the table refuses."""
        return self.stepper.step(value, move.trigger, move.payload) or self.refused(value, move)

    def is_legal(self, value: Value, move: Move) -> bool:
        return self.stepper.takes(value, move.trigger, move.payload)

    def refused(self, value: Value, move: Move) -> Value | None:
        """A chance move that the guards refuse changes nothing, as in `Machine.step`."""
        if move.chance is None:
            return None
        self.stepper.raise_if_invalid(value, move.trigger, move.payload)
        return value
