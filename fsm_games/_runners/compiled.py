"""Fire the rows of a plan directly."""

from collections.abc import Sequence
from typing import Any

from .._core.candidates import Candidate, in_turn
from .._core.run import Configuration, Fire, Fired, Run
from .._core.source import Call

# What runs before the states change, what they become, what runs after, and the result.
_Script = tuple[Call | None, Configuration | None, Call | None, Fired]


class CompiledRunner:
    lets_the_core_judge = True

    def first_to_pass(self, candidates: Sequence[Candidate], base: Configuration | None) -> Fire:
        rows = [_firing(candidate, candidate.test, base) for candidate in candidates]
        if len(rows) == 1:
            return rows[0]

        def fire_first(run: Run, payload: Any) -> Fired:
            for fire in rows:
                if fired := fire(run, payload):
                    break
            return fired

        return fire_first

    def judged(self, candidate: Candidate, base: Configuration | None) -> Fire:
        return _firing(candidate, None, base)


def _firing(candidate: Candidate, test: Call | None, base: Configuration | None) -> Fire:
    known: _Script | None = None

    def write_script(run: Run) -> _Script:
        nonlocal known
        change = candidate.change(run)
        microstep, target = change.microstep, None
        moving: list[Call] = [change.move] if microstep.leaves else []
        if moving and base is not None:
            target = base.after(microstep).interned()
            moving = [change.remember] if microstep.remember else []
        leaving = in_turn([*candidate.before, *change.exits, *candidate.updates])
        script = (
            leaving,
            target,
            in_turn([*moving, *change.entries, *candidate.after]),
            (microstep,),
        )
        if microstep.is_fixed and (base is not None or candidate.fixed is change):
            known = script
        return script

    def fire(run: Run, payload: Any) -> Fired:
        if test is not None and not test(run, payload):
            return ()
        leaving, target, arriving, fired = known or write_script(run)
        if leaving is not None:
            leaving(run, payload)
        if target is not None:
            run.configuration = target
        if arriving is not None:
            arriving(run, payload)
        return fired

    return fire
