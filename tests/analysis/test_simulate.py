import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import pytest

from fsm_games import LimitError, Machine, Row, Table
from fsm_games.analysis import Move, simulate
from fsm_games_examples.blackjack import odds
from helpers import final, never

ROWS = [
    ["win", "a", "won"],
    ["lose", "a", "lost"],
    Row("cheat", "a", "won", conditions=never),
    ["wait", "a", None],
]
COIN = Machine(Table(["a", final("won"), final("lost")], ROWS))


def flips(**options):
    return simulate(
        COIN,
        COIN.initial(),
        None,
        lambda end: end.is_in("won"),
        **{"games": 2500, "seed": 1} | options,
    )


def blackjack(executor=None):
    return simulate(
        odds.DUEL,
        odds.DUEL.initial(odds.Duel()),
        odds.moves,
        odds.reward,
        games=300,
        seed=7,
        executor=executor,
    )


def test_the_default_policy_is_uniform_over_the_moves_that_the_table_takes():
    estimate = flips()
    assert estimate.stderr == pytest.approx(0.01, rel=0.01) and abs(estimate.mean - 0.5) < 0.04
    assert estimate == flips() != flips(seed=2)


def test_a_policy_picks_the_moves_and_a_refused_one_is_an_error():
    assert flips(policy=lambda snapshot, rng: Move("win")).mean == 1
    with pytest.raises(ValueError, match="refuses"):
        flips(policy=lambda snapshot, rng: Move("cheat"))


def test_an_endless_game_hits_the_limit_and_no_games_is_an_error():
    with pytest.raises(LimitError, match="more than 50 moves"):
        flips(policy=lambda snapshot, rng: Move("wait"), limit=50)
    with pytest.raises(ValueError, match="games"):
        flips(games=0)


def test_a_process_pool_gives_the_same_result():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert blackjack(pool) == blackjack()


def test_a_dask_cluster_gives_the_same_result():
    distributed = pytest.importorskip("distributed")
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        assert blackjack(client.get_executor()) == blackjack()
