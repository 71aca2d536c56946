"""Random nested tables that use every feature, and random things to do to them."""

from dataclasses import dataclass
from itertools import count

from hypothesis import reject
from hypothesis import strategies as st

import fsm_games as fsm
from fsm_games import Machine, Row, State, Table, TableError

TRIGGERS = ["a", "b", "c"]


@dataclass(frozen=True)
class Counter:
    value: int = 0

    def bump(self):
        return Counter((self.value + 1) % 4)

    def is_odd(self):
        return self.value % 2

    def is_high(self):
        return self.value > 1


def walk(states, parent=None):
    for state in states:
        yield state, parent
        yield from walk(state.children + state.parallel, state)


@st.composite
def machines(draw, hook=lambda what: (), pure_hook=lambda what: ()):
    """`hook(what)` gives the effects for an entry, an exit or a row; `pure_hook` gives updates."""
    numbers = count()

    def state(depth):
        name = f"s{next(numbers)}"
        kind = draw(
            st.sampled_from(["leaf", "children", "children", "parallel"][: 4 if depth else 1])
        )
        inside = (
            [] if kind == "leaf" else [state(depth - 1) for _ in range(draw(st.integers(2, 3)))]
        )
        descendants = [inner.name for inner, _ in walk(inside)]
        return State(
            name,
            **({kind: inside} if inside else {}),
            initial=draw(st.sampled_from([None] * 3 * len(descendants) + descendants or [None])),
            final=not inside and draw(st.integers(0, 9)) == 9,
            on_enter=hook(f"+{name}"),
            on_exit=hook(f"-{name}"),
            defer=draw(st.sampled_from([(), (), (), "a", "b"])),
        )

    states = [state(draw(st.integers(0, 3))) for _ in range(draw(st.integers(1, 3)))]
    tree = list(walk(states))
    names = st.sampled_from([state.name for state, _ in tree])
    automatic = [fsm.always(), fsm.finished(), fsm.tick(), fsm.timeout(1), fsm.timeout(2)]
    guards = st.sampled_from([(), (), "is_odd", "is_high"]) | names.map(fsm.in_state)

    def row(source, dest):
        return Row(
            draw(st.sampled_from(TRIGGERS * 3 + automatic)),
            source,
            dest,
            conditions=draw(guards),
            update=(*draw(st.sampled_from([(), ("bump",)])), *pure_hook("update")),
            before=hook("before"),
            after=hook("after"),
        )

    rows = [Row(trigger, "*", None, conditions="is_high") for trigger in TRIGGERS]
    dests = (
        names | names.map(fsm.history) | names.map(fsm.deep_history) | st.sampled_from([None, "="])
    )
    for _ in range(draw(st.integers(2, 12))):
        if draw(st.integers(0, 3)):
            added = [row(draw(names), draw(dests))]
        else:
            pushed, parent = draw(st.sampled_from(tree))
            added = [
                row(parent.name if parent else "*", fsm.push(pushed.name)),
                row(pushed.name, fsm.pop()),
            ]
        try:
            Table(states, added + rows)
        except TableError:
            continue
        rows = added + rows
    try:
        return Machine(Table(states, rows, ignore_invalid_triggers=True), Counter)
    except TableError:
        reject()


actions = st.lists(st.sampled_from([*TRIGGERS, *TRIGGERS, 0.5, 1, 2.5]), min_size=4, max_size=20)


def act(actor, action):
    return actor.send(action) if isinstance(action, str) else actor.tick(action)


def step(machine, snapshot, action):
    if isinstance(action, str):
        return machine.step(snapshot, action)
    return machine.step(snapshot, fsm.tick(), action)
