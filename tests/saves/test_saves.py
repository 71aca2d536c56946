import dataclasses
import enum
import functools
import gc
import json
import math
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from transitions import MachineError

from fsm_games import (
    Machine,
    Row,
    SaveError,
    Snapshot,
    State,
    Table,
    always,
    dump_snapshot,
    load_snapshot,
    push,
    tick,
    timeout,
)
from fsm_games._runtime.snapshot import value_of
from helpers import final, regions
from random_tables import Counter, actions, machines, step

Suit = enum.Enum("Suit", "cups swords")


@dataclass(frozen=True)
class Rich:
    counters: tuple[Counter, ...] = (Counter(1),)
    tags: frozenset[str] = frozenset("ab")
    suit: Suit | None = Suit.cups
    odds: Fraction = Fraction(1, 3)
    money: Decimal = Decimal("0.10")
    reach: float = math.inf
    raw: bytes = b"\xff"
    by_number: dict[int, str] = field(default_factory=lambda: {1: "x"})


@dataclass
class Derived:
    side: int
    area: int = field(init=False)

    def __post_init__(self):
        self.area = self.side**2


def idle(data_type=None, name=""):
    return Machine(Table(["a"], [], name=name), data_type)


def saved(machine, data=None, *script):
    snapshot = machine.initial(data, seed=1)
    for action in script:
        snapshot = step(machine, snapshot, action)
    return dump_snapshot(machine, snapshot)


@pytest.mark.parametrize(
    ("data_type", "data"),
    [
        (Rich, Rich()),
        (Derived, Derived(3)),
        (None, {"a": [1, None]}),
        (None, None),
        (tuple[int, int], (1, 2)),
    ],
)
def test_data_comes_back_equal(data_type, data):
    machine = idle(data_type)
    assert load_snapshot(machine, saved(machine, data)) == machine.initial(data, seed=1)


@pytest.mark.parametrize(
    ("data_type", "data"),
    [
        (None, object()),
        (Counter, Counter("one")),
    ],
)
def test_what_would_not_come_back_equal_is_refused(data_type, data):
    with pytest.raises(SaveError, match="cannot be saved:\n  data"):
        saved(idle(data_type), data)


def test_a_held_payload_loads_with_an_annotation_or_without():
    def take(_data, counter: "Counter"): ...

    def holding(effect):
        machine = Machine(
            Table([State("a", defer="job"), "b"], [Row("job", "b", None, after=effect)])
        )
        return machine, machine.step(machine.initial(), "job", Counter(2))

    machine, snapshot = holding(take)
    assert load_snapshot(machine, dump_snapshot(machine, snapshot)) == snapshot
    machine, snapshot = holding(lambda _data, counter: None)
    assert load_snapshot(machine, dump_snapshot(machine, snapshot)) == snapshot


@dataclass(frozen=True)
class Party:
    leader: Snapshot[Counter]
    others: tuple[Snapshot, ...]


def test_snapshots_inside_data_save_too_and_need_their_machine():
    member = Machine(Table(["a", "b"], [[timeout(2), "a", "b"]], name="party member"), Counter)
    outer = idle(Party)
    party = Party(
        member.step(member.initial(Counter()), tick(), 1),
        (outer_free := idle(name="pet").initial(),),
    )
    text = saved(outer, party)
    loaded = load_snapshot(outer, text).data
    assert loaded == party and member.step(loaded.leader, tick(), 1).state == "b"
    del party, loaded, outer_free
    gc.collect()
    with pytest.raises(SaveError, match="others.0.*'pet'.*build that Machine"):
        load_snapshot(outer, text)


def fuse(*rows):
    return Machine(
        Table(["lit", "smoking", final("gone")], [[timeout(t), "lit", dest] for t, dest in rows])
    )


@pytest.mark.parametrize(
    ("rows", "wait", "state"),
    [
        ([(20, "gone")], 11, "gone"),
        ([(5, "gone")], 0, "gone"),
        ([(3, "smoking"), (20, "gone")], 3, "smoking"),
        ([(10, "smoking"), (30, "gone")], 10, "smoking"),
    ],
)
def test_a_retuned_timeout_keeps_the_time_spent_and_an_added_one_starts_on_loading(
    rows, wait, state
):
    edited = fuse(*rows)
    snapshot = load_snapshot(edited, saved(fuse((10, "gone")), None, 9))
    assert edited.step(snapshot, tick(), wait).state == state
    assert not wait or edited.step(snapshot, tick(), wait - 0.01).state == "lit"


