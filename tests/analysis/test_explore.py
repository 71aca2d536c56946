from fractions import Fraction

import pytest

from fsm_games import LimitError, Machine, Row, State, Table, UnknownTrigger, always, tick, timeout
from fsm_games.analysis import Move, explore
from helpers import final, never

ROWS = [
    Row(always(), "boot", "hall"),
    Row("walk", "hall", "stairs"),
    Row("cheat", "hall", "out", conditions=never),
    Row(timeout(2), "stairs", "attic"),
    Row("jump", "attic", "out"),
    Row("slip", "attic", "pit"),
    Row("climb", "pit", "hall", conditions=never),
    Row("look", "hall", None),
]
HOUSE = Machine(Table(["boot", "hall", "stairs", "attic", "pit", final("out")], ROWS))
GRAPH = explore(HOUSE, HOUSE.initial())
COUNTER = Machine(
    Table(["a"], [Row("add", "a", None, update=lambda n: n + 1, conditions=lambda n: n < 20_000)])
)


def test_default_moves_are_the_plain_triggers_and_waiting():
    assert len(GRAPH) == 5
    assert GRAPH.path_to(lambda s: s.done) == [Move("walk"), Move(tick(), 2), Move("jump")]
    assert GRAPH.path_to(lambda s: s.is_in("hall")) == []
    assert GRAPH.path_to(lambda s: s.is_in("boot")) is None


def test_stuck_snapshots_and_unused_rows():
    assert [snapshot.state for snapshot in GRAPH.stuck] == ["pit"]
    assert GRAPH.unused_rows == [ROWS[2], ROWS[6]]


def test_the_cover_fires_every_row_that_can_fire():
    steps = []
    for path in GRAPH.cover():
        actor = HOUSE.start()
        actor.listen(steps.append)
        for trigger, payload, _ in path:
            actor.tick(payload) if trigger == tick() else actor.send(trigger, payload)
    assert {row for step in steps for row in step.rows} == {2, 4, 5, 6, 8} and len(
        GRAPH.cover()
    ) == 3


def test_a_deferred_trigger_is_a_default_move():
    machine = Machine(Table([State("a", defer="job"), "b"], [["job", "b", None]]))
    with pytest.raises(LimitError, match="held"):
        explore(machine, machine.initial(), limit=5)


def test_a_deep_game_needs_no_recursion():
    assert len(explore(COUNTER, COUNTER.initial(0)).path_to(lambda s: s.data == 20_000)) == 20_000


def test_the_limit_is_exact_and_gives_no_partial_answer():
    assert len(explore(HOUSE, HOUSE.initial(), limit=5)) == 5
    with pytest.raises(LimitError, match="more than 4 snapshots"):
        explore(HOUSE, HOUSE.initial(), limit=4)


def test_a_list_as_the_data_is_compared_by_its_content():
    assert len(explore(HOUSE, HOUSE.initial([]))) == len(explore(HOUSE, HOUSE.initial(())))


def test_a_refused_move_is_skipped_but_an_unknown_one_is_an_error():
    assert len(explore(HOUSE, HOUSE.initial(), lambda _: [Move("jump"), Move("cheat")])) == 1
    with pytest.raises(UnknownTrigger):
        explore(HOUSE, HOUSE.initial(), lambda _: [Move("jmup")])


@pytest.mark.parametrize(
    ("chances", "cause"),
    [
        ([Fraction(1, 3)] * 2, "sum to 2/3"),
        ([0.5, 0.4], "sum to 0.9"),
        ([1, None], "mixed"),
        ([2, -1], "negative"),
    ],
)
def test_bad_chances_are_an_error_that_shows_the_snapshot(chances, cause):
    with pytest.raises(ValueError, match=f"{cause}.*in 'hall'"):
        explore(
            HOUSE, HOUSE.initial(), lambda _: [Move("look", None, chance) for chance in chances]
        )


@pytest.mark.parametrize("terminal", [True, False])
def test_a_long_run_shows_progress_on_a_terminal_only(monkeypatch, capsys, terminal):
    monkeypatch.setattr("fsm_games.analysis._progress._QUIET_SECONDS", 0)
    monkeypatch.setattr("sys.stderr.isatty", lambda: terminal)
    explore(HOUSE, HOUSE.initial())
    assert ("snapshots explored" in capsys.readouterr().err) is terminal


def test_the_doomed_are_those_that_can_no_longer_end_nearest_first():
    rows = [["win", "a", "won"], ["slip", "a", "b"], ["sink", "b", "c"], ["flail", "c", None]]
    machine = Machine(Table(["a", "b", "c", State("won", final=True)], rows))
    graph = explore(machine, machine.initial())
    assert [each.state for each in graph.doomed] == ["b", "c"] and not graph.stuck
    endless = Machine(Table(["a", "b", "c"], rows[1:]))
    assert explore(endless, endless.initial()).doomed == []
