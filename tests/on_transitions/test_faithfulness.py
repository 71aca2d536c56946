"""A converted machine plays as the stock one did, or a warning says that it may not."""

import warnings
from itertools import count
from random import Random

import pytest
import transitions
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from transitions.extensions import GraphMachine, HierarchicalMachine, LockedMachine, states

from fsm_games import Machine, TableError, from_transitions
from helpers import errors_of


class Lump:
    def __init__(self):
        self.log = []

    def note(self, *args, **kwargs):
        self.log.append((self.state, args, kwargs))

    def boil_over(self):
        self.boil()

    def weight(self):
        return 5

    @staticmethod
    def is_hot(degrees):
        return degrees > 50


def converted(stock):
    with warnings.catch_warnings(record=True, action="always") as caught:
        return from_transitions(stock), " ".join(str(each.message) for each in caught)


def water(*rows, kind=transitions.Machine, **options):
    rows = [*rows, ["melt", "solid", "liquid"], ["boil", "liquid", "gas"]]
    return kind(Lump(), ["solid", "liquid", "gas"], "solid", rows, **options)


def moved_over(stock):
    table, notes = converted(stock)
    Machine(table, Lump).attach(stock.model)
    return stock.model, notes


def row(**callbacks):
    return {"trigger": "heat", "source": "solid", "dest": "liquid", **callbacks}


@pytest.mark.parametrize("kind", [transitions.Machine, HierarchicalMachine])
def test_a_hand_written_to_row_stays_and_the_automatic_ones_go(kind):
    lump, notes = moved_over(water(["to_liquid", "gas", "liquid"], kind=kind))
    assert lump.to_liquid() and lump.is_liquid() and not notes
    with pytest.raises(AttributeError, match="belonged to the transitions machine"):
        lump.to_gas()


def test_the_graph_of_stock_points_to_ours():
    lump, _ = moved_over(water(kind=GraphMachine, graph_engine="mermaid"))
    with pytest.raises(AttributeError, match=r"use fsm_games\.diagram"):
        lump.get_graph()


def test_it_starts_where_the_models_are_or_says_that_they_differ():
    stock = water()
    stock.set_state("gas")
    assert converted(stock)[0].initial == "gas"
    stock.add_model(Lump(), initial="liquid")
    assert "each model's own state" in converted(stock)[1]


@pytest.mark.parametrize("callback", ["boil", "boil_over", "to_gas"])
def test_a_callback_may_send_and_is_named_if_the_order_changes(callback):
    lump, notes = moved_over(water(row(after=callback)))
    assert lump.heat() and lump.state == "gas" and not notes
    assert "waits until the step is over" in converted(water(row(after=[callback, "note"])))[1]


def test_guards_may_be_state_tests_or_static_methods_and_arguments_pass_whole():
    lump, notes = moved_over(
        water(row(conditions=["is_solid", "is_hot"], unless="is_gas", after="note"))
    )
    assert not lump.heat(20) and lump.heat(degrees=60) and not notes
    assert lump.log == [("liquid", (), {"degrees": 60})]


def test_a_converted_guard_must_answer_true_as_in_stock():
    lump, _ = moved_over(water(row(conditions="weight")))
    assert not lump.heat()


def test_send_event_callbacks_get_an_event_data():
    lump, _ = moved_over(water(row(after="note"), send_event=True))
    lump.heat(1, key=2)
    [(_, [event], _)] = lump.log
    assert (event.args, event.kwargs, event.event.name, event.model) == (
        (1,),
        {"key": 2},
        "heat",
        lump,
    )
    assert (event.state.name, event.transition.source, event.transition.dest) == (
        "liquid",
        "solid",
        "liquid",
    )


class Loud(transitions.State):
    def enter(self, event_data): ...


class Picky(transitions.Transition):
    def execute(self, event_data): ...


@pytest.mark.parametrize(
    ("kind", "named"),
    [
        (
            states.add_state_features(states.Error)(type("M", (transitions.Machine,), {})),
            "Error feature",
        ),
        (type("M", (transitions.Machine,), {"state_cls": Loud}), "Loud overrides: 'enter'"),
        (
            type("M", (transitions.Machine,), {"transition_cls": Picky}),
            "Picky overrides: 'execute'",
        ),
        (
            type("Own", (transitions.Machine,), {"callback": lambda *_: None}),
            "Own overrides: 'callback'",
        ),
        (LockedMachine, "lock"),
    ],
)
def test_features_and_subclasses_are_refused_by_name(kind, named):
    [loss, advice] = errors_of(from_transitions, water(kind=kind))
    assert named in loss and "track" in advice


def test_a_subclass_that_only_adds_is_no_loss_and_a_dict_is_no_dest():
    assert not converted(
        water(kind=type("M", (transitions.Machine,), {"sing": lambda self: None}))
    )[1]
    assert "unknown dest {'x': 1}" in errors_of(from_transitions, water(["go", "gas", {"x": 1}]))[0]


def random_hierarchy(seed, log):
    luck, numbers = Random(seed), count()

    def sometimes(text):
        return [lambda: log.append(text)] if luck.random() < busy else []

    def rows(names, most):
        return [
            {
                "trigger": luck.choice("abc"),
                "source": luck.choice(names),
                "dest": luck.choice([*names, None]),
            }
            | {"after": sometimes(f"row {next(numbers)}")}
            | ({"conditions": lambda: False} if luck.random() < 0.1 else {})
            for _ in range(luck.randint(0, most))
        ]

    def state(depth):
        name = f"s{next(numbers)}"
        spec = {"name": name, "on_enter": sometimes(f"+{name}"), "on_exit": sometimes(f"-{name}")}
        if not depth or luck.random() < 0.3:
            return spec, [name]
        (one, ones), (other, others) = state(depth - 1), state(depth - 1)
        is_parallel = luck.random() < 0.3
        spec |= (
            {"parallel": [one, other]}
            if is_parallel
            else {"children": [one, other], "initial": one["name"]}
        )
        spec["transitions"] = rows(ones + others, 1)
        return spec, [name, *(f"{name}_{each}" for each in ones + others)]

    busy = luck.choice([0, 0.3, 1])
    (one, ones), (other, others) = state(luck.randint(1, 3)), state(1)
    declared = [["a", "start", one["name"]], *rows(ones + others, 4)]
    return HierarchicalMachine(
        Lump(),
        ["start", one, other],
        "start",
        declared,
        auto_transitions=False,
        ignore_invalid_triggers=True,
    )


def flat(state):
    return [leaf for each in state for leaf in flat(each)] if isinstance(state, list) else [state]


@settings(max_examples=400)
@given(st.integers(0, 2**32))
def test_a_random_hierarchy_plays_the_same_unless_it_is_warned_of(seed):
    ours, theirs = [], []
    try:
        stock, twin = random_hierarchy(seed, theirs), random_hierarchy(seed, ours)
    except (ValueError, KeyError):  # stock cannot build or play all of these
        reject()
    try:
        lump, notes = moved_over(twin)
    except TableError as error:
        assert "track" in str(error)
        reject()
    for trigger in () if notes else Random(seed).choices("abc", k=12):
        try:
            answer = stock.model.trigger(trigger)
        except (ValueError, KeyError):
            break
        if hasattr(lump, trigger):
            assert lump.trigger(trigger) == answer
            assert (flat(lump.state), ours) == (flat(stock.model.state), theirs)
