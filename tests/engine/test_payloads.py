"""The payload reaches each place that may read it, by every way of calling."""

from dataclasses import dataclass, replace

import pytest

from fsm_games import Machine, Row, State, Table, World, tick, timeout


@dataclass(frozen=True)
class Purse:
    gold: int = 7

    def covers(self, price):
        return self.gold >= price

    def pay(self, price):
        return replace(self, gold=self.gold - price)

    def scaled(self, amount, *, by=1):
        return amount * by


def buyer(**callbacks):
    return Machine(Table(["shop"], [Row("buy", "shop", None, **callbacks)]), Purse).start(Purse())


def test_a_named_method_gets_it_and_its_answer_counts():
    actor = buyer(conditions="covers", update="pay")
    assert [actor.can("buy", 7), actor.can("buy", 8)] == [True, False]
    assert [bool(actor.send("buy", 5)), bool(actor.send("buy", 5))] == [True, False]
    assert actor.data.gold == 2


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("-payload", -3),
        ("+payload", 3),
        ("not payload", False),
        ("payload < gold < payload * 3", True),
        ("gold > payload > gold", False),
        ("payload and gold and payload", 3),
        ("payload - 3 or 0 or payload", 3),
        ("max(payload, 1)", 3),
        ("round(gold / payload, 1)", 2.3),
        ("scaled(payload + gold, by=payload - gold)", -40),
        ("[gold, payload][1]", 3),
        ("payload.numerator", 3),
    ],
)
def test_each_kind_of_expression_can_read_it(expression, value):
    actor = buyer(update=f"gold = {expression}")
    actor.send("buy", 3)
    assert repr(actor.data.gold) == repr(value)


def test_an_option_is_undecided_only_if_its_guard_reads_it():
    guards = ["payload > 1", lambda _, *, event: True, "gold > 1"]
    assert [buyer(conditions=guard).options()[0].open for guard in guards] == [None, None, True]


def test_rows_in_several_regions_all_get_it_and_are_all_in_the_step():
    regions = [State(side, children=[f"{side} shop"]) for side in ("east", "west")]
    rows = [
        Row("buy", f"{side} shop", "=", conditions="covers", update="pay")
        for side in ("east", "west")
    ]
    actor = Machine(Table([State("town", parallel=regions)], rows), Purse).start(Purse())
    steps = []
    actor.listen(steps.append)
    actor.send("buy", 2)
    assert (actor.data.gold, steps[0].rows) == (3, (1, 2))


def test_a_timeout_can_take_its_length_from_it():
    rows = [Row("nap", "up", "down"), Row(timeout("payload * 2"), "down", "up")]
    actor = Machine(Table(["up", "down"], rows), Purse).start(Purse())
    actor.send("nap", 4)
    assert actor.next_timeout == 8


def test_on_tick_gets_dt_and_the_event():
    seen = []

    def note(_, dt=None, *, event):
        seen.append((dt, event.trigger, event.source, event.row))

    world = World()
    world.spawn(Machine(Table([State("p", children=["a"], on_tick=note)], [])))
    world.tick(0.25)
    assert seen == [(0.25, tick(), "a", None)]


def test_why_not_a_tick_supposes_no_time_unless_it_is_told():
    rows = [Row(tick(), "a", None, conditions="payload > 0")]
    actor = Machine(Table(["a"], rows), Purse).start(Purse())
    assert actor.why_not(tick()) and actor.why_not(tick(), 0.5) is None
