"""Luck among rows with weights."""

import copy
from collections import Counter

import pytest

from fsm_games import (
    Machine,
    Row,
    State,
    Table,
    World,
    dump_world,
    load_world,
    tick,
    weight,
)  # fmt: skip


def machine(states, rows, **data):
    return Machine(Table(states, rows, data=data, name="t"))


def loot(trigger="open", **data):
    rows = [
        Row(trigger, "a", None, conditions="sure", update="got = 'sure'"),
        Row(trigger, "a", None, conditions=weight("n"), update="got = 'x'"),
        Row(trigger, "a", None, unless="n", update="got = 'plain'"),
        Row(trigger, "a", None, conditions=weight(1), update="got = 'y'"),
        Row(trigger, "p", None, conditions=weight(99), update="got = 'outer'"),
    ]
    return machine(
        [State("p", children=["a"])],
        rows[: 5 if trigger == "open" else 4],
        **{"sure": False, "n": 3, "got": ""} | data,
    )


@pytest.mark.parametrize("trigger", ["open", tick()])
@pytest.mark.parametrize(
    ("data", "shares"),
    [({}, {"x": 0.75, "y": 0.25}), ({"n": 0}, {"plain": 1}), ({"sure": True}, {"sure": 1})],
)
def test_luck_picks_only_when_the_first_passing_row_has_a_weight_and_within_its_source(
    trigger, data, shares
):
    actor, found = World(seed=3).spawn(loot(trigger, **data)), Counter()
    for _ in range(1000):
        actor.send(trigger) if trigger == "open" else actor.world.tick(1)
        found[actor.data.got] += 1 / 1000
    assert found == pytest.approx(shares, abs=0.04)


def test_options_have_chances():
    options = loot().start().options()
    assert [each.chance for each in options] == [None, 0.75, None, 0.25, None]
    assert not options[4].open and len(options[0]) == 6


def test_a_negative_weight_from_the_data_is_an_error():
    with pytest.raises(ValueError, match="row 2 .*'weight\\(n\\)' is -1"):
        loot(n=-1).start().send("open")


def draws(actor):
    return "".join(actor.send("open") and actor.data.got for _ in range(24))


def test_a_seed_gives_the_same_draws_on_every_python_and_no_seed_differs():
    assert draws(loot().start(seed=1)) == "xyyxyxxxxxxxxxxxxxxxxxxx"
    assert len({draws(loot().start()) for _ in range(5)}) > 1


def test_an_actor_spawned_after_a_rewind_a_load_or_a_copy_has_the_same_luck():
    world, chest = World(), loot()
    world.spawn(chest)
    then, others = world.snapshot(), [load_world(dump_world(world), [chest]), copy.deepcopy(world)]
    once = draws(world.spawn(chest))
    world.restore(then)
    assert {draws(each.spawn(chest)) for each in (world, *others)} == {once}
