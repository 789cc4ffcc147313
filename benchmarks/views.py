"""How long the pictures of a day take, and how the dashboard bears 100 streams.

python -m benchmarks.views [--quick]
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from threading import Event, Thread

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.figures import DATA, Figure, cpu_seconds, report
from streamsnip import find_snippets
from streamsnip.views.common.figures import save_figure
from streamsnip.views.dashboard.server import serve_dashboard
from streamsnip.views.dashboard.ward import Ward
from streamsnip.views.report import write_report
from streamsnip_connectors.recordings import read_signal
from testbed.browser import QUIET_FLAGS, chromium_path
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


def pictures(ecg: np.ndarray, hours: float) -> Iterator[Figure]:
    values = np.resize(ecg, round(hours * 3600 * RATE))
    summary = find_snippets(values, "4s", rate=RATE)
    with tempfile.TemporaryDirectory() as folder:
        for name, work in {
            "PNG": lambda: save_figure(summary.plot(values), Path(folder, "day.png")),
            "Report": lambda: write_report(Path(folder, "day.html"), summary, values),
        }.items():
            seconds = cpu_seconds(work)
            yield Figure(f"{name} of {hours:g} h at {RATE} Hz", f"{seconds:.1f} CPU-s", "under 5 s", seconds < 5)


def dashboard(ecg: np.ndarray, minutes: int, watch_seconds: int) -> Iterator[Figure]:
    summaries = summaries_of(ecg[: minutes * 60 * RATE], rate=RATE, unit="mV")[-4:]
    messages = [each.model_copy(update={"source": f"bed-{bed}"}) for each in summaries for bed in range(STREAMS)]
    ward = Ward()
    seconds = cpu_seconds(lambda: [ward.add(message) for message in messages])
    yield Figure("Dashboard server, a summary", f"{1000 * seconds / len(messages):.1f} CPU-ms")

    stop = Event()

    def feed() -> None:
        for message in cycle(messages):
            if stop.wait(SUMMARY_SECONDS / STREAMS):
                return
            ward.add(message)

    with serve_dashboard(ward, port=0) as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=QUIET_FLAGS)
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
        yield Figure(
            f"Dashboard page, {STREAMS} live streams, 99% of frames", f"{slow:.0f} ms", "under 50 ms", slow < 50
        )


def figures(quick: bool) -> Iterator[Figure]:
    """The ICU record lasts five hours, so the day repeats it."""
    ecg = read_signal(DATA / "icu/s00001/s00001_first5h", "V").values
    yield from pictures(ecg, 0.25 if quick else 24)
    yield from dashboard(ecg, *((5, 3) if quick else (60, 30)))


if __name__ == "__main__":
    report(figures("--quick" in sys.argv))
