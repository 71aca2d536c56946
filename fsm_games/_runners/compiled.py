"""Fire the rows of a plan directly: from a script at first, and as source once it has run often."""

from collections.abc import Callable, Sequence
from typing import Any

from .._core.step.candidates import Candidate, in_turn
from .._core.step.planner import Runner
from .._core.step.run import Action, Configuration, Fire, Fired, Plan, Run
from .._core.step.transaction import roll_back
from .._table.chart import Kind
from .plan_source import RowScript, plan_function

# Writing source costs as much as about a hundred events, so a plan earns it first.
USES_BEFORE_SOURCE = 100
_MOST_CALLS_IN_SOURCE = 40


class CompiledRunner(Runner):
    lets_the_core_judge = True

    def first_to_pass(
        self,
        candidates: Sequence[Candidate],
        base: Configuration | None,
        use: Callable[[Fire], object],
        whole: Plan | None,
    ) -> None:
        rows = [(each.test, self.judged(each, base)) for each in candidates]
        uses = 0

        def fire_first(run: Run, payload: Any) -> Fired:
            nonlocal uses
            uses += 1
            if uses == USES_BEFORE_SOURCE and (scripts := _scripts(candidates, base, run, rows)):
                if whole is not None and base is not None and _leave_nothing_to_do(scripts, base):
                    whole.take = plan_function(scripts, roll_back)
                else:
                    use(plan_function(scripts, None))
            for test, fire in rows:
                if test is None or test(run, payload):
                    return fire(run, payload)
            return ()

        use(fire_first)

    def judged(self, candidate: Candidate, base: Configuration | None) -> Fire:
        known: tuple[Action | None, Configuration | None, Action | None, Fired] | None = None

        def fire(run: Run, payload: Any) -> Fired:
            nonlocal known
            steps = known
            if steps is None:
                script, is_fixed = _script(candidate, base, run)
                steps = (
                    in_turn(script.leaving),
                    script.target,
                    in_turn(script.arriving),
                    script.result,
                )
                known = steps if is_fixed else None
            leaving, target, arriving, fired = steps
            if leaving is not None:
                leaving(run, payload)
            if target is not None:
                run.configuration = target
            if arriving is not None:
                arriving(run, payload)
            return fired

        return fire


def _script(candidate: Candidate, base: Configuration | None, run: Run) -> tuple[RowScript, bool]:
    """What the row does for this run, and whether it does the same for any."""
    change = candidate.change(run)
    microstep, target = change.microstep, None
    moving: list[Action] = [change.move] if microstep.leaves else []
    if moving and base is not None:
        target = base.after(microstep).interned()
        moving = [microstep.remember] if microstep.remember else []
    leaving = [*candidate.before, *change.exits, *candidate.updates]
    arriving = [*moving, *change.entries, *candidate.cooling, *candidate.after]
    script = RowScript(
        candidate.prepare, _guards(candidate), leaving, target, arriving, (microstep,)
    )
    return script, microstep.is_fixed and (base is not None or candidate.fixed is change)


def _guards(candidate: Candidate) -> list[tuple[Action, bool]]:
    return [(guard.call, guard.wanted) for guard in candidate.guards]


def _leave_nothing_to_do(scripts: list[RowScript], base: Configuration) -> bool:
    """Tell whether each row is known to end where there are no `always()` rows."""
    if not base.planner.program.settling_leaves:
        return True
    return all(each.result is not None and not (each.target or base).settles for each in scripts)


def _scripts(
    candidates: Sequence[Candidate],
    base: Configuration | None,
    run: Run,
    rows: list[tuple[Any, Fire]],
) -> list[RowScript] | None:
    scripts = []
    for candidate, (_, fire) in zip(candidates, rows, strict=True):
        goes_straight = candidate.transition.kind in (Kind.GO, Kind.STAY)
        script, is_fixed = _script(candidate, base, run) if goes_straight else (None, False)
        if script is None or not is_fixed:  # the stack or history decides, each time
            script = RowScript(candidate.prepare, _guards(candidate), (), None, [fire], None)
        scripts.append(script)
    calls = sum(1 + len([*s.prepare, *s.guards, *s.leaving, *s.arriving]) for s in scripts)
    return scripts if calls <= _MOST_CALLS_IN_SOURCE else None
