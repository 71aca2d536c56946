"""`track`: stock runs the program as before, and it gains our tools."""

import asyncio
import copy
import enum
import gc
import inspect
import json
import pickle
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from random import Random

import pytest
import transitions
from hypothesis import given, settings
from hypothesis import strategies as st
from transitions.extensions import GraphMachine, HierarchicalMachine, LockedMachine, MachineFactory
from transitions.extensions.states import Timeout, add_state_features

from fsm_games import (
    Outcome,
    diagram,
    dump_snapshot,
    load_snapshot,
    record,
    replay,
    save_diagram,
    track,
)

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
    track(other := program(kind, seed)).load(text)
    assert play(other.model, seed + 1) == expected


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


def test_reading_on_another_thread_never_disturbs_a_nested_machine():
    rows = [["go", "n_i", "p"], ["go", "p", "n_i"]]
    stock = HierarchicalMachine(states=copy.deepcopy(NESTED), initial="n_i", transitions=rows)
    tracker, is_over, interval = track(stock), threading.Event(), sys.getswitchinterval()

    def read():
        while not is_over.is_set():
            assert tracker.state in ("n_i", "p")

    sys.setswitchinterval(1e-5)
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(read)
        try:
            assert all(stock.go() for _ in range(1500))
        finally:
            is_over.set(), sys.setswitchinterval(interval)
    reading.result()


def test_a_tracker_that_nobody_holds_lets_its_model_go_unless_it_has_a_listener():
    (stock := transitions.Machine(None, ["a"], "a")).add_model([Model(0), Model(1)])
    heard = steps_of(track(stock, stock.models[0]))
    track(stock, stock.models[1]).listen(print)()
    gone = weakref.ref(stock.models[1])
    stock.remove_model(stock.models[1]), gc.collect(), stock.models[0].to_a()
    assert gone() is None and len(heard) == 1


@pytest.mark.parametrize(
    ("failing", "has_fired"),
    [("before", False), ("on_exit", False), ("on_enter", True), ("after", True)],
)
def test_a_step_that_raises_has_fired_only_if_it_moved(failing, has_fired):
    def at(*names):
        return {name: lambda: 1 / 0 for name in names if name == failing}

    states = [{"name": "a"} | at("on_exit"), {"name": "b"} | at("on_enter")]
    rows = [{"trigger": "go", "source": "a", "dest": "b"} | at("before", "after")]
    stock, steps = transitions.Machine("self", states, "a", rows, on_exception=int), []
    track(stock).listen(steps.append)
    stock.go()
    [step] = steps
    assert (step.outcome is Outcome.FIRED, bool(step.entered)) == (has_fired, has_fired)
    assert "ZeroDivisionError" in step.error


@pytest.mark.parametrize("other", ["prepare_event", "on_exception"])
def test_a_list_that_serves_two_hooks_gives_one_step(other):
    hooks = dict.fromkeys([other, "finalize_event"], [int])  # noqa: RUF024
    rows = [{"trigger": "go", "source": "a", "dest": "a", "after": lambda: 1 / 0}]
    stock = transitions.Machine(states=["a"], initial="a", transitions=rows, **hooks)
    heard = steps_of(track(stock))
    with suppress(ZeroDivisionError):
        stock.may_go(), stock.go()
    assert len(heard) == 1


@pytest.mark.parametrize(
    ("states", "initial"),
    [(list("abc"), ["a", "b"]), ([{"name": "p", "children": list("ab")}, "c"], ["p_a", "p_b"])],
)
def test_a_list_as_the_initial_state(states, initial):
    tracker = track(stock := HierarchicalMachine(states=states, initial=initial))
    text = tracker.save()
    assert tracker.states == tuple(initial) and tracker.is_in(initial[1]) and tracker.state
    stock.set_state("c"), tracker.load(text)
    assert stock.state == initial and diagram(tracker)


