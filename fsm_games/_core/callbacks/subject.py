"""What a call of a callback may read. A run is one; this much needs no knowledge of steps."""

from collections.abc import Callable
from random import Random
from typing import Any

from ..step.memory import BLANK, Memory


class Subject:
    __slots__ = ("data", "memory", "source_time")

    attribute: str | None = None  # of its data, which names its state
    source_time: float  # `elapsed` for the effects after a row, whose source has been left by then

    def __init__(self, data: Any, memory: Memory = BLANK) -> None:
        self.data = data
        self.memory = memory

    @property
    def now(self) -> int:
        """The time on its own clock, which its timers go by."""
        return 0

    @property
    def actor(self) -> Any:
        return None

    def new_rng(self) -> Random:
        """Return a generator for a callback that takes `rng`, and advance the random state."""
        raise NotImplementedError


Call = Callable[[Subject, Any], Any]  # takes the payload too
