import copy
import enum
import pickle

import pytest

from fsm_games import Machine, Row, State, Table, World, timeout
from helpers import boom, errors_of, regions


class Order:
    def __init__(self, status=None):
        self.status, self.log = status, []

    def email(self, to="nobody"):
        self.log.append((self.status, to))


ORDERS = Machine(
    Table(
        [
            State("open", on_enter="email", children=["new", State("paid", on_enter="email")]),
            "lost",
        ],
        [
            Row("pay", "new", "paid", before="email"),
            Row("slip", "open", "lost", after=boom),
            [timeout(9), "new", "lost"],
        ],
    ),
    Order,
)


def attached(order, **options):
    return ORDERS.attach(order, attribute="status", **options)


def test_the_object_gains_helpers_and_its_attribute_is_always_current():
    actor = attached(order := Order())
    before = actor.snapshot()
    assert order.may_pay() is True and order.is_new() and order.is_open() and order.is_status_new()
    assert order.pay(to="you") is True and order.may_trigger("pay") is False
    assert order.log == [("new", "nobody"), ("new", "you"), ("paid", "you")]
    with pytest.raises(ZeroDivisionError):
        order.trigger("slip")
    assert order.status == "paid"
    actor.restore(before)
    assert order.status == "new"
    order.pay(None)
    assert order.log[-1] == ("paid", None)


def test_it_starts_where_the_attribute_says_and_can_join_a_world():
    world, order = World(), Order("new")
    actor = attached(order, world=world)
    world.tick(9)
    assert (order.status, order.log, world[actor.id]) == ("lost", [], actor)
    with pytest.raises(ValueError, match="did you mean 'paid'"):
        attached(Order("payd"))


def test_regions_show_as_a_list_and_members_as_members():
    Light = enum.Enum("Light", "red green")
    thing = type("Thing", (), {})()
    machine = Machine(
        Table([regions(x=Light, y=["a", "b"])], [["go", Light.red, Light.green], ["go", "a", "b"]])
    )
    machine.attach(thing)
    thing.go()
    assert thing.state == [Light.green, "b"] and machine.attach(thing).states == (Light.green, "b")


def test_setting_the_attribute_by_hand_is_noticed():
    attached(order := Order())
    order.status = "paid"
    with pytest.raises(ValueError, match="by hand"):
        order.is_paid()


def test_what_would_go_wrong_silently_is_refused_by_name_and_nothing_is_added():
    class Parcel(Order):
        is_lost = False

        def pay(self): ...
        def on_enter_lost(self): ...

    parcel = Parcel()
    said = " ".join(errors_of(attached, parcel))
    assert all(
        part in said for part in ("Parcel.pay", "Parcel.is_lost", "on_enter_lost is never called")
    )
    assert vars(parcel).keys() == {"status", "log"}
    updating = Machine(Table(["a"], [Row("go", "a", None, update=copy.copy)]))
    assert "update" in errors_of(updating.attach, Order())[0]
    assert "no new attributes" in errors_of(ORDERS.attach, (1, 2))[0]


def test_two_machines_share_an_object_under_two_attributes():
    attached(order := Order())
    Machine(Table(["here", "away"], [["post", "here", "away"]])).attach(order, attribute="place")
    assert order.post() and order.trigger("pay") and (order.status, order.place) == ("paid", "away")


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_a_copy_of_the_object_has_an_actor_of_its_own(clone):
    attached(order := Order())
    twin = clone(order)
    twin.pay()
    assert (order.status, twin.status) == ("new", "paid")
