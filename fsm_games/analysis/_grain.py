"""The moves that `explore` makes by itself, and the grain of time on which it makes them."""

import math
from collections.abc import Iterable
from fractions import Fraction

from .._core.memory import PICOSECONDS, SLACK, to_picoseconds
from .._core.program import Program
from .._core.run import Value
from .._runtime.snapshot import Snapshot, value_of
from .._table.chart import Node
from .._table.forms import TICK
from ._moves import Move, plain_moves


class Grain:
    """It matters when an event comes only if it starts a timer while another is running."""

    def __init__(self, program: Program, dt: float | None) -> None:
        if dt is not None and to_picoseconds(dt) <= SLACK:
            raise ValueError(f"dt must be more than a microsecond, not {dt!r}")
        self._is_given = dt is not None
        self.dt = dt
        timers = program.microsteps.timers
        self._most_at_once, self._overlapping = 0, set[str]()
        if timers:
            self._find_overlaps(program)
        self._lengths = {t.length for n in timers if n.key in self._overlapping for t in timers[n]}
        self._choose()

    def _find_overlaps(self, program: Program) -> None:
        chart, timers = program.chart, program.microsteps.timers
        inside: dict[Node, int] = {}  # the most timed states that can be active in a state at once
        for node in reversed(chart.states):
            below = [inside[child] for child in node.children] or [0]
            inside[node] = (node in timers) + (sum(below) if node.parallel else max(below))
        self._most_at_once = inside[chart.root]
        for node in timers:
            beside = (
                each in timers or (each.parallel and inside[each] > inside[each.child_toward(node)])
                for each in node.path[:-1]
            )
            if inside[node] > 1 or any(beside):
                self._overlapping.add(node.key)

    def _choose(self) -> None:
        """Divide what all the lengths have in common, so that each timer can start out of step."""
        seconds = [_as_typed(length) for length in self._lengths if length > SLACK]
        if seconds and not self._is_given:
            denominator = math.lcm(*(each.denominator for each in seconds))
            common = Fraction(math.gcd(*(int(each * denominator) for each in seconds)), denominator)
            parts = 2 ** math.ceil(math.log2(self._most_at_once))
            self.dt = max(float(common / parts), 2 * SLACK / PICOSECONDS)

    def learn_from(self, values: Iterable[Value]) -> bool:
        """Take in lengths that were read from the data. Tell whether the grain has changed."""
        if -1 not in self._lengths:
            return False
        timers = (timer for _, _, memory in values for timer in memory.timers)
        self._lengths |= {timer.length for timer in timers if timer.state in self._overlapping}
        before = self.dt
        self._choose()
        return self.dt != before

    def moves(self, snapshot: Snapshot[object]) -> list[Move]:
        configuration, _, memory = value_of(snapshot)
        moves, timers = plain_moves(snapshot), memory.timers
        matters = self._is_given or any(timer.state in self._overlapping for timer in timers)
        if self.dt is not None and timers and matters:
            if to_picoseconds(self.dt) < timers[0].due - SLACK:
                moves.append(Move(TICK, self.dt))
        elif configuration.ticks and self._is_given:
            moves.append(Move(TICK, self.dt))
        if configuration.ticks and not self._is_given:
            moves.append(Move(TICK, 0))  # any number of frames fit before the next timeout
        return moves


def _as_typed(picoseconds: int) -> Fraction:
    """A third of a second is a third, and not 0.333333333333."""
    exact = Fraction(picoseconds, PICOSECONDS)
    simple = exact.limit_denominator(10_000)
    return simple if abs(simple - exact) * PICOSECONDS <= 1 else exact
