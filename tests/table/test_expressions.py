import pickle
from dataclasses import dataclass, field
from random import Random
from types import SimpleNamespace
from typing import NamedTuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fsm_games import Machine, Row, Table, diagram
from helpers import errors_of


@dataclass
class Hero:
    gold: int = 12
    name: str = "Ann"
    bag: dict = field(default_factory=lambda: {"pelt": 3})
    friend: object = field(default_factory=lambda: SimpleNamespace(hp=4, job=(x for x in "a")))

    def has(self, item, count=1):
        return self.bag.get(item, 0) >= count

    @property
    def is_rich(self):
        return self.gold > 100

    async def ask(self): ...


def machine(data_type=Hero, **columns):
    return Machine(Table(["a"], [Row("go", "a", None, **columns)]), data_type)


@pytest.mark.parametrize(
    "guard",
    ["gold >= 10 and not is_rich", "has('pelt', 3)", "has('pelt', count=2)", "'pelt' in bag",
     "bag['pelt'] + friend.hp == 7", "name in ['Ann', 'Bo']", "payload == 5", "payload", "true",
     "friend is not null", "1 < len(name) <= 3", "gold\n> 1"],
)  # fmt: skip
def test_a_guard_may_be_an_expression(guard):
    assert machine(conditions=guard).start(Hero()).send("go", 5)
    assert not machine(unless=guard).start(Hero()).send("go", 5)


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"conditions": "gld > 1"}, "did you mean 'gold'"),
        ({"conditions": "gold >"}, "neither a name nor an expression"),
        ({"conditions": "gold = 1"}, "write =="),
        ({"conditions": "friend._hp"}, "private"),
        ({"conditions": "gold ** 2"}, "operator"),
        ({"conditions": "open('x')"}, "not an attribute of Hero"),
        ({"conditions": "name.upper()"}, "not a method of the data itself"),
        ({"conditions": "gold(1)"}, "not a method"),
        ({"conditions": "has and gold"}, "write has()"),
        ({"conditions": "ask()"}, "async"),
        ({"conditions": "max(bag, key=payload)"}, "keyword"),
        ({"conditions": "gold is 5"}, "write =="),
        ({"conditions": "gold if name else 1"}, "do not have"),
        ({"conditions": "f'{gold}'"}, "do not have"),
        ({"conditions": "gold and in_state(a)"}, "a guard of its own"),
        ({"conditions": "gold + " * 200 + "1"}, "longer than 1,000"),
        ({"conditions": "-" * 40 + "gold"}, "more than 32 deep"),
        ({"conditions": "(" * 400 + "1" + ")" * 400}, "neither a name"),
        ({"update": "gold + 1"}, "does nothing"),
        ({"update": "min(gold, 1)"}, "does nothing"),
        ({"update": "gold = 1; name = 2"}, "not one"),
        ({"update": "bag['pelt'] = 1"}, "one name of the data"),
        ({"after": "is_rich = true"}, "read-only"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_anything_else_is_refused_when_the_machine_is_built(columns, cause):
    [error] = errors_of(machine, **columns)
    assert error.startswith("row 1 ('go')") and cause in error


@pytest.mark.parametrize(
    ("guard", "kind"),
    [("gold / 0", ZeroDivisionError), ("name * gold", TypeError), ("name % gold", TypeError),
     ("friend.job.gi_frame", TypeError), ("name.upper", TypeError),
     ("round(gold, -999999999)", OverflowError),
     ("payload * payload", OverflowError)],
)  # fmt: skip
def test_an_error_while_it_runs_names_its_row(guard, kind):
    with pytest.raises(kind) as caught:
        machine(conditions=guard).start(Hero()).send("go", 10**600)
    assert f"row 1 ('go'): guard {guard!r}" in caught.value.__notes__[0]


class Purse(NamedTuple):
    gold: int = 12


@dataclass(frozen=True)
class Checked:
    gold: int = 12

    def __post_init__(self):
        assert self.gold >= 0


@pytest.mark.parametrize("kind", [Hero, Purse, Checked])
def test_an_update_changes_an_object_in_place_and_replaces_a_value(kind):
    actor = machine(kind, update=["gold -= payload", "gold = gold * 2"]).start(old := kind())
    actor.send("go", 10)
    assert (actor.data.gold, type(actor.data)) == (4, kind)
    assert actor.data is old if kind is Hero else old.gold == 12


def test_a_change_in_an_effect_is_made_in_place_and_only_on_mutable_data():
    machine(after="gold -= 2").start(hero := Hero()).send("go")
    assert hero.gold == 10 and "under update" in errors_of(machine, Checked, after="gold -= 2")[0]
    with pytest.raises(AssertionError):
        machine(Checked, update="gold -= 20").start(Checked()).send("go")


def test_a_guard_in_prose_loads_with_a_warning_and_expressions_draw_as_typed():
    row = Row("go", "a", None, conditions=["x<1 or y", "the door is free"], unless="a == b")
    table = Table(["a"], [row])
    assert [warning.kind for warning in table.warnings] == ["expression"]
    assert r"(x\<1 or y) and the door is free and not (a == b)" in diagram(table, "md")


def test_declared_data_is_frozen_hashable_and_the_same_class_everywhere():
    table = Table(
        ["a"],
        [Row("go", "a", None, conditions="'key' in bag", update="gold += 1")],
        data={"gold": 0, "bag": ["key"]},
    )
    one, other = Machine(table), Machine(pickle.loads(pickle.dumps(table)))
    after = one.step(one.initial(), "go")
    assert {after, other.initial({"gold": 1}), pickle.loads(pickle.dumps(after))} == {after}
    with pytest.raises(TypeError, match="did you mean 'gold'"):
        one.start({"gld": 1})
    assert Machine(Table(["a"], [], data={"gold": 3}), Hero).start().data.gold == 3
    assert len(errors_of(Table, ["a"], [], data={"my gold": 1, "payload": 1, "x": object()})) == 3


def test_meta_rides_along_and_rows_stay_hashable():
    row = Row("go", "a", None, meta={"lines": ["Hello"]})
    assert {row, Row("go", "a", None)} == {row} and pickle.loads(pickle.dumps(row)).meta == {
        "lines": ["Hello"]
    }
    with pytest.raises(TypeError):
        row.meta["x"] = 1


def random_expression(luck, depth):
    if not depth:
        return luck.choice(
            ["x", "y", "payload", "0", "1", "-3", "2.5", "True", "items[1]", "len(items)"]
        )
    a, b, c = (random_expression(luck, luck.randrange(depth)) for _ in "abc")
    operator = luck.choice([*"+-*/%<>", "//", "==", "!=", "<=", ">=", "and", "or"])
    forms = [f"({a} {operator} {b})"] * 4 + [
        f"(not {a})",
        f"-{a}",
        f"({a} < {b} <= {c})",
        f"({a} or {b} or {c})",
    ]
    return luck.choice(
        [
            *forms,
            f"min({a}, {b})",
            f"max({a}, {b})",
            f"abs({a})",
            f"round({a})",
            f"({a} not in items)",
            f"({a} in [{b}, {c}])",
        ]
    )


@given(st.integers(0, 2**32))
def test_random_expressions_agree_with_python(seed):
    luck = Random(seed)
    for _ in range(10):
        text, values = (
            random_expression(luck, 4),
            {"x": luck.randint(-4, 4), "y": 0.5, "items": (1, 2)},
        )
        table = Table(["a"], [Row("go", "a", None, update=f"x = {text}")], data=values)
        actor = Machine(table, runner="compiled").start()
        try:
            expected = eval(text, values | {"payload": 7})
        except ZeroDivisionError:
            with pytest.raises(ZeroDivisionError):
                actor.send("go", 7)
        else:
            assert actor.send("go", 7) and repr(actor.data.x) == repr(expected), text
