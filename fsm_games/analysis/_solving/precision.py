"""Solve a part in the numbers that it calls for: floats, long decimals or fractions."""

import decimal
import math
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import Any

from ..._core.errors import LimitError
from .._moves import Number
from .strategies import Component, Strategies

MAX_EXACT_DIGITS = 4_000
MAX_EXACT_WORK = 2_000_000  # multiplications, in one set of equations

_FLOAT_NOISE = 1e-11
_SMALLEST_TRUSTED_FLOAT = 1e-200
_SPARE_DIGITS, _MOST_DIGITS = 60, 1_000


class _Underflow(Exception):
    pass


def solve_part(part: Component, choices: list[int], hurry: bool = False) -> list[Number]:
    """Return the value of each snapshot, and leave the best moves in `choices`."""
    size = len(choices)
    if not part.exits:
        return [0] * size
    numbers = (number for each in (part.exits, *part.chances) for number in each)
    is_exact = all(isinstance(number, int | Fraction) for number in numbers)
    has_choices = any(o and len(t) > 1 for o, t in zip(part.owners, part.targets, strict=True))
    with suppress(_Underflow, OverflowError):
        rough = part.in_numbers(float)
        noise = _FLOAT_NOISE * max(map(abs, rough.exits))
        strategies = Strategies(rough, choices, noise, _refuse_underflow)
        strategies.guess()
        if not is_exact and strategies.is_plainly_best(hurry):
            return strategies.values[:size]
    if is_exact:
        watch = _Budget().spend if has_choices else ignore
        strategies = Strategies(part.in_numbers(_as_exact), choices, 0, watch)
        strategies.perfect(hurry)
        for value in strategies.values if has_choices else ():
            check_size(value)
        return strategies.values[:size]
    return _solve_in_decimals(part, choices, hurry)


def _solve_in_decimals(part: Component, choices: list[int], hurry: bool) -> list[Number]:
    """Solve with extra digits. In a long loop a tiny gain adds up, so near ties matter."""
    slowness = sum(-math.log10(float(min(each)) or 1e-320) for each in part.chances if each)
    digits = min(_SPARE_DIGITS + math.ceil(slowness), _MOST_DIGITS)
    with decimal.localcontext(decimal.Context(prec=digits, Emin=decimal.MIN_EMIN)):
        precise = part.in_numbers(_as_decimal)
        noise = max(map(abs, precise.exits)).scaleb(_SPARE_DIGITS // 3 - digits)
        strategies = Strategies(precise, choices, noise, ignore)
        strategies.perfect(hurry)
        return list(map(float, strategies.values[: len(choices)]))


def _as_decimal(number: Any) -> Decimal:
    if isinstance(number, Fraction):
        return Decimal(number.numerator) / number.denominator
    return +Decimal(number if isinstance(number, int) else float(number))


def _as_exact(number: Any) -> Fraction:
    return Fraction(number).limit_denominator(1000) if type(number) is float else Fraction(number)


def ignore(_divisor: object, _work: int) -> None:
    pass


def _refuse_underflow(divisor: float, _work: int) -> None:
    if divisor < _SMALLEST_TRUSTED_FLOAT:
        raise _Underflow


class _Budget:
    def __init__(self) -> None:
        self._left = MAX_EXACT_WORK

    def spend(self, divisor: object, work: int) -> None:
        check_size(divisor)
        self._left -= work
        if self._left < 0:
            raise _too_large(f"more than {MAX_EXACT_WORK:,} multiplications in one loop")


def check_size(number: Any) -> None:
    if number.denominator.bit_length() > MAX_EXACT_DIGITS * math.log2(10):
        raise _too_large(f"fractions of more than {MAX_EXACT_DIGITS:,} digits")


def _too_large(what: str) -> LimitError:
    advice = "give the chances as floats, such as 1 / 6, for an answer within 1e-9"
    return LimitError(f"an exact answer takes {what}; {advice}")
