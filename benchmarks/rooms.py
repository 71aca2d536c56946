"""Many rooms under `running`: what waiting costs, how late timeouts are, and how that grows."""

import asyncio
import time
from collections.abc import Iterator
from typing import NamedTuple

from fsm_games import Machine, Row, State, Table, World, timeout
from fsm_games.aio import running

from .timing import Figure, ratio

QUIET, SPREAD = 1.0, 2.0  # seconds with no timeout due, and then those over which all fall due
SET_UP = 3.0  # seconds allowed for making the rooms, so that none falls due in the quiet time


class Room:
    def __init__(self, wait: float) -> None:
        self.wait, self.due = wait, time.monotonic() + wait

    def note_lateness(self) -> None:
        self.lateness = time.monotonic() - self.due


ROOM = Machine(
    Table(
        ["open", State("over", final=True)],
        [Row(timeout("wait"), "open", "over", after="note_lateness")],
    ),
    Room,
)


class Measured(NamedTuple):
    idle: float  # the share of one core
    lateness: float  # of the 99th percentile
    work: float  # processor seconds in all


async def serve(count: int) -> Measured:
    world, started = World(), time.process_time()
    async with running(world) as clock:
        waits = (SET_UP + QUIET + SPREAD * n / count for n in range(count))
        rooms = [world.spawn(ROOM, Room(wait)) for wait in waits]
        waiters = [asyncio.create_task(clock.until(lambda r=r: r.done, actor=r)) for r in rooms]
        await asyncio.sleep(0)
        before = time.process_time()
        await asyncio.sleep(QUIET)
        idle = (time.process_time() - before) / QUIET
        await asyncio.gather(*waiters)
    lateness = sorted(room.data.lateness for room in rooms)[count * 99 // 100]
    return Measured(idle, lateness, time.process_time() - started)


def figures() -> Iterator[Figure]:
    runs = {count: asyncio.run(serve(count)) for count in (1_000, 10_000)}
    for count, run in runs.items():
        yield ratio(f"{count:,} rooms that wait: use of one core", 100 * run.idle, "%")
        yield ratio(
            f"{count:,} rooms: lateness of a timeout, 99th percentile", 1000 * run.lateness, " ms"
        )
    yield ratio(
        "1,000 to 10,000 rooms, each with a waiter: processor time",
        runs[10_000].work / runs[1_000].work,
    )