def test_a_save_outlives_added_and_reordered_states_and_takes_new_names():
    old = Machine(
        Table([regions(x=["a", "b"], y=["c", "d"])], [["go", "a", "b"], ["go", "c", push("d")]])
    )
    states = ["menu", regions(new=["n"], y=["d", State("c", children=["c1"])], x=["bee", "a"])]
    new = Machine(Table(states, [["back", "d", "pop()"], ["go", "c", push("d")]]))
    snapshot = load_snapshot(new, saved(old, None, "go"), renamed={"b": "bee"})
    assert snapshot.states == ("n", "d", "bee") and new.step(snapshot, "back").states[1] == "c1"


def test_a_save_that_no_longer_fits_lists_every_mismatch():
    old = Machine(Table([State("waiting", defer="job")], []), Counter)
    new = Machine(Table(["wait"], []), dataclasses.make_dataclass("Counter", [("total", int)]))
    with pytest.raises(SaveError) as caught:
        load_snapshot(new, saved(old, Counter(), "job"))
    for mismatch in ("'waiting'; did you mean 'wait'", "trigger 'job'", "data.total", "data.value"):
        assert mismatch in str(caught.value)


def test_states_that_can_no_longer_be_active_together_are_a_mismatch():
    text = saved(Machine(Table([regions(x=["a"], y=["b"])], [])))
    with pytest.raises(SaveError, match="active together"):
        load_snapshot(Machine(Table(["a", "b"], [])), text)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[:40], "truncated"),
        (lambda text: "", "truncated"),
        (lambda text: "PK\x03\x04", "not from fsm_games"),
        (lambda text: '{"level": 3}', "not an fsm_games save"),
        (lambda text: text.replace('"version": 6', '"version": 99'), "newer"),
        (lambda text: text.replace('"one"', '"other"'), "another table"),
        (lambda text: '{"a":' * 100_000, "too deep"),
    ],
)
def test_a_bad_save_says_which_kind_it_is(spoil, cause):
    machine = idle(name="one")
    with pytest.raises(SaveError, match=cause):
        load_snapshot(machine, spoil(saved(machine)))


@pytest.mark.usefixtures("low_limits")
@given(machines(), actions)
def test_saving_at_any_point_and_resuming_gives_the_same_future(machine, script):
    try:
        straight = resumed = machine.initial(Counter(), seed=1)
    except MachineError:
        return
    for action in script:
        resumed = load_snapshot(machine, dump_snapshot(machine, resumed))
        try:
            straight = step(machine, straight, action)
        except MachineError:
            with pytest.raises(MachineError):
                step(machine, resumed, action)
        else:
            resumed = step(machine, resumed, action)
        assert straight == resumed


def slots(value):
    for key in (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    ):
        yield value, key
        yield from slots(value[key])


@pytest.mark.usefixtures("low_limits")
@given(machines(), actions, st.data())
def test_a_damaged_save_raises_only_our_own_errors(machine, script, data):
    junk = st.sampled_from(
        [None, -1, 1.5, "", "s0", "s1", "s2", "a", [], ["s1"], ["s0", "s2"], {}, {"s0": []}]
    )
    with suppress(MachineError, SaveError):
        document = json.loads(saved(machine, Counter(), *script))
        holder, key = data.draw(st.sampled_from(list(slots(document))[2:]))
        holder[key] = data.draw(junk)
        snapshot = load_snapshot(machine, json.dumps(document))
        for action in script:
            snapshot = step(machine, snapshot, action)
            assert snapshot.states


def test_a_timeout_shortened_below_the_time_spent_is_due_at_once_and_not_before():
    edited = fuse((5, "gone"), (20, "smoking"))
    snapshot = load_snapshot(edited, saved(fuse((10, "gone")), None, 9))
    assert snapshot == edited.adopt(snapshot) and snapshot.next_timeout == 0
    assert json.loads(dump_snapshot(edited, snapshot))["timers"][0]["spent_ps"] == 5 * 10**12


