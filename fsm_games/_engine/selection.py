"""Choose the rows that fire together, as SCXML's selectTransitions does."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from .._table.chart import Link, Move
from .callbacks import ACTOR, DATA
from .transition import Transition

if TYPE_CHECKING:
    from .actor import Actor


def select_transitions(
    by_leaf: Mapping[str, Sequence[Transition]], actor: Actor[Any], payload: object
) -> Sequence[Transition]:
    first_chosen: tuple[Transition, ...] = ()
    several: list[Transition] | None = None  # most events fire one row, and need no list
    judged: dict[Link, bool] | None = None
    for leaf in actor._lanes:
        for transition in by_leaf.get(leaf, ()):
            if transition.shared:
                # A row that several regions offer is judged once, and fires once.
                judged = judged or {}
                if judged.get(transition.link):
                    break
                if transition.link in judged:
                    continue
                judged[transition.link] = False
            if transition.test is not None:
                call, style = actor._calls[transition.test]
                first = actor if style is ACTOR else actor._data
                if not (call(first) if style is DATA else call(first, payload)):
                    continue
            if judged:
                judged[transition.link] = True
            if first_chosen:
                several = several or [*first_chosen]
                several.append(transition)
            else:
                first_chosen = (transition,)
            break
    return first_chosen if several is None else _remove_conflicts(several, actor)


def _remove_conflicts(chosen: list[Transition], actor: Actor[Any]) -> list[Transition]:
    """Of two rows that would exit the same state, keep the inner one, or else the earlier."""
    moving: list[tuple[int, int, Transition]] = []
    furthest = 0
    dropped = set()
    for transition in chosen:
        if transition.link.move is Move.STAY:
            continue
        scope = transition.router.scope_now(transition.link, actor._lanes, actor._memory)
        start, end = scope.start, scope.node.end
        rivals = []
        # Rows in separate regions come in order, and so need no comparing at all.
        for entry in reversed(moving) if start < furthest else ():
            rival_start, rival_end, rival = entry
            if rival_start < end and start < rival_end:
                if rival.state is transition.state or not rival.state.holds(transition.state):
                    dropped.add(transition)
                    break
                rivals.append(entry)
        else:
            for entry in rivals:
                moving.remove(entry)
                dropped.add(entry[2])
            moving.append((start, end, transition))
            furthest = max(furthest, end)
    return [transition for transition in chosen if transition not in dropped]
