"""The page for a table of real size."""

from dataclasses import dataclass

import pytest

from crowded_tables import KNIGHT
from fsm_games import Machine, record, save_diagram, watch
from pages import ids, style, words


@dataclass(frozen=True)
class Knight:
    hp: int = 1
    has_wings: bool = True
    connected: bool = True
    just_in_time: bool = True


@pytest.fixture
def page(open_page, tmp_path):
    save_diagram(KNIGHT, tmp_path / "knight.html")
    return open_page(tmp_path / "knight.html")


def test_it_opens_at_the_start_large_enough_to_read(page):
    frame, name = (
        page.locator("#viewport").bounding_box(),
        page.locator("#s_idle > text").bounding_box(),
    )
    assert frame["width"] > 0.65 * page.viewport_size["width"] and name["height"] >= 12
    assert 0 < name["x"] < frame["width"] and 0 < name["y"] < frame["height"]


def test_a_click_on_a_state_lights_and_lists_its_ways_and_dims_the_rest(page):
    page.click("#zoom-fit")
    page.click("#s_roll text:text-is('roll')")
    sources = page.locator("#ways-in button").all_inner_texts()
    assert sources == ["idle", "run", "sprint", "crouch", "guard"]
    assert page.locator("#ways-out li").all_inner_texts() == [
        "timeout(0.4) → idle",
        "no_floor → fall from ground",
        "attack → slash",
        "hit → flinch from ground",
    ]
    assert "dodge" in words(page, ".way-in") and "no_floor" in words(page, ".way-out")
    assert (style(page, "#s_guard", "opacity"), style(page, "#s_swim", "opacity")) == ("1", "0.2")
    page.click("#ways-out button:text('slash')")
    assert ids(page, ".chosen") == ["s_slash"]
    page.keyboard.press("Escape")
    assert style(page, "#s_swim", "opacity") == "1" and page.is_visible("table")


def test_a_state_is_found_by_its_name_or_its_label(page):
    for typed, found in (("VAULT", "s_vault"), ("game ov", "s_dead")):
        page.fill("#find", typed)
        box, frame = (page.locator(each).bounding_box() for each in (f"#{found}", "#viewport"))
        assert ids(page, ".chosen") == [found] and 0 < box["x"] < frame["width"]
    page.fill("#find", "dragon")
    assert page.get_attribute("#find", "aria-invalid") == "true" and not ids(page, ".chosen")


@pytest.mark.parametrize(
    ("triggers", "lit"),
    [
        (["move", "stop"], "stop → idle"),
        (["jump", "hit"], "from air hit hit → knocked_down"),
        (["move", "down"], "down → crouch"),
    ],
    ids=["a line", "a mark", "one of several sources"],
)
def test_a_row_is_lit_however_it_is_drawn(open_page, tmp_path, triggers, lit):
    actor = Machine(KNIGHT, Knight).start(Knight())
    with record(actor, tmp_path / "run.jsonl"), watch(actor, open_browser=False) as watcher:
        live = open_page(watcher.url)
        live.wait_for_selector("svg .active")
        for trigger in triggers:
            actor.send(trigger)
        live.wait_for_selector(f"#event:has-text('{triggers[-1]}')")
        assert sorted(words(live, ".fired")) == sorted(lit.split())
    save_diagram(KNIGHT, tmp_path / "run.html", recording=tmp_path / "run.jsonl")
    played = open_page(f"{(tmp_path / 'run.html').as_uri()}#step=2")
    assert sorted(words(played, ".fired")) == sorted(lit.split())


@pytest.mark.parametrize("view", [{"depth": 1}, {"focus": "swim"}])
def test_a_recording_plays_in_a_view_that_hides_its_states(open_page, tmp_path, view):
    actor = Machine(KNIGHT, Knight).start(Knight())
    with record(actor, tmp_path / "run.jsonl"):
        for trigger in ("move", "jump", "splash"):
            actor.send(trigger)
    save_diagram(KNIGHT, tmp_path / "run.html", recording=tmp_path / "run.jsonl", **view)
    page = open_page(tmp_path / "run.html")
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    assert "s_water" in ids(page, "svg .active") and page.inner_text("#states") == "float"


def test_a_capital_f_finds_too(page):
    page.keyboard.press("Shift+F")
    assert ids(page, ":focus") == ["find"]


@pytest.mark.parametrize(("theme", "is_light"), [("light", True), (None, False)])
def test_only_a_page_with_no_theme_follows_a_dark_device(open_page, tmp_path, theme, is_light):
    save_diagram(KNIGHT, tmp_path / "knight.html", theme=theme)
    page = open_page(tmp_path / "knight.html", color_scheme="dark")
    assert (style(page, "body", "backgroundColor") == "rgb(255, 255, 255)") == is_light
