"""The run of an actor that is, or was, in a world."""

from typing import Any

from ..._core.step.memory import Memory
from ..._core.step.run import Action, Configuration
from ..loop import LiveRun, Loop


class WorldRun(LiveRun):
    __slots__ = ("id", "resident", "tick_guard")

    def __init__(self, configuration: Configuration, data: Any, memory: Memory, loop: Loop) -> None:
        super().__init__(configuration, data, memory, loop)
        self.id: Any = None  # until it joins
        self.resident: Any = None  # its actor, while the world holds it
        self.tick_guard: Action | None = None

    @property
    def actor(self) -> Any:
        return self.resident or self.loop.serving
