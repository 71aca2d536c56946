"""A chart as a picture of all that it has: one box for each state, one arrow for each source."""

import hashlib
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from .._table import forms
from .._table.chart import Chart, Kind, Node, PlacedRow, Transition
from .._table.names import Name, Trigger, callback_name, key_of, printable, quoted
from .._table.parts import HAS_NO_INITIAL, Row, as_tuple
from .picture import Arrow, Box, Entry, Label, Picture

_UNITS = (("d", 86_400), ("h", 3_600), ("min", 60))
_LONGEST_IN_SECONDS = 120
# Mermaid makes ids of its own that end in _start and _end. Ours for marks have two underscores.
_FIT_FOR_AN_ID = re.compile(r"[A-Za-z0-9]+(_[A-Za-z0-9]+)*(?<!_start)(?<!_end)")
_COLOR = re.compile(r"#([0-9a-f]{3}|[0-9a-f]{6})|[a-z]{3,24}[0-9]{0,3}")


def whole_picture(chart: Chart, active: Iterable[Name] = ()) -> Picture:
    lit = {node for name in active for node in chart.nodes[key_of(name)].path}
    boxes: dict[Node, Box] = {}
    for node in chart.states:
        box = boxes[node] = _box(node, is_active=node in lit)
        if node is not chart.root:
            box.parent = boxes[node.parent]
            box.parent.children.append(box)
    for node, box in boxes.items():
        if node.children and not node.parallel and HAS_NO_INITIAL not in node.state.meta:
            box.initial = boxes[node.initial or node.children[0]]

    by_row: dict[int, list[tuple[Transition, Label]]] = {}
    for transition, label in zip(chart.as_written, _labels(chart), strict=True):
        by_row.setdefault(transition.number, []).append((transition, label))
    arrows = []
    for parts in by_row.values():
        first, label = parts[0]
        if first.kind is Kind.STAY:
            for transition, label in parts:
                boxes[transition.source].lines.append(label)
        elif _is_from_anywhere(first) and len(parts) > 1 and not any(p[1].rank for p in parts):
            label = label._replace(covers=tuple(each.covers[0] for _, each in parts))
            arrows.append(Arrow(None, boxes[first.target], first.kind, (label,)))
        else:
            arrows += [Arrow(boxes[t.source], boxes[t.target], t.kind, (one,)) for t, one in parts]
    entries = list(map(_entry, chart.rows))
    return Picture(chart, printable(chart.name), boxes[chart.root], arrows, entries)


def _box(node: Node, is_active: bool) -> Box:
    return Box(
        _id_for(node.key) if node.order else "top",
        printable(node.key),
        number=node.order,
        label=_text_under("label", node.state.meta),
        color=_color(node.state.meta, node.place),
        parallel=node.parallel,
        final=node.state.final,
        active=is_active,
        lines=_state_lines(node),
    )


def _id_for(name: str) -> str:
    """Make an id from the name alone, so that other edits of the table do not change it."""
    if _FIT_FOR_AN_ID.fullmatch(name):
        return f"s_{name}"
    digest = hashlib.sha256(ascii(str(name)).encode()).hexdigest()[:8]
    return f"s_{'_'.join(re.findall('[A-Za-z0-9]+', name))[:40]}__{digest}"


def _text_under(word: str, meta: Mapping[Any, object]) -> str:
    """Read a key of `meta` in any letter case, since it may be a sheet's heading."""
    values = (value for key, value in meta.items() if str(key).casefold() == word)
    value = next(values, None)
    return "" if value is None else printable(str(value))


def _color(meta: Mapping[Any, object], place: str) -> str:
    color = _text_under("color", meta).strip().lower()
    if color and not _COLOR.fullmatch(color):
        advice = "write a name such as 'gold', or '#ffd0d0'"
        warnings.warn(f"{place}: the color {quoted(color)} is not drawn; {advice}", stacklevel=2)
        return ""
    return re.sub(r"^#(.)(.)(.)$", r"#\1\1\2\2\3\3", color)


