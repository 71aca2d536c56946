"""A picture as two Markdown tables: the states, and the rows."""

import re
from collections.abc import Sequence

from ..picture import ENTRY_HEADINGS, Box, Picture

# Markup, what would start a link, and underscores that are not inside a word.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~#$@!]|:(?! )|(?<=www)\.|(?<![^\W_])_|_(?![^\W_])", re.I)

_STATE_HEADINGS = ("State", "Inside", "Kind", "Actions", "Label", "Change")


def to_markdown(picture: Picture) -> str:
    for option, is_asked in (("direction", picture.direction), ("theme", picture.theme == "dark")):
        if is_asked:
            raise ValueError(f"the format 'md' is tables of text, and cannot show a {option}")
    states = list(map(_state, picture.boxes))
    rows = [
        (number if number > 0 else f"was {-number}", trigger, source, dest or "(stay)", *rest)
        for number, trigger, source, dest, *rest in picture.entries
    ]
    title = [f"# {_escaped(picture.title)}"] if picture.title else []
    tables = [_table(_STATE_HEADINGS, states), _table(ENTRY_HEADINGS, rows)]
    return "\n\n".join(title + tables) + "\n"


def _state(box: Box) -> tuple[str, ...]:
    inside = box.parent.name if box.parent else ""
    change = box.change.name.lower() if box.change else ""
    return box.name, inside, _kind(box), _actions(box), box.label, change


def _escaped(text: object) -> str:
    return _MARKUP.sub(r"\\\g<0>", str(text))


def _table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    used = [i for i in range(len(headings)) if not rows or any(row[i] for row in rows)]
    lines = [[headings[i] for i in used], ["---" for _ in used]]
    lines += [[_escaped(row[i]) for i in used] for row in rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _kind(box: Box) -> str:
    around = box.parent
    while around is not None and around.initial is not box:
        around = around.parent
    kinds = {
        "initial": around is not None,
        "parallel": box.parallel,
        "region": box.is_region,
        "final": box.final,
        "active": box.active,
        "closed": box.closed,
    }
    return ", ".join(kind for kind, applies in kinds.items() if applies)


def _actions(box: Box) -> str:
    return "; ".join(str(line) for line in box.lines if not line.row)
