import sys
from random import Random

import pytest

from fsm_games_examples.hero.arena import LEVEL, WIDTH, Arena
from fsm_games_examples.hero.screen import main

pygame = pytest.importorskip("pygame")

from fsm_games_examples.hero.window import Window  # noqa: E402


@pytest.fixture(autouse=True)
def headless(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    yield
    pygame.quit()


@pytest.fixture
def without_graphviz(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setitem(sys.modules, "pygraphviz", None)


def open_window():
    return Window(LEVEL.start(Arena(Random(1))))


def press(window, key, frames=1, kind=pygame.KEYDOWN):
    pygame.event.post(pygame.event.Event(kind, key=key))
    for _ in range(frames):
        window.frame()


def lit_spots(window):
    panel = window.surface.subsurface(
        (WIDTH, 0, window.surface.width - WIDTH, window.surface.height)
    )
    mask = pygame.mask.from_threshold(panel, pygame.Color("#ffd966"), (8, 8, 8))
    return {tuple(spot.get_bounding_rects()[0]) for spot in mask.connected_components(150)}


@pytest.mark.parametrize("graphviz", [True, False])
def test_the_diagram_lights_the_active_states(request, graphviz):
    if not graphviz:
        request.getfixturevalue("without_graphviz")
    window = open_window()
    window.frame()
    standing = lit_spots(window)
    press(window, pygame.K_b)
    assert lit_spots(window) != standing and lit_spots(window) & standing
    press(window, pygame.K_z, 70)
    assert lit_spots(window) == standing


def test_walking_to_the_weapon_and_shooting_a_monster(without_graphviz):
    window = open_window()
    arena = window.level.data
    press(window, pygame.K_RIGHT, 30)
    press(window, pygame.K_RIGHT, kind=pygame.KEYUP)
    assert arena.hero.states == ("standing", "armed")
    press(window, pygame.K_f, 30)
    assert [foe.monster.state for foe in arena.foes] == ["attacking", "passive", "passive"]


def test_a_key_slows_the_monsters_and_not_the_hero(without_graphviz):
    def distances(key):
        window = open_window()
        arena, foe = window.level.data, window.level.data.foes[2]
        foe.monster.send("hit", 1)
        start = foe.x
        press(window, key, 0)
        press(window, pygame.K_RIGHT, 60)
        return arena.x, abs(foe.x - start)

    (hero, monster), (slowed_hero, slowed) = distances(pygame.K_z), distances(pygame.K_s)
    assert hero == slowed_hero and 0 < slowed < monster


def test_a_pause_stops_time_and_loses_no_release(without_graphviz):
    window = open_window()
    hero = window.level.data.hero
    press(window, pygame.K_DOWN, 3)
    press(window, pygame.K_p, 30)
    press(window, pygame.K_b)
    assert hero.data.charge == 3 and hero.is_in("ducking")
    press(window, pygame.K_DOWN, kind=pygame.KEYUP)
    press(window, pygame.K_p)
    assert hero.is_in("standing") and window.level.is_in("playing")


def test_the_command_opens_a_window_until_escape_and_records_the_hero(
    without_graphviz, monkeypatch, tmp_path
):
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    keys = iter([pygame.K_b, pygame.K_ESCAPE])
    monkeypatch.setattr(
        pygame.event, "get", lambda: [pygame.event.Event(pygame.KEYDOWN, key=next(keys))]
    )
    main(["--record", str(tmp_path / "run.jsonl")])
    assert '"entered": ["jumping"]' in (tmp_path / "run.jsonl").read_text()


def test_without_pygame_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setitem(sys.modules, "pygame", None)
    with pytest.raises(SystemExit, match="`hero` extra"):
        main([])


def test_the_original_pygame_gets_advice(monkeypatch):
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.delattr(pygame, "IS_CE")
    with pytest.raises(SystemExit, match="pip install pygame-ce.*pip uninstall pygame"):
        main([])
