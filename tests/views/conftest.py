"""A real browser. Without one its tests skip, except in CI, where they fail."""

import pytest

from testbed.broker.plugin import unavailable
from testbed.browser import QUIET_FLAGS, chromium_path

PATIENCE_MS = 90_000


# Not for the session: Playwright keeps an event loop running, which would trip other folders' tests.
@pytest.fixture(scope="module")
def browser():
    path = chromium_path()
    if path is None:
        unavailable("Chromium is not on PATH; install it, for example with `apt install chromium`")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=QUIET_FLAGS) as chromium,
    ):
        yield chromium


@pytest.fixture
def page(browser):
    """A wall-sized page. The test fails if a script throws, a dialog opens, or anything is asked of another host."""
    faults = []
    with browser.new_context(viewport={"width": 1920, "height": 1080}, timezone_id="UTC") as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        own = ("http://127.0.0.1:", "file:", "data:")
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        yield page
    assert faults == []
