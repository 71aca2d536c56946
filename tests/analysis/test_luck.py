"""Analysis of tables with weights, cooldowns, buffers and stopwatches."""

from fractions import Fraction

import pytest

from fsm_games import (
    LimitError,
    Machine,
    Row,
    State,
    Table,
    always,
    cooldown,
    tick,
    timeout,
    weight,
)
from fsm_games.analysis import Move, explore, simulate, solve
from helpers import final


def gamble(trigger="bet"):
    rows = [
        Row(trigger, "a", "b", conditions=weight(0.1)),
        Row(trigger, "a", "lost", conditions=weight(0.2)),
        Row(always(), "b", "won", conditions=weight(1)),
        Row(always(), "b", "lost", conditions=weight(1)),
    ]
    return Machine(Table(["a", "b", final("won"), final("lost")], rows))


@pytest.mark.parametrize("trigger", ["bet", timeout(1), always()])
def test_every_draw_of_a_move_is_followed_with_its_exact_chance(trigger):
    machine = gamble(trigger)
    start = machine.at("a")
    graph = explore(machine, start)
    assert {each.state for each in graph} == {"a", "won", "lost"} and not graph.unused_rows
    assert solve(machine, start, None, lambda end: int(end.is_in("won"))).value == Fraction(1, 6)
    estimate = simulate(machine, start, None, lambda end: end.is_in("won"), games=2000, seed=1)
    assert abs(estimate.mean - 1 / 6) < 3 * estimate.stderr


def test_the_best_move_is_chosen_before_luck_falls():
    rows = [*gamble().table.transitions, ["pass", "a", "safe"]]
    machine = Machine(Table([*gamble().table.states, final("safe")], rows))
    scores = {"won": 12, "lost": 0, "safe": 3}
    solution = solve(machine, machine.initial(), None, lambda end: scores[end.state])
    assert solution.ranked(machine.initial()) == [(Move("pass"), 3), (Move("bet"), 2)]


def test_an_endless_run_of_draws_is_refused():
    rows = [Row(always(), "a", dest, conditions=weight(1)) for dest in ("=", "b")]
    machine = Machine(Table(["a", "b"], rows))
    with pytest.raises(LimitError, match="draw among weights"):
        explore(machine, machine.at("a"))


def test_an_event_between_the_ends_of_two_cooldowns_is_found():
    rows = [
        Row("x", "a", "b", conditions=cooldown(1, "short")),
        Row("y", "b", "c", conditions=cooldown(2, "long")),
        Row("z", "c", "odd", conditions=cooldown(2, "long")),
    ]
    machine = Machine(Table(["a", "b", "c", "odd"], rows))
    graph = explore(machine, machine.initial())
    assert graph.path_to(lambda now: now.is_in("c") and now.time_left("short") == 0.5)
    assert graph.path_to(lambda now: now.is_in("odd") and now.time_left("short")) is None


def test_a_buffered_press_is_explored():
    rows = [Row("hit", "free", "busy"), [timeout(1), "busy", "free"]]
    machine = Machine(Table([State("p", buffer={"hit": 0.5}, children=["free", "busy"])], rows))
    edges = explore(machine, machine.initial()).edges()
    assert any(a.held and move.trigger == tick() and b.next_timeout == 1 for a, move, b in edges)


def window(guard, *more):
    return Machine(Table(["a", "b", "c"], [Row("go", "a", "b", conditions=guard), *more]))


def test_a_window_of_elapsed_inside_a_timeout_is_found():
    machine = window("0.3 < elapsed < 0.4", [timeout(1), "a", "c"])
    assert explore(machine, machine.initial()).path_to(lambda now: now.is_in("b"))
    machine = window(lambda *, elapsed: elapsed > 0.3, [timeout(1), "a", "c"])
    with pytest.raises(ValueError, match="pass dt="):
        explore(machine, machine.initial())


@pytest.mark.parametrize("moves", [None, lambda _: [Move(tick(), 0.1)]])
def test_a_stopwatch_that_nothing_ends_is_named(moves):
    machine = window("elapsed > 1")
    with pytest.raises(LimitError, match="'a' reads elapsed.*timeout"):
        explore(machine, machine.initial(), moves)


def test_a_stopwatch_that_no_row_reads_adds_no_snapshots():
    machine = Machine(Table([State("p", timed=True, children=["a"])], [[timeout(1), "a", "="]]))
    assert len(explore(machine, machine.initial())) == 1
