"""The moves that `explore` makes by itself, and the grain of time on which it makes them."""

import ast
import math
from collections.abc import Container, Iterable
from fractions import Fraction

from ..._core.callbacks.callback import Callback
from ..._core.program import Program
from ..._core.step.memory import first_due
from ..._core.step.run import Value
from ..._core.timers.buffer import buffered
from ..._core.timers.timeout import timeouts_of
from ..._core.timers.timer import PICOSECONDS, SLACK, to_picoseconds
from ..._runtime.snapshot import Snapshot, value_of
from ..._table.chart import Node
from ..._table.expressions import parse
from ..._table.forms import TICK
from .._branching import deciding_states, endless_stopwatch, unbounded_states
from .._moves import Move, plain_moves


class Grain:
    """Decides whether the moment of an event matters: if it starts a timer beside another."""

    def __init__(self, program: Program, dt: float | None) -> None:
        if dt is not None and to_picoseconds(dt) <= SLACK:
            raise ValueError(f"dt must be more than a microsecond, not {dt!r}")
        self._is_given = dt is not None
        self.dt = dt
        for node in unbounded_states(program):
            raise endless_stopwatch(node.key)
        timers = {node: each for node in program.microsteps.timers if (each := timeouts_of(node))}
        self._most_at_once, self._overlapping = 0, set[str]()
        self._lengths: set[int | None] = set()  # None for any that is in the data
        if timers:
            self._find_overlaps(program, timers)
        self._add_other_clocks(program)
        overlapping = (t for node in timers if node.key in self._overlapping for t in timers[node])
        self._lengths |= {None if timer.expression else timer.length for timer in overlapping}
        self._choose()

    def _add_other_clocks(self, program: Program) -> None:
        """Cooldowns, buffers and stopwatches that rows read may run beside any timer."""
        cooldowns, deciding = program.cooldowns.guards.values(), deciding_states(program)
        self._lengths |= {each.length for each in cooldowns}
        self._lengths.update(*(lengths.values() for lengths in program.buffers.values()))
        self._lengths.update(*(each or () for each in _thresholds(program)))
        buffers = {trigger for lengths in program.buffers.values() for trigger in lengths}
        if others := len({each.trigger for each in cooldowns}) + len(buffers) + len(deciding):
            self._most_at_once += others
            self._overlapping = set(program.chart.nodes)

    def _find_overlaps(self, program: Program, timers: Container[Node]) -> None:
        chart = program.chart
        inside: dict[Node, int] = {}  # the most timed states that can be active in a state at once
        for node in reversed(chart.states):
            below = [inside[child] for child in node.children] or [0]
            inside[node] = (node in timers) + (sum(below) if node.parallel else max(below))
        self._most_at_once = inside[chart.root]
        for node in filter(timers.__contains__, chart.states):
            beside = (
                each in timers or (each.parallel and inside[each] > inside[each.child_toward(node)])
                for each in node.path[:-1]
            )
            if inside[node] > 1 or any(beside):
                self._overlapping.add(node.key)

    def _choose(self) -> None:
        """Divide what all the lengths have in common, so that each timer can start out of step."""
        seconds = [_as_typed(length) for length in self._lengths if length and length > SLACK]
        if seconds and not self._is_given:
            denominator = math.lcm(*(each.denominator for each in seconds))
            common = Fraction(math.gcd(*(int(each * denominator) for each in seconds)), denominator)
            parts = 2 ** math.ceil(math.log2(self._most_at_once))
            self.dt = max(float(common / parts), 2 * SLACK / PICOSECONDS)

    def learn_from(self, values: Iterable[Value]) -> bool:
        """Take in lengths that were read from the data. Tell whether the grain has changed."""
        if None not in self._lengths:
            return False
        timers = (t for _, _, memory in values for _, t in memory.timers if t.runs_out)
        self._lengths |= {timer.length for timer in timers if timer.state in self._overlapping}
        before = self.dt
        self._choose()
        return self.dt != before

    def moves(self, snapshot: Snapshot[object]) -> list[Move]:
        configuration, _, memory = value_of(snapshot)
        moves, timers, due = plain_moves(snapshot), memory.timers, first_due(memory)
        matters = self._is_given or any(timer.state in self._overlapping for _, timer in timers)
        if self.dt is not None and due is not None and matters:
            if to_picoseconds(self.dt) < due - SLACK:
                moves.append(Move(TICK, self.dt))
        elif configuration.ticks and self._is_given:
            moves.append(Move(TICK, self.dt))
        if (configuration.ticks or buffered(memory.timers)) and not self._is_given:
            moves.append(Move(TICK, 0))  # any number of frames fit before the next timeout
        return moves


def cannot_see_thresholds(program: Program) -> bool:
    return None in _thresholds(program)


def _thresholds(program: Program) -> list[set[int] | None]:
    """For each guard or update that reads `elapsed`, the numbers that it compares that with."""
    rows = [each.row for node in deciding_states(program) for each in node.transitions]
    reading = (each for each in program.pure_callbacks(rows) if each.reads_elapsed)
    return [_compared_with_elapsed(each.amount or each) for each in reading]


def _compared_with_elapsed(callback: Callback) -> set[int] | None:
    """Return the numbers that `elapsed` is compared with, or None if it has other uses."""
    nodes = list(ast.walk(parse(callback.name, callback.role))) if callback.evaluate else []
    reads, found = sum(isinstance(n, ast.Name) and n.id == "elapsed" for n in nodes), set[int]()
    for sides in ((n.left, *n.comparators) for n in nodes if isinstance(n, ast.Compare)):
        numbers = [each.value for each in sides if isinstance(each, ast.Constant)]
        if len(numbers) == len(sides) - 1 and "elapsed" in map(ast.unparse, sides):
            found |= {to_picoseconds(n) for n in numbers if isinstance(n, int | float)}
            reads -= 1
    return None if reads or not nodes else found


def _as_typed(picoseconds: int) -> Fraction:
    """A third of a second is a third, and not 0.333333333333."""
    exact = Fraction(picoseconds, PICOSECONDS)
    simple = exact.limit_denominator(10_000)
    return simple if abs(simple - exact) * PICOSECONDS <= 1 else exact
