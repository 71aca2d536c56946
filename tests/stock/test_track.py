"""`track`: stock runs the program as before, and it gains our tools."""

import asyncio
import copy
import enum
import inspect
import pickle
import threading
from random import Random

import pytest
import transitions
from hypothesis import given, settings
from hypothesis import strategies as st
from transitions.extensions import HierarchicalMachine, LockedMachine, MachineFactory
from transitions.extensions.states import Timeout, add_state_features

from fsm_games import diagram, dump_snapshot, load_snapshot, record, save_diagram, track

KINDS = [
    {"graph": graph, "nested": nested, "locked": how == "locked", "asyncio": how == "async"}
    for graph in (False, True)
    for nested in (False, True)
    for how in ("plain", "locked", "async")
]
REGIONS = [{"name": name, "children": ["u", "v"], "initial": "u"} for name in "xy"]
NESTED = [{"name": "n", "children": ["i", "j"]}, {"name": "p", "parallel": REGIONS}]


class Model:
    def __init__(self, seed):
        self.log, self.luck = [], Random(seed)

    def note(self, *_):
        self.log.append(str(self.state))

    def maybe(self, *_):
        self.log.append("asked")
        return self.luck.random() < 0.6

    def fail(self, *_):
        if self.luck.random() < 0.5:
            raise ZeroDivisionError

    def send_on(self, *_):
        return self.trigger("b") if self.luck.random() < 0.3 else None


def program(kind, seed):
    luck, names = Random(seed), ["s", "t"]
    states = [{"name": name, "on_enter": "note", "on_exit": "note"} for name in names]
    if kind["nested"]:
        states, names = states + copy.deepcopy(NESTED), [*names, "n", "n_i", "p", "p_x_u", "p_y_v"]
    rows = [
        {"trigger": trigger, "source": luck.choice(names), "dest": luck.choice([*names, None])}
        | luck.choice([{}, {"conditions": "maybe"}, {"before": "fail"}, {"after": "send_on"}])
        for trigger in "abc" * 5
    ]
    options = {"queued": luck.random() < 0.3, "send_event": luck.random() < 0.3}
    options |= luck.choice([{}, {"finalize_event": "note"}, {"on_exception": "note"}])
    options |= {"graph_engine": "mermaid"} if kind["graph"] else {}
    make = MachineFactory.get_predefined(**kind)
    return make(Model(seed), states=states, transitions=rows, initial="s", **options)


def play(model, seed):
    async def calls():
        for trigger in Random(seed).choices(["a", "b", "c", "to_t"], k=12):
            try:
                answer = model.trigger(trigger)
                yield await answer if inspect.isawaitable(answer) else answer
            except Exception as error:
                yield type(error)
            yield copy.deepcopy(model.state)

    async def results():
        return [each async for each in calls()]

    return asyncio.run(results()), list(model.log)


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: "-".join(filter(kind.get, kind)))
@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_tracked_plays_as_untracked_and_a_restore_or_a_load_plays_the_same_again(kind, seed):
    plain, stock, heard = program(kind, seed).model, program(kind, seed), []
    tracker, model = track(stock), stock.model
    tracker.listen(lambda step: heard.append(step.snapshot))
    assert play(model, seed) == play(plain, seed)
    middle = tracker.snapshot()
    assert heard[-1] == middle
    text, expected = dump_snapshot(tracker.machine, middle), play(plain, seed + 1)
    for snapshot in (middle, middle, load_snapshot(tracker.machine, text, into=model)):
        tracker.restore(snapshot)
        assert play(model, seed + 1) == expected


def steps_of(tracker):
    heard = []
    tracker.listen(lambda step: heard.append((step.trigger, step.rows, step.left, step.entered)))
    return heard


def test_each_event_has_its_own_rows_and_states_also_when_a_callback_sends():
    rows = [{"trigger": "pay", "source": "a", "dest": "b", "after": "ship"}, ["ship", "b", "c"]]
    stock = transitions.Machine(states=list("abc"), initial="a", transitions=rows)
    heard = steps_of(track(stock))
    stock.pay(), stock.to_c(), stock.add_state("d"), stock.add_transition("lose", "c", "d")
    stock.lose()
    assert heard == [
        ("ship", (2,), ("b",), ("c",)),
        ("pay", (1,), ("a",), ("b",)),
        ("to_c", (), ("c",), ("c",)),
        ("lose", (3,), ("c",), ("d",)),
    ]


def test_a_nested_jump_is_heard_and_a_parent_can_be_rested_in():
    states = ["a", {"name": "b", "children": ["state", "y"], "initial": False}]
    tracker = track(stock := HierarchicalMachine(states=states, initial="a"))
    heard = steps_of(tracker)
    stock.to("b")
    text = dump_snapshot(tracker.machine, tracker.snapshot())
    stock.to_b_state()
    assert tracker.is_in("b") and tracker.states == ("b_state",) and heard[0][3] == ("b",)
    tracker.restore(load_snapshot(tracker.machine, text, into=stock))
    assert stock.state == tracker.state == "b"


