"""These run on an event loop whose clock jumps, so none waits or depends on speed."""

import asyncio
import warnings

import pytest
from transitions import MachineError

from fsm_games import (
    Machine,
    Row,
    State,
    Table,
    World,
    failed,
    pop,
    push,
    record,
    replay,
    succeeded,
    tick,
    timeout,
)
from fsm_games.aio import running
from helpers import boom, errors_of, regions
from jumping_clock import JumpingLoop, now, on_a_jumping_clock


def quiz(task, *more):
    rows = [
        *more,
        Row("ask", "*", "asking"),
        Row(succeeded(), "asking", "right", update=lambda _, answer: answer),
        Row(timeout(5), "asking", "late"),
    ]
    return Machine(Table(["idle", State("asking", task=task), "right", "late", "away"], rows))


async def echo(_, seconds):
    await asyncio.sleep(seconds)
    return seconds


@on_a_jumping_clock
async def test_a_result_is_an_event_and_a_timeout_counts_from_the_send():
    actor = quiz(echo).start(0)
    async with running(actor) as clock:
        await asyncio.sleep(100)
        actor.send("ask", 4)
        await clock.until(lambda: actor.state != "asking")
        assert (actor.state, actor.data, now()) == ("right", 4, 104)
        actor.send("ask", 9)
        await clock.until(lambda: actor.state != "asking")
        assert (actor.state, now()) == ("late", 109)


@on_a_jumping_clock
async def test_a_late_result_never_reaches_a_later_visit():
    async def stubborn(_, seconds):
        try:
            await asyncio.sleep(seconds)
        except asyncio.CancelledError:
            return "late"
        return seconds

    actor = quiz(stubborn).start(0)
    async with running(actor) as clock:
        actor.send("ask", 2)
        await asyncio.sleep(1)
        actor.send("ask", 3)
        await clock.until(lambda: actor.state != "asking")
    assert (actor.data, now()) == (3, 4)


@on_a_jumping_clock
async def test_an_error_goes_to_a_failed_row_and_replays(tmp_path):
    async def lookup(_):
        raise KeyError("x")

    machine = quiz(lookup, Row(failed(), "asking", "idle", update=lambda _, error: repr(error)))
    actor = machine.start("")
    with record(actor, tmp_path / "r.jsonl"):
        async with running(actor) as clock:
            actor.send("ask")
            await clock.until(lambda: actor.data)
    assert replay(machine, tmp_path / "r.jsonl").data == "KeyError('x')"


@on_a_jumping_clock
async def test_an_error_with_no_row_or_in_a_timer_leaves_through_the_block():
    async def breaks(_):
        boom(None)

    for machine in (
        quiz(breaks),
        quiz(lambda: echo(0, 9), Row(timeout(1), "asking", None, after=boom)),
    ):
        actor = machine.start(0)
        with pytest.raises(ZeroDivisionError):
            async with running(actor):
                actor.send("ask")
                await asyncio.sleep(1000)
        assert now() < 9 and not asyncio.current_task().cancelling()


@on_a_jumping_clock
async def test_each_regions_task_goes_to_its_own_rows():
    tasks = {
        "x": [State("a", task=lambda: echo(0, 1)), "b"],
        "y": [State("c", task=lambda: echo(0, 2)), "d"],
    }
    actor = Machine(
        Table([regions(**tasks)], [[succeeded(), "a", "b"], [succeeded(), "c", "d"]])
    ).start()
    async with running(actor) as clock:
        await clock.until(lambda: actor.is_in("b"))
        assert actor.states == ("b", "c")
        await clock.until(lambda: actor.is_in("d"))


@on_a_jumping_clock
async def test_a_result_waits_while_its_state_is_suspended_and_a_failed_step_starts_no_task():
    more = [
        Row("leave", "asking", push("away")),
        Row("back", "away", pop()),
        Row("slip", "idle", "asking", after=boom),
    ]
    actor = quiz(echo, *more).start(0)
    async with running(actor) as clock:
        with pytest.raises(ZeroDivisionError):
            actor.send("slip", 1)
        assert len(asyncio.all_tasks()) == 1
        actor.send("ask", 1), actor.send("leave")
        await asyncio.sleep(50)
        actor.send("back")
        await clock.until(lambda: actor.state == "right")
    assert now() == 50


@on_a_jumping_clock
async def test_tasks_end_with_their_actor_with_the_block_and_with_a_cancellation():
    ended = []

    async def lingers(name):
        try:
            await asyncio.sleep(4)
        finally:
            await asyncio.sleep(0.5)
            ended.append(name)

    async def serve():
        async with running(world):
            await asyncio.sleep(1)
            world.remove(actors[0])
            await asyncio.sleep(1)
            assert ended == ["a"]
            await asyncio.sleep(99)

    world, machine = World(), quiz(lingers)
    actors = [world.resume(machine, machine.at("asking", name)) for name in "ab"]
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(serve(), 3)
    assert ended == ["a", "b"] and world.time == pytest.approx(3)


