"""`fsm-games simulate` and `fsm-games solve`: what random play and best play come to."""

import re
import warnings
from collections.abc import Callable
from fractions import Fraction
from numbers import Real
from pathlib import Path
from typing import Any

from .._core.callbacks.evaluation import evaluator
from .._files.whole import write_whole
from .._runtime.machine import Machine, planners_of
from .._runtime.snapshot import Snapshot
from .._table import forms
from .._table.chart import Node
from .._table.expressions import BadExpression, Role, parse
from .._table.names import hint, key_of, quoted
from .._table.problems import TableError, TableWarning
from ..analysis import Move, solve
from ..analysis._exploring.assumed import first_snapshot, needs_payload
from ..analysis._moves import TooLarge
from ..players import Game, random_bot
from ..players._report import summary_of
from .output import UserError, counting, say
from .targets import Target

_STATE_TEST = re.compile(r"\b(in_state|has_tag)\(([^()]*)\)")


def simulate_target(
    target: Target, games: int, seed: int, score: str | None, report: Path | None
) -> int:
    machine, start = _playable(target)
    reward = _scoring(machine, score or "0")
    if report is not None:
        try:
            from ..players import _plots  # before the games are played, in case it is missing
        except ModuleNotFoundError as error:
            raise UserError(str(error)) from None
        _plots.require_known_ending(report)
    game = Game(machine, start, None, 1, turn=lambda _: 0, scores=lambda end: [reward(end)])
    with counting() as progress:
        summary = summary_of(game.match([random_bot], games=games, seed=seed, progress=progress))
    summary = summary if score else summary._replace(scores={})
    for line in summary.lines():
        say(line)
    if report is not None:
        write_whole(report, _plots.content_for(summary, report))
    return 0


def solve_target(target: Target, score: str, limit: int) -> int:
    machine, start = _playable(target)
    try:
        with counting() as progress:
            solution = solve(
                machine, start, None, _scoring(machine, score), limit=limit, progress=progress
            )
    except TooLarge as error:
        advice = "--limit raises it; or bound the data, as in gold = min(gold + 1, 99)"
        raise UserError(
            f"the game is too large to solve: {str(error).rpartition('; raise the')[0]}; {advice}"
        ) from None
    say(f"Value of best play: {_spelt(solution.value)}")
    try:
        choices = solution.ranked(start)
    except ValueError:
        say("There is no choice at the start: chance moves first, or the game is over.")
        return 0
    say("Choices at the start, best first:")
    for move, value in choices:
        say(f"  {_name(move)}: {_spelt(value)}")
    return 0


def _playable(target: Target) -> tuple[Machine, Snapshot]:
    try:
        with warnings.catch_warnings(action="ignore", category=TableWarning):
            machine = target.machine or Machine(target.table)
    except TableError as error:
        advice = "to play it, its names need data; declare them, as in --data gold=8"
        raise UserError(f"{error}\n{advice}") from None
    program = planners_of(machine).program
    start = (
        machine.at(())
        if program.members is None
        else first_snapshot(machine, target.data, is_drawn=False)
    )
    if start is None:
        raise UserError(
            "it needs declared data, or a class that takes no arguments; and it runs no effects, "
            "so make them updates, or pass cosmetic_effects=True to the Machine"
        )
    for trigger in program.chart.triggers:
        if needs_payload(program, trigger):
            raise UserError(
                f"{trigger!r} needs a payload; in Python, fsm_games.players takes moves"
            )
    for each in program.chart.transitions:
        if each.trigger == forms.TICK or program.decides_by_elapsed(each.row):
            raise UserError(
                f"{each.place} goes by frames or by elapsed; this is for turn-based games"
            )
    return machine, start


def _scoring(machine: Machine, text: str) -> Callable[[Snapshot], Any]:
    """Compile `--score`. Answers to `in_state` and `has_tag` reach it as the payload."""
    program, states = planners_of(machine).program, list[list[Node]]()

    def as_payload(found: re.Match[str]) -> str:
        chart, name = program.chart, found[2].strip().strip("\"'")
        if (watched := chart.watched_by(f"{found[1]}({name})")) is None:
            return found[0]
        if not watched:
            kind, known = ("tag", chart.tags) if found[1] == "has_tag" else ("state", chart.nodes)
            raise UserError(f"--score: unknown {kind} {quoted(name)}{hint(name, known)}")
        states.append(watched)
        return f"payload[{len(states) - 1}]"

    try:
        tree = parse(_STATE_TEST.sub(as_payload, text), Role.GUARD)
        evaluate = evaluator(tree, Role.GUARD, program.members, is_timed=False)
    except BadExpression as fault:
        raise UserError(f"--score {quoted(text)} {fault}") from None

    def score(end: Snapshot) -> Any:
        value = evaluate(end.data, [any(end.is_in(n.key) for n in each) for each in states])
        if not isinstance(value, Real):
            raise UserError(f"--score {quoted(text)} is {value!r:.60} in {end!r}, and no number")
        return int(value) if isinstance(value, bool) else value

    return score


def _name(move: Move) -> str:
    return f"wait {move.payload:g} s" if move.trigger == forms.TICK else key_of(move.trigger)


def _spelt(value: Any) -> str:
    is_short = isinstance(value, Fraction) and 1 < value.denominator < 10_000
    return f"{float(value):,.6g}" + (f" ({value})" if is_short else "")
