"""The run of an actor that is, or was, in a world."""

from typing import Any

from ..._core.step.memory import Memory
from ..._core.step.run import Configuration
from ..loop import LiveRun, Loop


class WorldRun(LiveRun):
    __slots__ = ("alarm", "id", "known_data", "resident", "wants_frames")

    def __init__(self, configuration: Configuration, data: Any, memory: Memory, loop: Loop) -> None:
        super().__init__(configuration, data, memory, loop)
        self.id: Any = None  # until it joins
        self.resident: Any = None  # its actor, while the world holds it
        # What its world last noted of it.
        self.wants_frames = True
        self.alarm: int | None = None  # never later than its first timer
        self.known_data: object = None

    @property
    def actor(self) -> Any:
        return self.resident or self.loop.serving