@on_a_jumping_clock
async def test_a_waiting_crowd_wakes_only_for_timeouts_and_frames_come_only_while_needed():
    frames = []
    rows = [
        [timeout(100), "wait", "run"],
        Row(tick(), "run", None, after=lambda _, dt: frames.append(dt)),
        [timeout(1), "run", "end"],
    ]
    world, loop = World(), asyncio.get_running_loop()
    sleeper = Machine(Table(["a"], [[timeout(1e4), "a", "a"]]))
    for _ in range(1000):
        world.spawn(sleeper)
    runner = world.spawn(Machine(Table(["wait", "run", "end"], rows)))
    async with running(world, fps=10) as clock:
        await clock.until(lambda: runner.state == "run")
        assert loop.sleeps == 1
        await asyncio.sleep(500)
    assert frames == pytest.approx([0.1] * 9) and loop.sleeps < 15


@on_a_jumping_clock
async def test_mistakes_are_told():
    world = World()
    actor = world.spawn(quiz(echo))
    with pytest.raises(MachineError, match="run the world"):
        async with running(actor):
            pass
    async with running(world) as clock:
        with pytest.raises(MachineError, match="running already"):
            async with running(world):
                pass
        waiting = asyncio.create_task(clock.until(lambda: False))
        await asyncio.sleep(1)
    with pytest.raises(RuntimeError, match="has ended"):
        await waiting


def test_a_task_that_nothing_runs_is_not_silent_and_the_pure_step_needs_none():
    machine = quiz(echo)
    with pytest.warns(RuntimeWarning, match="task of state 'asking' cannot start"):
        machine.start().send("ask", 1)
    world = World()
    world.resume(machine, machine.at("asking"))
    with pytest.warns(RuntimeWarning, match="cannot start"):
        world.tick(1)

    async def starts_and_waits():
        Machine(Table([State("a", task=echo)], [])).start()
        await asyncio.sleep(2)

    with (
        pytest.warns(RuntimeWarning, match="cannot start"),
        asyncio.Runner(loop_factory=JumpingLoop) as runner,
    ):
        runner.run(starts_and_waits())
    with warnings.catch_warnings(action="error"):
        assert machine.step(machine.step(machine.initial(), "ask"), succeeded(), 7).data == 7
    assert "is not async" in errors_of(quiz, boom)[0]


def test_a_server_on_localhost_with_real_clients_and_a_send_from_another_thread():
    server_api, client_api = (
        pytest.importorskip(f"websockets.asyncio.{side}") for side in ("server", "client")
    )

    async def hear(socket):
        return int(await socket.recv())

    rows = [
        Row(succeeded(), "asking", "right", conditions=lambda _, answer: answer == 42),
        Row(succeeded(), "asking", "wrong"),
        Row(failed(), "asking", "garbled"),
        Row("close", "asking", "late"),
    ]
    machine = Machine(
        Table([State("asking", task=hear), "right", "wrong", "garbled", "late"], rows)
    )

    async def main():
        world = World()

        async def serve(socket):
            actor = world.spawn(machine, socket)
            await clock.until(lambda: actor.state != "asking")
            await socket.send(actor.state)

        async def play(answer):
            async with client_api.connect(f"ws://127.0.0.1:{port}", proxy=None) as socket:
                if answer:
                    await socket.send(answer)
                return await socket.recv()

        async with running(world) as clock, server_api.serve(serve, "127.0.0.1", 0) as server:
            port = server.sockets[0].getsockname()[1]
            verdicts = await asyncio.gather(*map(play, ["42", "7", "x"] * 10))
            silent = asyncio.create_task(play(None))
            await clock.until(lambda: len(world) == 31)
            with pytest.raises(RuntimeError, match="call_soon_threadsafe"):
                await asyncio.to_thread(world.broadcast, "close")
            await asyncio.to_thread(
                asyncio.get_running_loop().call_soon_threadsafe, world.broadcast, "close"
            )
            return [*verdicts, await silent]

    assert asyncio.run(asyncio.wait_for(main(), 60)) == [
        *["right", "wrong", "garbled"] * 10,
        "late",
    ]


@on_a_jumping_clock
async def test_a_result_goes_to_a_parents_row_unless_the_parent_has_a_task_of_its_own():
    async def quick():
        return "quick"

    for parents_task, end in ((None, "done"), (lambda: asyncio.sleep(9), "asking")):
        parent = State("parent", children=[State("asking", task=quick)], task=parents_task)
        actor = Machine(Table([parent, "done"], [[succeeded(), "parent", "done"]])).start()
        async with running(actor):
            await asyncio.sleep(1)
        assert actor.state == end


def test_a_client_cannot_be_vetted_into_sending_the_end_of_a_task():
    async def charge():
        await asyncio.sleep(60)

    rows = [
        ["succeeded()", "paying", "paid"],
        ["failed()", "paying", "paid"],
        ["quit", "paying", "paid"],
    ]
    actor = Machine(Table([State("paying", task=charge), "paid"], rows)).start()

    async def main():
        async with running(actor):
            return actor.triggers

    assert asyncio.run(main()) == ("quit",) and len(actor.triggers) == 3
