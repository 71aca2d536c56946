"""A cache for what is worked out once for each class."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

Answer = TypeVar("Answer")


def once_per_class(function: Callable[[Any], Answer]) -> Callable[[Any], Answer]:
    """Cache a function of a class. The cache is bounded, since mocks make classes without end."""
    return lru_cache(maxsize=256)(function)