def _is_from_anywhere(transition: Transition) -> bool:
    return transition.row.source == "*" and transition.row.dest not in ("=", forms.POP)


def _labels(chart: Chart) -> list[Label]:
    rivals = Counter((transition.source, transition.event) for transition in chart.as_written)
    colors = {number: _color(row.meta, place) for number, row, place in chart.rows}
    seen: Counter[tuple[Node, str]] = Counter()
    labels = []
    for transition in chart.as_written:
        row, contest = transition.row, (transition.source, transition.event)
        seen[contest] += 1
        name = _text_under("label", row.meta) or _names([_in_units(transition.trigger)])
        labels.append(
            Label(
                name + _default_of(transition),
                _guard(row),
                _callbacks((*row.prepare, *row.before, *row.update, *row.after)),
                row=transition.number,
                event=transition.event,
                rank=seen[contest] if rivals[contest] > 1 else 0,
                timed=transition.trigger == forms.TICK or forms.is_timeout(transition.trigger),
                color=colors[transition.number],
                covers=((transition.number, transition.source.order),),
            )
        )
    return labels


def _default_of(transition: Transition) -> str:
    return f" (at first to {printable(transition.default.key)})" if transition.default else ""


def _in_units(text: str) -> str:
    """Spell a long timeout or cooldown in the largest unit that measures it exactly."""
    seconds = forms.seconds_of(text)
    if seconds is not None and (length := _long_length(seconds)):
        return forms.timeout(length)
    form = forms.guard_form(text)
    if form and form.word == "cooldown" and (length := _long_length(form.amount)):
        return forms.cooldown(length, form.name or None)
    return text


def _long_length(seconds: float | str) -> str:
    if isinstance(seconds, str) or seconds < _LONGEST_IN_SECONDS:
        return ""
    return next((f"{seconds / size:.0f} {unit}" for unit, size in _UNITS if not seconds % size), "")


def _state_lines(node: Node) -> list[Label]:
    state = node.state
    buffers = (
        f"{_names([on])} {_long_length(seconds) or f'{float(seconds):g} s'}"
        for on, seconds in state.buffer.items()
    )
    actions = {
        "tags": _names(state.tags),
        "entry": _callbacks(state.on_enter),
        "exit": _callbacks(state.on_exit),
        "each tick": _callbacks(state.on_tick),
        "task": _callbacks(as_tuple(state.task)),
        "defer": _names(state.defer),
        "buffer": ", ".join(buffers),
        "stopwatch": "elapsed" * state.timed,
    }
    return [Label(word, action=action, event=word) for word, action in actions.items() if action]


def _entry(placed: PlacedRow) -> Entry:
    number, row, _ = placed
    effects = {"prepare": row.prepare, "before": row.before, "after": row.after}
    return Entry(
        number,
        _in_units(_names([row.trigger])),
        _names(as_tuple(row.source)),
        _names(as_tuple(row.dest)),
        _guard(row),
        _callbacks(row.update),
        "; ".join(f"{when}: {_callbacks(calls)}" for when, calls in effects.items() if calls),
        _text_under("label", row.meta),
    )


def _guard(row: Row) -> str:
    several = len(row.conditions + row.unless) > 1
    tests = [_bracketed(guard, r"\bor\b" if several else "") for guard in row.conditions]
    tests += [f"not {_bracketed(guard, '[ <>=+*/%-]')}" for guard in row.unless]
    return " and ".join(tests)


def _bracketed(guard: object, if_it_has: str) -> str:
    """An expression as typed, in brackets where the words around it would change its meaning."""
    text = _in_units(_callbacks([guard]))
    is_loose = if_it_has and re.search(if_it_has, text) and not forms.parse(guard)
    return f"({text})" if is_loose else text


def _callbacks(callbacks: Iterable[object]) -> str:
    return _names(callback_name(callback).replace("<lambda>", "λ") for callback in callbacks)


def _names(names: Iterable[Trigger]) -> str:
    return ", ".join(printable(key_of(name)) for name in names)
