"""An actor's own clock, when it does not run as its loop's does."""

import math
from typing import Any, NamedTuple


class Pace(NamedTuple):
    """The actor's clock read `own` when the loop's read `anchor`."""

    speed: Any
    top: int  # the speed as a fraction
    bottom: int
    anchor: int
    own: int

    @classmethod
    def of(cls, speed: Any, now: int, own: int) -> "Pace":
        """Start a clock. It rounds by the loop's time alone, so a loaded world rounds alike."""
        from_zero = cls(speed, *float(speed).as_integer_ratio(), 0, 0)
        return from_zero._replace(own=own - from_zero.own_time(now))

    def own_time(self, now: int) -> int:
        return self.own + ((now - self.anchor) * self.top + self.bottom // 2) // self.bottom

    def loop_time(self, own: int) -> int | None:
        """Return the loop's time at which the actor's clock reads `own`, or None if frozen."""
        return self.anchor - (self.own - own) * self.bottom // self.top if self.top else None

    def scaled(self, dt: Any) -> Any:
        """Return the actor's own `dt` for a frame, or None if it is frozen."""
        if self.top == self.bottom or not self.top:
            return dt if self.top else None
        try:
            return dt * self.speed
        except TypeError:  # a Decimal mixes with no float or Fraction
            return float(dt) * float(self.speed)


def checked_speed(speed: Any) -> Any:
    if not hasattr(speed, "as_integer_ratio"):
        raise TypeError(f"speed is a number, not {speed!r}")
    if not 0 <= speed < math.inf:
        raise ValueError(f"speed must be finite and not negative, not {speed!r}")
    return speed
