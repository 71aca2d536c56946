"""The page tells the truth about a recording, and is quick to use."""

from dataclasses import dataclass, replace

import pytest

from fsm_games import (
    Machine,
    Row,
    SaveError,
    State,
    Table,
    always,
    dump_snapshot,
    pop,
    push,
    record,
    save_diagram,
    timeout,
)
from pages import ids, step, style, until


@dataclass(frozen=True)
class Gear:
    boots: int = 1
    rope: str = "a long coil, too long to be shown on one line with the boots"


@dataclass(frozen=True)
class Climber:
    hp: int = 3
    gear: Gear = Gear()

    def wear(self):
        return replace(self, gear=Gear(boots=0))


CLIMBER = Machine(
    Table(
        ["waking", "standing", "jumping", "diving", State("stunned", defer="land")],
        [
            Row(always(), "waking", "standing"),
            Row("jump", "standing", "jumping"),
            Row("dive", "jumping", "diving"),
            Row("land", ["jumping", "diving"], "standing", update="wear"),
            Row("stun", "diving", push("stunned")),
            Row(timeout(1), "stunned", pop()),
        ],
    ),
    Climber,
)
HELD, RELEASED = 204, 207


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "climb.html"
    actor = CLIMBER.start(Climber())
    with record(actor, path.with_suffix(".jsonl")):
        actor.send("jump")
        for _ in range(200):
            actor.tick(1 / 60)
        for trigger in ("dive", "stun", "land"):
            actor.send(trigger)
        actor.tick(0.5)
        actor.tick(0.5)
    save_diagram(actor, path, recording=path.with_suffix(".jsonl"))
    return path


@pytest.fixture
def at_step(open_page, played):
    return lambda number, **options: open_page(f"{played.as_uri()}#step={number}", **options)


def test_a_held_event_shows_until_it_is_released(at_step):
    page = at_step(HELD)
    shown = []
    for _ in range(4):
        shown.append((page.inner_text("#event"), page.text_content("#held")))
        page.keyboard.press("ArrowRight")
    assert shown[:2] == [("land (held)", "land"), ("tick() (idle)", "land")]
    assert shown[3] == ("land (released, then fired)", "")


def test_only_the_arrow_that_was_taken_and_the_states_of_that_step_are_lit(at_step):
    page = at_step(RELEASED)
    _from_jumping, from_diving = sorted(ids(page, "svg .edge:has-text('land')"))
    assert ids(page, "svg .fired") == [from_diving]
    page = at_step(1)
    assert ids(page, "svg .active") == ["s_jumping"]
    assert style(page, "#s_standing path", "fill") == style(page, "#s_diving path", "fill")


def test_idle_ticks_are_folded_and_events_can_be_found(at_step):
    page = at_step(1)
    assert "200 ticks" in page.inner_text("#event-lines")
    page.click("#next-event")
    assert (step(page), page.inner_text("#event")) == (202, "dive (fired)")
    page.fill("#search", "land")
    assert page.locator("#event-lines li").count() == 2
    page.keyboard.press("Enter")
    page.wait_for_url(f"**#step={HELD}")
    page.reload()
    assert step(page) == HELD


def test_data_is_a_tree_in_which_the_change_is_marked(at_step):
    page = at_step(RELEASED)
    assert page.locator("#data .changed > *").all_inner_texts() == ["boots", "0"]
    page.click("#data button:text('gear')")
    assert "gear{boots: 0, rope: " in page.inner_text("#data")


def test_a_row_that_fired_at_the_start_is_counted(at_step):
    page = at_step(0)
    page.check("#show-counts")
    assert page.locator("td.count").all_inner_texts() == ["1"] * 6


def test_a_click_pins_a_row_and_leaves_the_keys_working(at_step):
    page = at_step(0)
    page.click("svg text:text-is('jump')")
    page.click("#forward")
    assert page.inner_text("tr.pinned td") == "2" and len(ids(page, "svg .pinned")) == 1
    page.keyboard.press("PageDown")
    assert step(page) == 101
    page.keyboard.press("Space")
    assert page.inner_text("#play") == "Pause"


@pytest.mark.parametrize("width, height", [(390, 750), (750, 360)])
def test_on_a_phone_the_details_have_room_and_a_pinch_zooms_in_place(at_step, width, height):
    page = at_step(HELD, viewport={"width": width, "height": height}, has_touch=True)
    assert page.locator("#moment").bounding_box()["height"] > 180
    page.click("#zoom-fit")
    before = page.locator("#s_jumping").bounding_box()
    x, y = before["x"] + before["width"] / 2, before["y"] + before["height"] / 2
    touch = page.context.new_cdp_session(page)
    for kind, spread in (("touchStart", 20), ("touchMove", 30), ("touchMove", 40)):
        points = [{"x": x - spread, "y": y, "id": 0}, {"x": x + spread, "y": y, "id": 1}]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    until(page, lambda: page.locator("#s_jumping").bounding_box()["width"] > 1.8 * before["width"])
    after = page.locator("#s_jumping").bounding_box()
    assert after["width"] == pytest.approx(2 * before["width"], rel=0.1)
    assert after["x"] + after["width"] / 2 == pytest.approx(x, abs=5)


def test_rows_that_differ_only_in_their_guards_are_told_apart(open_page, tmp_path):
    rows = [Row("go", "a", "=", conditions="hp > 5"), Row("go", "a", "=", conditions="hp > 0")]
    actor = Machine(Table(["a"], rows), Climber).start(Climber())
    with record(actor, tmp_path / "run.jsonl"):
        actor.send("go")
    save_diagram(Table(["a"], rows[::-1]), tmp_path / "x.html", recording=tmp_path / "run.jsonl")
    page = open_page(f"{(tmp_path / 'x.html').as_uri()}#step=1")
    assert "hp > 0" in page.inner_text("tr.fired")


def test_a_save_is_not_called_a_damaged_recording(tmp_path):
    (tmp_path / "save.json").write_text(dump_snapshot(CLIMBER, CLIMBER.initial(Climber())))
    with pytest.raises(SaveError, match="save, not a recording"):
        save_diagram(CLIMBER, tmp_path / "x.html", recording=tmp_path / "save.json")


def test_graphviz_leaves_no_tooltip_of_its_own(played):
    assert "<title>%" not in played.read_text("utf-8")


def test_a_step_in_the_address_that_is_no_whole_number_shows_the_step_before(at_step):
    assert step(at_step(1.5)) == 1


def test_counts_show_at_once_even_if_a_state_was_chosen(at_step):
    page = at_step(1)
    page.fill("#find", "diving")
    page.check("#show-counts")
    assert page.locator("tbody .count").first.is_visible()
