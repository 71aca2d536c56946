import copy
import gc
import pickle
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest

from fsm_games import InvalidTrigger, Machine, Outcome, Row, State, Table, history, tick, timeout
from helpers import boom, final, logged, never, regions, start
from random_tables import Counter

COUNTING = Machine(
    Table(["a", final("z")], [Row("bump", "a", None, update="bump"), [timeout(10), "a", "z"]]),
    Counter,
)


def test_initial_and_step_run_guards_and_updates_and_skip_effects():
    row = Row(
        "go", "a", "b", conditions="is_odd", update="bump", prepare=boom, before=boom, after=boom
    )
    machine = Machine(Table([State("a", on_enter=boom, on_exit=boom), "b"], [row]), Counter)
    first = machine.initial(Counter(1))
    second = machine.step(first, "go")
    assert (first.state, first.data, second.states, second.data) == (
        "a",
        Counter(1),
        ("b",),
        Counter(2),
    )


def test_step_raises_where_send_does_and_returns_an_equal_snapshot_where_it_is_refused():
    machine = Machine(
        Table(["a", "b"], [Row("no", "a", "b", conditions=never), ["back", "b", "a"]])
    )
    assert machine.step(machine.initial(), "no") == machine.initial()
    with pytest.raises(InvalidTrigger):
        machine.step(machine.initial(), "back")


def test_equal_situations_are_equal_however_they_were_reached():
    first, step = COUNTING.initial(Counter()), COUNTING.step
    assert len({step(step(first, tick(), 0.1), tick(), 0.2), step(first, tick(), 0.3), first}) == 2
    assert step(first, tick(), 10) == step(first, tick(), 99)


def test_history_that_no_row_can_tell_apart_is_no_difference():
    rows = [
        ["in", "out", history("p")],
        ["out", "p", "out"],
        ["flip", "a", "b"],
        ["flip", "b", "a"],
    ]
    actor = start(["out", State("p", children=["a", "b"])], rows)
    seen = [actor.snapshot()]
    for trigger in ("in", "flip", "out", "in", "flip", "out"):
        actor.send(trigger)
        seen.append(actor.snapshot())
    assert (seen[6], seen[5], seen[4]) == (seen[0], seen[1], seen[2]) and seen[3] != seen[0]


def test_a_snapshot_is_immutable_and_holds_the_data_itself():
    data = Counter()
    snapshot = COUNTING.start(data).snapshot()
    assert snapshot.data is data and vars(data) == {"value": 0}
    for name in ("data", "state", "anything"):
        with pytest.raises(AttributeError):
            setattr(snapshot, name, 1)


def test_snapshot_restore_and_resume_run_no_callbacks():
    machine = Machine(Table([logged("a"), logged("b")], [["go", "a", "b"]]))
    actor = machine.start([])
    before = actor.snapshot()
    actor.send("go")
    actor.restore(before)
    assert machine.resume(before).state == actor.state == "a" and actor.data == ["+a"]


def test_a_restore_from_a_callback_waits_for_the_step():
    actor = start(
        ["a", "b"],
        [Row("go", "a", "b", before=lambda _, *, actor: actor.restore(actor.snapshot()))],
    )
    assert actor.send("go") and actor.state == "a"


def test_a_snapshot_of_another_table_is_refused():
    with pytest.raises(ValueError, match="another table"):
        Machine(Table(["a"], [])).resume(COUNTING.initial(Counter()))


def test_machines_snapshots_and_actors_pickle():
    actor = COUNTING.start(Counter())
    actor.tick(9)
    machine, snapshot, twin = pickle.loads(pickle.dumps((COUNTING, actor.snapshot(), actor)))
    assert snapshot == actor.snapshot() and COUNTING.step(snapshot, tick(), 1).done
    assert machine.table == COUNTING.table and twin.snapshot() == snapshot
    assert repr(machine) == "<Machine on Counter of Table: 2 states, 2 rows>"


def test_a_deep_copy_never_acts_on_the_original():
    actor, steps = start([logged("a"), logged("b")], [["go", "a", "b"]], []), []
    actor.listen(steps.append)
    twin = copy.deepcopy(actor)
    twin.send("go")
    assert (actor.state, actor.data, steps, twin.data) == ("a", ["+a"], [], ["+a", "-a", "+b"])


def test_equal_or_falsy_data_objects_are_not_confused():
    machine = Machine(Table(["a", logged("b")], [["go", "a", "b"]]))
    one, other = machine.start([]), machine.start([])
    other.send("go")
    assert (one.state, one.data, other.state, other.data) == ("a", [], "b", ["+b"])


def test_threads_do_not_disturb_each_other_through_a_shared_machine():
    rows = [Row("go", s, d, update=lambda total, n: total + n) for s, d in ("ab", "ba", "cd", "dc")]
    machine = Machine(Table([regions(x=["a", "b"], y=["c", "d"])], rows))

    def play(n):
        actor = machine.start(0)
        assert all(actor.send("go", n) is Outcome.FIRED for _ in range(2000))
        return actor.states, actor.data

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(6) as pool:
            assert list(pool.map(play, range(6))) == [(("a", "c"), 4000 * n) for n in range(6)]
    finally:
        sys.setswitchinterval(interval)


def test_a_listener_hears_each_step_as_plain_data_until_it_is_stopped():
    actor, steps = COUNTING.start(Counter()), []
    stop = actor.listen(steps.append)
    actor.send("bump", "why")
    actor.tick(10)
    stop()
    actor.tick(1)
    assert [step[:7] for step in steps] == [
        ("bump", "why", Outcome.FIRED, (1,), (), (), 0),
        ("timeout(10)", None, Outcome.FIRED, (2,), ("a",), ("z",), 10),
        ("tick()", 10, Outcome.REFUSED, (), (), (), 10),
    ]
    assert steps[0].snapshot.data == Counter(1)


def test_a_listener_hears_of_a_failed_step_and_its_own_failure_undoes_nothing():
    actor, steps = start(["a", "b"], [Row("slip", "a", "b", after=boom), ["go", "a", "b"]]), []
    actor.listen(boom)
    actor.listen(steps.append)
    for trigger in ("slip", "go"):
        with pytest.raises(ZeroDivisionError):
            actor.send(trigger)
    assert [(step.error, step.rows) for step in steps] == [
        ("ZeroDivisionError: boom", ()),
        (None, (2,)),
    ]
    assert actor.state == "b"


def test_triggers_come_in_table_order():
    assert Machine(Table(["a"], [[name, "a", None] for name in "zam"])).start().triggers == (
        *"zam",
    )


def test_a_pickled_snapshot_from_at_still_gives_its_always_rows_their_turn():
    machine = Machine(Table(["a", "b", "c"], [["go", "a", "b"], ["always()", "b", "c"]]))
    machine, snapshot = pickle.loads(pickle.dumps((machine, machine.at("b"))))
    assert machine.step(snapshot, "tick()", 0).state == "c"


def test_a_machine_does_not_hold_on_to_the_data_of_its_last_what_if():
    @dataclass(frozen=True)
    class Purse:
        coins: int = 0

    machine = Machine(Table(["shop"], [Row("earn", "shop", None, update="coins += 1")]), Purse)
    start = machine.initial(Purse())
    purse = weakref.ref(start.data)
    machine.step(start, "earn")
    del start
    gc.collect()
    assert purse() is None
