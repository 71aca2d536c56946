"""Choose the rows that fire together, as SCXML's selectTransitions does."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from .._table.chart import Link, Move
from .transition import Transition

if TYPE_CHECKING:
    from .actor import Actor


def select_transitions(
    by_leaf: Mapping[str, Sequence[Transition]], actor: Actor[Any], payload: object
) -> list[Transition]:
    chosen = []
    judged: dict[Link, bool] | None = None
    for leaf in actor._lanes:
        for transition in by_leaf.get(leaf, ()):
            if not transition.shared:
                if transition.passes(actor, payload):
                    chosen.append(transition)
                    break
                continue
            # A row that several regions offer is judged once, and fires once.
            judged = judged or {}
            if transition.link not in judged:
                judged[transition.link] = transition.passes(actor, payload)
                if judged[transition.link]:
                    chosen.append(transition)
            if judged[transition.link]:
                break
    return _remove_conflicts(chosen, actor) if len(chosen) > 1 else chosen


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
