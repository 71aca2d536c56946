"""Choose the rows that fire: in several regions as SCXML does, and among weights by luck."""

from collections.abc import Sequence
from typing import Any

from ..._table.chart import Kind, Transition
from .candidates import Candidate
from .run import Run


def select(by_region: Sequence[Sequence[Candidate]], run: Run, payload: Any) -> list[Candidate]:
    chosen = []
    passed: dict[Transition, bool] = {}  # a row that several regions offer is judged once
    for candidates in by_region:
        for index, candidate in enumerate(candidates):
            transition = candidate.transition
            if transition not in passed:
                if candidate.weight is not None:
                    weight = candidate.weigh(run, payload)
                    is_passing = bool(weight)
                    if is_passing:
                        candidate = _drawn(candidates[index:], weight, run, payload)
                else:
                    is_passing = candidate.test is None or bool(candidate.test(run, payload))
                passed[transition] = is_passing
                if is_passing:
                    chosen.append(candidate)
            if passed[transition]:
                break
    return _without_conflicts(chosen, run) if len(chosen) > 1 else chosen


def _drawn(candidates: Sequence[Candidate], weight: Any, run: Run, payload: Any) -> Candidate:
    """The first has passed with `weight`. Its rivals are the later weighted rows of its source."""
    source = candidates[0].transition.source
    rivals, weights = [candidates[0]], [weight]
    for each in candidates[1:]:
        is_a_rival = each.weight is not None and each.transition.source is source
        if is_a_rival and (weight := each.weigh(run, payload)):
            rivals.append(each)
            weights.append(weight)
    return rivals[run.loop.pick(run, weights)] if len(rivals) > 1 else rivals[0]


def _without_conflicts(chosen: list[Candidate], run: Run) -> list[Candidate]:
    """Of two rows that would exit the same state, keep the inner one, or else the earlier."""
    microsteps = run.program.microsteps
    moving: list[tuple[int, int, Transition]] = []
    furthest = 0
    dropped = set()
    for transition in (candidate.transition for candidate in chosen):
        if transition.kind is Kind.STAY:
            continue
        scope = microsteps.scope(transition, run.configuration.leaves, run.memory)
        start, end = scope.start, scope.node.end
        rivals = []
        # Rows in separate regions come in order, and so need no comparing at all.
        for entry in reversed(moving) if start < furthest else ():
            rival_start, rival_end, rival = entry
            if rival_start < end and start < rival_end:
                if rival.source is transition.source or not rival.source.holds(transition.source):
                    dropped.add(transition)
                    break
                rivals.append(entry)
        else:
            for entry in rivals:
                moving.remove(entry)
                dropped.add(entry[2])
            moving.append((start, end, transition))
            furthest = max(furthest, end)
    return [candidate for candidate in chosen if candidate.transition not in dropped]
