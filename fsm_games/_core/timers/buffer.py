"""A buffered event rides on a timer of the state that holds it, so it goes when the state does."""

from ..._table.chart import Leaves, Node
from ..program import Program
from ..step.memory import BUFFER, Memory, Timer, with_timers


def buffer_timer(due: int, state: str, trigger: str, length: int, payload: object) -> Timer:
    return Timer(due, BUFFER, state, f"buffer({trigger})", length, payload)


def trigger_of(timer: Timer) -> str:
    return timer.trigger.removeprefix("buffer(")[:-1]


def buffered(memory: Memory) -> list[Timer]:
    """Oldest first."""
    timers = [timer for timer in memory.timers if timer.first_row == BUFFER]
    return sorted(timers, key=lambda timer: timer.due - timer.length) if timers else timers


def holder_of(program: Program, leaves: Leaves, trigger: str) -> Node | None:
    """The innermost active state that buffers this trigger."""
    states = (node for leaf in program.chart.leaves_in(leaves) for node in leaf.path)
    holders = [node for node in states if trigger in program.buffers.get(node, ())]
    return max(holders, key=lambda node: len(node.path), default=None)


def without_buffered(memory: Memory, trigger: str) -> Memory:
    gone = BUFFER, f"buffer({trigger})"
    timers = [timer for timer in memory.timers if (timer.first_row, timer.trigger) != gone]
    return with_timers(memory, tuple(timers))


def with_buffered(memory: Memory, timer: Timer) -> Memory:
    others = without_buffered(memory, trigger_of(timer)).timers
    return with_timers(memory, tuple(sorted([*others, timer])))


def held_triggers(memory: Memory) -> list[str]:
    """Those of the deferred events, and then those of the buffered."""
    return [*(trigger for trigger, _ in memory.held), *map(trigger_of, buffered(memory))]
