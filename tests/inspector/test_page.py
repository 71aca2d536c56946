import pytest

from fsm_games import Machine, Row, SaveError, State, Table, record, save_diagram
from pages import ids, step, style, until, words

EVIL = "</script><img src=x onerror=alert(1)>$svg"
LAMP = Machine(
    Table(
        [State("on", children=["dim", EVIL]), "off"],
        [
            Row("flip", "dim", EVIL),
            Row("flip", EVIL, "dim"),
            Row("write", "on", None, update=lambda _, text: text),
            Row("break", "on", "off"),
        ],
        name=EVIL,
    )
)


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "lamp.jsonl"
    actor = LAMP.start("blank")
    with record(actor, path):
        actor.send("write", EVIL)
        for _ in range(9_999):
            actor.send("flip")
    save_diagram(LAMP, path.with_name("played.html"), recording=path)
    save_diagram(LAMP, path.with_name("still.html"))
    return path


@pytest.fixture
def page(open_page, recording):
    return open_page(recording.with_name("played.html"))


def test_pointing_at_a_row_lights_its_edge_and_the_other_way_round(page, recording):
    page.goto(recording.with_name("still.html").as_uri())
    assert page.is_hidden("#timeline")
    unlit = style(page, "#part2 path", "stroke")
    page.hover("tbody tr:nth-child(4)")
    assert words(page, ".pointed") == ["break"]
    assert style(page, "#part2 path", "stroke") != unlit
    for element, row in (("#part1 text", "2"), ("svg text:text('write')", "3")):
        page.hover(element)
        assert page.inner_text("tr.pointed td") == row


def test_pan_zoom_and_fit(page):
    def box():
        return page.locator("#s_dim").bounding_box()

    fitted = box()
    page.mouse.move(400, 200)
    page.mouse.down()
    page.mouse.move(450, 200)
    page.mouse.up()
    assert box()["x"] == pytest.approx(fitted["x"] + 50, abs=1)
    page.click("#zoom-in")
    zoomed = box()["width"]
    assert zoomed > fitted["width"]
    page.mouse.wheel(0, -200)
    until(page, lambda: box()["width"] > zoomed)
    page.keyboard.press("0")
    assert box() == pytest.approx(fitted)


def test_stepping_shows_the_states_the_row_the_payload_and_the_data_as_text(page):
    assert (ids(page, ".active"), page.inner_text("#data")) == (["s_on", "s_dim"], '"blank"')
    page.click("#forward")
    assert page.inner_text("#payload") == page.inner_text("#data") == f'"{EVIL}"'
    page.keyboard.press("ArrowRight")
    assert (words(page, ".node.active"), page.inner_text("tr.fired td")) == (EVIL.split(), "1")
    assert (
        page.inner_text("#states")
        == page.inner_text("h1")
        == EVIL
        == page.inner_text("#data")[1:-1]
    )
    assert page.locator("img").count() == 0
    assert style(page, "#s_on > path", "fill") == "rgb(255, 247, 222)"


def test_ten_thousand_steps_play_and_scrub_without_growing_the_page(page):
    page.keyboard.press("End")
    assert step(page) == 10_000 and page.locator("*").count() < 300
    page.click("#scrubber")
    assert 4_500 < step(page) < 5_500
    page.keyboard.press("Home")
    page.keyboard.press("Space")
    page.wait_for_selector("tr.fired")
    page.click("#play")
    assert step(page) > 0 and page.inner_text("#play") == "Play"


def test_the_counts_mark_unused_rows(page):
    page.check("#show-counts")
    assert page.locator("td.count").all_inner_texts() == ["5,000", "4,999", "1", "unused"]
    assert words(page, ".unused") == ["break"]


def test_the_dark_theme_reaches_into_the_diagram(page):
    page.emulate_media(color_scheme="dark")
    assert style(page, "#s_off text", "fill") == style(page, "body", "color")
    assert (
        style(page, "#s_off path", "fill")
        == style(page, "body", "backgroundColor")
        != "rgb(255, 255, 255)"
    )
    assert style(page, ".graph polygon", "fill") == "none"


def test_a_recording_of_another_table_is_refused(recording, tmp_path):
    with pytest.raises(SaveError, match="no row 'write: on -> "):
        save_diagram(Table(LAMP.table.states, []), tmp_path / "x.html", recording=recording)
