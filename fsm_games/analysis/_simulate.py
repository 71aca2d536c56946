from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import TYPE_CHECKING, Any

from .._core.errors import LimitError
from .._core.globals.dice import seeded
from .._core.step.run import Value
from .._runtime.machine import Machine, planners_of
from .._runtime.pure_step import Stepper
from .._runtime.snapshot import Snapshot, as_snapshot
from .._table.parts import Data
from .._table.problems import TableWarning
from ._moves import GameTree, Move, Moves, Number, Start
from ._playing import DEFAULT_MOVE_LIMIT, Estimate, chance_move, estimate_of, play_all
from ._progress import Progress

if TYPE_CHECKING:
    from concurrent.futures import Executor


def simulate(
    machine: Machine[Data],
    snapshot: Start[Data],
    moves: Moves | None,
    reward: Callable[[Snapshot[Data]], Number],
    *,
    games: int,
    seed: int | str,
    policy: Callable[[Snapshot[Data], Random], Move] | None = None,
    executor: Executor | None = None,
    limit: int = DEFAULT_MOVE_LIMIT,
    progress: Progress = True,
) -> Estimate:
    """Play many games, and return an `Estimate` of the mean reward.

    Args:
        machine, moves, progress: As for `explore`.
        snapshot: Where each game starts; or a function that gives each game its own.
        reward: `reward(snapshot)` scores an end.
        games: How many to play.
        seed: The same one gives the same result, with any `executor` or none.
        policy: `policy(snapshot, rng)` picks a player's move. By default, any legal one.
        executor: A pool of `concurrent.futures`, to spread the games over.
        limit: The most moves in one game.
    """
    GameTree(Stepper(planners_of(machine).pure), snapshot, moves).require_fair_games()
    player = _Player(machine, snapshot, moves, reward, policy, seed, limit)
    results = list(play_all(player.play, games, executor, progress))
    if stuck := [where for _, where in results if where]:
        cause = f"{len(stuck):,} of {games:,} games stopped short of a final state, and were scored"
        warnings.warn(f"{cause}; no move is legal in {stuck[0]}", TableWarning, stacklevel=2)
    return estimate_of([score for score, _ in results])


@dataclass(frozen=True, eq=False)
class _Player:
    """All that a worker needs, in one value that pickles."""

    machine: Machine
    start: Start[Any]
    moves: Moves | None
    reward: Callable[[Snapshot], Number]
    policy: Callable[[Snapshot, Random], Move] | None
    seed: int | str
    limit: int

    def play(self, numbers: range) -> list[tuple[float, str]]:
        game = GameTree(Stepper(planners_of(self.machine).pure), self.start, self.moves)
        modules, results = game.dice(self.policy, self.reward), []
        with game.stepper.searching(game.start):
            # Each game has its own seed, so it does not matter where or when it is played.
            for seed in (f"{self.seed}/{number}" for number in numbers):
                with seeded(modules, seed):
                    results.append(self._play_one(game, Random(seed)))
        return results

    def _play_one(self, game: GameTree, rng: Random) -> tuple[float, str]:
        """Play a game. Return its reward, and where it was stuck, if it was."""
        value = game.stepper.own(game.first(rng))
        for _ in range(self.limit + 1):
            after = self._next(game, value, rng)
            if after is None:
                end = game.stepper.glance(value)
                return float(self.reward(end)), repr(end) if game.is_stuck(value) else ""
            value = after
        cause = f"a game took more than {self.limit:,} moves, and reached {as_snapshot(value)!r}"
        raise LimitError(cause)

    def _next(self, game: GameTree, value: Value, rng: Random) -> Value | None:
        moves = game.moves(value)
        if moves and moves[0].chance is not None:
            return game.after(value, chance_move(moves, rng))
        if self.policy is None:
            shuffled = rng.sample(moves, len(moves))
            return next(filter(None, (game.after(value, move) for move in shuffled)), None)
        if not any(game.is_legal(value, move) for move in moves):
            return None
        snapshot = as_snapshot(game.stepper.captured(value))
        move = self.policy(snapshot, rng)
        after = game.after(value, move)
        if after is None:
            raise ValueError(f"the policy chose {move!r}, which the table refuses in {snapshot!r}")
        return after
