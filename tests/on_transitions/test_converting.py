import enum
from functools import partial

import pytest
import transitions
from transitions.extensions import HierarchicalMachine

from fsm_games import (
    Machine,
    Row,
    State,
    Table,
    TableWarning,
    from_transitions,
    in_state,
    timeout,
    to_transitions,
)
from helpers import errors_of, logged, note, regions


class Model:
    def __init__(self):
        self.log = []
        self.keys = 0

    def append(self, text):
        self.log.append(text)

    def ring(self, times):
        self.log.append(times)


def test_a_flat_machine_with_enums_wildcards_and_several_models():
    Phase = enum.StrEnum("Phase", "SOLID LIQUID GAS")
    rows = [
        {"trigger": "heat", "source": Phase.SOLID, "dest": Phase.GAS, "conditions": "keys"},
        ["heat", Phase.SOLID, Phase.LIQUID],
        ["freeze", "*", Phase.SOLID],
        {"trigger": "to_work", "source": Phase.GAS, "dest": None, "unless": "keys"},
    ]
    stock = transitions.Machine(
        [Model(), Model()], Phase, Phase.SOLID, rows, name="water", after_state_change="ring"
    )
    assert from_transitions(stock) == Table(
        Phase,
        [
            Row("heat", Phase.SOLID, Phase.GAS, conditions="keys", after="ring"),
            Row("heat", Phase.SOLID, Phase.LIQUID, after="ring"),
            Row("freeze", "*", Phase.SOLID, after="ring"),
            Row("to_work", Phase.GAS, None, unless="keys", after="ring"),
        ],
        name="water",
    )


def test_a_hierarchical_machine_runs_the_same_under_full_names():
    hand = {
        "name": "hand",
        "children": ["empty", "full"],
        "initial": "empty",
        "transitions": [["grab", "empty", "full"]],
    }
    legs = {"name": "legs", "children": ["walk", "run"], "initial": "run"}
    rows = [
        ["wake", "asleep", "up"],
        ["slow", "up_legs_run", "up_legs_walk"],
        ["sleep", "*", "asleep"],
    ]
    stock = HierarchicalMachine(
        states=["asleep", {"name": "up", "parallel": [hand, legs]}],
        transitions=rows,
        initial="asleep",
    )
    actor = Machine(from_transitions(stock)).start()
    assert actor.triggers == ("wake", "sleep")
    for trigger in ("wake", "grab", "slow", "sleep"):
        actor.send(trigger)
        stock.trigger(trigger)
        assert list(actor.states) == transitions.core.listify(stock.state)


def test_nested_enums():
    Outer, Inner = enum.Enum("Outer", "A B"), enum.Enum("Inner", "X Y")
    states = [Outer.A, {"name": Outer.B, "children": Inner, "initial": Inner.Y}]
    stock = HierarchicalMachine(
        states=states,
        transitions=[["go", Outer.A, Outer.B], ["go", Inner.Y, Inner.X]],
        initial=Outer.A,
    )
    actor = Machine(from_transitions(stock)).start()
    assert [actor.state, *(actor.send("go") and actor.state for _ in "12")] == [
        Outer.A,
        "B_Y",
        "B_X",
    ]


def test_a_stock_callable_still_gets_only_the_arguments():
    log = []
    stock = transitions.Machine(states=["a"], initial="a")
    stock.add_transition("go", "a", None, after=log.append)
    Machine(from_transitions(stock)).start().send("go", 7)
    assert log == [7]


@pytest.mark.parametrize("kind", [transitions.Machine, HierarchicalMachine])
def test_misspelt_states_are_reported(kind):
    stock = kind(
        states=["solid", "liquid"],
        initial="solid",
        transitions=[["melt", "solid", "liqiud"], ["x", "soild", None]],
    )
    errors = errors_of(from_transitions, stock)
    assert "did you mean 'liquid'" in errors[0] and "did you mean 'solid'" in errors[1]


def test_what_cannot_be_carried_over_is_named():
    states = [{"name": "a", "children": ["x"]}, {"name": "z", "final": True}]
    stock = HierarchicalMachine(
        states=states,
        initial="a",
        transitions=[["go", "z", "a"]],
        send_event=True,
        finalize_event="f",
    )
    said = " ".join(errors_of(from_transitions, stock))
    assert all(part in said for part in ("no child active", "finalize_event", "track"))


def test_a_nested_table_runs_on_a_stock_machine_with_its_usual_methods():
    table = Table(
        [logged("on_ground", children=[logged("standing"), logged("ducking")]), logged("jumping")],
        [
            Row(
                "duck",
                "standing",
                "ducking",
                conditions=["keys", in_state("on_ground")],
                after="ring",
            ),
            Row("jump", "on_ground", "jumping", before=note("before"), unless=lambda model: None),
        ],
    )
    model = Model()
    assert type(to_transitions(table, model)) is transitions.Machine
    assert not model.duck(2)
    model.keys = 5
    assert model.duck(2) and model.is_ducking() and model.is_on_ground()
    assert model.jump() and model.is_jumping() and not model.is_on_ground()
    assert model.log == ["-standing", "+ducking", 2, "before", "-ducking", "-on_ground", "+jumping"]