def test_a_timeout_that_had_run_out_runs_on_only_if_it_was_lengthened():
    def search(seconds):
        return Machine(Table(["a"], [Row(timeout(seconds), "a", None)]))

    text = saved(search(2), None, 3)
    assert [load_snapshot(search(n), text).next_timeout for n in (1, 2, 10)] == [None, None, 8]


def test_a_length_from_the_data_is_kept_or_read_on_loading_if_it_is_new():
    def timed(length):
        rows = [Row(timeout(length), "a", None), Row("bump", "a", None, update="bump")]
        return Machine(Table(["a"], rows), Counter)

    text = saved(timed("value"), Counter(2), 0.5, "bump")
    left = [load_snapshot(timed(n), text).next_timeout for n in ("value", 5, "value * 2")]
    assert left == [1.5, 4.5, 5.5]


class Lever:
    pulled = False

    def is_pulled(self):
        return self.pulled


@pytest.mark.parametrize("wake", [lambda actor: actor.tick(0), lambda actor: actor.send("poke")])
def test_always_rows_and_held_events_get_their_turn_after_an_edit_and_only_then(wake):
    def machine(guard="is_pulled", defer="job"):
        rows = [Row(always(), "a", "b", conditions=guard), ["job", "a", "c"], ["poke", "*", None]]
        rows[1] = rows[1] if not defer else ["job", "b", "c"]
        rows[2] = Row("poke", "*", None, conditions=lambda: False)
        return Machine(Table([State("a", defer=defer), "b", "c"], rows), Lever, keep="pulled")

    def state_after_loading(edited):
        actor = edited.resume(load_snapshot(edited, text))
        wake(actor)
        return actor.state

    actor = machine().start(Lever())
    actor.send("job")
    actor.data.pulled = True  # no row has fired since, so it stays where it is
    text = dump_snapshot(machine(), actor.snapshot())
    assert state_after_loading(machine()) == "a"
    assert state_after_loading(machine("pulled")) == "c"
    assert state_after_loading(machine(lambda: False, defer=())) == "c"


def test_migrate_turns_old_data_into_new_and_a_save_may_be_bytes():
    new = idle(dataclasses.make_dataclass("Score", [("total", int)]))
    text = saved(idle(Counter), Counter(3)).encode("utf-8-sig")
    assert load_snapshot(new, text, migrate=lambda old: {"total": old["value"]}).data.total == 3


@pytest.mark.parametrize("version", ["1", "2", "3"])
@pytest.mark.parametrize("wrong", ['"5"', "5.0", "null", "[5]"])
def test_types_are_strict(version, wrong):
    text = saved(idle(Counter), Counter(3)).replace('"value": 3', f'"value": {wrong}')
    with pytest.raises(SaveError, match="data.value: expected int"):
        load_snapshot(idle(Counter), text.replace('"version": 3', f'"version": {version}'))


def test_the_machine_of_a_nested_snapshot_is_the_given_one_or_the_newest_that_is_alike():
    def pet(dest, **callbacks):
        return Machine(Table(["a", "b", "c"], [Row("go", "a", dest, **callbacks)], name="twin"))

    def loaded(**options):
        return value_of(load_snapshot(outer, text, **options).data)[0].planner.program.table

    outer, older = idle(Snapshot), pet("b")
    text = saved(outer, older.initial())
    newer, other, another = pet("b", after=print), pet("c"), pet("a")
    assert loaded() is newer.table and loaded(machines=[other]) is other.table
    with pytest.raises(SaveError, match="several machines"):
        loaded(machines=[other, another])


def test_what_is_written_can_be_loaded_size_included(monkeypatch):
    monkeypatch.setattr("fsm_games._saves.schema.MAX_FILE_BYTES", 2000)
    machine = idle()
    assert load_snapshot(machine, saved(machine, [1] * 500)).data == [1] * 500
    for data in ("é" * 1000, 10**5000, functools.reduce(lambda inner, _: [inner], range(5000), [])):
        with pytest.raises(SaveError):
            saved(machine, data)
