"""Random machines, played step by step here and by XState and SCION."""

import json
import os
import random
import shutil
import subprocess
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

from fsm_games import Machine, Row, State, Table, TableError, dump_table, load_table

HERE = Path(__file__).parent
CASES = int(os.environ.get("STATECHART_CASES", 300))
needs_node = pytest.mark.skipif(
    not (shutil.which("node") and (HERE.parent / "node_modules/xstate").exists()),
    reason="needs Node, and `npm install --prefix tests`",
)
pytestmark = pytest.mark.filterwarnings("ignore::fsm_games.TableWarning")


def random_machine(luck):
    """Always rows and `onDone` lead only to later top-level states, so that none loops."""
    ids, actions, delays = count(), count(), iter(luck.sample(range(1, 60), 59))
    states, targets = [], []

    def acts(chance):
        return [f"act{next(actions)}"] if luck.random() < chance else []

    def state(depth, top, may_end):
        config = {"id": f"s{next(ids)}", "entry": acts(0.2), "exit": acts(0.12)}
        targets.append(config["id"])
        if may_end and luck.random() < 0.15:
            return config | {"type": "final"}
        states.append((config, top))
        if depth < 3 and luck.random() < 0.35:
            is_parallel = luck.random() < 0.4
            inside = {key: state(depth + 1, top, key == "b" and not is_parallel) for key in "ab"}
            config |= {"type": "parallel"} if is_parallel else {"initial": "a"}
            config["states"] = inside
            if not is_parallel and luck.random() < 0.4:
                depth = luck.choice(["deep", "shallow"])
                inside["h"] = {"id": f"h{next(ids)}", "type": "history", "history": depth}
                inside["h"] |= luck.choice([{}, {"target": "b"}])
                targets.extend([inside["h"]["id"]] * 2)
        return config

    def edge(choices):
        config = {"actions": acts(0.2), "reenter": luck.random() < 0.25}
        config |= luck.choice([{}, {}, {}, {"guard": "yes"}, {"guard": "no"}])
        return config | ({"target": "#" + luck.choice(choices)} if luck.random() < 0.85 else {})

    tops = {f"t{top}": state(0, top, top == 2) for top in range(3)}
    machine = {"id": "m", "initial": "t0", "states": tops, "on": {}}
    for config, top in states:
        events = luck.sample(["x", "y", "z", "k.up", "k.*"], luck.randint(0, 2))
        config["on"] = {on: [edge(targets) for _ in range(luck.randint(1, 2))] for on in events}
        if luck.random() < 0.2 and (delay := next(delays, None)):
            config["after"] = {str(1000 + delay * 37): edge(targets)}
        later = [each["id"] for each in list(tops.values())[top + 1 :]]
        for key, chance in (("always", 0.04), ("onDone", 0.5 * ("states" in config))):
            if later and luck.random() < chance:
                config[key] = edge(later) | {"target": "#" + luck.choice(later)}
    if luck.random() < 0.2:
        machine["on"] = {"x": edge(targets) | {"reenter": False}}
    return machine


def random_table(luck):
    ids, actions, names, holders = count(), count(), [], {}

    def acts(chance):
        return [f"act{next(actions)}"] if luck.random() < chance else []

    def state(depth):
        names.append(name := f"s.{next(ids)}")
        inside = {}
        if depth < 3 and luck.random() < 0.35:
            holders[name] = [state(depth + 1), state(depth + 1)]
            inside = {luck.choice(["children", "children", "parallel"]): holders[name]}
        return State(name, on_enter=acts(0.2), on_exit=acts(0.12), **inside)

    states = [state(0) for _ in range(3)]
    dests = [*names, None, "="]
    for name, inside in holders.items():
        dests += [f"history({name})", f"deep_history({name}, {inside[1].name})"]
    rows = [
        Row(
            luck.choice(["x", "y", "z", f"timeout({1 + number * number * 0.037:.3f})"]),
            luck.choice(names),
            luck.choice(dests),
            conditions=luck.choice([(), (), "yes", "no"]),
            **{luck.choice(["before", "after"]): acts(0.2)},
        )
        for number in range(10)
    ]
    return Table(states, rows, ignore_invalid_triggers=True)


def random_events(table, luck):
    named = sorted({row.trigger for row in table.transitions if "(" not in row.trigger})
    return [luck.choice([*named, *named, 1777]) for _ in range(14)]


def played_here(table, events):
    log = []
    methods = {f"act{n}": lambda _self, *, n=n: log.append(f"act{n}") for n in range(200)}
    kind = type("Data", (), {"yes": True, "no": False, **methods})
    actor, trace = Machine(table, kind, runner="compiled").start(kind()), []
    for event in [None, *events]:
        if event and not actor.done:
            actor.send(event) if isinstance(event, str) else actor.tick(event / 1000)
        trace.append([sorted(actor.states), log[:]])
        log.clear()
    return trace


def played_in_node(cases, player="play_xstate.mjs"):
    script = ["node", HERE / player]
    done = subprocess.run(script, input=json.dumps(cases), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def written_tables(format):
    for seed in range(CASES):
        table = random_table(luck := random.Random(seed))
        with suppress(TableError):
            yield table, dump_table(table, format), random_events(table, luck)


@needs_node
def test_a_machine_with_no_warning_plays_as_in_xstate(tmp_path):
    tables, cases = [], []
    for seed in range(CASES):
        machine = random_machine(luck := random.Random(seed))
        (tmp_path / "m.json").write_text(json.dumps(machine))
        table = load_table(tmp_path / "m.json")
        if not any("differs from XState" in warning for warning in table.warnings):
            tables.append(table)
            cases.append({"machine": machine, "events": random_events(table, luck), "seed": seed})
    assert len(cases) > CASES / 4
    for table, case, trace in zip(tables, cases, played_in_node(cases), strict=True):
        assert played_here(table, case["events"]) == trace, case["seed"]


@needs_node
def test_xstate_plays_a_written_table_as_we_do():
    written = list(written_tables("xstate"))
    assert len(written) > CASES / 4
    cases = [{"machine": json.loads(text), "events": events} for _, text, events in written]
    for (table, text, events), trace in zip(written, played_in_node(cases), strict=True):
        assert played_here(table, events) == trace, text


@needs_node
def test_scion_plays_a_written_table_as_we_do(tmp_path):
    def is_disputed(text):
        """SCION stays in a parallel state where the W3C text leaves it, and reading says so."""
        (tmp_path / "t.scxml").write_text(text)
        return any("some engines do not" in w for w in load_table(tmp_path / "t.scxml").warnings)

    written = [each for each in written_tables("scxml") if not is_disputed(each[1])]
    assert len(written) > CASES / 4
    cases = [{"machine": text, "events": events} for _, text, events in written]
    traces = played_in_node(cases, "play_scxml.cjs")
    for (table, text, events), trace in zip(written, traces, strict=True):
        assert played_here(table, events) == trace, text


@pytest.mark.parametrize(("format", "name"), [("xstate", "t.json"), ("scxml", "t.scxml")])
def test_a_written_table_loads_back_and_plays_the_same(format, name, tmp_path):
    written = list(written_tables(format))
    assert len(written) > CASES / 4
    for table, text, events in written:
        (tmp_path / name).write_text(text)
        assert played_here(load_table(tmp_path / name), events) == played_here(table, events), text
