"""A whole world at one moment, and the way back to it."""

from typing import Any, NamedTuple

from ..._core.keep.capture import Capture
from ..._core.keep.layouts import Reference
from ..._core.timers.timer import PICOSECONDS
from ..holding import subject_of
from ..listeners import replaced
from .scheduler import Scheduler
from .world_run import WorldRun


class WorldMoment(NamedTuple):
    loop: Scheduler
    counters: tuple[int, int, int]  # the clock, the next id and the random state
    runs: list[WorldRun]
    actors: list[Any]
    # The runs' configurations, data, memories and paces. A tuple for each run would take twice
    # the room, and give the garbage collector a thousand more things to look at.
    columns: tuple[list[Any], ...]
    own_data: Any
    capture: Capture
    left_by_some: dict[int, Any]

    @classmethod
    def of(cls, loop: Scheduler, capture: Capture) -> "WorldMoment":
        runs, objects = list(loop.members.values()), loop.objects
        actors = [run.resident for run in runs]
        columns = (
            [run.configuration for run in runs],
            [run.data for run in runs],
            [run.memory for run in runs],
            [run.pace for run in runs],
        )
        counters, left = (loop.now, loop.next_id, loop.random_state), dict(objects.left_by_some)
        return cls(loop, counters, runs, actors, columns, objects.data, capture, left)

    def go_back(self) -> None:
        """Put the world back as it was at this moment. Listeners are not told."""
        loop = self.loop
        loop.reindex_later()  # the next tick does it, so a long rewind pays only once
        loop.keep_only(self.runs, self.actors)
        loop.now, loop.next_id, loop.random_state = self.counters
        made = self.capture.restore()
        loop.objects.data = made.get(id(self.own_data), self.own_data)
        loop.objects.rewound(self.left_by_some)
        for run, configuration, data, memory, pace in zip(self.runs, *self.columns, strict=True):
            run.pace = pace
            run.become(configuration, made.get(id(data), data), memory)


def tell_of_a_jump(loop: Scheduler) -> None:
    """Report a rewind or a load to listeners, as a `restore()` step of each actor."""
    for run in list(loop.members.values()):
        if loop.is_heard or run.listeners:
            replaced(run)


class WorldSnapshot(Reference):
    """A whole world at one moment. `World.snapshot` makes it, for that world's `restore`."""

    __slots__ = ("_moment",)

    def __init__(self, moment: WorldMoment, /) -> None:
        self._moment = moment

    def __repr__(self) -> str:
        count, seconds = len(self._moment.runs), self._moment.counters[0] / PICOSECONDS
        return f"<WorldSnapshot of {count:,} actors at {seconds:g} s>"


def moment_in(snapshot: WorldSnapshot) -> WorldMoment:
    return snapshot._moment  # noqa: SLF001


@subject_of.register
def _(snapshot: WorldSnapshot) -> Scheduler:
    return moment_in(snapshot).loop
