"""An expression's update makes frozen data as its own class would."""

from dataclasses import InitVar, dataclass, field
from functools import cached_property
from typing import NamedTuple

import attrs
import pydantic
import pytest

from fsm_games import Machine, Row, Table


def hit(data):
    table = Table(["up"], [Row("hit", "up", None, update="hp -= 10")])
    actor = Machine(table, type(data)).start(data)
    actor.send("hit")
    return actor.data


class Cached:
    @cached_property
    def is_alive(self):
        return self.hp > 0


@dataclass(frozen=True)
class Troll(Cached):
    hp: int = 10


@dataclass(frozen=True)
class NeedsMore(Cached):
    seed: InitVar[int]
    hp: int = 10


@dataclass(frozen=True)
class Derived:
    hp: int = 10
    is_alive: bool = field(init=False)

    def __post_init__(self):
        object.__setattr__(self, "is_alive", self.hp > 0)


@pytest.mark.parametrize("data", [Troll(), NeedsMore(1), Derived()])
def test_nothing_that_was_worked_out_from_the_old_value_stays(data):
    assert data.is_alive and not hit(data).is_alive


def test_a_field_that_only_updates_set_is_carried_over():
    @dataclass(frozen=True)
    class Scarred:
        hp: int = 20
        scars: int = field(init=False, default=0)

    table = Table(["up"], [Row("hit", "up", None, update=["scars += 1", "hp -= 10"])])
    actor = Machine(table, Scarred).start(Scarred())
    actor.send("hit")
    assert (actor.data.hp, actor.data.scars) == (10, 1)


@attrs.frozen
class ByAttrs:
    hp: int = attrs.field(default=5, validator=attrs.validators.ge(0))


class ByPydantic(pydantic.BaseModel, frozen=True):
    hp: int = pydantic.Field(5, ge=0, alias="hitPoints")


@pytest.mark.parametrize("kind", [ByAttrs, ByPydantic])
def test_validators_run(kind):
    with pytest.raises(ValueError, match="hp|hitPoints"):
        hit(kind())


def test_a_named_tuples_own_constructor_runs():
    class Clamped(NamedTuple("Fields", [("hp", int)])):
        def __new__(cls, hp):
            return super().__new__(cls, max(0, hp))

    assert hit(Clamped(5)) == Clamped(0)
