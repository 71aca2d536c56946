import dataclasses
import enum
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
    dump_snapshot,
    load_snapshot,
    push,
    tick,
    timeout,
)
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
    snapshot = machine.initial(data)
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
    assert load_snapshot(machine, saved(machine, data)) == machine.initial(data)


@pytest.mark.parametrize(
    ("data_type", "data"),
    [
        (None, (1, 2)),
        (None, Counter()),
        (None, object()),
        (Counter, Counter("one")),
        (float, math.nan),
        (type("Plain", (), {}), None),
    ],
)
def test_what_would_not_come_back_equal_is_refused(data_type, data):
    with pytest.raises(SaveError, match="cannot be saved:\n  data"):
        saved(idle(data_type), data)


def test_a_held_payload_is_typed_by_the_callback_that_takes_it():
    def take(_data, counter: "Counter"): ...

    def holding(effect):
        machine = Machine(
            Table([State("a", defer="job"), "b"], [Row("job", "b", None, after=effect)])
        )
        return machine, machine.step(machine.initial(), "job", Counter(2))

    machine, snapshot = holding(take)
    assert load_snapshot(machine, dump_snapshot(machine, snapshot)) == snapshot
    with pytest.raises(SaveError, match="annotation"):
        dump_snapshot(*holding(lambda _data, counter: None))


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
        (lambda text: text.replace('"version": 1', '"version": 2'), "newer"),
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
    with suppress(MachineError):
        straight = resumed = machine.initial(Counter())
        for action in script:
            resumed = load_snapshot(machine, dump_snapshot(machine, resumed))
            straight, resumed = step(machine, straight, action), step(machine, resumed, action)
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
