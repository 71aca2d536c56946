"""Read what a page shows."""

import re


def ids(page, selector):
    return page.eval_on_selector_all(selector, "found => found.map(element => element.id)")


def step(page):
    return int(re.match(r"step (\d+)", page.inner_text("#position"))[1])


def style(page, selector, name):
    return page.eval_on_selector(selector, f"element => getComputedStyle(element).{name}")


def words(page, selector):
    """The words in the picture's elements that match."""
    return " ".join(page.locator(f"svg {selector} text").all_text_contents()).split()


def until(page, is_so):
    """Wait frame by frame. The page's security policy forbids `wait_for_function`."""
    for _ in range(1200):
        if is_so():
            return
        page.evaluate("new Promise(requestAnimationFrame)")
    raise AssertionError("the page never got there")
