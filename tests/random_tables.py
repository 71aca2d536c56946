"""Random nested tables that use every feature, and random things to do to them."""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from random import Random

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


def machines(hook=lambda what: (), pure_hook=lambda what: ()):
    """`hook(what)` gives the effects for an entry, an exit or a row; `pure_hook` gives updates.

    Hypothesis draws only the seed. Left to draw each part, it favours tables so small that a run
    seldom reaches the stack or history.
    """
    return st.integers(0, 2**32).map(lambda seed: _machine(Random(seed), hook, pure_hook))


def _machine(luck, hook, pure_hook):
    try:
        return Machine(_table(luck, hook, pure_hook), Counter)
    except TableError:
        reject()


def seeded_table(seed):
    return _table(Random(seed), lambda what: (), lambda what: ())


def _table(luck, hook, pure_hook):
    numbers, for_action = count(), luck.random() < 0.5

    def state(depth):
        name = f"s{next(numbers)}"
        kind = luck.choice(["leaf", "children", "children", "parallel"]) if depth else "leaf"
        inside = [] if kind == "leaf" else [state(depth - 1) for _ in range(luck.randint(2, 3))]
        return State(
            name,
            **({kind: inside} if inside else {}),
            initial=luck.choice(list(walk(inside)))[0].name
            if inside and luck.random() < 0.3
            else None,
            final=(is_final := not inside and luck.random() < 0.1),
            on_enter=hook(f"+{name}"),
            on_exit=hook(f"-{name}"),
            defer=luck.choice([()] * 6 + ["a", "b"]),
            buffer=luck.choice([None] * 3 + [{"b": 1}, {"c": 0.75}]) if for_action else None,
            timed=for_action and not is_final and luck.random() < 0.2,
        )

    states = [state(luck.randint(1, 3)) for _ in range(luck.randint(1, 3))]
    tree = list(walk(states))
    names = [state.name for state, _ in tree]
    automatic = [fsm.always(), fsm.finished(), fsm.tick(), fsm.timeout(1), fsm.timeout(2)]

    def row(source, dest):
        trigger = luck.choice(TRIGGERS * 4 + automatic)
        guard = luck.choice([(), (), (), "is_odd", "is_high", fsm.in_state(luck.choice(names))])
        update = luck.choice([(), ("bump",)])
        if trigger in automatic[:2] and luck.random() < 0.9:  # or most tables would run away
            guard, update = "is_odd", ("bump",)
        if for_action and luck.random() < 0.3:
            more = [fsm.cooldown(1.5), fsm.cooldown("value", "shared"), "elapsed >= 1"]
            guard = (*([guard] if guard else []), luck.choice(more))
        effects = {"before": hook("before"), "after": hook("after")}
        return Row(
            trigger,
            source,
            dest,
            conditions=guard,
            update=(*update, *pure_hook("update")),
            **effects,
        )

    def some_rows():
        source, (target, parent) = luck.choice(names), luck.choice(tree)
        around = parent.name if parent else "*"
        remembering = luck.choice([fsm.history, fsm.deep_history])(around)
        if for_action and luck.random() < 0.25:
            first = row(source, target.name)
            return [
                replace(first, dest=dest, conditions=(*first.conditions, fsm.weight(weight)))
                for dest, weight in ((target.name, 2), (None, "value"), (luck.choice(names), 1))
            ]
        return luck.choice(
            [
                [row(source, luck.choice([target.name, target.name, None, "="]))],
                [row(luck.choice([source, around, around]), target.name)],
                [
                    row(luck.choice([source, around, around]), fsm.push(target.name)),
                    row(target.name, fsm.pop()),
                ],
                [row(around, target.name), row(target.name, source), row(source, remembering)],
            ]
        )

    rows = [Row(trigger, "*", None, conditions="is_high") for trigger in TRIGGERS]
    for _ in range(luck.randint(1, 20)):
        with suppress(TableError):
            rows = Table(states, [*some_rows(), *rows]).transitions
    return Table(states, rows, ignore_invalid_triggers=True)


actions = st.integers(0, 2**32).map(
    lambda seed: Random(seed).choices([*TRIGGERS, *TRIGGERS, 0.5, 1, 2.5], k=20)
)


def act(actor, action):
    return actor.send(action) if isinstance(action, str) else actor.tick(action)


def step(machine, snapshot, action):
    if isinstance(action, str):
        return machine.step(snapshot, action)
    return machine.step(snapshot, fsm.tick(), action)
