import gc
import linecache
import logging
import pickle
import sys
import traceback
from contextlib import suppress
from functools import partial
from itertools import product
from random import Random
from unittest import mock

import pytest
import transitions
from hypothesis import given
from hypothesis import strategies as st
from transitions import extensions
from transitions.extensions.markup import MarkupMachine

from fsm_games import (
    Args,
    Machine,
    Row,
    State,
    Table,
    World,
    always,
    cooldown,
    history,
    pop,
    push,
    tick,
    timeout,
)
from fsm_games._core.step.run import Configuration
from helpers import regions
from random_tables import Counter, act, actions, machines

FLIP = Table(["a", "b"], [["go", "a", "b"], [timeout(1), "b", "a"]], name="flip")


def stock_functions_on_the_stack():
    frame, names = sys._getframe(), set()
    while frame:
        if frame.f_globals["__name__"] == "transitions.core":
            names.add(frame.f_code.co_qualname)
        frame = frame.f_back
    return names


@pytest.mark.parametrize("trigger", ["go", tick(), timeout(1), always()])
def test_stocks_own_code_judges_and_fires_each_kind_of_row(trigger):
    seen = []

    def look():
        seen.append(stock_functions_on_the_stack())
        return True

    row = Row(trigger, "a", "b", conditions=look, update=look, after=look)
    actor = Machine(Table(["a", State("b", on_enter=look)], [row])).start()
    actor.send("go") if trigger == "go" else actor.tick(1)
    assert len(seen) == 4 and "Condition.check" in seen[0] and "State.enter" in seen[2]
    assert all({"Event.trigger", "Transition.execute"} <= names for names in seen)


@pytest.mark.parametrize(
    ("runner", "alone", "in_a_world"),
    [(None, True, False), ("compiled", False, False), (transitions.Machine, True, True)],
)
def test_who_fires_the_rows(runner, alone, in_a_world):
    row = Row("go", "a", None, update=lambda: bool(stock_functions_on_the_stack()))
    machine = Machine(Table(["a"], [row]), runner=runner)
    actors = [machine.start(), machine.resume(machine.initial()), World().spawn(machine)]
    assert [actor.send("go") and actor.data for actor in actors] == [alone, alone, in_a_world]
    assert machine.step(machine.initial(), "go").data is False


def test_the_engine_is_an_ordinary_flat_machine_on_the_leaves():
    table = Table(
        [State("p", children=["a", "b"]), "c"],
        [["go", "p", "c"], ["go", "a", "b"], ["in", "c", "p"]],
    )
    engine = Machine(table).engine
    assert type(engine) is transitions.Machine and list(engine.states) == ["a", "b", "c"]
    rows = engine.get_transitions()
    assert [(row.source, row.dest) for row in rows] == [
        ("a", "b"),
        ("a", "c"),
        ("b", "c"),
        ("c", "a"),
    ]
    assert {type(each) for each in (*rows, *engine.events.values())} == {
        transitions.Transition,
        transitions.Event,
    }
    engine.add_model(model := type("Model", (), {})())
    with pytest.raises(transitions.MachineError, match="attach"):
        model.go()


def test_stocks_log_names_the_leaves_that_pop_and_history_reach(caplog):
    rows = [
        ["go", "a", "b"],
        ["stun", "p", push("c")],
        ["up", "c", pop()],
        ["out", "p", "c"],
        ["in", "c", history("p")],
    ]
    actor = Machine(Table([State("p", children=["a", "b"]), "c"], rows, name="hero")).start()
    with caplog.at_level(logging.INFO, "transitions"):
        for trigger in ("go", "stun", "up", "out", "in"):
            actor.send(trigger)
    entered = [text.split()[4] for text in caplog.messages if text.endswith("enter callbacks.")]
    assert entered == list("bcbcb") and caplog.messages[0].startswith("hero: ")


