"""Those who wait in `clock.until`."""

import asyncio
from collections.abc import Callable

from .._core.step.run import Run

Predicate = Callable[[], object]


class Waiters:
    def __init__(self) -> None:
        # By the run whose steps they follow, or None for every run.
        self._waiting: dict[Run | None, dict[asyncio.Future[None], Predicate]] = {}
        self._is_closed = False

    async def wait(self, predicate: Predicate, run: Run | None) -> None:
        if self._is_closed:
            raise _ended()
        future = asyncio.get_running_loop().create_future()
        group = self._waiting.setdefault(run, {})
        group[future] = predicate
        try:
            await future
        finally:
            del group[future]
            if not group:
                del self._waiting[run]

    def look(self, run: Run) -> None:
        """Wake each waiter whose predicate is true, after one of this run's steps."""
        for key in (None, run):
            for future, predicate in self._waiting.get(key, {}).items():
                try:
                    if not future.done() and predicate():
                        future.set_result(None)
                except StopIteration as error:  # a future cannot hold one
                    future.set_exception(
                        wrapped := RuntimeError("a predicate raised StopIteration")
                    )
                    wrapped.__cause__ = error
                except Exception as error:
                    future.set_exception(error)

    def close(self) -> None:
        self._is_closed = True
        for future in (each for group in self._waiting.values() for each in group):
            if not future.done():
                future.set_exception(_ended())


def _ended() -> RuntimeError:
    return RuntimeError("the `running` block has ended, so no step will come")
