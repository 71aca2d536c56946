from random import Random

import pytest

from fsm_games import replay
from fsm_games.players import random_bot
from fsm_games_examples.liars_dice import bots
from fsm_games_examples.liars_dice.rules import LIARS_DICE, Bid, Cups, view


def table(*hands, turn=0):
    return LIARS_DICE.resume(
        LIARS_DICE.at("opening", Cups(tuple(map(len, hands)), sum(hands, ()), turn=turn))
    )


def test_a_round_opens_with_a_bid_and_each_must_be_higher():
    game = table((1, 2), (2, 6))
    assert not game.can("call") and game.send("bid", Bid(2, 3))
    answers = [
        game.can("bid", Bid(*bid)) for bid in [(2, 3), (1, 6), (5, 1), (2, 7), (2, 4), (3, 1)]
    ]
    assert answers == [False] * 4 + [True] * 2


@pytest.mark.parametrize(
    ("bid", "counts", "turn"),
    [((2, 2), (2, 0, 1), 2), ((3, 2), (1, 1, 1), 0), ((2, 6), (1, 1, 1), 0)],
)
def test_the_loser_gives_up_a_die_and_begins_if_it_has_any_and_ones_are_not_wild(bid, counts, turn):
    game = table((1, 2), (2,), (6,))
    game.send("bid", Bid(*bid)), game.send("call"), game.send("gather")
    assert (game.data.counts, game.data.turn, game.state) == (counts, turn, "rolling")


def test_a_seat_sees_no_other_hand_until_a_call():
    one, other = table((1, 2), (3, 3)), table((2, 1), (4, 6))
    for game in (one, other):
        game.send("bid", Bid(1, 2))
    assert view(one.snapshot(), 0) == view(other.snapshot(), 0)
    one.send("call")
    assert view(one.snapshot(), 0).shown == ((1, 2), (3, 3))


def test_imagine_fits_every_view():
    bots.game_for((2, 1, 2)).check()
    assert bots.imagine(view(table((5,), (3,)).snapshot(), 0), Random(1)).data.hand(0) == (5,)


def test_the_search_bot_beats_random_play():
    game = bots.game_for((2, 2))
    share = game.match([bots.searching(game, 100), random_bot], games=30, seed=1).by_bot[0]
    assert share.mean > 0.5 + 2 * share.stderr


def test_a_game_is_saved_resumed_and_recorded_with_the_same_dice(cli):
    start, rest = "call\n9 9\nhello\n1 1\n", "call\n4 6\n3 6\n2 6\n" * 6
    options = "play", "liars-dice", "--dice", 2, "--seed", 3
    whole = cli(*options, "--record", "r.jsonl", stdin=start + rest).out
    assert all(text in whole for text in ("Not now. Type bid.", "Bid from 1 to 4 dice", " wins."))
    assert replay(LIARS_DICE, "r.jsonl").done
    cli(*options, "--save", "s.json", stdin=start)
    resumed = cli("play", "liars-dice", "--resume", "s.json", stdin=rest).out
    assert whole.endswith(resumed[resumed.rindex("Yours") :])
    assert "2 to 6 seats" in cli("play", "liars-dice", "--players", 7).err
