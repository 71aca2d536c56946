"""A picture as a Mermaid state diagram."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator

from .._table.chart import Kind
from .picture import Arrow, Box, Picture

# All but letters, digits and a few safe marks. Mermaid looks for `direction TB` anywhere in a line.
_UNSAFE = re.compile(r"[^\w ,./()]|(?<![^\W_])_|_(?![^\W_])|(?<=direction) ", re.IGNORECASE)
# Mermaid 13 reads a title as Markdown, with its entities.
_UNSAFE_IN_A_TITLE = re.compile(r"&(?=#?\w+;)|[<\\*`]|(?<![^\W_])_|_(?![^\W_])")
_HISTORY_MARKS = {Kind.HISTORY: "H", Kind.DEEP_HISTORY: "H*"}


def to_mermaid(picture: Picture) -> str:
    marks: dict[Box, dict[str, str]] = defaultdict(dict)
    labels: dict[tuple[str, str], list[str]] = defaultdict(list)
    for arrow in picture.arrows:
        note = " (push)" if arrow.kind is Kind.PUSH else ""
        labels[_ends(arrow, picture.root, marks)].append(f"{_escaped(arrow.label)}{note}")
    # Mermaid draws only one loop on a state, so rows with the same ends share an arrow.
    arrows = [f"{tail} --> {head} : {'<br>'.join(texts)}" for (tail, head), texts in labels.items()]
    for box in (picture.root, *picture.root.descendants()):
        # To name a state inside another box would move it there, so a deep initial takes a detour.
        if box.initial and box.initial.parent is not box:
            marks[box][f"{box.id}_initial"] = "initial"
            arrows.append(f"{box.id}_initial --> {box.initial.id}")
    body = [*_inside(picture.root, marks), *arrows]
    lit = [box.id for box in picture.root.descendants() if box.active and not box.children]
    if lit:
        body += ["classDef active fill:#ffd966,stroke:#b7791f", f"class {','.join(lit)} active"]
    title = _UNSAFE_IN_A_TITLE.sub(lambda match: f"&#{ord(match[0])};", picture.title)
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


def _ends(arrow: Arrow, root: Box, marks: dict[Box, dict[str, str]]) -> tuple[str, str]:
    """Mermaid hides an arrow between a box and what is inside it, so a mark stands for the box."""
    source, target = arrow.source, arrow.target
    head, head_inside = target.id, target.parent or root
    if arrow.kind is Kind.POP:
        head = f"{target.id}_pop"
        marks[head_inside][head] = "pop()"
    elif arrow.kind in _HISTORY_MARKS and target.children:
        head, head_inside = f"{target.id}_{arrow.kind.value}", target
        marks[target][head] = _HISTORY_MARKS[arrow.kind]
    elif target.children and target.holds(source):
        head = f"{target.id}_again"
        marks[head_inside][head] = f"enter {target.name} again"
    if source is None:
        marks[root]["any"] = "any state"
        return "any", head
    if source.holds(head_inside):
        marks[source][f"{source.id}_any"] = f"any in {source.name}"
        return f"{source.id}_any", head
    return source.id, head
