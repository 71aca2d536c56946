"""Put a whole table inside a state, with each of its names under that state's."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from .. import forms
from ..chart import Chart, Node
from ..names import Name, key_of
from ..parts import Row, State, as_tuple
from .located import Located


def nested_state(state: State, inner: Chart) -> State:
    prefix = key_of(state.name)
    initial = state.initial
    if initial is None or inner.find(initial):
        initial = _inside(prefix, initial or inner.initial.key)
    children = [_renamed_state(child, prefix) for child in inner.root.children]
    return replace(state, table=None, children=tuple(children), initial=initial)


def nested_rows(prefix: str, inner: Chart) -> Iterator[tuple[Row, str]]:
    """Each row of `inner` as it stands under `prefix`, with its place."""
    for _, row, place in inner.rows:
        renamed = replace(
            row,
            source=tuple([_inside(prefix, source) for source in as_tuple(row.source)]),
            dest=row.dest
            if row.dest is None or row.dest == "="
            else _dest(prefix, row.dest, inner),
            conditions=_renamed_guards(row.conditions, prefix),
            unless=_renamed_guards(row.unless, prefix),
        )
        yield renamed, f"{place} in {prefix!r}"


def _dest(prefix: str, dest: Name, inner: Chart) -> str:
    form = forms.parse(dest)
    state, default = inner.state_and_default(form) if form else ("", None)
    if form is None or default is None:
        return _inside(prefix, dest)
    return f"{form.word}({prefix}.{state}, {prefix}.{default})"


def _inside(prefix: str, name: Name) -> str:
    form = forms.parse(name)
    if form is None:
        return f"{prefix}.{key_of(name)}"
    return f"{form.word}({prefix}.{form.argument})" if form.argument else key_of(name)


def _renamed_guards(guards: tuple[Any, ...], prefix: str) -> tuple[Any, ...]:
    return tuple([_inside(prefix, each) if forms.watched_state(each) else each for each in guards])


def _renamed_state(node: Node, prefix: str) -> Any:
    inside = {
        "parallel" if node.parallel else "children": [
            _renamed_state(child, prefix) for child in node.children
        ]
    }
    initial = node.initial and _inside(prefix, node.initial.key)
    state = replace(node.state, name=_inside(prefix, node.key), initial=initial, **inside)  # type: ignore[arg-type]
    return Located(state, node.line)