def test_stocks_hooks_get_the_arguments_and_may_be_names_on_the_data():
    class Log(list):
        def heard(self, *args, **kwargs):
            self.append((args, kwargs))

    runner = partial(transitions.Machine, after_state_change="heard")
    world = World()
    actor = world.spawn(Machine(FLIP, runner=runner), Log())
    actor.send("go", 1, key=2, model="dropped")
    world.tick(1)
    assert actor.data == [((1,), {"key": 2}), ((), {})]


@pytest.mark.parametrize("hook", ["prepare_event", "finalize_event", "on_exception", None])
def test_a_hook_or_a_lock_around_the_whole_event_is_refused(hook):
    runner = partial(transitions.Machine, **{hook: print}) if hook else extensions.LockedMachine
    with pytest.raises(TypeError, match="track"):
        Machine(Table(["a"], []), runner=runner)


def test_a_hook_is_given_the_data_itself():
    seen = []
    runner = partial(
        transitions.Machine, send_event=True, after_state_change=lambda e: seen.append(e.model)
    )
    Machine(Table(["a"], [["go", "a", "a"]]), runner=runner).start(data := []).send("go")
    assert seen[0] is data


@pytest.mark.parametrize(
    ("runner", "cause"),
    [
        ("fast", "runner is None"),
        (extensions.HierarchicalMachine, "flat"),
        (extensions.AsyncMachine, "synchronous"),
        (extensions.GraphMachine, "diagram"),
        (partial(transitions.Machine, queued=True), "queued"),
        (partial(transitions.Machine, initial="b"), "initial"),
    ],
)
def test_a_runner_that_cannot_do_the_job_is_refused_by_name(runner, cause):
    with pytest.raises(TypeError, match=cause):
        Machine(FLIP, runner=runner)


def test_a_locked_machine_and_a_trigger_named_state_both_work_and_pickle():
    machine = Machine(Table(["a", "b"], [["state", "a", "b"]]), runner=MarkupMachine)
    twin = pickle.loads(pickle.dumps(machine))
    assert twin.start().send("state") and type(twin.engine) is MarkupMachine


@pytest.mark.usefixtures("low_limits")
@given(st.data(), actions, st.integers(0, 99))
def test_the_two_runners_agree_step_by_step_on_random_tables(data, script, seed):
    log, luck, failure_rate = [], Random(), 0

    def effect(what):
        def callback(counter, payload=None, *, event, actor):
            log.append((what, counter, payload, event.trigger, event.source, actor.states))
            if luck.random() < failure_rate:
                raise ZeroDivisionError
            if luck.random() < failure_rate:
                actor.send(luck.choice("abc"), "queued")

        return (callback,)

    def play(runner):
        nonlocal failure_rate
        log.clear(), luck.seed(seed)
        failure_rate = 0
        try:
            actor = Machine(table, Counter, runner=runner).start(Counter(), seed=seed)
        except transitions.MachineError as error:
            return [*log, str(error)]
        actor.listen(lambda step: log.append(step._replace(actor=None)))
        failure_rate = 0.02
        for action in script:
            try:
                log.append(act(actor, action))
            except (ZeroDivisionError, transitions.MachineError) as error:
                log.append((repr(error), getattr(error, "__notes__", ())))
        return list(log)

    table = data.draw(machines(effect)).table
    assert (on_stock := play(None)) == play("compiled")
    with mock.patch("fsm_games._runners.compiled.USES_BEFORE_SOURCE", 1):
        assert play("compiled") == on_stock


def test_only_a_plan_that_runs_often_becomes_source_and_a_traceback_shows_it():
    row = Row("go", "a", None, conditions=lambda _, number: 1 / number)
    actor = Machine(Table(["a"], [row]), runner="compiled").start()

    def innermost_of_ours():
        with pytest.raises(ZeroDivisionError) as caught:
            actor.send("go", 0)
        return traceback.extract_tb(caught.value.__traceback__)[-2]

    assert innermost_of_ours().name == "call"
    for _ in range(100):
        actor.send("go", 1)
    assert innermost_of_ours().name == "take" and "(data, payload)" in innermost_of_ours().line


