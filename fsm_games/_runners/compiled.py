"""Fire the rows of a plan directly: from a script at first, and as source once it has run often."""

from collections.abc import Sequence

from .._core.step.candidates import Candidate, in_turn
from .._core.step.planner import Runner, Turn
from .._core.step.run import Action, Configuration, Fire, Fired, Plan, Run
from .._table.chart import Kind
from .._table.forms import ALWAYS
from .plan_source import RowScript, Unheard, fire_function, take_function

# Writing source costs as much as about a hundred events, so a plan earns it first.
USES_BEFORE_SOURCE = 100
_MOST_CALLS_IN_SOURCE = 100


class CompiledRunner(Runner):
    def first_to_pass(self, candidates: Sequence[Candidate], base: Configuration | None) -> Fire:
        rows = [(each.test, self.judged(each, base)) for each in candidates]

        def fire_first(run: Run, payload: object) -> Fired:
            for test, fire in rows:
                if test is None or test(run, payload):
                    return fire(run, payload)
            return ()

        return fire_first

    def speed_up(self, plan: Plan, turns: Sequence[Turn], base: Configuration) -> None:
        fire, uses = plan.fire, 0

        def count_and_fire(run: Run, payload: object) -> Fired:
            nonlocal uses
            uses += 1
            if uses >= USES_BEFORE_SOURCE:
                plan.fire = fire
                self._write(
                    plan, [s for turn in turns for s in self._scripts(turn, base, run)], base
                )
            return fire(run, payload)

        plan.fire = count_and_fire

    def _scripts(self, turn: Turn, base: Configuration, run: Run) -> list[RowScript]:
        if turn.rows is None:
            return [RowScript(turn.first, [(turn.fire, True)], finish=turn.finish)]
        scripts = [RowScript(turn.first, None)] if turn.first else []
        for candidate in turn.rows:
            goes_straight = candidate.transition.kind in (Kind.GO, Kind.STAY)
            script, is_fixed = _script(candidate, base, run) if goes_straight else (None, False)
            if script is None or not is_fixed:  # the stack or history decides, each time
                fire = self.judged(candidate, base)
                script = RowScript(candidate.prepare, _guards(candidate), arriving=[fire])
            is_over = turn.only_settles and script.result and not (script.target or base).settles
            scripts.append(script if is_over else script._replace(finish=turn.finish))
        return scripts

    def _write(self, plan: Plan, scripts: list[RowScript], base: Configuration) -> None:
        calls = (1 + len([*s.prepare, *(s.guards or ()), *s.leaving, *s.arriving]) for s in scripts)
        if not scripts or sum(calls) > _MOST_CALLS_IN_SOURCE:
            return
        # Part of a step, or a step that may hold its event, has no transaction of its own here.
        if plan.trigger == ALWAYS or plan.deferrable:
            plan.fire = fire_function(scripts)
        else:
            has_updates = base.program.has_updates and base.planner is not base.planner.pure
            plan.take = take_function(scripts, _unheard(scripts, plan, base), has_updates)

    def judged(self, candidate: Candidate, base: Configuration | None) -> Fire:
        known: tuple[Action | None, Configuration | None, Action | None, Fired] | None = None

        def fire(run: Run, payload: object) -> Fired:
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
    changes_more = bool(candidate.cooling or microstep.remember)
    changes_more |= any(node in run.program.microsteps.timers for node in microstep.entered)
    script = RowScript(
        candidate.prepare, _guards(candidate), leaving, target, arriving, (microstep,), changes_more
    )
    return script, microstep.is_fixed and (base is not None or candidate.fixed is change)


def _guards(candidate: Candidate) -> list[tuple[Action, bool]]:
    return [(guard.call, guard.wanted) for guard in candidate.guards]


def _unheard(scripts: list[RowScript], plan: Plan, base: Configuration) -> Unheard:
    """What a world must be told of these rows, even if nobody listens."""
    if base.program.has_tasks:
        return "report"
    if any(_matters_to_a_world(script, base) for script in scripts):
        return "schedule"
    return "schedule if new" if any(each.row.update for each in plan.transitions) else None


def _matters_to_a_world(script: RowScript, base: Configuration) -> bool:
    """Tell whether the row can change when its actor next has something to do."""
    end = script.target or base
    may_differ = script.changes_more or script.finish or end.ticks != base.ticks or not end.is_quiet
    return script.guards is not None and bool(may_differ)
