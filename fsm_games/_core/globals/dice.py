"""The generators that the modules `random` and `numpy.random` share among all who call them."""

import random
import sys
import threading
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

ADVICE = "let the update that draws take rng, as in def roll(self, *, rng), and draw from that"

_ONE_GAME_AT_A_TIME = threading.RLock()  # games on several threads would share one generator


def module_of_dice(function: object) -> str | None:
    """Name the module, such as `random`, whose shared generator a function draws from."""
    if not callable(function) or isinstance(function, type):
        return None
    generator = getattr(function, "__self__", None)
    if generator is getattr(random.random, "__self__", random):
        return "random"
    numpy = sys.modules.get("numpy.random")
    return "numpy.random" if numpy and generator is numpy.rand.__self__ else None


def state_of(modules: Collection[str]) -> dict[str, Any]:
    getters = {"random": "getstate", "numpy.random": "get_state"}
    states = {name: getattr(sys.modules[name], getters[name])() for name in modules}
    return {name: tuple([_plain(each) for each in state]) for name, state in states.items()}


def _plain(part: Any) -> Any:
    return tuple(part.tolist()) if hasattr(part, "tolist") else part


def put_back(states: dict[str, Any]) -> None:
    for name, state in states.items():
        getattr(sys.modules[name], "setstate" if name == "random" else "set_state")(state)


@contextmanager
def seeded(modules: Collection[str], seed: str) -> Iterator[None]:
    """Seed the shared generators for one game, and put them back afterwards."""
    if not modules:
        yield
        return
    with _ONE_GAME_AT_A_TIME:
        before = state_of(modules)
        try:
            for name in modules:
                text = f"{name}/{seed}"
                sys.modules[name].seed(text if name == "random" else zlib.crc32(text.encode()))
            yield
        finally:
            put_back(before)
