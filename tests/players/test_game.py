import sys
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction
from multiprocessing import get_context
from random import Random

import numpy
import pytest
from gymnasium.spaces import Box
from matplotlib.image import imread

from fsm_games import Machine, Table, TableWarning
from fsm_games.analysis import Move, simulate
from fsm_games.players import Game, random_bot, search_bot, to_pettingzoo
from seated_games import MARKS, NOUGHTS, PIG, Grid, Pig, noughts, pig


def first_free(_view, moves, _rng):
    return moves[0]


def test_random_play_has_the_known_odds_and_every_game_is_counted():
    report = noughts().match([random_bot] * 2, games=3000, seed=1)
    first = report.by_seat[0]
    assert abs(first.mean - Fraction(737 - 363, 1260)) < 3 * first.stderr
    assert first.stderr == pytest.approx(0.886 / 3000**0.5, rel=0.05)
    assert report.ends.total() == report.lengths.total() == 3000 and min(report.lengths) == 5
    assert report.rows[1] == sum(length * count for length, count in report.lengths.items())
    assert (report.rows[2], report.rows[4]) == (report.ends["won"], 0)


def test_bots_take_the_seats_in_turn():
    def says(name, seats):
        return lambda view, moves, rng: seats.append((name, view.data.turn)) or rng.choice(moves)

    seats = []
    report = pig().match([says(name, seats) for name in "abc"], games=3, seed=1)
    assert len(set(seats)) == 9 and sum(each.mean for each in report.by_bot) == pytest.approx(1)
    fixed = pig().match([random_bot] * 3, games=30, seed=1, rotate=False)
    assert fixed.by_bot == fixed.by_seat
    bots = [random_bot, search_bot(pig(), simulations=20), lambda _, moves, rng: moves[-1]]
    by_bot = [each.mean for each in pig().match(bots, games=30, seed=1).by_bot]
    assert max(by_bot) == by_bot[1]


def test_processes_give_the_same_report():
    bots = [search_bot(noughts(), simulations=10), random_bot]
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        spread = noughts().match(bots, games=20, seed=1, executor=pool)
    assert (
        spread == noughts().match(bots, games=20, seed=1) != noughts().match(bots, games=20, seed=2)
    )


@pytest.mark.parametrize(
    ("changes", "bot", "said"),
    [
        (
            {"moves": lambda _: MARKS[:2]},
            first_free,
            r"stuck in .*Move\('mark', 0\), Move\('mark', 1\)",
        ),
        ({}, lambda *_: MARKS[4], r"seat 1 chose Move\('mark', 4\).*so far: Move\('mark', 4\)"),
        ({"turn": lambda _: 2}, first_free, "turn gave 2"),
        ({"scores": lambda _: 1}, first_free, "each of the 2 seats"),
    ],
)
def test_a_game_that_fails_ends_the_match_and_says_how(changes, bot, said):
    with pytest.raises(ValueError, match=said) as caught:
        noughts(**changes).match([bot] * 2, games=5, seed=7)
    assert "In game 1 of the match with the seed 7" in caught.value.__notes__


def test_simulate_warns_of_games_that_stop_short():
    with pytest.warns(TableWarning, match="5 of 5 games stopped short"):
        simulate(
            NOUGHTS, NOUGHTS.initial(Grid()), lambda _: MARKS[:2], lambda _: 0, games=5, seed=1
        )


def test_a_bot_that_draws_from_its_random_does_not_bend_the_dice():
    def greedy(view, moves, rng):
        rng.seed(0)
        return moves[0]

    assert pig().play([greedy] * 3, seed=3) == pig().play([first_free] * 3, seed=3)


def test_advance_plays_a_live_actor_up_to_a_person():
    actor, heard = PIG.start(Pig()), []
    actor.listen(heard.append)
    pig().advance(actor, [random_bot, random_bot, None], Random(1))
    assert (actor.state, actor.data.turn) == ("deciding", 2) and heard
    pig().advance(actor, [random_bot] * 3, Random(1))
    assert actor.done


@pytest.mark.parametrize(
    ("view", "imagine", "said"),
    [
        (
            lambda now, _: now.data.cells,
            lambda cells, _: NOUGHTS.at("playing", Grid(cells)),
            "seat on turn",
        ),
        (
            lambda now, _: now.data.turn,
            lambda turn, _: NOUGHTS.at("playing", Grid(turn=turn)),
            "legal moves",
        ),
    ],
)
def test_check_gives_an_example_of_what_does_not_agree(view, imagine, said):
    noughts().check()
    with pytest.raises(ValueError, match=said):
        noughts(view=view, imagine=imagine).check()


def test_a_report_is_saved_with_its_names_as_text(tmp_path):
    report = noughts().match([random_bot, first_free], games=50, seed=1)
    assert "  first_free " in str(report) and "row 4 ('resign" in str(report)
    report.save(tmp_path / "r.html"), report.save(tmp_path / "r.png")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert page.count("<svg") == 5 and "<b>" not in page and "<i>" not in page
    assert "#d12f2f" in page and f"×{report.rows[1]}" in page
    assert imread(tmp_path / "r.png").shape[1] > 1000
    with pytest.raises(ValueError, match=".html or .png"):
        report.save(tmp_path / "r.pdf")


def test_without_matplotlib_a_report_prints_and_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    monkeypatch.delitem(sys.modules, "fsm_games.players._plots", raising=False)
    report = noughts().match([random_bot] * 2, games=2, seed=1)
    assert "±" in str(report)
    with pytest.raises(ModuleNotFoundError, match="`plots` extra"):
        report.save(tmp_path / "r.html")


@pytest.mark.filterwarnings("ignore")
def test_pettingzoos_own_tests_pass():
    from pettingzoo.test import api_test, seed_test

    def env():
        return to_pettingzoo(
            pig(),
            actions=[Move("roll"), Move("hold")],
            observe=lambda now: numpy.array([*now.data.banked, now.data.pot], numpy.int8),
            observation_space=Box(0, 30, (4,), numpy.int8),
        )

    api_test(env(), num_cycles=200), seed_test(env)
    (game := env()).reset(seed=1)
    assert list(game.observe("player_0")["action_mask"]) == [1, 1]
    with pytest.raises(ValueError, match="not legal"):
        game.step(2)
    while not game.terminations["player_0"]:
        game.step(0)
    assert sorted(game.rewards.values()) == [0, 0, 1]


def test_a_table_with_no_final_state_ends_where_no_move_is_left():
    machine = Machine(Table(["a", "b"], [["go", "a", "b"]]))
    game = Game(machine, machine.initial(), None, 1, turn=lambda _: 0, scores=lambda _: [1])
    assert game.play([random_bot], seed=1).state == "b"
