"""Events that are objects of a class."""

from dataclasses import dataclass

import pytest

from fsm_games import (
    Machine,
    Outcome,
    Row,
    State,
    Table,
    TableError,
    UnknownTrigger,
    World,
    tick,
)  # fmt: skip
from helpers import start


def test_a_gated_tick_row_is_judged_once_a_frame_and_heard_by_those_who_listen():
    def is_third(log):
        log.append("asked")
        return 1 / (4 - len(log)) == 1

    world, steps = World(), []
    machine = Machine(
        Table(
            ["a"],
            [Row(tick(), "a", None, conditions=is_third, after=lambda: steps.append("fired"))],
        )
    )
    actor = world.spawn(machine, [])
    for _ in range(3):
        world.tick(1)
    with pytest.raises(ZeroDivisionError):
        world.tick(1)
    assert (len(actor.data), steps) == (4, ["fired"])
    for listen in (actor.listen, world.listen):
        stop = listen(steps.append)
        world.tick(1)
        stop()
    assert [step.outcome for step in steps[1:]] == [Outcome.REFUSED] * 2


@dataclass
class Hit:
    damage: int


def test_an_event_object_is_its_own_payload_and_can_be_held():
    class Crit(Hit): ...

    rows = [Row(Hit, "up", None, update=lambda hp, hit: hp - hit.damage), ["wake", "out", "up"]]
    actor = start([State("out", defer=Hit), "up"], rows, 10)
    assert actor.send(Hit(1)) is Outcome.DEFERRED and actor.held == ("Hit",)
    actor.send("wake"), actor.send(Crit(2)), actor.send("Hit", Hit(3))
    assert actor.data == 4 and actor.can(Hit(1))
    with pytest.raises(TypeError, match="its own payload"):
        actor.send(Hit(1), 2)
    for stranger, advice in ((Hit, "send an instance"), (type("Hit", (), {})(), "unknown")):
        with pytest.raises(UnknownTrigger, match=advice):
            actor.send(stranger)


@dataclass
class Blow:
    damage: int


@dataclass
class Burn(Blow):
    heat: int = 0


def test_an_event_object_reaches_a_table_that_only_names_its_class():
    row = Row("Blow", "whole", "broken", conditions="payload.damage > 2")
    world = World()
    vase = world.spawn(Machine(Table(["whole", "broken"], [row])))
    assert not vase.send(Blow(1))
    world.broadcast(Burn(3))
    assert vase.state == "broken"


@pytest.mark.parametrize("column", ["conditions", "unless", "update", "after"])
def test_a_field_that_no_event_of_the_class_has_is_an_error_at_build(column):
    def build(field):
        text = (
            f"payload.{field} > 2"
            if column in ("conditions", "unless")
            else f"damage = payload.{field}"
        )
        return Machine(Table(["a"], [Row(Blow, "a", None, **{column: text})]), Blow)

    build("heat")
    with pytest.raises(TableError, match="'damge', which no Blow has; did you mean 'damage'"):
        build("damge")
