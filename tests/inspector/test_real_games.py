"""The live page, against the real command in a process of its own."""

import os
import re
import signal
import subprocess
import sys

import pytest

from fsm_games import Machine, Table, World, watch

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def play(tmp_path):
    games = []

    def play(*arguments):
        game = subprocess.Popen(
            [sys.executable, "-m", "fsm_games", "play", *arguments, "--watch"],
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
    expect(page.locator("#event-lines")).to_contain_text("steps not kept")
    assert "600" in page.locator("td.count").all_text_contents()
    now = page.text_content("#data")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#status")).to_contain_text("Looking back")
    assert page.text_content("#data") == now
    page.click("#event-lines li:last-child")
    page.keyboard.press("Home")
    expect(page.locator("#position")).to_contain_text("step 0 ")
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
        expect(page.locator("#data")).to_contain_text(re.compile('"Ann".*9♠ 10♣.*J♦'))
        assert "rank" not in page.text_content("#data")
        game.send_signal(signal.SIGTERM)
        expect(page.locator("#status")).to_have_text("The game has ended")


def test_the_ghosts_say_that_they_wait_and_play_alone_in_a_demo(play, open_page):
    pytest.importorskip("pygame")
    expect(open_page(play("ghosts")[1]).locator("#status")).to_have_text("Press an arrow key")
    game, url = play("ghosts", "--demo")
    page = open_page(url)
    expect(page.locator("#position")).to_contain_text(re.compile(r"now, at [1-9]"))
    game.kill()
    expect(page.locator("#state-filter")).to_be_disabled()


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
