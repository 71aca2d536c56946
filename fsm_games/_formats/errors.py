class SaveError(ValueError):
    """A save or a recording cannot be written or read. The message has every reason."""


class ReplayError(ValueError):
    """The machine does not do what the recording says. `step` is the first that differs, from 1."""

    step: int
