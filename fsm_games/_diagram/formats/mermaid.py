"""A picture as a Mermaid state diagram."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..._table.chart import Kind
from ..layout import layout_of
from ..picture import HISTORY_MARKS, Arrow, Box, Change, Picture
from ..themes import THEMES, Theme, as_css, ink_on
from ..wrapping import arrow_lines, source_lines

# All but letters, digits and a few safe marks. Mermaid looks for `direction TB` anywhere in a line.
_UNSAFE = re.compile(r"[^\w ,./()]|(?<![^\W_])_|_(?![^\W_])|(?<=direction) ", re.IGNORECASE)
# Mermaid 13 reads a title as Markdown, with its entities.
_UNSAFE_IN_A_TITLE = re.compile(r"&(?=#?\w+;)|[<\\*`]|(?<![^\W_])_|_(?![^\W_])")
_DASHES = {Change.REMOVED: ",stroke-dasharray:2 3", Change.CHANGED: ",stroke-dasharray:7 4"}
_DEEPEST_BOX_WITH_ARROWS = 3

_Marks = dict[Box, dict[str, list[str]]]  # by the box that they are in and their id: their lines


def to_mermaid(picture: Picture) -> str:
    marks: _Marks = defaultdict(dict)
    labels: dict[tuple[str, str], list[str]] = defaultdict(list)
    for arrow in picture.arrows:
        is_long = len(arrow.labels) > 1
        lines = [text for text, _ in arrow_lines(arrow)] if is_long else [str(arrow.labels[0])]
        note = " (push)" if arrow.kind is Kind.PUSH else ""
        labels[_ends(arrow, picture, marks)].append(_lines(lines) + note)
    # Mermaid draws only one loop on a state, so rows with the same ends share an arrow.
    arrows = [f"{tail} --> {head} : {'<br>'.join(texts)}" for (tail, head), texts in labels.items()]
    for box in (picture.root, *picture.boxes):
        if box.initial and _starts_by_a_detour(box):
            marks[box][f"{box.id}__initial"] = ["initial"]
            arrows.append(f"{box.id}__initial --> {_head_for(box.initial, marks)}")
        if box.children and box.lines and not _can_have_a_note(box):
            marks[box][f"{box.id}__lines"] = [f"in {box.title}:", *map(str, box.lines)]
    direction = ["direction LR"] if layout_of(picture).direction == "right" else []
    body = [*_inside(picture.root, marks, direction), *arrows, *_styles(picture)]
    return "\n".join([*_heading(picture), "stateDiagram-v2", *(f"    {x}" for x in body), ""])


def _heading(picture: Picture) -> list[str]:
    title = _UNSAFE_IN_A_TITLE.sub(lambda match: f"&#{ord(match[0])};", picture.title)
    settings = [f"title: {json.dumps(title)}"] if title else []
    settings += ["config:", "  theme: dark"] if picture.theme == "dark" else []
    return ["---", *settings, "---"] if settings else []


def _styles(picture: Picture) -> Iterator[str]:
    for box in picture.boxes:
        if style := ",".join(_style(box, THEMES[picture.theme or "light"])):
            yield f"classDef {box.id}__look {style}"
            yield f"class {box.id} {box.id}__look"


def _style(box: Box, theme: Theme) -> Iterator[str]:
    if box.active and not box.children:
        yield f"fill:{theme.lit},stroke:{theme.lit_border}"
    elif box.color:
        color = as_css(box.color)
        yield f"stroke:{color}" if box.children else f"fill:{color},color:{ink_on(color)}"
    if box.change:
        yield f"stroke:{theme.of_change(box.change)}{_DASHES.get(box.change, '')}"
    if box.change or box.focused:
        yield "stroke-width:3px"


def _lines(texts: Iterable[object]) -> str:
    return "<br>".join(map(_escaped, texts))


def _escaped(text: object) -> str:
    return _UNSAFE.sub(lambda match: f"#{ord(match[0])};", str(text))


def _inside(box: Box, marks: _Marks, direction: list[str]) -> Iterator[str]:
    yield from () if box.parallel else direction  # each box has a direction of its own
    # Mermaid 11 ties a box's arrows to whatever is first in it, and may crash if that is a box.
    start = f"{box.id}__initial" if _starts_by_a_detour(box) else box.initial and box.initial.id
    if start and box.parent:
        yield f"[*] --> {start}"
    for mark, lines in marks[box].items():
        yield f'state "{_lines(lines)}" as {mark}'
    for index, child in enumerate(box.children):
        if box.parallel and index:
            yield "--"
        yield from _state(child, marks, direction)
    if not box.parent:
        yield f"[*] --> {start}"


def _state(box: Box, marks: _Marks, direction: list[str]) -> Iterator[str]:
    declaration = f'state "{_escaped(box.heading)}" as {box.id}'
    if box.children:
        yield f"{declaration} {{"
        yield from (f"    {line}" for line in _inside(box, marks, direction))
        yield "}"
        if box.lines and _can_have_a_note(box):
            yield f"note right of {box.id} : {_lines(box.lines)}"
    else:
        yield declaration
        yield from (f"{box.id} : {_escaped(line)}" for line in box.lines)
    if box.final:
        yield f"{box.id} --> [*]"


def _ends(arrow: Arrow, picture: Picture, marks: _Marks) -> tuple[str, str]:
    """Choose an arrow's ends. Between a box and its child, Mermaid needs a marker node."""
    source, target = arrow.source, arrow.target
    head, head_inside = target.id, target.parent or picture.root
    if arrow.kind is Kind.POP:
        head = f"{target.id}__pop"
        marks[head_inside][head] = ["pop()"]
    elif arrow.kind in HISTORY_MARKS and target.children:
        head, head_inside = f"{target.id}__{arrow.kind.value}", target
        marks[target][head] = [HISTORY_MARKS[arrow.kind]]
    elif target.children and target.holds(source):
        head = f"{target.id}__again"
        marks[head_inside][head] = [f"enter {target.title} again"]
    else:
        head = _head_for(target, marks)
    if source is None and arrow.sources:
        tail = f"{head}__from{sum(mark.startswith(f'{head}__from') for mark in marks[head_inside])}"
        marks[head_inside][tail] = source_lines(arrow)
        return tail, head
    if source is None:
        marks[picture.root]["any"] = source_lines(arrow)
        return "any", head
    if source.holds(head_inside) or _is_too_deep_for_arrows(source):
        marks[source][f"{source.id}__any"] = [f"any in {source.title}"]
        return f"{source.id}__any", head
    return source.id, head


def _head_for(box: Box, marks: _Marks) -> str:
    if not _is_too_deep_for_arrows(box):
        return box.id
    marks[box][f"{box.id}__enter"] = [f"enter {box.title}"]
    return f"{box.id}__enter"


def _is_too_deep_for_arrows(box: Box) -> bool:
    """Tell whether Mermaid 11 would crash on an arrow at the border of this deep box."""
    depth = sum(1 + each.is_region for each in box.path[1:])
    return bool(box.children) and depth > _DEEPEST_BOX_WITH_ARROWS


def _starts_by_a_detour(box: Box) -> bool:
    """Tell whether an initial state is too deep to name: Mermaid would move it here."""
    start = box.initial
    return start is not None and (start.parent is not box or _is_too_deep_for_arrows(start))


def _can_have_a_note(box: Box) -> bool:
    """A box can have no description, and Mermaid 11 crashes on the note of all but the simplest."""
    return box.parent is not None and box.parent.parent is None and not box.parallel
