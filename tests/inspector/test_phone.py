"""The page at a phone's width, with touch."""

import pytest

from crowded_tables import KNIGHT
from fsm_games import Machine, Table, World, save_diagram, watch
from pages import ids

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}


@pytest.fixture
def page(open_page, tmp_path):
    save_diagram(KNIGHT, tmp_path / "knight.html")
    return open_page(tmp_path / "knight.html", **PHONE)


def test_a_tap_in_the_middle_of_a_state_chooses_it_however_small_it_is_drawn(page):
    page.tap("#zoom-fit")
    for state in ("idle", "run", "roll", "jump", "vault", "swim", "dead"):
        box = page.locator(f"#s_{state}").bounding_box()
        page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        assert ids(page, ".chosen") == [f"s_{state}"]


def test_the_zoom_buttons_cover_nothing(page):
    picture, buttons = (page.locator(each).bounding_box() for each in ("#picture", "#zoom"))
    assert buttons["y"] >= picture["y"] + picture["height"] - 1


def test_every_row_can_be_read_without_scrolling_sideways(page):
    assert page.eval_on_selector("#rows", "rows => rows.scrollWidth <= rows.clientWidth")


def test_the_live_page_has_room_for_the_name_and_the_slider(open_page):
    world = World()
    world.spawn(Machine(Table(["scatter"], [], name="ghost_of_the_maze")))
    with watch(world, open_browser=False) as watcher:
        page = open_page(f"{watcher.url}#actor=0", **PHONE)
        page.wait_for_selector("#picture svg")
        assert page.eval_on_selector("h1", "name => name.scrollWidth <= name.clientWidth")
        assert page.locator("#scrubber").bounding_box()["width"] > 180


def test_both_hands_of_a_recorded_round_are_read_at_once(open_page, cli, tmp_path):
    cli("play", "blackjack", "--seed", 1, "--record", "round.jsonl", stdin="Ann\n10\nstay\n")
    cli("diagram", "blackjack", "--recording", "round.jsonl", "-o", "round.html")
    page = open_page(tmp_path / "round.html", **PHONE)
    page.keyboard.press("End")
    for hand in ("9♠ 10♣ (19)", "J♦"):
        box = page.locator("#data").get_by_text(hand).bounding_box()
        assert box["y"] + box["height"] <= page.locator("#timeline").bounding_box()["y"]
