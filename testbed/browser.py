"""Where Chromium and Firefox are, and how to start them so that they call nobody."""

import shutil

PROGRAMS = {"chromium": ("chromium", "chromium-browser", "google-chrome"), "firefox": ("firefox-esr", "firefox")}
QUIET_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# Besides those that Playwright sets. The last resolves no names, so nothing that was missed can be looked up.
QUIET_PREFERENCES = {
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "browser.region.update.enabled": False,
    "browser.safebrowsing.update.enabled": False,
    "dom.push.connection.enabled": False,
    "extensions.blocklist.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.trr.mode": 5,
    "network.dns.disabled": True,
}


def browser_path(name):
    return next(filter(None, map(shutil.which, PROGRAMS[name])), None)


def launch(playwright, name, lean=False):
    """The installed browser. Playwright's `moz-firefox` channel drives a stock Firefox, by WebDriver BiDi.

    A `lean` Chromium is its headless shell, if installed, which draws pages alike but builds no window around them.
    """
    path = browser_path(name)
    if name == "chromium":
        shell = lean and shutil.which("chromium-headless-shell")
        return playwright.chromium.launch(executable_path=shell or path, args=QUIET_FLAGS)
    return playwright.firefox.launch(channel="moz-firefox", executable_path=path, firefox_user_prefs=QUIET_PREFERENCES)
