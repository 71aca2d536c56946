"""A statechart that cannot be played, as a table that is only for drawing."""

from typing import Any

from ..._table import forms
from ..._table.names import callback_name
from ..._table.parts import Row, State
from ..._table.table import Table
from .model import Edge, Statechart, StateDraft


def sketch(statechart: Statechart) -> Table:
    names = {draft.name for draft in statechart.root.descendants()}
    sources = {edge.home or edge.source for edge in statechart.edges}

    def state(draft: StateDraft) -> State:
        inside: dict[str, Any] = {
            "parallel" if draft.is_parallel else "children": map(state, draft.children)
        }
        return State(
            draft.name,
            initial=first(draft),
            final=draft.is_final and not draft.children and draft.name not in sources,
            on_enter=list(map(callback_name, draft.entry)),
            on_exit=list(map(callback_name, draft.exit)),
            task=None if draft.is_final else draft.task,
            tags=list(map(str, draft.tags)),
            meta=draft.meta,
            **inside,
        )

    def first(draft: StateDraft) -> str | None:
        return next((each.name for each in draft.descendants() if each.name in draft.initial), None)

    def dest(target: str) -> str | None:
        if (history := statechart.histories.get(target)) and history.parent in names:
            return (forms.deep_history if history.is_deep else forms.history)(history.parent)
        return target if target in names else None

    def row(edge: Edge, target: str) -> Row:
        # Only as a label, since a table refuses always() rows that go round for ever.
        is_bare = edge.trigger in (forms.ALWAYS, forms.FINISHED)
        return Row(
            edge.trigger.removesuffix("()") if is_bare else edge.trigger,
            edge.home or edge.source,
            dest(target),
            conditions=[each.replace("in_state(", "In(") for each in edge.conditions],
            unless=[each.replace("in_state(", "In(") for each in edge.unless],
            before=list(map(callback_name, edge.actions)),
            meta={"label": edge.trigger} | edge.meta if is_bare else edge.meta,
        )

    edges = (edge for edge in statechart.edges if (edge.home or edge.source) in names)
    rows = [row(edge, target) for edge in edges for target in edge.targets or [""]]
    root = statechart.root
    return Table(map(state, root.children), rows, first(root), name=statechart.name)