def test_to_transitions_names_all_that_stock_has_no_word_for():
    rows = [Row(timeout(1), "a", "history(y)", update="x", after=["rng", lambda _, *, actor: None])]
    model = Model()
    said = " ".join(
        errors_of(
            to_transitions, Table([regions(x=[State("a", defer="go")], y=["b"])], rows), model
        )
    )
    assert all(
        part in said
        for part in (
            "regions",
            "defer",
            "carry timeout(1)",
            "history(y)",
            "update",
            "mean 'ring'",
            "'actor'",
        )
    )
    assert not hasattr(model, "state")


def test_a_method_that_stock_also_finds_by_name_runs_once():
    class Named(Model):
        def on_enter_b(self):
            self.append("in")

    for states in (
        ["a", State("b", on_enter="on_enter_b")],
        [State("p", children=["a", State("b", on_enter="on_enter_b")])],
    ):
        to_transitions(Table(states, [["go", "a", "b"]]), model := Named())
        assert model.go() and model.log == ["in"]


def test_a_models_own_method_never_hides_a_trigger_in_silence():
    table = Table(["a"], [["ring", "a", None]])
    assert "own 'ring' hides" in errors_of(to_transitions, table, Model())[0]
    with pytest.warns(TableWarning, match="model.trigger"):
        to_transitions(Table(["a"], [Row("ring", "a", None, after="ring")]), model := Model())
    assert model.trigger("ring", 2) and model.log == [2]


def test_expressions_and_arguments_go_over_and_the_newer_features_are_named():
    row = Row("go", "a", None, conditions="keys < 1", after=["keys += 1", "ring"])
    to_transitions(Table(["a"], [row]), model := Model())
    assert (model.go(times=4), model.go(), model.log) == (True, False, [4])
    table = Table([State("a", on_tick=print, task=lambda: None)], [[int, "a", None]])
    said = " ".join(errors_of(to_transitions, table, Model()))
    assert all(part in said for part in ("on_tick", "task", "event class"))


class Shop:
    def __init__(self, wire):
        self.calls = []
        self.machine = transitions.Machine(self, ["new", "paid"], initial="new")
        wire(self)

    def note(self):
        self.calls.append(self.state)
        return True


@pytest.mark.parametrize(
    "column",
    [
        "prepare",
        "conditions",
        "unless",
        "before",
        "after",
        "on_enter",
        "on_exit",
        "before_state_change",
    ],
)
def test_a_method_bound_to_a_model_acts_on_the_object_that_moves(column):
    def wire(shop):
        is_of_a_row = not column.startswith(("on_", "before_"))
        shop.machine.add_transition(
            "pay", "new", "paid", **{column: shop.note} if is_of_a_row else {}
        )
        if column.startswith("on_"):
            shop.machine.get_state("paid" if column == "on_enter" else "new").add_callback(
                column[3:], shop.note
            )
        elif not is_of_a_row:
            shop.machine.before_state_change = shop.note

    first, second = Shop(wire), Shop(wire)
    Machine(from_transitions(first.machine), Shop).attach(second)
    second.pay()
    assert (len(first.calls), len(second.calls)) == (0, 1)


@pytest.mark.parametrize(
    "hold",
    [
        lambda shop: lambda: shop.note(),
        lambda shop: partial(Shop.note, shop),
        lambda shop: partial(shop.note),
    ],
)
def test_a_lambda_or_a_partial_that_holds_a_model_is_told(hold):
    shop = Shop(lambda shop: shop.machine.add_transition("pay", "new", "paid", after=hold(shop)))
    with pytest.warns(TableWarning, match="holds one Shop"):
        from_transitions(shop.machine)


def test_a_helper_that_attach_takes_away_says_what_to_use():
    shop = Shop(lambda shop: shop.machine.add_transition("pay", "new", "paid"))
    Machine(from_transitions(shop.machine), Shop).attach(shop)
    with pytest.raises(AttributeError, match="after attach, add a row"):
        shop.to_paid()
    assert shop.state == "new"


def test_the_event_of_a_parents_row_has_the_parent_as_its_source():
    seen = []
    row = {
        "trigger": "go",
        "source": "p",
        "dest": "q",
        "after": lambda e: seen.append(e.transition.source),
    }
    states = [{"name": "p", "children": ["a"], "initial": "a"}, "q"]
    stock = HierarchicalMachine(states=states, transitions=[row], initial="p", send_event=True)
    Machine(from_transitions(stock)).start().send("go")
    stock.go()
    assert seen == ["p", "p"]


def test_attach_takes_an_integer_column_that_holds_an_int_enum():
    Stage = enum.IntEnum("Stage", "NEW PAID")
    rows = [["pay", Stage.NEW, Stage.PAID], ["timeout(2)", Stage.PAID, Stage.NEW]]
    order = type("Order", (), {"state": 2})()
    actor = Machine(Table(Stage, rows)).attach(order)
    actor.tick(1)
    order.state = 2  # as a refresh from the database gives it
    assert (actor.state, actor.next_timeout) == (Stage.PAID, 1)
    order.state = 1
    assert order.pay() and order.state == 2
