import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("no Chromium or Chrome is on PATH")
    with api.sync_playwright() as playwright:
        api.expect.set_options(timeout=20_000)
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def open_page(browser):
    """Open a file or a URL. The page may raise nothing, and ask for nothing from elsewhere."""
    pages, faults = [], []

    def open_page(where, **options):
        url = where.as_uri() if isinstance(where, Path) else where
        page = browser.new_page(**options)
        pages.append(page)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda asked: asked.url.startswith(home) or faults.append(asked.url))
        home = url.rpartition("/")[0]
        page.goto(url)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not faults
