"""The page follows play and fingers: its slider, its lit rows and what it scrolls to."""

import threading
import time

import pytest
import transitions

from crowded_tables import KNIGHT
from fsm_games import Machine, Row, Table, World, record, save_diagram, tick, track, watch
from pages import ids, until, words

expect = pytest.importorskip("playwright.sync_api").expect

PHONE = {"viewport": {"width": 390, "height": 720}, "has_touch": True, "is_mobile": True}
LANDSCAPE = PHONE | {"viewport": {"width": 720, "height": 390}}
WIDE = {"viewport": {"width": 1280, "height": 720}, "has_touch": True}
ROWS = [["flip", "off", "on"], ["flip", "on", "="], Row(tick(), "on", None)]
LAMP = Machine(Table(["off", "on"], ROWS))
CHAIN = Table([f"s{n}" for n in range(41)], [[f"go{n}", f"s{n}", f"s{n + 1}"] for n in range(40)])


def is_within(page, inner, outer):
    it, frame = (page.locator(each).first.bounding_box() for each in (inner, outer))
    return all(
        frame[start] - 1 <= it[start] and it[start] + it[size] <= frame[start] + frame[size] + 1
        for start, size in (("x", "width"), ("y", "height"))
    )


def drag_left(page):
    """By touch, a few pixels at a time. Returns the slider's step and its width after each."""
    box, touch = page.locator("#scrubber").bounding_box(), page.context.new_cdp_session(page)
    x, y, seen = box["x"] + box["width"] - 8, box["y"] + box["height"] / 2, []
    for move in range(30):
        points = [{"x": x - 3 * move, "y": y}]
        kind = "touchMove" if move else "touchStart"
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        page.wait_for_timeout(20)  # so that updates arrive during the drag
        seen.append(page.eval_on_selector("#scrubber", "it => [+it.value, it.offsetWidth]"))
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    return zip(*seen, strict=True)


@pytest.fixture
def busy_lamp():
    """The address of a game that takes steps all the time, on a thread of its own."""
    is_over, lamp = threading.Event(), LAMP.start()

    def play():
        while not is_over.wait(0.005):
            lamp.send("flip"), lamp.tick(0.37)

    with watch(lamp, open_browser=False) as watcher:
        (game := threading.Thread(target=play)).start()
        yield watcher.url
        is_over.set(), game.join()


@pytest.mark.parametrize("screen", [PHONE, LANDSCAPE, WIDE], ids=["phone", "landscape", "wide"])
@pytest.mark.parametrize("is_live", [True, False], ids=["live", "recorded"])
def test_a_slow_drag_goes_steadily_back(open_page, busy_lamp, tmp_path, screen, is_live):
    with record(lamp := LAMP.start(), tmp_path / "run.jsonl"):
        for _ in range(60):
            lamp.send("flip"), lamp.tick(0.2)
    save_diagram(lamp, tmp_path / "run.html", recording=tmp_path / "run.jsonl")
    page = open_page(busy_lamp if is_live else tmp_path / "run.html", **screen)
    until(page, lambda: int(page.get_attribute("#scrubber", "max") or 0) > 60)
    page.keyboard.press("End")
    steps, widths = drag_left(page)
    assert list(steps) == sorted(steps, reverse=True) and steps[-1] < steps[0]
    assert len(set(widths)) == 1
    expect(page.locator("#position")).to_contain_text("step")


def test_the_last_row_stays_lit_and_a_polled_event_is_folded(open_page):
    rows = [["start", "menu", "play"], ["update", "over", "menu"]]
    states = ["menu", "play", "over"]
    game = transitions.Machine("self", states, "menu", rows, ignore_invalid_triggers=True)
    with watch(track(game), open_browser=False) as watcher:
        for frame in range(20):
            game.start() if frame == 10 else None
            game.update(), time.sleep(0.002)
        page = open_page(watcher.url)
        expect(page.locator("#event-lines")).to_contain_text("10 idle update calls")
        assert words(page, ".fired") == ["start"] and page.inner_text("#event") == "start (fired)"
        page.keyboard.press("p")
        assert page.inner_text("#event-lines .current").endswith("start → play")


def test_counts_outlive_an_edit_a_row_to_itself_is_named_and_the_address_chooses(open_page):
    world = World()
    lamp, _ = world.spawn(LAMP), world.spawn(LAMP)
    with watch(world, open_browser=False) as watcher:
        lamp.send("flip"), lamp.send("flip"), lamp.send("flip")
        world.swap(LAMP, Machine(LAMP.table.extend(add=[["cut", "on", "off"]])))
        page = open_page(f"{watcher.url}#actor=0")
        expect(page.locator("td.count")).to_have_text(["unused", "1", "2", "unused"])
        expect(page.locator("#options")).to_contain_text("flip → on (again)")
        page.evaluate("location.hash = 'actor=1'")
        expect(page.locator("#states")).to_have_text("off")


@pytest.fixture
def knight(open_page, tmp_path):
    save_diagram(KNIGHT, tmp_path / "knight.html")
    return open_page(tmp_path / "knight.html", **PHONE)


@pytest.mark.parametrize("name", ["ground", "air"])
def test_a_tap_on_the_name_of_a_box_chooses_it_and_its_ways_open_at_the_top(knight, name):
    knight.tap("#zoom-fit")
    knight.eval_on_selector("#rows", "rows => rows.scrollTop = 400")
    box = knight.locator(f"#s_{name} text").first.bounding_box()
    knight.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    assert ids(knight, ".chosen") == [f"s_{name}"] and is_within(knight, "#chosen", "#rows")


def test_no_word_of_a_name_is_broken_in_the_rows(open_page, tmp_path):
    row = ["acknowledgement", "hunting.frightened", "unconsciousness"]
    save_diagram(Table(row[1:], [row]), tmp_path / "long.html")
    page = open_page(tmp_path / "long.html", **PHONE)
    lines_of_each_word = """cells => cells.flatMap(cell => [...cell.childNodes]).filter(it => it.data)
        .map(it => { const range = new Range(); range.selectNode(it); return range.getClientRects().length; })"""  # noqa: E501
    assert set(page.eval_on_selector_all("td:not(.count)", lines_of_each_word)) == {1}
    assert page.eval_on_selector("#rows", "rows => rows.scrollWidth <= rows.clientWidth")


def test_a_row_that_fires_or_is_tapped_comes_into_view(open_page):
    actor = Machine(CHAIN).start()
    with watch(actor, open_browser=False) as watcher:
        page = open_page(watcher.url, **PHONE)
        for number in range(35):
            actor.send(f"go{number}")
        expect(page.locator("#states")).to_have_text("s35")
        page.tap("#tabs [data-pane=rows]")
        assert is_within(page, "tr.fired", "#rows")
        assert is_within(page, "svg .fired text", "#picture")
        page.tap("tbody tr >> nth=2")
        assert is_within(page, "svg .pinned text", "#picture")


@pytest.mark.parametrize("screen", [PHONE, WIDE], ids=["phone", "wide"])
def test_the_dealers_hand_is_in_sight_at_a_table_of_four(open_page, cli, tmp_path, screen):
    moves = "A, B, C, D\n" + "10\n" * 4 + "n\n" * 4
    cli("play", "blackjack", "--seed", 1, "--record", "round.jsonl", stdin=moves)
    cli("diagram", "blackjack", "--recording", "round.jsonl", "-o", "round.html")
    page = open_page(tmp_path / "round.html", **screen)
    page.keyboard.press("End")
    assert page.inner_text("#states") == "settled"
    assert is_within(page, "#data .line:has(button:text-is('dealer'))", "#moment")
