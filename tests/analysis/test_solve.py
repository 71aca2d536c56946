from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fsm_games import LimitError, Machine, Row, Table, always
from fsm_games.analysis import Move, solve
from helpers import final

# The data is a place, and each move names the next one.
HOP = Machine(Table(["hopping"], [Row("to", "hopping", None, update=lambda _, place: place)]))
HALF = Fraction(1, 2)


def solved(edges, rewards, **options):
    def moves(snapshot):
        return [Move("to", *edge) for edge in edges.get(snapshot.data, [])]

    return solve(HOP, HOP.initial(0), moves, lambda end: rewards[end.data], **options)


def test_a_player_weighs_luck_against_a_sure_thing():
    edges = {0: [(1,), (2,)], 2: [(3, HALF), (4, HALF)]}
    solution = solved(edges, {1: 1, 3: 0, 4: 3})
    assert (solution.value, solution.best(HOP.initial(0))) == (Fraction(3, 2), Move("to", 2))
    assert solution.value_at(HOP.initial(4)) == 3
    assert solved(edges, {1: 1, 3: 0, 4: 3}, minimize=lambda _: True).value == 1
    for place, cause in ((2, "a chance move is next"), (9, "cannot be reached")):
        with pytest.raises(ValueError, match=cause):
            solution.best(HOP.initial(place))


@pytest.mark.parametrize(("up", "size"), [(Fraction(2, 5), 10), (HALF, 4000)])
def test_the_gamblers_ruin_is_exact_at_any_depth(up, size):
    edges = {n: [(n + 1, up), (n - 1, 1 - up)] for n in range(-size + 1, 3)}
    odds = (1 - up) / up
    expected = (
        Fraction(size, size + 3) if odds == 1 else (odds**size - 1) / (odds ** (size + 3) - 1)
    )
    assert solved(edges, {3: 1, -size: 0}).value == expected


def test_endless_play_scores_nothing():
    assert solved({0: [(1, HALF), (2, HALF)], 2: [(3, 1)], 3: [(2, 1)]}, {1: 5}).value == Fraction(
        5, 2
    )


def test_a_turn_with_one_move_is_no_choice():
    assert solved({0: [(1,)], 1: [(0, HALF), (2, HALF)]}, {2: 7}).value == 7


def test_the_limit_holds():
    with pytest.raises(LimitError):
        solved({0: [(1,), (2,)]}, {1: 1, 2: 2}, limit=2)


@given(st.lists(st.lists(st.integers(0, 8), min_size=1, max_size=3), min_size=7, max_size=7))
def test_any_game_of_luck_agrees_with_value_iteration(targets):
    edges = {n: [(to, Fraction(1, len(tos))) for to in tos] for n, tos in enumerate(targets)}
    values = [0.0] * 7 + [1.0, -2.0]
    for _ in range(3000):
        values[:7] = [sum(values[to] for to in tos) / len(tos) for tos in targets]
    value = solved(edges, {7: 1, 8: -2}).value
    assert isinstance(value, int | Fraction) and value == pytest.approx(values[0], abs=1e-3)


def test_a_game_thousands_of_moves_deep_against_an_opponent():
    take = {"update": lambda pile, n: pile - n, "conditions": lambda pile, n: n <= pile}
    rows = [Row("take", "me", "you", **take), Row("take", "you", "me", **take)]
    rows += [Row(always(), "you", "won", unless=bool), Row(always(), "me", "lost", unless=bool)]
    nim = Machine(Table(["me", "you", final("won"), final("lost")], rows))
    first, takes = nim.initial(5001), [Move("take", 1), Move("take", 2)]
    solution = solve(
        nim,
        first,
        lambda _: takes,
        lambda end: int(end.is_in("won")),
        minimize=lambda s: s.is_in("you"),
    )
    assert (
        solution.value == 0
        and solution.value_at(nim.step(nim.step(first, "take", 1), "take", 1)) == 1
    )
