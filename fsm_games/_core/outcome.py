from enum import Enum


class Outcome(Enum):
    """What became of an event. Only `REFUSED` is falsy."""

    FIRED = "fired"
    REFUSED = "refused"
    QUEUED = "queued"
    DEFERRED = "deferred"

    def __bool__(self) -> bool:
        return self is not REFUSED

    def __repr__(self) -> str:
        return f"Outcome.{self.name}"


# Reading a member off an Enum class is slow in Python 3.11, and every step reads one.
FIRED = Outcome.FIRED
REFUSED = Outcome.REFUSED
QUEUED = Outcome.QUEUED
DEFERRED = Outcome.DEFERRED
