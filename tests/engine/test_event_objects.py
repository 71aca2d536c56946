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
)  # fmt: skip
from helpers import errors_of, start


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


def test_two_event_classes_cannot_share_a_name():
    rows = [[Hit, "a", None], [type("Hit", (), {}), "a", None]]
    assert "two different classes" in errors_of(Table, ["a"], rows)[0]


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
