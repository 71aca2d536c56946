"""End the `running` block with an error from outside it, by asyncio's rules for cancelling."""

import asyncio
from contextlib import suppress
from typing import Any, cast

from .._core.errors import first_of


class Block:
    """An `async with` block that can cancel itself. Only new cancellations are counted."""

    def __init__(self) -> None:
        self._owner = cast("asyncio.Task[Any]", asyncio.current_task())
        self._count_at_entry = self._count_before_ours = self._owner.cancelling()
        self.errors: list[BaseException] = []
        self.has_cancelled = self.is_over = False

    @property
    def is_being_cancelled(self) -> bool:
        return bool(self._owner.cancelling() > self._count_at_entry)

    def fail(self, error: BaseException) -> None:
        self.errors.append(error)
        if not self.has_cancelled and not self.is_over:
            self.has_cancelled, self._count_before_ours = True, self._owner.cancelling()
            self._owner.cancel()

    async def take_back_cancellation(self) -> None:
        if not self.has_cancelled:
            return
        with suppress(asyncio.CancelledError):  # if the block ended before ours reached it
            await asyncio.sleep(0)
        if self._owner.uncancel() > self._count_before_ours:
            self.errors.insert(0, asyncio.CancelledError())  # someone else has cancelled it too

    def raise_any(self) -> None:
        if self.errors:
            raise first_of(self.errors)
