import copy
import gc
import tracemalloc
import weakref
from dataclasses import dataclass

import pytest
from transitions import MachineError

from fsm_games import LimitError, Machine, Outcome, Row, State, Table, World, tick, timeout
from helpers import boom, final


def fuse(seconds, **callbacks):
    return Machine(
        Table(
            ["lit", final("gone")],
            [Row(timeout(seconds), "lit", "gone", **callbacks), ["reset", "lit", "="]],
        )
    )


def doing(trigger, effect):
    return Machine(Table(["a"], [Row(trigger, "a", None, after=effect)]))


def test_timers_fire_in_time_order_and_ties_in_spawn_order_and_done_actors_leave():
    world, log = World(), []
    actors = [
        world.spawn(fuse(t, after=log.append), name)
        for t, name in ((2, "a"), (1, "b"), (2, "c"), (9, "d"))
    ]
    world.tick(5)
    assert log == ["b", "a", "c"]
    assert (len(world), list(world), actors[0] in world, actors[3] in world) == (
        1,
        actors[3:],
        False,
        True,
    )


def test_tick_rows_run_in_spawn_order_however_they_became_active():
    world, log = World(), []
    machine = Machine(
        Table(["off", "on"], [["on", "off", "on"], Row(tick(), "on", None, after=log.append)])
    )
    for actor in reversed([world.spawn(machine, n) for n in range(3)]):
        actor.send("on")
    world.tick(1)
    assert log == [0, 1, 2]


def test_an_idle_actor_costs_a_frame_nothing():
    world, steps = World(), []
    world.spawn(fuse(9)).listen(steps.append)
    world.tick(1)
    assert steps == []


def test_an_actor_cannot_be_ticked_alone_until_it_is_removed():
    world = World()
    actor = world.spawn(fuse(2))
    with pytest.raises(MachineError, match="world.tick"):
        actor.tick(1)
    with pytest.raises(ValueError, match="another world"):
        World().remove(actor)
    world.tick(1)
    world.remove(actor)
    world.tick(9)
    assert not actor.done
    actor.tick(1)
    assert actor.done


def test_resume_and_restore_keep_the_time_left():
    machine, world = fuse(2), World()
    half = machine.step(machine.initial(), tick(), 1)
    world.tick(100)
    resumed, restored = world.resume(machine, half), world.spawn(machine)
    restored.restore(half)
    assert resumed.snapshot() == half
    world.tick(1)
    assert resumed.done and restored.done


def test_sends_between_actors_share_one_first_in_first_out_queue():
    world, log = World(), []

    def pass_on(n):
        log.append(n)
        for child in (2 * n + 1, 2 * n + 2):
            assert child >= 7 or actors[child].send("alert") is Outcome.QUEUED

    actors = [world.spawn(doing("alert", pass_on), n) for n in range(7)]
    actors[0].send("alert")
    assert log == list(range(7))


def test_a_long_chain_needs_no_stack():
    world = World()
    shout = Row("alert", "calm", "angry", after=lambda n: n and crowd[n - 1].send("alert"))
    machine = Machine(Table(["calm", "angry"], [shout]))
    crowd = [world.spawn(machine, n) for n in range(110_000)]
    crowd[-1].send("alert")
    assert crowd[0].state == "angry"


def test_removal_during_a_frame_skips_nobody_else():
    world, log = World(), []

    def act(n, *, actor):
        log.append(n)
        world.remove(actor)
        world.remove(actors[2])
        if n == 0:
            world.spawn(machine, 9)

    machine = doing(tick(), act)
    actors = [world.spawn(machine, n) for n in range(5)]
    world.tick(1)
    world.tick(1)
    assert log == [0, 1, 3, 4, 9] and not len(world)


def test_an_actor_that_removes_itself_still_runs_to_completion():
    world = World()

    def leave(log, *, actor):
        world.remove(actor)
        log.append(actor.send("on"))

    machine = Machine(Table(["a", "b", "c"], [Row("go", "a", "b", before=leave), ["on", "b", "c"]]))
    actor = world.spawn(machine, [])
    actor.send("go")
    assert (actor.state, actor.data) == ("c", [Outcome.QUEUED])


def test_the_world_keeps_no_reference_to_an_actor_that_left():
    world = World()
    gc.disable()
    try:
        actors = [world.spawn(machine) for machine in (fuse(1), fuse(99), doing(tick(), bool))]
        world.tick(1)
        world.remove(actors[1])
        world.remove(actors[2])
        references = list(map(weakref.ref, actors))
        del actors
        assert [reference() for reference in references] == [None] * 3
    finally:
        gc.enable()


def test_cancelled_timers_do_not_pile_up():
    world = World()
    actor = world.spawn(fuse(1e6))
    tracemalloc.start()
    for _ in range(5000):
        actor.send("reset")
        world.tick(1)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 50_000
    world.tick(1e6)
    assert actor.done


def test_one_actors_exception_costs_no_other_its_frame_or_its_events():
    world, log = World(), []
    world.spawn(fuse(1, after=boom))
    world.spawn(doing(tick(), [lambda _: listener.send("hear"), boom]))
    listener = world.spawn(doing("hear", log.append), "heard")
    world.spawn(doing(tick(), log.append), "ticked")
    with pytest.raises(ZeroDivisionError) as caught:
        world.tick(1)
    assert log == ["heard", "ticked"] and caught.value.__notes__[1:] == [
        "In actor 0",
        "Also raised: ZeroDivisionError: boom",
    ]


def test_a_runaway_timer_costs_no_other_actor_its_frame():
    world = World()
    world.spawn(Machine(Table(["a"], [[timeout(0), "a", "="]])))
    other = world.spawn(fuse(1))
    with pytest.raises(LimitError):
        world.tick(1)
    assert other.done


def test_an_actor_that_fails_to_start_or_starts_done_does_not_stay():
    world = World()
    with pytest.raises(ZeroDivisionError):
        world.spawn(Machine(Table([State("a", on_enter=boom)], [])))
    assert world.spawn(Machine(Table([final("z")], []))).done and not len(world)


@dataclass
class Citizen:
    world: World


def test_a_deep_copy_of_a_world_is_independent_even_if_the_data_leads_back_to_it():
    world = World()
    actor = world.spawn(fuse(2), Citizen(world))
    world.tick(1)
    for twin in (copy.deepcopy(actor), next(iter(copy.deepcopy(world)))):
        twin.data.world.tick(1)
        assert twin.done and not actor.done


def test_a_closed_tick_row_still_prepares_and_lets_the_next_row_try():
    log = []
    closed = Row(tick(), "a", None, conditions=lambda: False)
    preparing = Row(
        tick(), "a", None, prepare=lambda: log.append("prepared"), conditions=lambda: False
    )
    following = Row(tick(), "a", None, after=lambda: log.append("next"))
    world = World()
    for rows in ([preparing], [closed, following]):
        world.spawn(Machine(Table(["a"], rows)))
    world.tick(1), world.tick(1)
    assert log == ["prepared", "next"] * 2
