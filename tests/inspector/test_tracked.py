"""The page shows a program that `transitions` runs."""

import pytest
import transitions

from fsm_games import record, save_diagram, track, watch
from pages import ids, words

expect = pytest.importorskip("playwright.sync_api").expect


class Order:
    def __init__(self):
        self.paid = 0
        rows = [["pay", "new", "settled", None, None, "take"], ["ship", "settled", "sent"]]
        self.machine = transitions.Machine(self, ["new", "settled", "sent"], "new", rows)

    def take(self, amount):
        self.paid += amount


def test_the_live_page_lights_its_state_and_its_row(open_page):
    order = Order()
    with watch(track(order.machine), open_browser=False) as watcher:
        page = open_page(watcher.url)
        expect(page.locator("#states")).to_have_text("new")
        order.pay(30)
        expect(page.locator("#states")).to_have_text("settled")
        assert ids(page, "svg .active") == ["s_settled"] and "pay" in words(page, ".fired")
        expect(page.locator("#data")).to_contain_text("30")


def test_the_page_shows_no_payload_and_no_internals_and_gains_new_rows(open_page):
    order = Order()
    order.take = lambda password: None
    with watch(track(order.machine), open_browser=False) as watcher:
        page = open_page(watcher.url)
        expect(page.locator("#options")).to_have_text("pay → settled")
        order.pay("hunter2"), order.machine.add_transition("lose", "settled", "new"), order.lose()
        expect(page.locator("#options")).to_have_text("pay → settled")
        expect(page.locator("body")).to_contain_text("lose")
        expect(page.locator("#data")).to_contain_text("<a Machine>")
        assert "hunter2" not in page.content()


def test_a_recording_of_it_plays(open_page, tmp_path):
    order = Order()
    tracker = track(order.machine)
    with record(tracker, tmp_path / "order.jsonl"):
        order.pay(30)
        order.ship()
    save_diagram(tracker, tmp_path / "order.html", recording=tmp_path / "order.jsonl")
    page = open_page(tmp_path / "order.html")
    shown = []
    for _ in range(2):
        page.keyboard.press("ArrowRight")
        shown.append((ids(page, "svg .active"), words(page, ".fired")[0]))
    assert shown == [(["s_settled"], "pay"), (["s_sent"], "ship")]
