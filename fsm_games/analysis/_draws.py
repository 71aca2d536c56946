"""Analysis does not draw among weights. It follows every way that a draw can fall."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any

from .._core.errors import LimitError
from .._core.step.run import Value
from .._runtime.pure_step import Stepper

MOST_DRAWS_IN_A_MOVE = 100
MOST_OUTCOMES_OF_A_MOVE = 100_000

Picks = tuple[int, ...]  # for each draw in a move, the index that it falls on


class Draws:
    """Decides a stepper's weighted draws, so that each outcome can be followed."""

    def __init__(self, stepper: Stepper) -> None:
        self._picks: Picks = ()
        self._met: list[Sequence[Any]] = []  # the weights of each draw so far
        stepper.take_over_draws(self._pick)

    def _pick(self, weights: Sequence[Any]) -> int:
        index = len(self._met)
        if index >= MOST_DRAWS_IN_A_MOVE:
            raise _endless()
        self._met.append(weights)
        return self._picks[index] if index < len(self._picks) else 0

    def falling_on(self, picks: Picks, attempt: Callable[[], Value | None]) -> Value | None:
        self._picks, self._met = picks, []
        return attempt()

    def outcomes(
        self, attempt: Callable[[], Value | None]
    ) -> Iterator[tuple[Picks, Fraction, Value | None]]:
        waiting: list[Picks] = [()]
        for _ in range(MOST_OUTCOMES_OF_A_MOVE):
            if not waiting:
                return
            after = self.falling_on(given := waiting.pop(), attempt)
            picks, chance = given + (0,) * (len(self._met) - len(given)), Fraction(1)
            for index, weights in enumerate(self._met):
                exact = list(map(_as_typed, weights))
                chance *= exact[picks[index]] / sum(exact)
                if index >= len(given):
                    waiting += ((*picks[:index], other) for other in range(len(weights) - 1, 0, -1))
            yield picks, chance, after
        raise _endless()


def _as_typed(weight: Any) -> Fraction:
    """A weight of 0.1 is a tenth, and not the float that is nearest to it."""
    exact = Fraction(weight if hasattr(weight, "as_integer_ratio") else float(weight))
    simple = exact.limit_denominator(10**9)
    return simple if isinstance(weight, float) and float(simple) == weight else exact


def _endless() -> LimitError:
    return LimitError(
        f"one move can draw among weights over {MOST_DRAWS_IN_A_MOVE} times, or fall over "
        f"{MOST_OUTCOMES_OF_A_MOVE:,} ways; if weighted always() rows loop, give one of them a "
        "plain trigger, and pass time in shorter moves"
    )
