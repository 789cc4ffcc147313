"""Real browsers: a test that takes `page` runs in each. Without one its tests skip, except in CI, where they fail."""

import pytest

from testbed.broker.plugin import unavailable
from testbed.browser import PROGRAMS, browser_path, launch

PATIENCE_MS = 90_000
WALL = {"width": 1920, "height": 1080}


# Not for the session: Playwright keeps an event loop running, which would trip other folders' tests.
@pytest.fixture(scope="module", params=list(PROGRAMS))
def browser(request):
    name = request.param
    if browser_path(name) is None:
        unavailable(f"{name} is not on PATH; install it, for example with `apt install {PROGRAMS[name][0]}`")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, launch(playwright, name, lean=True) as browser:
        yield browser


@pytest.fixture(scope="module")
def tab(browser):
    """One for a file's tests, since opening a window costs Firefox more than most of them do."""
    faults = []
    with browser.new_context(viewport=WALL, timezone_id="UTC") as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        own = ("http://127.0.0.1:", "file:", "data:")
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        yield page, faults


@pytest.fixture
def page(tab, browser):
    """A wall-sized page. The test fails if a script throws, a dialog opens, or anything is asked of another host."""
    page, faults = tab
    faults.clear()
    yield page
    found = list(faults)
    page.goto("about:blank")
    page.set_viewport_size(WALL)
    page.mouse.move(0, 0)
    page.context.clear_cookies()
    if browser.browser_type.name == "chromium":
        page.emulate_media(media="null")
    assert found == []
