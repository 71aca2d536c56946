"""A pydantic model saves as a dataclass does."""

import math

import pydantic
import pytest

from fsm_games import Machine, SaveError, Table, dump_snapshot, load_snapshot

TABLE = Table(["shop"], [])


def saved(data):
    machine = Machine(TABLE, type(data))
    return dump_snapshot(machine, machine.initial(data))


class Item(pydantic.BaseModel):
    price: int = 1


class Shop(pydantic.BaseModel):
    credit: float = pydantic.Field(0, alias="creditLimit")
    items: list[Item] = []


def test_an_alias_and_infinity_come_back():
    shop = Shop(creditLimit=math.inf, items=[Item(price=7)])
    assert load_snapshot(Machine(TABLE, Shop), saved(shop)).data == shop


@pytest.mark.parametrize(("old", "place"), [("credit", "data.was"), ("price", "data.items.0.was")])
def test_a_renamed_field_is_refused_and_does_not_load_as_its_default(old, place):
    text = saved(Shop(creditLimit=5, items=[Item(price=7)])).replace(f'"{old}"', '"was"')
    with pytest.raises(SaveError, match=place):
        load_snapshot(Machine(TABLE, Shop), text)
