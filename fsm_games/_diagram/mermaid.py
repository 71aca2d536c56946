"""A picture as a Mermaid state diagram."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator

from .._table.chart import Move
from .picture import Arrow, Box, Picture

# All but letters, digits and a few safe marks. Mermaid looks for `direction TB` anywhere in a line.
_UNSAFE = re.compile(r"[^\w ,./()]|(?<![^\W_])_|_(?![^\W_])|(?<=direction) ", re.IGNORECASE)
_HISTORY_MARKS = {Move.HISTORY: "H", Move.DEEP_HISTORY: "H*"}


def to_mermaid(picture: Picture) -> str:
    marks: dict[Box, dict[str, str]] = defaultdict(dict)
    arrows = [_arrow(arrow, picture.root, marks) for arrow in picture.arrows]
    for box in (picture.root, *picture.root.descendants()):
        # To name a state inside another box would move it there, so a deep initial takes a detour.
        if box.initial and box.initial.parent is not box:
            marks[box][f"{box.id}_initial"] = "initial"
            arrows.append(f"{box.id}_initial --> {box.initial.id}")
    body = [*_inside(picture.root, marks), *arrows]
    lit = [box.id for box in picture.root.descendants() if box.active and not box.children]
    if lit:
        body += ["classDef active fill:#ffd966,stroke:#b7791f", f"class {','.join(lit)} active"]
    title = re.sub(r"&(?=#?\w+;)", "&amp;", picture.title)  # entities are decoded even here
    heading = ["---", f"title: {json.dumps(title)}", "---"] if picture.title else []
    return "\n".join([*heading, "stateDiagram-v2", *(f"    {line}" for line in body)]) + "\n"


def _escaped(text: object) -> str:
    return _UNSAFE.sub(lambda match: f"#{ord(match[0])};", str(text))


def _inside(box: Box, marks: dict[Box, dict[str, str]]) -> Iterator[str]:
    for mark, text in marks[box].items():
        yield f'state "{_escaped(text)}" as {mark}'
    for index, child in enumerate(box.children):
        if box.parallel and index:
            yield "--"
        yield from _state(child, marks)
    if box.initial:
        yield f"[*] --> {box.initial.id if box.initial.parent is box else box.id + '_initial'}"


def _state(box: Box, marks: dict[Box, dict[str, str]]) -> Iterator[str]:
    declaration = f'state "{_escaped(box.name)}" as {box.id}'
    if box.children:
        yield f"{declaration} {{"
        yield from (f"    {line}" for line in _inside(box, marks))
        yield "}"
        if box.lines:  # Mermaid allows no description on a state that holds others
            yield f"note right of {box.id} : {'<br>'.join(map(_escaped, box.lines))}"
    else:
        yield declaration
        yield from (f"{box.id} : {_escaped(line)}" for line in box.lines)
    if box.final:
        yield f"{box.id} --> [*]"


def _arrow(arrow: Arrow, root: Box, marks: dict[Box, dict[str, str]]) -> str:
    target, head = arrow.target, arrow.target.id
    if arrow.source is None:
        marks[root]["any"] = "any state"
    if arrow.move is Move.POP:
        head = f"{target.id}_pop"
        marks[target.parent or root][head] = "pop()"
    elif arrow.move in _HISTORY_MARKS and target.children:
        head = f"{target.id}_{arrow.move.value}"
        marks[target][head] = _HISTORY_MARKS[arrow.move]
    note = " (push)" if arrow.move is Move.PUSH else ""
    return (
        f"{arrow.source.id if arrow.source else 'any'} --> {head} : {_escaped(arrow.label)}{note}"
    )