def test_plans_are_kept_within_a_bound_however_regions_combine(monkeypatch):
    monkeypatch.setattr("fsm_games._core.step.planner.SPARE_PLANS", 50)
    switches = {f"r{n}": [f"off{n}", f"on{n}"] for n in range(10)}
    rows = [
        [f"t{n}", f"{a}{n}", f"{b}{n}"]
        for n, (a, b) in product(range(10), [("off", "on"), ("on", "off")])
    ]
    actor = Machine(Table([regions(**switches)], rows), runner="compiled").start()
    lit, luck = set(), Random(1)
    for _ in range(3000):
        lit ^= {n := luck.randrange(10)}
        actor.send(f"t{n}")
    assert {n for n in range(10) if actor.is_in(f"on{n}")} == lit
    gc.collect()
    planner = actor._configuration.planner
    assert (
        sum(type(each) is Configuration and each.planner is planner for each in gc.get_objects())
        < 300
    )


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
@pytest.mark.parametrize("action", ["go", 1])
def test_the_generated_transaction_rolls_back_and_reports_as_the_written_one(error, action):
    def fail(data):
        raise error

    columns = {"update": "bump", "conditions": cooldown(1), "after": fail}
    rows = [Row(trigger, "a", "b", **columns) for trigger in ("go", timeout(1))]

    def play(uses):
        with mock.patch("fsm_games._runners.compiled.USES_BEFORE_SOURCE", uses):
            machine, heard = Machine(Table(["a", "b"], rows), Counter, runner="compiled"), []
            for _ in range(2):
                (actor := machine.start(Counter())).listen(heard.append)
                with pytest.raises(error) as caught:
                    act(actor, action)
        heard = [step._replace(actor=None) for step in heard]
        return heard, "take" in [each.name for each in caught.traceback]

    (written, was_generated), (generated, is_generated) = play(100), play(1)
    assert written == generated and written[0].error and is_generated and not was_generated


@pytest.mark.usefixtures("low_limits")
@given(machines(), actions)
def test_a_world_that_nobody_hears_plays_as_one_that_is_heard(machine, script):
    def play(is_heard):
        world, seen = World(seed=1), []
        if is_heard:
            world.listen(lambda step: None)
        with suppress(transitions.MachineError):
            actor = world.spawn(machine, Counter())
            for action in script:
                actor.send(action) if isinstance(action, str) else world.tick(action)
                seen.append((actor.snapshot(), world.next_timeout, len(world)))
        return seen

    with mock.patch("fsm_games._runners.compiled.USES_BEFORE_SOURCE", 1):
        assert play(is_heard=False) == play(is_heard=True)


def test_generated_source_leaves_linecache_with_the_last_function_made_from_it():
    def generated():
        gc.collect()
        return [name for name in linecache.cache if name.startswith("<fsm_games")]

    before = len(generated())
    for number in range(1_500):
        kind = type("Data", (), {f"guard_{number}": True})
        Machine(Table(["a"], [Row("go", "a", None, conditions=f"guard_{number}")]), kind).start(
            kind()
        ).send("go")
    assert len(generated()) - before <= 1_024


@pytest.mark.parametrize("column", ["prepare", "after"])
def test_a_written_call_passes_event_actor_and_elapsed_as_a_worked_out_one(column):
    def effect(data, number, *, event, actor, elapsed):
        seen.append((event.trigger, event.source, actor is hero, elapsed))

    seen, row = [], Row("go", "a", "=", **{column: effect})
    hero = Machine(Table(["a"], [row]), runner="compiled").start()
    for payload in (1, Args(1)):  # the second always goes through `CallSite.call`
        hero.tick(2)
        hero.send("go", payload)
    assert seen == [("go", "a", True, 2.0)] * 2
