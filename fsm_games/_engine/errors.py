from transitions import MachineError

from .._table.names import Name


class EngineError(MachineError):
    """A `MachineError` that prints as a sentence; the stock one prints its message's repr."""

    def __str__(self) -> str:
        return str(self.value)


class InvalidTrigger(EngineError):
    """No active state has a row for `trigger`. `state` is where the actor was."""

    trigger: Name
    state: Name


class UnknownTrigger(InvalidTrigger):
    """The table has no such trigger anywhere."""


class LimitError(EngineError):
    """Something ran away, and was stopped at a documented limit."""
