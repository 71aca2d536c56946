"""Tables that build on each other."""

import enum
from dataclasses import dataclass

import pytest

from fsm_games import Machine, Row, State, Table, diagram, dump_table, load_table, tick, timeout
from helpers import errors_of

ENEMY = Table(
    [State("alive", children=["patrol", "chase", "attack"]), "asleep", State("dead", final=True)],
    [
        Row("alert", "patrol", "chase"),
        Row(tick(), "chase", "attack"),
        Row(timeout(0.25), ["attack", "chase"], "patrol"),
        Row("nap", "alive", "asleep"),
        Row("kill", "*", "dead"),
    ],
    name="enemy",
    data={"is_close": False},
)


def after(table, state, trigger, *payload):
    machine = Machine(table)
    return machine.step(machine.at(state), trigger, *payload).state


def test_an_added_row_wins_and_the_base_stays_as_it_was():
    before = dump_table(ENEMY, "yaml")
    archer = ENEMY.extend(
        name="archer",
        states={"alive": ["flee", {"name": "hide"}]},
        add=[Row(tick(), "chase", "flee", conditions="is_close"), ["duck", "flee", "hide"]],
        data={"is_close": True},
    )
    assert (after(archer, "chase", tick(), 0), after(ENEMY, "chase", tick(), 0)) == (
        "flee",
        "attack",
    )
    assert (archer.name, archer.warnings, dump_table(ENEMY, "yaml")) == ("archer", (), before)
    assert "flee" in diagram(archer, since=ENEMY) and ENEMY.extend() == ENEMY


def test_a_row_with_several_sources_loses_only_the_one_that_is_named():
    slow = ENEMY.extend(replace=[Row(timeout(1), "attack", "chase")], remove=[("kill", "asleep")])
    machine = Machine(slow)
    assert [machine.at(state).next_timeout for state in ("attack", "chase")] == [1, 0.25]
    assert not machine.resume(machine.at("asleep")).triggers
    assert after(slow, "chase", "kill") == "dead"


def test_a_wildcard_takes_in_new_states_and_can_be_replaced_whole():
    assert after(ENEMY.extend(states=["lost"]), "lost", "kill") == "dead"
    ghost = ENEMY.extend(
        replace=[Row("kill", "*", None, conditions="is_close"), ["kill", "*", "asleep"]]
    )
    assert [row.dest for row in ghost.transitions[-2:]] == [None, "asleep"]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"remove": [("alrt", "patrol")]}, "remove, item 1: the base has no row for 'alrt'"),
        ({"remove": [("alert", "patrl")]}, "did you mean 'patrol'"),
        ({"remove": ("alert", "patrol")}, "a list of pairs"),
        ({"replace": [["nap", "chase", None]]}, "replace, row 1 ('nap'): the base has no row"),
        ({"states": {"alve": ["flee"]}}, "unknown parent 'alve'; did you mean 'alive'"),
        ({"add": [["run", "chase", "fle"]]}, "add, row 1 ('run'): unknown dest"),
    ],
)
def test_a_mistake_names_its_place_and_the_nearest_name(change, said):
    assert said in errors_of(ENEMY.extend, **change)[0]


Mode = enum.Enum("Mode", "IDLE BUSY")


@dataclass
class Hit:
    damage: int


def test_it_takes_enums_event_classes_nested_tables_and_files(tmp_path):
    base = Table([Mode.IDLE, State(Mode.BUSY, table=ENEMY)], [Row(Hit, Mode.IDLE, Mode.BUSY)])
    variant = base.extend(
        replace=[Row(Hit, Mode.IDLE, "BUSY.chase")], remove=[("nap", "BUSY.alive")]
    )
    assert after(variant, Mode.IDLE, Hit(1)) == "BUSY.chase" and variant.data == ENEMY.data
    assert len(variant.transitions) == len(base.transitions) - 1
    (file := tmp_path / "enemy.yaml").write_text(dump_table(ENEMY, "yaml"))
    [warning] = (
        load_table(file).extend(add=[["alert", "patrol", None], ["x", "patrol", "chase"]]).warnings
    )
    assert "enemy.yaml:" in warning and "add, row 1" in warning


@pytest.mark.parametrize(
    ("shorter", "is_warned_of"),
    [
        (Row(timeout(0.5), "a", "c"), True),
        (Row(timeout(0.5), "a", "="), True),
        (Row(timeout(0.5), "p", "c"), True),
        (Row(timeout(0.5), "a", None), False),
        (Row(timeout(0.5), "a", "c", conditions=bool), False),
        (Row(timeout(0.5), "b", "c"), False),
    ],
)
def test_a_timeout_that_a_shorter_one_always_overtakes_gets_a_warning(shorter, is_warned_of):
    table = Table([State("p", children=["a", "b"]), "c"], [shorter, Row(timeout(1), "a", "b")])
    assert any("never fires" in each for each in table.warnings) == is_warned_of
