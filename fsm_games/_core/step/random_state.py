"""The random state, as one 64-bit number. Its draws are the same on every Python."""

import os
from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate
from random import Random
from typing import Any

Seed = int | str | bytes | None

_MASK = 2**64 - 1
_STRIDE = 0x9E3779B97F4A7C15  # this and the mixing below are the SplitMix64 generator's


def seeded(seed: Seed) -> int:
    if not isinstance(seed, Seed):
        raise TypeError(f"a seed is a whole number or text, not {seed!r}")
    # Python promises that `random()` stays the same for a seed, and promises it of nothing else.
    source = Random(os.urandom(16) if seed is None else repr(seed))
    return _mixed(int(source.random() * 2**53))


def share_of(random_state: int, number: int) -> int:
    """The random state of one of a world's actors."""
    return _mixed(random_state ^ _mixed(number + 1))


def advanced(random_state: int) -> tuple[int, int]:
    """The random state after one draw, and the 64 bits that were drawn."""
    random_state = (random_state + _STRIDE) & _MASK
    return random_state, _mixed(random_state)


def draw(random_state: int, weights: Sequence[Any]) -> tuple[int, int]:
    """The random state afterwards, and the index of the weight that it picked."""
    random_state, bits = advanced(random_state)
    totals = list(accumulate(map(float, weights)))
    point = (bits >> 11) / 2**53 * totals[-1]
    return random_state, bisect(totals, point, 0, len(totals) - 1)


def _mixed(bits: int) -> int:
    bits = ((bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9) & _MASK
    bits = ((bits ^ (bits >> 27)) * 0x94D049BB133111EB) & _MASK
    return bits ^ (bits >> 31)
