"""What a match says of fairness."""

import statistics

import pytest

from fsm_games import Machine, Row, State, Table
from fsm_games.analysis import Move
from fsm_games.players import Game, random_bot, to_pettingzoo

ROWS = [
    Row("pick", "one", "two", update="a = payload"),
    Row("pick", "two", "end", update="b = payload"),
]
PICK = Machine(Table(["one", "two", State("end", final=True)], ROWS, data={"a": 0, "b": 0}))
PICKS = [Move("pick", number) for number in range(10)]


def game(head_start=0):
    def scores(end):
        return (lead := end.data.a - end.data.b + head_start), -lead

    return Game(
        PICK, PICK.initial(), lambda _: PICKS, turn=lambda now: int(now.is_in("two")), scores=scores
    )


def strong(_view, moves, rng):
    return rng.choice(moves[-2:])


def weak(_view, moves, rng):
    return rng.choice(moves[:2])


def test_the_error_of_a_seat_matches_the_spread_of_repeated_matches():
    seats = [game().match([strong, weak], games=60, seed=seed).by_seat[0] for seed in range(40)]
    claimed = statistics.mean(each.stderr for each in seats)
    assert claimed == pytest.approx(statistics.stdev(each.mean for each in seats), rel=0.3)


@pytest.mark.parametrize(
    ("head_start", "options", "verdict"),
    [
        (0, {"games": 201}, "No seat is clearly favoured"),
        (-0.5, {"games": 201}, "Seat 1 is favoured"),
        (0, {"games": 200, "rotate": False}, "cannot be told from skill"),
        (0, {"games": 1}, "too few games"),
    ],
)
def test_the_verdict_sees_through_a_gap_in_skill(head_start, options, verdict):
    printed = str(game(head_start).match([strong, weak], seed=1, **options))
    assert verdict in printed and "nan" not in printed
    assert [line for line in printed.splitlines() if "strong" in line and "winning 100.0%" in line]


def test_one_bot_in_every_seat_is_not_listed():
    assert "random_bot" not in str(game().match([random_bot] * 2, games=4, seed=1))


def test_a_truncated_agent_steps_with_none():
    space = pytest.importorskip("gymnasium").spaces.Discrete(1)
    env = to_pettingzoo(game(), actions=PICKS, observe=lambda _: 0, observation_space=space)
    env.reset()
    env.truncations = dict.fromkeys(env.agents, True)
    for _ in env.agent_iter():
        env.step(None)
    assert env.agents == []
