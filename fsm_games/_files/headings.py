"""What the headings of a sheet stand for."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from .._table.names import hint, nearest
from .._table.parts import CALLBACK_COLUMNS, ROW_COLUMNS

REQUIRED = ROW_COLUMNS[:3]
NOTE_HEADINGS = ("note", "notes", "comment", "comments", "description", "meta")
# Each of these is understood in a sheet that lacks our own word.
_USUAL_HEADINGS = {
    "trigger": ("event", "event name", "signal"),
    "source": ("from", "state", "from state", "current state", "source state", "src"),
    "dest": ("to", "next state", "to state", "new state", "destination", "target", "target state"),
    "conditions": ("condition", "guard", "guards", "if", "only if", "when", "only when"),
}
# These always hold guards, also beside a column of conditions.
NEEDS = ("requires", "require", "required", "requirement", "requirements", "needs", "need")
_RULE_WORDS = frozenset((
    "cost", "costs", "price", "chance", "probability", "odds", "weight", "enabled", "disabled",
    "active", "cooldown", "delay", "timeout", "duration", "priority", "reward", "rewards", "gives",
    "once", "limit", "prerequisite", "prerequisites", "except", *NEEDS,
))  # fmt: skip
_ACTION_WORDS = ("action", "actions", "effect", "effects")


class Header(NamedTuple):
    line: int
    headings: list[str]  # as typed
    columns: list[str]  # what each stands for, in lower case

    @property
    def score(self) -> tuple[int, int]:
        """How many of the required columns it has, and how many of those in our own words."""
        own = set(map(folded, self.headings)).intersection(REQUIRED)
        return len(set(self.columns).intersection(REQUIRED)), len(own)


def header_of(line: int, cells: list[str], named: Mapping[str, str]) -> Header:
    """Read a line as a header. `named` has the columns that the user has explained."""
    columns = [named.get(folded(cell), folded(cell)) for cell in cells]
    for ours in _USUAL_HEADINGS.keys() - columns:
        for index, cell in enumerate(map(folded, cells)):
            if cell not in named and _joined(cell) in map(_joined, _USUAL_HEADINGS[ours]):
                columns[index] = ours
    return Header(line, cells, ["conditions" if each in NEEDS else each for each in columns])


def _joined(heading: str) -> str:
    return re.sub(r"[ _-]", "", heading)


def sounds_like_a_rule(heading: str) -> bool:
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", heading)
    return not _RULE_WORDS.isdisjoint(map(str.casefold, words))


def fault_of(heading: str) -> str | None:
    """Why a heading that is none of ours cannot simply go to `meta`."""
    word = folded(heading)
    first_word = re.split(r"[\W_\d]", word)[0]
    if first_word in _ACTION_WORDS:
        return f"the column {heading!r} may hold updates or effects; {advice_on(heading, 'after')}"
    starts = (c for c in CALLBACK_COLUMNS if len(first_word) >= 4 and c.startswith(first_word))
    meant = "conditions" if {word, first_word} & {*_USUAL_HEADINGS["conditions"]} else None
    meant = meant or next(starts, None) or nearest(word, ROW_COLUMNS, 0.81)
    meant = meant or nearest(first_word, CALLBACK_COLUMNS, 0.81)
    advice = "If it only holds notes, call it 'notes'"
    return meant and f"unknown column {word!r}; did you mean {meant!r}? {advice}"


def advice_on(heading: str, likely: str = "conditions") -> str:
    examples = f'--column "{heading}={likely}" or "{heading}=meta"'
    return f"say what it is, as in {examples} (in Python, columns=)"


def advice_on_amounts(heading: str) -> str:
    rules = "write them as conditions and updates, such as gold >= 5 or weight(3)"
    return f'{rules}; or if your own code reads them, pass --column "{heading}=meta" (columns=)'


def checked_columns(columns: Mapping[str, str] | None) -> dict[str, str]:
    known = (*ROW_COLUMNS, "meta")
    for heading, column in (columns or {}).items():
        if str(column).casefold() not in known:
            advice = hint(column, known) or f"; choose from {', '.join(known)}"
            raise ValueError(f"the column {heading!r} cannot stand for {column!r}{advice}")
    return {heading: column.casefold() for heading, column in (columns or {}).items()}


def folded(heading: str) -> str:
    return " ".join(heading.casefold().split())
