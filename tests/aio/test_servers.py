"""What a server needs of `running`: the right time, errors kept apart, and asyncio's rules."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from fsm_games import (
    Machine,
    Row,
    State,
    Table,
    World,
    dump_snapshot,
    dump_world,
    failed,
    load_snapshot,
    load_world,
    record,
    replay,
    succeeded,
    tick,
    timeout,
)  # fmt: skip
from fsm_games.aio import running
from helpers import boom, final
from jumping_clock import JumpingLoop, now, on_a_jumping_clock

WAIT = Machine(
    Table(["asking", final("late")], [[timeout(10), "asking", "late"], ["answer", "asking", None]])
)


def busy(task, *rows):
    rows = [*rows, [succeeded(), "busy", "done"]]
    return Machine(Table([State("busy", task=task), "done", "broken"], rows))


def breaking(seconds=1):
    return Machine(Table(["a", "b"], [Row(timeout(seconds), "a", "b", after=boom)]))


@on_a_jumping_clock
async def test_what_is_read_is_as_of_now_even_if_the_event_loop_was_blocked():
    world, loop = World(), asyncio.get_running_loop()
    actor = world.spawn(WAIT)
    readings = [
        lambda: actor.next_timeout,
        lambda: actor.time_left("asking"),
        lambda: actor.options()[0].time_left,
        lambda: actor.snapshot().next_timeout,
        lambda: world.next_timeout,
        lambda: 10 - world.time,
        lambda: load_world(dump_world(world), [WAIT]).next_timeout,
    ]
    async with running(world):
        for left, read in zip(range(9, 0, -1), readings, strict=False):
            loop.now += 1
            assert read() == left
        with ThreadPoolExecutor() as other_threads:
            assert other_threads.submit(lambda: actor.state).result() == "asking"
        loop.now += 5
        assert not actor.can("answer")


@on_a_jumping_clock
async def test_each_error_goes_to_on_error_with_its_actor_and_no_other_task_is_touched():
    starts, errors, world = [], [], World()

    async def charge():
        starts.append(now())
        await asyncio.sleep(5)

    async def fails():
        raise KeyError

    def on_error(actor, error):
        errors.append((actor.id, type(error), f"In actor {actor.id}" in error.__notes__))
        world.remove(actor)

    good = world.spawn(busy(charge))
    for machine in (busy(fails), breaking(), breaking()):
        world.spawn(machine)
    async with running(world, on_error=on_error) as clock:
        await clock.until(lambda: good.state == "done", actor=good)
    assert starts == [0] and list(world) == [good]
    assert errors == [
        (1, KeyError, True),
        (2, ZeroDivisionError, True),
        (3, ZeroDivisionError, True),
    ]


@on_a_jumping_clock
async def test_an_on_error_that_raises_ends_the_block_and_an_async_one_is_refused():
    with pytest.raises(KeyError):
        async with running(breaking().start(), on_error=lambda *_: {}[0]):
            await asyncio.sleep(9)
    with pytest.raises(TypeError, match="async"):
        async with running(World(), on_error=asyncio.sleep):
            pass


@pytest.mark.parametrize("seconds", [1, "1"])
def test_a_timeout_that_raised_says_so_and_is_due_again_on_another_table(seconds, tmp_path):
    def room(effect):
        length = timeout(seconds if seconds == 1 else "0 + 1")
        return Machine(Table(["a", "b"], [Row(length, "a", "b", after=effect)]))

    world, broken, mended = World(), room(boom), room(())
    actor = world.spawn(broken)
    with pytest.raises(ZeroDivisionError):
        world.tick(2)
    with record(actor, tmp_path / "r"):
        world.tick(2)
    assert "raised ZeroDivisionError: boom" in actor.options()[0].reason
    assert replay(broken, tmp_path / "r") == actor.snapshot()
    assert load_snapshot(mended, dump_snapshot(broken, actor.snapshot())).next_timeout == 0
    assert mended.adopt(actor.snapshot()).next_timeout == 0
    world.swap(broken, mended), world.tick(0)
    assert actor.state == "b"


MAILER = Machine(
    Table(
        ["young", "old", State("mailing", task=asyncio.sleep), "gave_up"],
        [
            [timeout(5), "young", "old"],
            [timeout(5), "old", "mailing"],
            [timeout(30), "mailing", "gave_up"],
        ],
    )
)


@pytest.mark.filterwarnings("ignore:the task of")
@pytest.mark.parametrize(
    ("down", "state", "left"), [(7, "old", 3), (10, "mailing", 30), (999, "mailing", 30)]
)
def test_catching_up_passes_one_actors_time_up_to_a_task(down, state, left, tmp_path):
    world = World()
    room, other = world.spawn(MAILER), world.spawn(MAILER)
    with record(room, tmp_path / "r"):
        room.catch_up(down)
    assert (room.state, room.next_timeout, other.next_timeout, world.time) == (state, left, 5, 0)
    assert replay(MAILER, tmp_path / "r") == room.snapshot()
    world.tick(2)
    assert room.next_timeout == left - 2
    room.catch_up(500)
    assert (room.state, room.next_timeout) == ("mailing", 30)


def test_a_listener_that_would_never_run_is_refused():
    actor = WAIT.start()
    actor.listen(lambda step: asyncio.sleep(0))
    with pytest.raises(TypeError, match="coroutine"):
        actor.send("answer")
    with pytest.raises(TypeError, match="async"):
        World().listen(asyncio.sleep)


@on_a_jumping_clock
async def test_a_waiter_on_one_actor_is_not_asked_after_the_steps_of_others():
    world, asked = World(), []
    one, other = world.spawn(WAIT), world.spawn(WAIT)
    async with running(world) as clock:
        waiter = asyncio.create_task(clock.until(lambda: asked.append(1) or one.done, actor=one))
        await asyncio.sleep(1)
        for _ in range(50):
            other.send("answer")
        await waiter
        with pytest.raises(ValueError, match="not running on this clock"):
            await clock.until(lambda: False, actor=WAIT.start())
    assert len(asked) == 2


@on_a_jumping_clock
async def test_a_predicate_that_raises_stop_iteration_harms_only_its_waiter():
    actor, answers = WAIT.start(), iter([False])
    async with running(actor) as clock:
        waiter = asyncio.create_task(clock.until(lambda: next(answers)))
        await asyncio.sleep(1)
        assert actor.send("answer")
        with pytest.raises(RuntimeError, match="StopIteration"):
            await waiter


async def handle_a_failed_group():
    async def fails():
        raise KeyError

    with suppress(ExceptionGroup):
        async with asyncio.TaskGroup() as group:
            group.create_task(fails())


async def clean_up_in_an_expired_timeout():
    async with asyncio.timeout(0.1):
        try:
            await asyncio.sleep(1)
        finally:
            await asyncio.Future()


@on_a_jumping_clock
async def test_the_block_ends_a_task_that_has_cancellations_of_its_own():
    async def after_a_group():
        await handle_a_failed_group()
        await asyncio.Future()

    for task in (after_a_group, clean_up_in_an_expired_timeout):
        async with running(busy(task).start()):
            await asyncio.sleep(1)
    assert now() == 2


@on_a_jumping_clock
async def test_an_error_stays_an_error_after_a_failed_group_before_or_inside_the_block():
    await handle_a_failed_group()
    with pytest.raises(ZeroDivisionError):
        async with running(breaking().start()):
            await handle_a_failed_group()
            await asyncio.sleep(9)


def test_no_failed_row_fires_when_asyncio_shuts_down():
    async def serve(actor):
        async with running(actor):
            try:
                await asyncio.Future()
            finally:
                await asyncio.sleep(1)

    async def main():
        actor = busy(lambda: asyncio.sleep(99), [failed(), "busy", "broken"]).start()
        background = asyncio.create_task(serve(actor))
        await asyncio.sleep(1)
        return actor, background

    with asyncio.Runner(loop_factory=JumpingLoop) as runner:
        actor, _ = runner.run(main())
    assert actor.state == "busy"


@on_a_jumping_clock
async def test_a_base_exception_in_a_task_ends_the_block():
    class Abort(BaseException): ...

    async def aborts():
        raise Abort

    with pytest.raises(Abort):
        async with running(busy(aborts).start(), on_error=print):
            await asyncio.sleep(9)


def test_an_event_loop_that_counts_in_milliseconds_wakes_once_a_frame():
    class CoarseLoop(JumpingLoop):
        alarms = 0

        def call_at(self, when, *rest, **more):
            self.alarms += 1
            assert self.alarms < 200
            return super().call_at(round(when, 3), *rest, **more)

    async def main():
        async with running(actor, fps=120):
            await asyncio.sleep(1)

    actor = Machine(Table(["a"], [Row(tick(), "a", None, update=lambda n: n + 1)])).start(0)
    with asyncio.Runner(loop_factory=CoarseLoop) as runner:
        runner.run(main())
    assert 110 < actor.data <= 120
