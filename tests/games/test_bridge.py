from dataclasses import replace
from pathlib import Path
from random import Random

import pytest

from fsm_games_examples.bridge import bots
from fsm_games_examples.bridge.board import MapError, parse_map
from fsm_games_examples.bridge.rules import BRIDGE, Player, Race
from fsm_games_examples.bridge.screen import BUNDLED_MAP, count_seats, load_map

#       E
# Go    S      Two nested bridges, and a path that climbs above its start.
# B === b
# B === b
# P  H  C
MAP = "S D\nB U D\nB U D\nP U R\nH L R\nC L U\nb D U\nb D U\nS D U\nE\n"
BOARD = parse_map(MAP)
RIVER = load_map(BUNDLED_MAP)


def race(*turns, seats=2, **options):
    game = BRIDGE.start(Race(BOARD, tuple(Player(str(seat)) for seat in range(seats)), **options))
    for turn in turns:
        if turn == "rest":
            game.send("rest")
        else:
            game.send("roll", len(turn) + game.data.player.bridge_cards)
            assert not turn or game.send("walk", turn)
    return game


def test_bridges_pair_by_position():
    assert BOARD.bridges == {1: 7, 2: 6} and BOARD.cells[-1].y == -1


@pytest.mark.parametrize(
    "text",
    [
        MAP.replace("\n", "\r\n"),
        "\ufeff" + MAP,
        MAP.replace("\n", " \n\n"),
        MAP.strip(),
        MAP.replace(" D", "\td"),
    ],
)
def test_a_map_as_people_save_it(tmp_path, text):
    (tmp_path / "x.map").write_bytes(text.encode())
    assert load_map(tmp_path / "x.map") == BOARD


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MAP.replace("H L R", "H L"), "line 5: .*a direction is missing"),
        (MAP.replace("H L R", "X L R"), "line 5: .*a type is"),
        (MAP.replace("H L R", "H L X"), "line 5: .*a direction is U"),
        (MAP.replace("H L R", "H U R"), "line 5: .*back is L"),
        (MAP.replace("b D U", "C D U", 1), "line 3: unpaired bridge"),
        (MAP.replace("B U D", "C U D", 1), "line 8: unpaired bridge"),
        (MAP.replace("E\n", ""), "line 9: the map has no end"),
        (MAP + "E", "line 11: .*after its end"),
        ("S R\n\nC L L\nE", "line 3: .*turns back onto line 1"),
        ("S R\nB L R\nC L R\nb L R\nE", "line 2: .*would cross"),
        ("My map\n" + MAP, "line 1: .*start comes first"),
        ("", "empty"),
        ("S R\n" + "C L R\n" * 2000, "at most 2,000"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_broken_map_is_refused_with_the_line_and_the_cause(text, message):
    with pytest.raises(MapError, match=message):
        parse_map(text)


def test_a_bridge_is_one_step_and_its_card_shortens_rolls_until_a_rest():
    game = race("dr", "rest")
    assert game.data.players == (Player("0", position=7, bridge_cards=1), Player("1"))
    assert BRIDGE.step(game.snapshot(), "roll", 3).data.steps == 2
    assert BRIDGE.step(game.snapshot(), "roll", 1).data.player.name == "1"
    assert BRIDGE.step(game.snapshot(), "rest").data.players[0].bridge_cards == 0


@pytest.mark.parametrize(
    ("route", "reason"),
    [
        ("DD", "exactly 3"),
        ("DDDR", "exactly 3"),
        ("DDX", "letters"),
        ("RDD", "Step 1"),
        ("DRL", "Step 3"),
    ],
)
def test_a_wrong_route_is_explained_and_the_roll_stands(route, reason):
    game = race()
    game.send("roll", 3)
    assert not game.send("walk", route) and reason in game.data.why_not_walk(route)
    assert game.send("walk", "DDD")


def test_a_tool_counts_where_the_move_ends_or_in_passing():
    assert race("DDDR").data.players[0].score == 2
    assert race("DDDR", tools_in_passing=True).data.players[0].score == 3
    assert race("DRU").data.players[0].score == 3
    assert race("DU").data.players[0].score == 0


def test_backward_steps_end_when_someone_finishes():
    game = race("DU", "DRUULL", "rest", seats=3)
    game.send("roll", 2)
    assert "backward" in game.data.why_not_walk("DU")


def test_places_score_and_the_last_player_gets_none():
    game = race("DRUU", "DDD", "DRUU", "DRUU", seats=4)
    assert game.done and [player.score for player in game.data.players] == [7, 1, 3, 1]


def test_the_highest_total_wins_and_a_tie_is_shared():
    players = (Player("a", place=1), Player("b", tools="SSP"), Player("c", place=2))
    assert Race(BOARD, players).winners() == list(players[:2])
    assert Race(BOARD, (*players, Player("d", tools="SSH"))).winners()[0].name == "d"


def test_a_thousand_random_games_end_and_add_up():
    for seed in range(1000):
        luck = Random(seed)
        seats = luck.randint(2, 4)
        game = BRIDGE.start(Race(luck.choice([BOARD, RIVER]), (Player("bot"),) * seats))
        tools = [0] * seats
        while not game.done:
            if bots.wants_rest(game.data) or luck.random() < 0.1:
                game.send("rest")
            elif game.send("roll", luck.randint(1, 6)) and game.is_in("walking"):
                seat = game.data.turn
                wandering = "".join(luck.choices("UDLR", k=game.data.steps))
                assert game.send("walk", wandering) or game.send(
                    "walk", bots.route(game.data, luck.random() < 0.5)
                )
                cell = game.data.board.cells[game.data.players[seat].position]
                tools[seat] += {"P": 1, "H": 2, "S": 3}.get(cell.kind, 0)
        places = sorted(
            (
                player.score - points
                for player, points in zip(game.data.players, tools, strict=True)
            ),
            reverse=True,
        )
        assert places == [7, 3, 1][: seats - 1] + [0]


def test_bots_do_not_take_a_bridge_that_leads_back():
    board = parse_map("S D\nb U D\nC U L\nC R L\nC R U\nB D U\nE")
    assert bots.route(replace(Race(board, (Player("bot"),)), steps=6)) == "DDLLUU"


@pytest.mark.parametrize(
    ("given", "seats"),
    [
        ((3, None), (3, 0)),
        ((1, None), (1, 1)),
        ((0, None), (0, 2)),
        ((None, 2), (1, 2)),
        ((None, 4), (0, 4)),
    ],
)
def test_seats_that_are_left_out(given, seats):
    assert count_seats(*given) == seats


def test_a_race_on_the_screen(cli):
    Path("x.map").write_text(MAP)
    status, out, _ = cli(
        "play", "bridge", "--map", "x.map", "--seed", 1, stdin="9\n1\n0\n1\nr\nx\n"
    )
    assert (
        status == 0
        and out.count("How many") == 4
        and out.count("your route") == 2
        and "======" in out
    )
    assert "points." in cli("play", "bridge", "--players", 0, "--bots", 4, "--tools", "passing").out
    assert "2 to 4 seats" in cli("play", "bridge", "--players", 3, "--bots", 2).err


def test_bridges_are_worth_their_cards_on_the_bundled_map(cli):
    share = bots.bridge_takers_share(RIVER, False, seat=1, games=300, seed=1)
    assert share.mean - 3 * share.stderr > 0.5
    assert cli("play", "bridge", "--simulate", 20).out.count("±") == 2


def test_the_search_bot_plays_a_whole_race_and_cannot_see_the_dice_to_come(cli, tmp_path):
    (tmp_path / "short.map").write_text("S R\nC L R\nP L R\nC L R\nC L R\nC L R\nC L R\nE\n")
    options = "--bots", 2, "--players", 0, "--bot-level", "search", "--map", "short.map"
    assert " points." in cli("play", "bridge", *options).out
    one, other = (BRIDGE.initial(Race(RIVER, (Player("a"), Player("b")), seed=n)) for n in (1, 2))
    assert bots.view(one, 0) == bots.view(other, 0)
