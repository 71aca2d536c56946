import json
import threading
from contextlib import ExitStack
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from fsm_games import Machine, Row, State, Table, World, pop, push, timeout, watch
from pages import ids

EVIL = "<img src=x onerror=alert(1)>"


class Guard:
    def __init__(self):
        self.name = EVIL
        self.threads = set()

    def is_armed(self):
        self.threads.add(threading.get_ident())
        return False


def guards(resting="resting"):
    states = ["walking", resting, State("stunned", defer="rest")]
    rows = [
        Row("rest", "walking", resting),
        Row("shoot", "walking", None, conditions="is_armed"),
        Row(timeout(10), "walking", resting),
        Row("stun", "walking", push("stunned")),
        Row("wake", "stunned", pop()),
        Row("walk", resting, "walking"),
    ]
    return Machine(Table(states, rows, name="guard"), Guard)


GUARD = guards()


@pytest.fixture
def world():
    world = World()
    for _ in range(3):
        world.spawn(GUARD, Guard())
    world.spawn(Machine(Table([EVIL], [["x", EVIL, None]], name="crate")))
    return world


@pytest.fixture
def watcher(world):
    with watch(world, open_browser=False) as watcher:
        yield watcher


@pytest.fixture
def page(open_page, watcher):
    return open_page(f"{watcher.url}#actor=1")


def shows(page, world, selector, text):
    """Keep the game running until the page has caught up with it."""
    for _ in range(400):
        world.tick(0)
        if text in page.text_content(selector):
            return True
        page.wait_for_timeout(50)
    return False


def ask(watcher, path="", method="GET", host=None):
    url = urlsplit(watcher.url)
    link = HTTPConnection(url.hostname, url.port, timeout=20)
    path = path if path.startswith("/") else url.path + path
    link.request(method, path, headers={"Host": host or url.netloc, "Connection": "close"})
    return link.getresponse()


def test_it_serves_only_reads_with_the_token_and_its_own_host(watcher):
    assert urlsplit(watcher.url).hostname == "127.0.0.1"
    asked = [{}, {"path": "/"}, {"path": "/guess/"}, {"host": "example.test"}, {"method": "POST"}]
    statuses = []
    for options in asked:
        with ask(watcher, **options) as answer:
            statuses.append(answer.status)
    assert statuses == [200, 403, 403, 403, 501]


def test_what_is_kept_is_bounded_and_a_browser_that_reads_nothing_stops_nothing(world, watcher):
    with ask(watcher, "updates?actor=0"):
        for _ in range(5_000):
            world[0].send("rest"), world[0].send("walk")
        with ask(watcher, "updates?actor=0") as stream:
            update = json.loads(next(line for line in stream if line.startswith(b"data:"))[5:])
    assert 0 < len(update["moments"]) <= 500


def test_the_actors_are_counted_filtered_and_shown_as_text(page, world):
    world[2].send("rest")
    assert shows(page, world, "#state-counts", "walking 2")
    assert f"#3 crate: {EVIL}" in page.inner_text("#actor-list")
    page.click("#state-counts button:text('resting 1')")
    assert shows(page, world, "#actor-count", "1 of 4")
    page.click("#actor-list button")
    assert shows(page, world, "h1", "guard #2") and shows(page, world, "#data", EVIL)
    assert page.locator("img").count() == 0


def test_options_show_verdicts_and_timers_judged_on_the_games_thread(page, world):
    world.tick(4)
    # The timers show at once, but the verdicts only after the game has run with the page open.
    assert shows(page, world, "#options", "is_armed") and "6.0 s" in page.inner_text("#options")
    assert page.inner_text("#options li.closed span.closed") == "is_armed"
    assert ids(page, "svg .active") == ["s_walking"]
    page.wait_for_selector("#judged:has-text('4.00 s. A change from outside shows after')")
    assert world[1].data.threads == {threading.get_ident()}
    world[1].send("stun"), world[1].send("rest")
    assert shows(page, world, "#held", "rest") and "walking" in page.inner_text("#suspended")


def test_one_can_look_back_while_the_game_runs_and_return(page, world):
    assert shows(page, world, "#states", "walking")
    world[1].send("rest"), world[1].send("walk")
    assert shows(page, world, "#event-lines", "walk →")
    page.click("#event-lines li:has-text('rest →')")
    world[1].send("stun")
    assert shows(page, world, "#event-lines", "stun →")
    assert page.inner_text("#states") == "resting"
    page.click("#live")
    assert page.inner_text("#states") == "stunned"


def test_it_follows_a_swap_and_says_when_the_game_has_ended(page, world, watcher):
    assert shows(page, world, "#picture", "resting")
    world.swap(GUARD, guards("dozing"))
    assert shows(page, world, "#picture", "dozing")
    watcher.close()
    assert shows(page, world, "#status", "The game has ended")


def test_it_says_when_the_link_is_lost(page, world):
    assert shows(page, world, "#status", "Live")
    page.route("**/updates*", lambda route: route.abort())
    page.click("#actor-list button")
    assert shows(page, world, "#status", "The link is lost")


def test_a_page_that_has_gone_gives_up_its_place(watcher):
    statuses = []
    for _ in range(20):
        with ask(watcher, "updates") as stream:
            statuses.append(stream.status)
    assert statuses == [200] * 20


def test_a_ninth_page_is_refused_while_eight_stay(watcher):
    with ExitStack() as pages:
        statuses = [pages.enter_context(ask(watcher, "updates")).status for _ in range(9)]
    assert statuses == [200] * 8 + [503]


def test_a_past_step_shows_the_time_that_was_left(world, page):
    assert shows(page, world, "#states", "walking")
    world[1].send("stun")
    world[1].send("wake")
    world[1].send("rest")
    assert shows(page, world, "#states", "resting")
    page.click("#event-lines li:has-text('wake')")
    assert "10.00 s left of timeout(10) in walking" in page.text_content("#clocks")


def test_find_is_emptied_when_the_table_changes(world, page):
    assert shows(page, world, "#states", "walking")
    page.fill("#find", "stunned")
    page.click("#actor-list :text('crate')")
    assert shows(page, world, "#states", EVIL) and page.input_value("#find") == ""
