import copy
import enum
import pickle
from decimal import Decimal

import pytest
import sqlalchemy
from sqlalchemy import orm

from fsm_games import (
    InvalidTrigger,
    Machine,
    Row,
    State,
    Table,
    World,
    always,
    dump_snapshot,
    dump_world,
    load_snapshot,
    timeout,
)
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


@pytest.mark.parametrize(
    "ask",
    [
        lambda actor: actor.data.is_paid(),
        lambda actor: actor.state == "paid" == actor.snapshot().state,
        lambda actor: actor.next_timeout is None,
        lambda actor: not actor.can("pay") and len(actor.options()) == 1,
        lambda actor: actor.world.next_timeout is None,
        lambda actor: actor.world.tick(10) or actor.data.status == "paid",
        lambda actor: actor.world.broadcast("pay") or actor.data.status == "paid",
        lambda actor: "paid" in dump_world(actor.world),
        lambda actor: pytest.raises(InvalidTrigger, actor.send, "pay"),
    ],
)
def test_the_actor_goes_where_the_attribute_was_set_with_no_callbacks(ask):
    machine = Machine(ORDERS.table, Order, keep="log")
    actor = machine.attach(order := Order("new"), attribute="status", world=World())
    order.status = "paid"
    assert ask(actor) and order.log == []


def test_a_timer_starts_for_a_state_that_was_set_from_outside():
    attached(order := Order("paid"), world=(world := World()))
    order.status = "new"
    world.tick(8)
    assert order.status == "new"
    world.tick(1)
    assert order.status == "lost"


@pytest.mark.parametrize("value", ["payd", None, 7, []])
def test_a_value_that_names_no_state_is_an_error_and_harms_no_other_actor(value):
    world, bad, good = World(), Order("new"), Order("new")
    actor, _ = attached(bad, world=world), attached(good, world=world)
    bad.status = value
    for act in (bad.pay, lambda: actor.state, lambda: world.tick(10)):
        with pytest.raises(ValueError, match="Order.status was set to"):
            act()
    assert (bad.status, good.status) == (value, "lost")


def test_what_an_effect_sets_the_attribute_to_stands():
    rows = [Row("go", "a", "b", after="status = 'c'")]
    actor = Machine(Table(["a", "b", "c"], rows), Order).attach(Order(), attribute="status")
    actor.send("go")
    assert actor.state == "c"


@pytest.mark.parametrize("keep", [(), "log"])
def test_a_pure_step_sees_the_attribute_and_the_helpers_and_writes_neither(keep):
    rows = [
        ["go", "a", "b"],
        Row(always(), "b", "c", conditions=["status == 'b'", lambda o: o.is_b()]),
    ]
    machine = Machine(Table(["a", "b", "c"], rows), Order, keep=keep)
    actor = machine.attach(order := Order(), attribute="status")
    after = machine.step(actor.snapshot(), "go")
    assert (after.state, order.status) == ("c", "a")
    assert not keep or (after.data.status == "c" and after.data.is_c())


def test_a_swap_renews_the_helpers_and_a_rewind_brings_the_old_ones_back():
    attached(order := Order(), world=(world := World()))
    then = world.snapshot()
    world.swap(ORDERS, Machine(Table(["new", "sent"], [["post", "new", "sent"]]), Order))
    assert order.post() and order.is_sent() and not hasattr(order, "pay")
    world.restore(then)
    assert order.pay() and not hasattr(order, "post")


def test_an_orm_row_follows_a_rollback_and_is_not_dirtied_by_reading():
    class Base(orm.DeclarativeBase): ...

    class Parcel(Base):
        __tablename__ = "parcels"
        id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
        state: orm.Mapped[str | None]
        fee: orm.Mapped[Decimal] = orm.mapped_column(sqlalchemy.PickleType, default=Decimal(1))

    rows = [Row("post", "new", "sent", update="fee += 1")]
    machine = Machine(Table(["new", "sent"], rows), Parcel, keep="fee")
    Base.metadata.create_all(engine := sqlalchemy.create_engine("sqlite://"))
    with orm.Session(engine) as session:
        session.add(parcel := Parcel())
        actor = machine.attach(parcel)
        session.commit()
        after = machine.step(actor.snapshot(), "post")
        loaded = load_snapshot(machine, dump_snapshot(machine, after))
        assert (loaded.data.fee, type(loaded.data.fee), list(session.dirty)) == (2, Decimal, [])
        assert parcel.post() and parcel.fee == 2
        session.rollback()
        assert parcel.is_new() and parcel.post() and parcel.fee == 2
    engine.dispose()


def test_what_would_go_wrong_silently_is_refused_by_name_and_nothing_is_added():
    class Parcel(Order):
        is_lost = False

        def pay(self):
            self.log.append("paid")

        def on_enter_lost(self): ...

    parcel = Parcel()
    said = " ".join(errors_of(attached, parcel))
    assert all(
        part in said for part in ("Parcel.pay", "Parcel.is_lost", "on_enter_lost is never called")
    )
    assert vars(parcel).keys() == {"status", "log"}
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


class Lamp:
    def flip(self) -> bool: ...

    def is_on(self) -> bool:
        raise RuntimeError("it should be overridden")


LIGHT = Machine(
    Table(["off", "on"], [["flip", "off", "on"], Row("clap", "off", None, after="flip")]), Lamp
)


def test_the_stubs_that_model_override_asks_for_are_replaced():
    LIGHT.attach(lamp := Lamp())
    assert lamp.clap() and lamp.is_on()


@pytest.mark.parametrize(
    "deep", [lambda x: x, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_shallow_copy_never_moves_the_original(deep):
    LIGHT.attach(first := Lamp())
    twin = copy.copy(lamp := deep(first))
    with pytest.raises(TypeError, match="copy of an attached object"):
        twin.flip()
    LIGHT.attach(twin)
    assert twin.flip() and (twin.state, lamp.state) == ("on", "off") and lamp.flip()


def test_a_copy_of_a_snapshots_data_is_of_that_moment():
    before = LIGHT.attach(lamp := Lamp()).snapshot()
    lamp.flip()
    assert copy.copy(before.data).state == "off"


def test_trigger_knows_both_machines_of_an_object():
    LIGHT.attach(lamp := Lamp())
    Machine(Table(["new", "worn"], [["wear", "new", "worn"]])).attach(lamp, attribute="age")
    assert lamp.may_trigger("wear") and lamp.trigger("wear") and lamp.trigger("flip")
    assert (lamp.state, lamp.age) == ("on", "worn")


def test_a_database_row_is_refused_a_timeout_that_each_load_would_restart():
    orm = pytest.importorskip("sqlalchemy.orm")

    class Base(orm.DeclarativeBase): ...

    class Sale(Base):
        __tablename__ = "sales"
        state: orm.Mapped[str] = orm.mapped_column(primary_key=True)

    machine = Machine(Table(["new", "lapsed"], [Row(timeout(9), "new", "lapsed")]))
    assert "dump_snapshot" in errors_of(machine.attach, Sale(state="new"))[0]
