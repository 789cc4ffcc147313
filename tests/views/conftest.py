"""Real browsers: a test that takes `page` runs in each. Without one its tests skip, except in CI, where they fail."""

import pytest

from testbed.broker.plugin import unavailable
from testbed.browser import PROGRAMS, browser_path, launch

PATIENCE_MS = 90_000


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


@pytest.fixture
def page(browser):
    """A wall-sized page. The test fails if a script throws, a dialog opens, or anything is asked of another host."""
    faults = []
    with browser.new_context(viewport={"width": 1920, "height": 1080}, timezone_id="UTC") as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        own = ("http://127.0.0.1:", "file:", "data:")
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        yield page
    assert faults == []
