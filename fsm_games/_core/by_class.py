"""A cache for what is worked out once for each class."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

Answer = TypeVar("Answer")


def once_per_class(function: Callable[[Any], Answer]) -> Callable[[Any], Answer]:
    """It is bounded, since mocks and factories make classes without end."""
    return lru_cache(maxsize=256)(function)
