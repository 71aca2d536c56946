"""An actor's own clock, when it does not run as its loop's does."""

import math
from typing import Any, NamedTuple


class Pace(NamedTuple):
    """The actor's clock read `own` when the loop's read `anchor`."""

    speed: Any
    anchor: int
    own: int

    def own_time(self, now: int) -> int:
        top, bottom = self.speed.as_integer_ratio()
        return int(self.own + (now - self.anchor) * top // bottom)

    def loop_time(self, own: int) -> int | None:
        """None is for an actor that is frozen."""
        top, bottom = self.speed.as_integer_ratio()
        return int(self.anchor - (self.own - own) * bottom // top) if top else None

    def scaled(self, dt: Any) -> Any:
        if self.speed == 1:
            return dt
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
