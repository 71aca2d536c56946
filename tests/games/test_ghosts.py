import os
import shutil
from itertools import groupby
from random import Random

import pytest

from fsm_games import check_rewind, dump_world
from fsm_games_examples.ghosts import maze
from fsm_games_examples.ghosts.table import GHOST_FILE
from helpers import ROOT

pygame = pytest.importorskip("pygame")

from fsm_games_examples.ghosts.game import FLOW, Game  # noqa: E402
from fsm_games_examples.ghosts.sprites import COLOURS, SCARED  # noqa: E402
from fsm_games_examples.ghosts.window import STEERING, Window  # noqa: E402


@pytest.fixture
def window(monkeypatch, tmp_path):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    for file in GHOST_FILE.parent.glob("*.yaml"):
        shutil.copy(file, tmp_path)
    yield Window(FLOW.start(Game(1, tmp_path / "save.json", tmp_path / "ghost.yaml")))
    pygame.quit()


def press(window, key, frames=1, kind=pygame.KEYDOWN):
    pygame.event.post(pygame.event.Event(kind, key=key))
    for _ in range(frames):
        window.frame()


def play_on(window):
    """The same keys each time. It runs into a power pellet, so the ghosts use their luck."""
    keys = [pygame.K_UP] * 2 + Random(3).choices(list(STEERING), k=12)
    seen = []
    for key in keys:
        press(window, key, 15)
        seen.append((window.flow.state, dump_world(window.flow.data.world)))
    assert "frightened" in seen[1][1]
    return seen


def near_a_pellet(window):
    window.flow.data.player.tile = (1, 3)
    press(window, pygame.K_LEFT, 30)


def test_the_maze_is_all_one_piece():
    assert maze.steps_to(maze.HOME).keys() >= {*maze.DOTS, maze.START}


@pytest.mark.parametrize(("level", "waves"), [(1, [7, 20, 7, 20, 5, 20, 5]), (3, [5, 20, 5])])
def test_they_scatter_and_chase_in_turn_and_then_chase_for_good(window, level, waves):
    game, states = window.flow.data, []
    for _ in range(level - 1):
        game.next_level()
    ghost = list(game.world)[1]
    for _ in range(200):
        states.append(ghost.state)
        game.world.tick(1)
    assert [len(list(same)) for _, same in groupby(states)][:-1] == waves
    assert (states[0], states[-1], ghost.next_timeout) == ("hunting.scatter", "hunting.chase", None)


def test_fright_holds_the_wave_and_an_eaten_ghost_goes_home(window):
    world = window.flow.data.world
    _, eaten, spared, *_ = world
    for _ in range(120):
        world.tick(1 / 60)
    world.broadcast("pellet")
    eaten.send("touch")
    assert (spared.data.colour, eaten.state, eaten.data.prey.score > 200) == (
        SCARED,
        "eaten",
        False,
    )
    while eaten.state == "eaten":
        world.tick(1 / 60)
    assert (eaten.data.tile, eaten.data.colour, eaten.data.prey.score) == (
        maze.HOME,
        COLOURS[0],
        200,
    )
    world.tick(spared.next_timeout)
    assert spared.state == "hunting.scatter" and spared.next_timeout == pytest.approx(5)


def test_a_rewound_game_goes_on_exactly_as_the_first_did(window):
    near_a_pellet(window)
    past = window.flow.data.past
    length = len(past)
    first = play_on(window)
    press(window, pygame.K_r, len(past) - length)
    press(window, pygame.K_r, 0, pygame.KEYUP)
    assert play_on(window) == first


def test_a_loaded_game_goes_on_exactly_as_the_first_did(window):
    near_a_pellet(window)
    press(window, pygame.K_s, 0)
    first = play_on(window)
    press(window, pygame.K_l)
    assert window.flow.state == "paused" and play_on(window) == first


def test_being_caught_ends_the_game_and_ten_seconds_can_be_taken_back(window):
    flow = window.flow
    flow.send("steer", maze.UP)
    for _ in range(6000):
        flow.tick(1 / 60)
    caught_at = flow.data.world.time
    assert flow.state == "over" and caught_at > 5
    while flow.send("rewind"):
        pass
    assert flow.state == "playing" and flow.data.world.time == pytest.approx(max(0, caught_at - 10))
    assert flow.data.past.maxlen == 10 * 60


def test_saving_the_table_changes_the_game_and_a_broken_edit_is_shown(window):
    def edit(old, new):
        file = game.table_file.with_name("hunt.yaml")
        file.write_text(file.read_text().replace(old, new))
        os.utime(file, ns=(0, file.stat().st_mtime_ns + 10**9))
        window.frame()

    game = window.flow.data
    press(window, pygame.K_UP, 60)
    edit("head_for_corner", "head_for_cornr")
    assert "hunt.yaml:3" in game.news and "did you mean" in game.news and game.world.time > 1
    edit("head_for_cornr", "head_for_corner")
    edit("timeout(wave_time), source: scatter", "timeout(0.5), source: scatter")
    assert game.news.startswith("Reloaded") and list(game.world)[1].state == "hunting.chase"
    press(window, pygame.K_l)
    assert "save.json" in game.news


def test_all_of_the_game_is_rewound_and_saved(window):
    near_a_pellet(window)

    def play(world):
        world.broadcast("pellet")
        for _ in range(600):
            world.tick(1 / 60)

    check_rewind(window.flow.data.world, play)


def test_the_same_actors_play_each_level_and_chase_the_same_player(window):
    game = window.flow.data
    actors = list(game.world)
    near_a_pellet(window)
    game.next_level()
    assert list(game.world) == actors and (game.player.level, game.player.dots) == (2, maze.DOTS)
    assert all(ghost.data.prey is game.player and ghost.data.is_home() for ghost in actors[1:])


@pytest.mark.parametrize("version", [1, 3])
def test_a_save_from_when_the_sprites_had_lists_to_keep_plays_on(window, version):
    game = window.flow.data
    game.save_file = ROOT / f"tests/fixtures/v{version}-ghosts.json"
    game.load()
    before, news = game.world.time, game.news
    for _ in range(300):
        game.advance(1 / 60)
    assert game.news == news and news.startswith("Loaded") and game.world.time > before + 4
    assert type(game.player.dots) is frozenset and game.player.score
