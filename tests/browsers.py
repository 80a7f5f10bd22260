"""Real Chromium for the tests of pages, kept off the network."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from support import PATIENCE

BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
OPTIONS = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
# The height on the screen of each number that is shown on the paper.
NUMBER_SIZES = """[...document.querySelectorAll('.spot:not(.absent) text')].filter(text => text.getBBox().width)
    .map(text => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a)"""


@contextmanager
def chromium():
    if BROWSER is None:
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=OPTIONS, timeout=PATIENCE * 1000)


@contextmanager
def opened(browser, address, **options):
    """The page must load nothing from elsewhere, raise no error, and keep to its own policy."""
    requests, errors = [], []
    with browser.new_page(**{"reduced_motion": "reduce", **options}) as page:
        page.set_default_timeout(PATIENCE * 1000)
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.goto(address)
        yield page
    assert ([url for url in requests if not url.startswith(address)], errors) == ([], [])


def check_layout(page):
    """The drawing and the list are both in sight, with numbers that can be read."""
    screen = page.viewport_size
    assert page.evaluate("document.documentElement.scrollWidth") <= screen["width"]
    for part, least in (("#paper", 300), ("#moves", 60)):
        box = page.locator(part).bounding_box()
        assert box["height"] >= least and box["y"] >= 0 and box["y"] + box["height"] <= screen["height"], part
    assert min(page.evaluate(NUMBER_SIZES)) >= 10