Phase = enum.Enum("Phase", "SOLID LIQUID")


class Lump:
    machine = transitions.Machine(
        None, Phase, Phase.SOLID, [["melt", Phase.SOLID, Phase.LIQUID]], model_attribute="phase"
    )

    def __init__(self):
        self.past, self.phase = [], Phase.SOLID

    @property
    def phase(self):
        return self.past[-1]

    @phase.setter
    def phase(self, phase):
        self.past.append(phase)

    def melt(self):
        return self.machine.events["melt"].trigger(self)


def test_a_shared_machine_with_enums_and_a_state_that_is_a_property():
    lump, other = Lump(), Lump()
    tracker = track(Lump.machine, lump)
    before, heard = tracker.snapshot(), steps_of(tracker)
    other.melt(), lump.melt()
    assert (len(heard), tracker.state, before.data.phase) == (1, Phase.LIQUID, Phase.SOLID)
    tracker.restore(before), tracker.close(), lump.melt()
    assert lump.past == [Phase.SOLID, Phase.LIQUID] and len(heard) == 2


class Door(transitions.Machine):
    def __init__(self):
        rows = [{"trigger": "pull", "source": "shut", "dest": "open", "conditions": "is_new"}]
        super().__init__(states=["shut", "open"], initial="shut", transitions=rows)
        self.pulls, self.tracker = 0, track(self)

    def is_new(self):
        return self.state == "shut" and not self.pulls

    def on_enter_open(self):
        self.pulls += 1


def test_a_machine_that_is_its_own_model_rewinds_copies_and_pickles():
    door = Door()
    before, heard = door.tracker.snapshot(), steps_of(door.tracker)
    for twin in (copy.deepcopy(door), pickle.loads(pickle.dumps(door))):
        assert twin.pull() and door.state == "shut" and not heard
    door.pull()
    assert before.data.is_shut() and not before.data.pulls
    with pytest.raises(ValueError, match="on_enter_open"):
        door.tracker.machine.step(before, "pull")
    door.tracker.restore(before)
    assert (door.state, door.pulls) == ("shut", 0)


def test_a_what_if_is_refused_where_stock_would_do_more():
    tracker = track(transitions.Machine(states=["a"], initial="a", prepare_event=print))
    with pytest.raises(ValueError, match="prepare_event"):
        tracker.machine.step(tracker.snapshot(), "to_a")


def test_a_listener_that_fails_is_logged_and_disturbs_nothing(caplog):
    door = Door()
    door.tracker.listen(lambda _: 1 / 0)
    before = door.tracker.snapshot()
    assert door.pull() is True
    door.tracker.restore(before)
    assert caplog.text.count("ZeroDivisionError") == 2


def test_a_snapshot_waits_for_the_lock():
    is_inside, may_go_on, seen = threading.Event(), threading.Event(), []
    rows = [{"trigger": "go", "source": "a", "dest": "b"}]
    rows[0]["before"] = lambda: is_inside.set() or may_go_on.wait()
    tracker = track(stock := LockedMachine(Model(0), ["a", "b"], "a", rows))
    mover = threading.Thread(target=stock.model.go)
    looker = threading.Thread(target=lambda: seen.append(tracker.snapshot().state))
    mover.start(), is_inside.wait(), looker.start(), looker.join(0.05), may_go_on.set()
    mover.join(), looker.join()
    assert seen == ["b"]


def test_a_timeout_is_not_rewound():
    timed = add_state_features(Timeout)(type("Timed", (transitions.Machine,), {}))
    states = ["a", {"name": "b", "timeout": 5, "on_timeout": "to_a"}]
    tracker = track(timed(states=states, initial="a"))
    with pytest.raises(transitions.MachineError, match="Timeout"):
        tracker.restore(tracker.snapshot())


def test_it_is_drawn_and_recorded_with_rows_that_stock_could_not_fire(tmp_path):
    rows = [["go", "a", "b"], ["err", "a", "nowhere"], ["log", "b", None, [], [], "os.getcwd"]]
    tracker = track(stock := transitions.Machine(Model(0), ["a", "b"], "a", rows))
    before = diagram(tracker)
    with record(tracker, tmp_path / "run.jsonl"):
        stock.model.go(object()), stock.add_transition("back", "b", "a"), stock.model.back()
        stock.model.go()
    save_diagram(tracker.machine, tmp_path / "run.html", recording=tmp_path / "run.jsonl")
    assert diagram(tracker) != before
    assert len((tmp_path / "run.jsonl").read_text().splitlines()) == 5
