"""A day's report: its size, the time to write and to open it, and how much of the signal it holds in full.

The day is noisy, which is the harder case. --full adds a clean one.
"""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.figures import DATA, Figure, chosen_size, cpu_seconds, report
from streamsnip import find_snippets
from streamsnip.views.common.figures import save_figure
from streamsnip.views.report import write_report
from streamsnip_connectors.recordings import read_signal
from testbed.browser import PROGRAMS, launch

RATE = 125
HELD_IN_FULL = """() => {
  const { blocks } = JSON.parse(document.getElementById("accounts").textContent)[0].signal;
  return blocks.filter(Boolean).length / blocks.length;
}"""
TIME_A_CLICK = """async (part) => {
  const started = performance.now();
  document.querySelector(`[data-part="${part}"]`).click();
  do await new Promise(requestAnimationFrame);
  while (document.querySelector(".close-up").ariaBusy === "true");
  await new Promise(requestAnimationFrame);
  return performance.now() - started;
}"""


def page_figures(name: str, values: np.ndarray, folder: Path, browsers: list[str]) -> Iterator[Figure]:
    summary, path = find_snippets(values, "4s", rate=RATE), folder / "day.html"
    for what, work in {
        "PNG": lambda: save_figure(summary.plot(values), folder / "day.png"),
        "Report": lambda: write_report(path, summary, values),
    }.items():
        seconds = cpu_seconds(work)
        yield Figure(f"{what} of {name}", f"{seconds:.1f} CPU-s", "under 5 s", seconds < 5)
    size = path.stat().st_size / 1e6
    yield Figure(f"Report of {name}, size", f"{size:.1f} MB", "under 10 MB", size < 10)

    with sync_playwright() as playwright:
        for program in browsers:
            with launch(playwright, program) as browser:
                page = browser.new_page(viewport={"width": 1280, "height": 900})
                started = time.perf_counter()
                page.goto(path.as_uri())
                page.wait_for_selector("body[data-ready]")
                seconds = time.perf_counter() - started
                yield Figure(f"Report of {name}, opening in {program}", f"{seconds:.2f} s", "under 2 s", seconds < 2)
                slowest = max(page.evaluate(TIME_A_CLICK, part) for part in ("next", "whole", *["in"] * 12))
                yield Figure(f"Report of {name}, slowest step or zoom in {program}", f"{slowest:.0f} ms")
                held = page.evaluate(HELD_IN_FULL)
    yield Figure(f"Report of {name}, time with every sample", f"{held:.0%}")


def figures(hours: float, noises: list[int], browsers: list[str]) -> Iterator[Figure]:
    """The ICU record lasts five hours, so the day repeats it. Added noise makes it hard to pack."""
    ecg = np.resize(read_signal(DATA / "icu/s00001/s00001_first5h", "V").values, round(hours * 3600 * RATE))
    with tempfile.TemporaryDirectory() as folder:
        for noise in noises:
            values = ecg + np.random.default_rng(0).normal(0, noise / 1000, len(ecg))
            name = f"{hours:g} h of ECG at {RATE} Hz" + f" with {noise} µV of noise" * bool(noise)
            yield from page_figures(name, values, Path(folder), browsers)


if __name__ == "__main__":
    both = list(PROGRAMS)
    report(
        figures(*chosen_size(__doc__, quick=(0.25, [20], both[:1]), usual=(24, [20], both), full=(24, [0, 20], both)))
    )
