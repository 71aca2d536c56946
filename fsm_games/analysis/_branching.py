"""A game whose table has weights or stopwatches, as `explore` and `solve` see it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any

from .._core.errors import LimitError
from .._core.program import Program
from .._core.step.memory import Memory, with_each_timer
from .._core.step.run import Value
from .._core.timers.stopwatch import Stopwatch
from .._core.timers.timer import Running, Timer
from .._runtime.pure_step import Stepper
from .._runtime.snapshot import Snapshot, value_for
from .._table.chart import Kind, Node
from .._table.forms import ALWAYS, seconds_of
from ._draws import Draws, Picks
from ._moves import Endless, GameTree, Move, Moves, without_random_state

_MOST_READINGS = 500  # of a stopwatch that no timeout ends, before it counts as endless


class Lottery(tuple[tuple[Fraction, Value], ...]):
    """A chance node for `solve`: a move has been made, and its draw has yet to fall."""


class _Drawn(Move):
    """A move together with one way in which its draws can fall."""

    picks: Picks = ()
    leads_to: Any = None  # if that is known without a step


def game_of(
    stepper: Stepper, start: Snapshot, moves: Moves | None, with_chances: bool = False
) -> GameTree:
    program = stepper.planner.program
    if program.is_random or program.timed_states:
        return _BranchingGame(stepper, start, moves, with_chances)
    return GameTree(stepper, start, moves)


class _BranchingGame(GameTree):
    is_plain = False

    def __init__(
        self, stepper: Stepper, start: Snapshot, moves: Moves | None, with_chances: bool
    ) -> None:
        program = stepper.planner.program
        self._draws, self._with_chances = Draws(stepper), with_chances
        self._essence = essence_for(program)
        self._readings: dict[str, set[int]] = {
            node.key: set() for node in unbounded_states(program)
        }
        super().__init__(stepper, start, moves)
        given = value_for(stepper.planner, start)
        settlings = list(self._draws.outcomes(partial(stepper.settled, given)))
        self.start = self._essence(given if len(settlings) > 1 else self.start)

    def moves(self, value: Any) -> Sequence[Move]:
        if type(value) is Lottery:
            return [_leading(Move(ALWAYS, None, chance), after) for chance, after in value]
        if value[0].is_unsettled:  # the start, before the draw among its always() rows
            moves = list(self._branches(value, Move(ALWAYS)))
            return self.moves(moves[0].leads_to) if self._with_chances else moves
        self._require_an_end(value[2])
        return [each for move in super().moves(value) for each in self._branches(value, move)]

    def _branches(self, value: Value, move: Move) -> Iterator[_Drawn]:
        outcomes = self._draws.outcomes(partial(self._step, value, move))
        if not self._with_chances:
            for picks, _, _ in outcomes:
                drawn = _Drawn(*move)
                drawn.picks = picks
                yield drawn
            return
        chances: dict[Any, Fraction] = defaultdict(Fraction)
        for _, chance, after in outcomes:
            chances[after] += chance
        is_sure = len(chances) == 1 and not value[0].is_unsettled
        lottery = Lottery((chance, after) for after, chance in chances.items())
        if (leads_to := next(iter(chances)) if is_sure else lottery) is not None:
            yield _leading(move, leads_to)

    def after(self, value: Value, move: Any) -> Value | None:
        if move.leads_to is not None:
            return move.leads_to  # type: ignore[no-any-return]
        return self._draws.falling_on(move.picks, partial(self._step, value, move))

    def _step(self, value: Value, move: Move) -> Value | None:
        after = self.stepper.settled(value) if value[0].is_unsettled else super().after(value, move)
        return after and self._essence(after)

    def _require_an_end(self, memory: Memory) -> None:
        for due, timer in memory.timers:
            if type(timer) is Stopwatch and timer.state in self._readings:
                self._readings[timer.state].add(due)
                if len(self._readings[timer.state]) > _MOST_READINGS:
                    raise endless_stopwatch(timer.state)


def _leading(move: Move, leads_to: object) -> _Drawn:
    drawn = _Drawn(*move)
    drawn.leads_to = leads_to
    return drawn


def deciding_states(program: Program) -> set[Node]:
    """Return the states whose stopwatch a guard or an update reads."""
    rows = program.chart.transitions if program.timed_states else ()
    return {each.source for each in rows if program.decides_by_elapsed(each.row)}


def unbounded_states(program: Program) -> list[Node]:
    """The deciding states that no timeout is sure to end."""

    def ends(around: Node, node: Node) -> bool:
        def leaves(each: Any) -> bool:
            return bool(
                each.kind is Kind.POP
                or (each.kind not in (Kind.STAY, Kind.PUSH) and each.scope.covers(node))
            )

        timeouts = [each for each in around.transitions if seconds_of(each.trigger) is not None]
        return any(
            not last.guarded
            and all(leaves(each) for each in timeouts[: index + 1] if each.trigger == last.trigger)
            for index, last in enumerate(timeouts)
        )

    deciding = sorted(deciding_states(program), key=lambda node: node.order)
    return [node for node in deciding if not any(ends(around, node) for around in node.path)]


def endless_stopwatch(state: str) -> LimitError:
    return Endless(
        f"a row of {state!r} reads elapsed, and no timeout is sure to end that state, so the "
        "snapshots are endless; give it a fixed, unguarded timeout that leaves it, or replace the "
        "guard by a child state that a timeout leads to"
    )


@lru_cache(maxsize=8)
def essence_for(program: Program) -> Callable[[Value], Value]:
    """A function that takes out of a value what decides nothing: random state, idle stopwatches."""
    idle = {node.key for node in program.timed_states - deciding_states(program)}

    def reset(due: int, timer: Timer) -> Running:
        return timer.length if type(timer) is Stopwatch and timer.state in idle else due, timer

    def essence(value: Value) -> Value:
        configuration, data, memory = value
        return without_random_state(
            (configuration, data, with_each_timer(memory, reset) if idle else memory)
        )

    return essence
