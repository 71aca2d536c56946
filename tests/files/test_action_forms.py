"""Cooldowns, weights, buffers and stopwatches in files, checks, diagrams and stock machines."""

from pathlib import Path

import pytest

from fsm_games import (
    Row,
    State,
    Table,
    cooldown,
    diagram,
    dump_table,
    load_table,
    to_transitions,
    weight,
)
from helpers import errors_of

ROWS = [
    Row("hit", "free", "busy", conditions=[cooldown(2, "arm"), weight(3)]),
    Row("hit", "free", None, conditions=weight(1)),
    Row("rest", "busy", "free"),
]
SHEET = """trigger,source,dest,conditions
hit,free,busy,"Cooldown (2, arm), weight(3)"
hit,free,,WEIGHT(1)
hit,busy,buffer(0.15),
rest,busy,free,
"""


def test_a_sheet_declares_a_buffer_in_a_line_of_its_own(cli):
    Path("t.csv").write_text(SHEET)
    assert load_table("t.csv") == Table(["free", State("busy", buffer={"hit": 0.15})], ROWS)
    assert "Rows that never fire: 0" in cli("explore", "t.csv").out
    assert "(held)" in cli("run", "t.csv", *["hit"] * 30).out


@pytest.mark.parametrize("format", ["yaml", "json"])
def test_they_are_written_read_and_drawn(format, tmp_path):
    table = Table(["free", State("busy", buffer={"hit": 0.15}, timed=True)], ROWS)
    (tmp_path / f"t.{format}").write_text(dump_table(table, format))
    assert load_table(tmp_path / f"t.{format}") == table
    assert all(word in diagram(table) for word in ("cooldown(2, arm)", "hit 0.15 s", "stopwatch"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("go,a,a,,cooldown(1)", "cannot stand in after"),
        ("go,a,weight(2),,", "cannot stand in dest"),
        ("go,a,a,weight(2),", "no other to be weighed against"),
        ("og,a,buffer(1),,", "buffers 'og', which no row takes"),
    ],
)
def test_check_catches_what_cannot_work(cli, line, cause):
    Path("t.csv").write_text(f"trigger,source,dest,conditions,after\nstay,a,a,,\n{line}\n")
    result = cli("check", "t.csv")
    assert result.status == 1 and cause in result.out


def test_stock_refuses_each_by_name():
    rows = [*ROWS, Row("cut", "busy", "free", conditions="elapsed > 1")]
    table = Table(["free", State("busy", buffer={"hit": 1}, timed=True)], rows)
    said = " ".join(errors_of(to_transitions, table, type("Model", (), {})()))
    assert all(
        f"carry {word}" in said for word in ("cooldown()", "weight()", "buffer", "timed", "elapsed")
    )
