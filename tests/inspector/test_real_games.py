"""The live page, against the real command in a process of its own."""

import os
import re
import signal
import subprocess
import sys
from unittest import mock

import pytest

from fsm_games import Machine, Table, World, watch

expect = pytest.importorskip("playwright.sync_api").expect

# The command, with each line of its input pressed as a key.
WITH_KEYS = """
import runpy, sys, threading, pygame

def press():
    for line in sys.stdin:
        kind = pygame.KEYUP if line.startswith("-") else pygame.KEYDOWN
        pygame.event.post(pygame.event.Event(kind, key=getattr(pygame, line.strip("-\\n"))))

threading.Thread(target=press, daemon=True).start()
sys.stdin.isatty = lambda: True  # or the hero is played as text
runpy.run_module("fsm_games", run_name="__main__")
"""


@pytest.fixture
def play(tmp_path):
    games = []

    def play(*arguments, start=("-m", "fsm_games")):
        game = subprocess.Popen(
            [sys.executable, *start, "play", *arguments, "--watch"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            bufsize=1,
            cwd=tmp_path,
            env=os.environ | {"BROWSER": "true", "SDL_VIDEODRIVER": "dummy"},
        )
        games.append(game)
        return game, next(line for line in game.stderr if "http" in line).split()[-1]

    yield play
    for game in games:
        game.kill()
        game.communicate()


def test_now_is_the_last_step_and_counts_are_true(play, open_page):
    game, url = play("hero", "--text")
    game.stdin.write("press_down\nwait 0.1\nwait 0.5\nwait 1\nwait 8.4\n")
    page = open_page(url)
    expect(page.locator("#position")).to_have_text("now, at 10.00 s")
    expect(page.locator("#status")).to_have_text("Live: waiting for the game")
    assert "600" in page.locator("td.count").all_text_contents()
    now = page.text_content("#data")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#status")).to_contain_text("Looking back")
    assert page.text_content("#data") == now
    page.click("#event-lines li:last-child")
    page.keyboard.press("Home")
    expect(page.locator("#position")).to_contain_text("step 0 ")
    expect(page.locator("#event-lines")).to_contain_text("steps not kept")
    page.keyboard.press("N")
    expect(page.locator("#position")).not_to_contain_text("step 0 ")
    page.keyboard.press("End")
    expect(page.locator("#position")).to_contain_text("now")


def test_six_tabs_show_the_cards_and_learn_that_the_game_was_killed(play, browser):
    game, url = play("blackjack", "--seed", "1")
    game.stdin.write("Ann\n10\n")
    with browser.new_context() as context:
        for _ in range(6):
            (page := context.new_page()).goto(url)
            expect(page.locator("#picture svg")).to_be_visible()
        expect(page.locator("#data")).to_contain_text(re.compile('(?=.*"Ann".*9♠ 10♣).*J♦'))
        assert "rank" not in page.text_content("#data")
        game.terminate()
        expect(page.locator("#status")).to_have_text("The game has ended")


def test_the_ghosts_say_that_they_wait_and_play_alone_in_a_demo(play, open_page):
    pytest.importorskip("pygame")
    expect(open_page(play("ghosts")[1]).locator("#status")).to_have_text("Press an arrow key")
    game, url = play("ghosts", "--demo")
    page = open_page(url)
    expect(page.locator("#position")).to_contain_text(re.compile(r"now, at [1-9]"))
    game.kill()
    expect(page.locator("#state-filter")).to_be_disabled()


def test_the_ghosts_page_goes_back_with_a_load_and_on_from_there(play, open_page):
    pytest.importorskip("pygame")
    game, url = play("ghosts", "--seed", "1", start=("-c", WITH_KEYS))
    page = open_page(url)
    expect(page.locator("#status")).to_have_text("Press an arrow key")
    for keys, position in [("K_s K_LEFT", r"now, at [1-9]"), ("K_l", r"now, at 0\.00")]:
        print(*keys.split(), sep="\n", file=game.stdin)
        expect(page.locator("#position")).to_contain_text(re.compile(position))
    print("K_LEFT", file=game.stdin)
    expect(page.locator("#position")).to_contain_text(re.compile(r"now, at [1-9]"))


def test_the_ghosts_page_shows_a_pause_and_a_rewind(play, open_page):
    pytest.importorskip("pygame")
    game, url = play("ghosts", "--seed", "1", start=("-c", WITH_KEYS))
    page = open_page(f"{url}#actor=2")
    for key, place, text in [
        ("K_F1", "#status", "Press an arrow key"),
        ("K_LEFT", "#position", r"now, at [1-9]"),
        ("K_p", "#status", "Paused"),
        ("K_r", "#status", "Rewinding"),
        ("K_F1", "#position", r"now, at 0\.00"),
        ("-K_r", "#position", r"now, at [1-9]"),
    ]:
        print(key, file=game.stdin)
        expect(page.locator(place)).to_contain_text(re.compile(text))
    assert page.inner_text("h1").endswith("#2")


def test_the_heros_page_shows_a_pause(play, open_page):
    pytest.importorskip("pygame")
    game, url = play("hero", start=("-c", WITH_KEYS))
    page = open_page(url)
    for status in ("Live", "Paused", "Live"):
        expect(page.locator("#status")).to_have_text(status)
        print("K_p", file=game.stdin)


@pytest.mark.skipif(os.name != "posix", reason="it needs SIGSTOP")
def test_a_game_that_is_suspended_is_not_called_live(play, open_page):
    game, url = play("hero", "--text")
    page = open_page(url)
    for sent, status in (
        (signal.SIGCONT, "Live"),
        (signal.SIGSTOP, "suspended"),
        (signal.SIGCONT, "Live"),
    ):
        game.send_signal(sent)
        expect(page.locator("#status")).to_contain_text(status)


def test_a_row_that_fires_inside_ticks_is_listed_and_can_be_found(play, open_page):
    game, url = play("hero", "--text")
    page = open_page(url)
    game.stdin.write("press_down\nwait 10\n")
    expect(page.locator("#position")).to_have_text("now, at 10.00 s")
    page.fill("#search", "bomb")
    page.keyboard.press("Shift+Enter")
    expect(page.locator("#event-lines .current")).to_contain_text("bomb")
    assert page.inner_text("#payload") == "0.01667"


@pytest.mark.parametrize(
    ("clicked", "actor"),
    [
        ("#actor-list button >> nth=0", "#0"),
        ("#actor-list button >> nth=1", "#1"),
        ("#state-counts button", "#0"),
        ("tbody tr", "#0"),
        ("#moment", "#0"),
    ],
)
def test_home_and_end_work_after_any_click(play, open_page, clicked, actor):
    pytest.importorskip("pygame")
    page = open_page(play("ghosts", "--demo")[1])
    expect(page.locator("#position")).to_contain_text(re.compile(r"now, at 0\.[3-9]|at [1-9]"))
    page.click(clicked)
    expect(page.locator("h1")).to_contain_text(actor)
    expect(page.locator("#event-lines")).to_contain_text("tick")
    for key, position in (("Home", "step 0 "), ("End", "now")):
        page.keyboard.press(key)
        expect(page.locator("#position")).to_contain_text(position)


def test_an_old_address_says_that_its_actor_is_gone_and_a_payload_speaks_for_itself(open_page):
    class Card:
        def __init__(self):
            self.rank = 9

        def __str__(self):
            return "9♠"

    world = World()
    hand = world.spawn(Machine(Table(["a"], [["deal", "a", None]])))
    with watch(world, open_browser=False) as watcher:
        hand.send("deal", Card())
        page = open_page(f"{watcher.url}#actor=7")
        expect(page.locator("#status")).to_contain_text("There is no actor 7")
        page.click("#actor-list button")
        expect(page.locator("#payload")).to_have_text("9♠")


def test_verdicts_from_before_the_last_step_say_so(open_page):
    lamp = Machine(Table(["on"], [["tick()", "on", None, lambda _: True]])).start()
    with watch(lamp, open_browser=False) as watcher:
        page = open_page(watcher.url)
        expect(page.locator("#states")).to_have_text("on")
        with mock.patch("fsm_games._inspector.live._is_stale", return_value=True):
            lamp.tick(1)
        with mock.patch("fsm_games._inspector.live._is_stale", return_value=False):
            lamp.tick(1)
        expect(page.locator("#position")).to_have_text("now, at 2.00 s")
        expect(page.locator("#judged")).to_contain_text("last asked at 1.00 s")


def test_hidden_tabs_make_room_and_catch_up_when_shown(browser):
    lamp = Machine(Table(["off", "on"], [["flip", "off", "on"], ["flip", "on", "off"]])).start()
    set_hidden = """value => {
        Object.defineProperty(document, "hidden", { value, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    with watch(lamp, open_browser=False) as watcher, browser.new_context() as context:
        for _ in range(9):
            (page := context.new_page()).goto(watcher.url)
            expect(page.locator("#states")).to_have_text("off")
            page.evaluate(set_hidden, True)
        lamp.send("flip")
        for page in context.pages:
            page.evaluate(set_hidden, False)
            expect(page.locator("#states")).to_have_text("on")
            page.evaluate(set_hidden, True)


def test_a_page_follows_a_new_world_and_folds_a_rewind(open_page):
    first, second = World(), World()
    first.spawn(Machine(Table(["old"], [["x", "old", None]])))
    second.spawn(Machine(Table(["new", "b"], [["x", "new", "b"], ["x", "b", "new"]])))
    with watch(first, open_browser=False) as watcher:
        page = open_page(watcher.url, viewport={"width": 390, "height": 800})
        expect(page.locator("#states")).to_have_text("old")
        watcher.follow(second, "Paused")
        expect(page.locator("#states")).to_have_text("new")
        expect(page.locator("#status")).to_have_text("Paused")
        past = [second.snapshot()]
        second[0].send("x")
        past.append(second.snapshot())
        for snapshot in past * 2:
            second.restore(snapshot)
        page.click("#tabs [data-pane=events]")
        expect(page.locator("#event-lines")).to_contain_text("4 restores")
        assert page.locator("#play").bounding_box()["height"] >= 44
