"""One event with a guard and an effect: a lamp that is toggled, and counts it."""

from typing import Protocol

import automat
import sismic.interpreter
import sismic.io
import statemachine
import transitions
from transitions.extensions import HierarchicalMachine

from fsm_games import Machine, Row, State, Table

from .timing import Contender

COMPILED, ON_STOCK = "fsm_games, compiled", "fsm_games, on transitions"
STOCK, HIERARCHICAL = "transitions", "transitions (hierarchical)"
AUTOMAT, BY_HAND = "Automat", "hand-written classes"


class Lamp:
    def __init__(self) -> None:
        self.powered = True
        self.toggles = 0

    def has_power(self) -> bool:
        return self.powered

    def count(self) -> None:
        self.toggles += 1


def ours(nested: bool, runner: str | None) -> Contender:
    regions = [State("light", children=["off", "on"]), State("fan", children=["still", "turning"])]
    rows = [
        Row("toggle", "off", "on", conditions="has_power", after="count"),
        Row("toggle", "on", "off", conditions="has_power", after="count"),
        *([Row("blow", "still", "turning")] if nested else []),
    ]
    states = [State("room", parallel=regions)] if nested else ["off", "on"]
    actor = Machine(Table(states, rows), Lamp, runner=runner).start(Lamp())

    def run(times: int) -> None:
        for _ in range(times):
            actor.send("toggle")

    return Contender(run, lambda: (actor.is_in("on"), actor.data.toggles))


def _toggling(lamp, outcome) -> Contender:
    def run(times: int) -> None:
        for _ in range(times):
            lamp.toggle()

    return Contender(run, outcome)


def _stock_rows() -> list[dict]:
    callbacks = {"trigger": "toggle", "conditions": "has_power", "after": "count"}
    return [
        {"source": "off", "dest": "on", **callbacks},
        {"source": "on", "dest": "off", **callbacks},
    ]


def stock(machine_class: type) -> Contender:
    lamp = Lamp()
    machine_class(lamp, ["off", "on"], "off", _stock_rows(), auto_transitions=False)
    return _toggling(lamp, lambda: (lamp.state == "on", lamp.toggles))


def stock_nested() -> Contender:
    lamp = Lamp()
    regions = [
        {
            "name": "light",
            "children": ["off", "on"],
            "initial": "off",
            "transitions": _stock_rows(),
        },
        {"name": "fan", "children": ["still", "turning"], "initial": "still"},
    ]
    rows = [["blow", "room_fan_still", "room_fan_turning"]]
    states = [{"name": "room", "parallel": regions}]
    HierarchicalMachine(lamp, states, "room", rows, auto_transitions=False)
    return _toggling(lamp, lambda: ("room_light_on" in lamp.state, lamp.toggles))


def python_statemachine(nested: bool) -> Contender:
    callbacks = {"cond": "has_power", "after": "count"}

    class Flat(statemachine.StateChart):
        off = statemachine.State(initial=True)
        on = statemachine.State()
        toggle = off.to(on, **callbacks) | on.to(off, **callbacks)

    class Nested(statemachine.StateChart):
        class room(statemachine.State.Parallel):
            class light(statemachine.State.Compound):
                off = statemachine.State(initial=True)
                on = statemachine.State()
                toggle = off.to(on, **callbacks) | on.to(off, **callbacks)

            class fan(statemachine.State.Compound):
                still = statemachine.State(initial=True)
                turning = statemachine.State(final=True)
                blow = still.to(turning)

    lamp = Lamp()
    chart = (Nested if nested else Flat)(lamp)
    return _toggling(chart, lambda: ("on" in chart.configuration_values, lamp.toggles))


def with_automat() -> Contender:
    """Automat has no guards, so the caller asks; and the effect is the transition's own body."""

    class Switch(Protocol):
        def toggle(self) -> None: ...
        def is_on(self) -> bool: ...

    def count(_switch: Switch, lamp: Lamp) -> None:
        lamp.toggles += 1

    builder = automat.TypeMachineBuilder(Switch, Lamp)
    off, on = builder.state("off"), builder.state("on")
    for source, dest in ((off, on), (on, off)):
        source.upon(Switch.toggle).to(dest)(count)
        source.upon(Switch.is_on).loop().returns(source is on)
    lamp = Lamp()
    switch = builder.build()(lamp)

    def run(times: int) -> None:
        for _ in range(times):
            if lamp.has_power():
                switch.toggle()

    return Contender(run, lambda: (switch.is_on(), lamp.toggles))


def with_sismic(nested: bool) -> Contender:
    row = "[{event: toggle, guard: lamp.has_power(), action: lamp.count(), target: %s}]"
    light = f"""{{name: light, initial: dark, states: [
        {{name: dark, transitions: {row % "lit"}}}, {{name: lit, transitions: {row % "dark"}}}]}}"""
    fan = """{name: fan, initial: still, states: [
        {name: still, transitions: [{event: blow, target: turning}]}, {name: turning}]}"""
    root = f"{{name: room, parallel states: [{light}, {fan}]}}" if nested else light
    chart = sismic.io.import_from_yaml(f"{{statechart: {{name: lamp, root state: {root}}}}}")
    lamp = Lamp()
    interpreter = sismic.interpreter.Interpreter(
        chart, initial_context={"lamp": lamp}, ignore_contract=True
    )
    interpreter.execute_once()

    def run(times: int) -> None:
        for _ in range(times):
            interpreter.queue("toggle").execute_once()

    return Contender(run, lambda: ("lit" in interpreter.configuration, lamp.toggles))


def by_hand() -> Contender:
    class Off:
        def toggle(self, lamp) -> None:
            if lamp.has_power():
                lamp.state = on
                lamp.count()

    class On:
        def toggle(self, lamp) -> None:
            if lamp.has_power():
                lamp.state = off
                lamp.count()

    class StatefulLamp(Lamp):
        def toggle(self) -> None:
            self.state.toggle(self)

    off, on, lamp = Off(), On(), StatefulLamp()
    lamp.state = off
    return _toggling(lamp, lambda: (lamp.state is on, lamp.toggles))


def flat_contenders() -> dict[str, Contender]:
    return {
        COMPILED: ours(nested=False, runner="compiled"),
        ON_STOCK: ours(nested=False, runner=None),
        BY_HAND: by_hand(),
        AUTOMAT: with_automat(),
        STOCK: stock(transitions.Machine),
        HIERARCHICAL: stock(HierarchicalMachine),
        "python-statemachine": python_statemachine(nested=False),
        "sismic": with_sismic(nested=False),
    }


def nested_contenders() -> dict[str, Contender]:
    return {
        COMPILED: ours(nested=True, runner="compiled"),
        ON_STOCK: ours(nested=True, runner=None),
        HIERARCHICAL: stock_nested(),
        "python-statemachine": python_statemachine(nested=True),
        "sismic": with_sismic(nested=True),
    }
