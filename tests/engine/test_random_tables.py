from collections import Counter as Multiset
from contextlib import suppress
from random import Random
from unittest import mock

import pytest
import transitions
from hypothesis import given
from hypothesis import strategies as st

from fsm_games import Machine, Table, World
from fsm_games._core.step.random_state import seeded
from random_tables import Counter, act, actions, machines, step, walk

pytestmark = pytest.mark.usefixtures("low_limits")

NAMES = st.sampled_from("pqrs")
ANSWERS = st.lists(st.booleans(), max_size=2)
FLAT_ROWS = st.tuples(
    st.sampled_from("abc"),
    NAMES | st.just("*") | st.lists(NAMES, min_size=1, unique=True),
    NAMES | st.sampled_from([None, "="]),
    ANSWERS,
    ANSWERS,
)


@given(st.lists(FLAT_ROWS, min_size=1, max_size=10), st.lists(st.integers(0, 9), max_size=20))
def test_flat_tables_agree_with_stock_transitions(rows, picks):
    def declare(log):
        def says(text, answer=None):
            return lambda *_: log.append(text) or answer

        states = [{"name": s, "on_enter": says(f"+{s}"), "on_exit": says(f"-{s}")} for s in "pqrs"]
        return states, [
            {"trigger": trigger, "source": source, "dest": dest}
            | {when: says(f"{when} {n}") for when in ("prepare", "before", "after")}
            | {"conditions": [says(f"if {n}", answer) for answer in conditions]}
            | {"unless": [says(f"unless {n}", answer) for answer in unless]}
            for n, (trigger, source, dest, conditions, unless) in enumerate(rows)
        ]

    def attempt(send, trigger):
        with suppress(transitions.MachineError):
            return bool(send(trigger))

    ours, theirs = [], []
    actor = Machine(Table(*declare(ours))).start()
    states, original_rows = declare(theirs)
    stock = transitions.Machine(states=states, transitions=original_rows, initial="p")
    assert ours.pop() == "+p"
    for trigger in (rows[pick % len(rows)][0] for pick in picks):
        assert attempt(actor.send, trigger) == attempt(stock.trigger, trigger)
        assert (actor.state, ours) == (stock.state, theirs)


def assert_legal(machine, actor):
    assert sum(actor.is_in(state.name) for state in machine.table.states) == 1
    leaves = []
    for state, _ in walk(machine.table.states):
        inside = state.children + state.parallel
        active = sum(actor.is_in(inner.name) for inner in inside)
        expected = (len(state.parallel) or bool(state.children)) if actor.is_in(state.name) else 0
        assert active == expected
        if actor.is_in(state.name) and not inside:
            leaves.append(state.name)
    assert actor.states == tuple(leaves)


def open_states(machine, leaves, stacks, depth=1):
    """Each state that was entered and not exited: the active ones, and the suspended."""
    nodes = machine.table._chart.nodes
    opened = Multiset({node.key for leaf in leaves if leaf for node in nodes[leaf].path[depth:]})
    for parent, frames in stacks:
        for frame in frames:
            opened += open_states(machine, frame.leaves, frame.stacks, len(nodes[parent].path))
    return opened


@given(st.data(), actions, st.integers(0, 99))
def test_with_callbacks_raising_at_random_the_machine_stays_sound(data, script, seed):
    luck, log, failure_rate = Random(seed), [], 0

    def hook(what):
        def callback(counter):
            if luck.random() < failure_rate:
                raise ZeroDivisionError
            log.append(what)
            return counter

        return (callback,)

    machine = data.draw(machines(hook, hook))
    try:
        actor = machine.start(Counter(), seed=1)
    except transitions.MachineError:
        return
    balance, faults = Multiset(entry[1:] for entry in log if entry[0] == "+"), []
    balance.subtract(entry[1:] for entry in log if entry[0] == "-")
    log.clear()

    def check(heard):
        if heard.error is None:
            assert [entry[1:] for entry in log if entry[0] == "+"] == list(heard.entered)
            assert [entry[1:] for entry in log if entry[0] == "-"] == list(heard.left)
            balance.update(heard.entered)
            balance.subtract(heard.left)
        log.clear()
        assert_legal(machine, actor)
        assert balance == open_states(machine, actor._configuration.leaves, actor._memory.stacks)

    def listener(heard):
        steps.append(heard)
        try:
            check(heard)
        except AssertionError as fault:  # raised here, it could end up as a mere note
            faults.append(fault)

    actor.listen(listener)
    failure_rate = 0.05
    for action in script:
        before, steps = actor.snapshot(), []
        with suppress(ZeroDivisionError, transitions.MachineError):
            act(actor, action)
        if isinstance(action, str) and steps[0].error:
            assert actor.snapshot() == before
        assert not faults


def result_of(work, *arguments):
    try:
        return work(*arguments), None
    except transitions.MachineError as error:
        return None, str(error)


@given(machines(), actions)
def test_step_agrees_with_send_alone_and_in_a_world(machine, script):
    world = World()
    snapshot, error = result_of(lambda: machine.initial(Counter(), seed=1))
    alone, its_error = result_of(lambda: machine.start(Counter(), seed=1))
    with mock.patch(
        "fsm_games._runtime.world.scheduler.share_of", lambda *_: seeded(1)
    ):  # the same luck
        member, members_error = result_of(world.spawn, machine, Counter())
    assert error == its_error == members_error
    for action in script if error is None else ():
        stepped, error = result_of(step, machine, snapshot, action)
        is_for_member = isinstance(action, str) or member not in world
        assert error == result_of(act, alone, action)[1]
        assert error == result_of(act, member if is_for_member else world, action)[1]
        # After an error there is no pure result, though an actor keeps the steps that stood.
        snapshot = stepped or alone.snapshot()
        assert snapshot == alone.snapshot() == member.snapshot()
