"""What is wrong with a table, gathered so that it can be told all at once."""

from collections.abc import Collection, Iterable

from .names import hint, quoted

# Each hint compares one word with every name, so a table full of mistakes gets only so many.
_HINT_COMPARISONS = 300_000


class TableError(ValueError):
    """A table cannot be used. `errors` holds every reason, each with its place."""

    def __init__(self, errors: Iterable[str]) -> None:
        self.errors = (errors,) if isinstance(errors, str) else tuple(errors)
        super().__init__(self.errors)

    def __str__(self) -> str:
        if len(self.errors) == 1:
            return self.errors[0]
        return "\n  ".join([f"{len(self.errors):,} errors:", *self.errors])


class TableWarning(UserWarning):
    """A table can be used, but part of it is idle, or was not understood."""


class Remark(str):
    """The text of a warning, with its kind, for `fsm-games check --ignore KIND`."""

    KINDS = (
        "unreachable",
        "dead-end",
        "never-fires",
        "defer",
        "loop",
        "expression",
        "column",
        "cooldown",
        "weight",
        "differs",
        "log",
    )

    kind: str


class IdleColumn(Remark):
    """The warning about a sheet's column that goes to `meta`. A machine looks at its cells."""

    kind = "column"
    cells: list[str]
    error: str  # for when they turn out to name the data's attributes

    @classmethod
    def of(cls, heading: str, place: str, advice: str) -> "IdleColumn":
        new = cls(f"{place}: the column {heading!r} goes to meta, and does nothing; {advice}")
        new.cells = []
        new.error = f"{place}: the column {heading!r} names attributes of the data; {advice}"
        return new


def remark(kind: str, place: str, cause: str) -> Remark:
    text = Remark(f"{place}: {cause}")
    text.kind = kind
    return text


class Problems:
    def __init__(self) -> None:
        self._messages: dict[str, None] = {}
        self._comparisons = 0

    @property
    def messages(self) -> tuple[str, ...]:
        return tuple(self._messages)

    def add(self, place: str, cause: str) -> None:
        self._messages[f"{place}: {cause}"] = None

    def extend(self, messages: Iterable[str]) -> None:
        self._messages |= dict.fromkeys(messages)

    def hint(self, word: object, known: Collection[str], cutoff: float = 0.6) -> str:
        self._comparisons += len(known)
        return hint(word, known, cutoff) if self._comparisons <= _HINT_COMPARISONS else ""

    def unknown(self, place: str, kind: str, word: object, known: Collection[str]) -> None:
        self.add(place, f"unknown {kind} {quoted(word)}{self.hint(word, known)}")

    def raise_any(self) -> None:
        if self._messages:
            raise TableError(self._messages)
