"""How the dashboard bears 100 beds.

python -m benchmarks.views [--quick]
"""

import sys
import time
from collections.abc import Iterator
from threading import Event, Thread

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.figures import DATA, Figure, cpu_seconds, report
from streamsnip.messages import SummaryMessage
from streamsnip.views.dashboard.server import serve_dashboard
from streamsnip.views.dashboard.ward import Ward
from streamsnip.ward.history.memory import KeptMessages
from streamsnip_connectors.recordings import read_signal
from testbed.browser import launch
from testbed.summaries import summaries_of

RATE = 125
STREAMS = 100
SUMMARY_SECONDS = 30
WATCH_FRAMES = """(seconds) => new Promise((done) => {
  const gaps = [];
  const start = performance.now();
  let last = start;
  const frame = (now) => {
    gaps.push(now - last);
    last = now;
    now - start < 1000 * seconds ? requestAnimationFrame(frame) : done(gaps);
  };
  requestAnimationFrame(frame);
})"""


def dashboard(ecg: np.ndarray, minutes: int, watch_seconds: int) -> Iterator[Figure]:
    """Two of three summaries turn their bed's verdict, so that tiles change places all the time."""
    first, second = summaries_of(ecg[: minutes * 60 * RATE], rate=RATE, unit="mV", every=f"{minutes * 3}s")[-2:]
    changed = second.model_copy(update={"latest": second.latest.model_copy(update={"state": "changed"})})
    ward, stop = Ward(KeptMessages().history), Event()

    def publish(summary: SummaryMessage, bed: int) -> None:
        ward.add(summary.model_copy(update={"source": f"bed-{bed}"}))

    seconds = cpu_seconds(lambda: [publish(first if bed % 3 != 1 else changed, bed) for bed in range(STREAMS)])
    yield Figure("Dashboard server, a summary", f"{1000 * seconds / STREAMS:.1f} CPU-ms")

    def feed() -> None:
        for bed in range(STREAMS):
            if stop.wait(SUMMARY_SECONDS / STREAMS):
                return
            publish(second if bed % 3 else changed, bed)

    with serve_dashboard(ward, port=0) as address, sync_playwright() as playwright:
        browser = launch(playwright, "chromium")
        page = browser.new_page(viewport={"width": 1920, "height": 1080})
        started = time.perf_counter()
        page.goto(address)
        page.locator(".tile").nth(STREAMS - 1).wait_for()
        seconds = time.perf_counter() - started
        yield Figure(f"Dashboard page, opening to {STREAMS} tiles", f"{seconds:.2f} s", "under 2 s", seconds < 2)
        page.evaluate(WATCH_FRAMES, 1)
        Thread(target=feed, daemon=True).start()
        slow = np.percentile(page.evaluate(WATCH_FRAMES, watch_seconds), 99)
        stop.set()
        assert not page.locator('.tile[data-state="stale"]').count()
        yield Figure(
            f"Dashboard page, {STREAMS} live streams, 99% of frames", f"{slow:.0f} ms", "under 50 ms", slow < 50
        )


def figures(quick: bool) -> Iterator[Figure]:
    ecg = read_signal(DATA / "icu/s00001/s00001_first5h", "V").values
    yield from dashboard(ecg, *((5, 3) if quick else (70, 20)))


if __name__ == "__main__":
    report(figures("--quick" in sys.argv))