@pytest.mark.parametrize("engine", ["mermaid", "graphviz", "pygraphviz"])
def test_a_restore_gives_a_graph_the_last_edge_that_it_had(engine):
    rows = [["go", "a", "b"], ["go", "b", "c"]]
    stock = GraphMachine(Model(0), list("abc"), "a", rows, graph_engine=engine)

    def drawn():
        graph = stock.model.get_graph()
        if engine != "pygraphviz":
            return graph.source
        return [each.attr["color"] for each in (*graph.nodes(), *graph.edges())]

    stock.model.go()
    snapshot, expected = (tracker := track(stock)).snapshot(), drawn()
    stock.model.go()
    assert drawn() != expected
    tracker.restore(snapshot)
    assert drawn() == expected


def test_a_diagram_has_the_machines_own_initial_states_and_its_rows_as_they_are():
    states = ["boot", "off", {"name": "idle", "children": ["deep"]}]
    rows = [["up", "boot", "idle"], ["nap", "idle", "boot"]]
    (stock := HierarchicalMachine(states=states, initial="boot", transitions=rows)).up()
    tracker = track(stock)
    stock.remove_transition("nap"), stock.add_transition("halt", "idle", "of")
    drawn = diagram(tracker, "mmd")
    assert "[*] --> s_boot" in drawn and drawn.count("[*]") == 1
    assert "halt" in drawn and "no such state" in drawn and "nap" not in drawn


def test_a_recording_has_times_the_order_of_play_later_rows_and_no_password(tmp_path):
    states = ["menu", {"name": "help", "on_enter": "back"}]
    rows = [["ask", "menu", "help"], ["back", "help", "menu"]]
    tracker = track(stock := transitions.Machine(states=states, initial="menu", transitions=rows))
    plain, full = tmp_path / "plain.jsonl", tmp_path / "full.jsonl"
    with record(tracker, plain), record(tracker, full, payloads=True):
        stock.add_transition("wait", "menu", None), time.sleep(0.01)
        stock.ask(password="hunter2"), stock.wait()
    steps = [json.loads(line) for line in plain.read_text().splitlines()[1:-1]]
    found = [(each["trigger"], each["rows"], each["states"]) for each in steps]
    assert found == [("ask", [1], ["help"]), ("back", [2], ["menu"]), ("wait", [3], ["menu"])]
    assert 10**10 <= steps[0]["time_ps"] <= steps[1]["time_ps"] <= steps[2]["time_ps"]
    assert "hunter2" not in plain.read_text() and "hunter2" in full.read_text()
    save_diagram(tracker, tmp_path / "run.html", recording=plain)


def test_a_replay_advises_only_what_a_tracker_can_do(tmp_path):
    rows = [{"trigger": "go", "source": "a", "dest": "a", "after": "note"}]
    tracker = track(transitions.Machine(Model(0), ["a"], "a", rows))
    with record(tracker, tmp_path / "run.jsonl"):
        tracker.data.go()
    with pytest.raises(Exception, match="only real play") as raised:
        replay(tracker.machine, tmp_path / "run.jsonl")
    assert "cosmetic_effects" not in str(raised.value)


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


def test_a_timeout_stops_a_restore_only_while_it_runs_now_or_in_the_snapshot():
    timed = add_state_features(Timeout)(type("Timed", (transitions.Machine,), {}))
    states = ["a", {"name": "b", "timeout": 5, "on_timeout": "to_a"}]
    tracker = track(stock := timed(states=states, initial="a"))
    before, _, waiting = tracker.snapshot(), stock.to_b(), tracker.snapshot()
    for attempt in (tracker.save, lambda: tracker.restore(before)):
        with pytest.raises(transitions.MachineError, match="Timeout"):
            attempt()
    stock.to_a(), tracker.restore(before)
    with pytest.raises(transitions.MachineError, match="Timeout"):
        tracker.restore(waiting)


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
