"""A comparison as one self-contained page, or as a notebook's cell."""

from pathlib import Path
from typing import Any

from streamsnip.comparison import Comparison
from streamsnip.views.common.pages import render, write_page
from streamsnip.views.common.traces import svg_path, value_span
from streamsnip.views.common.wording import letter
from streamsnip.views.comparison.plots import Infos, draw_recording, recording_height
from streamsnip.views.comparison.text import best_example, heading, verdict
from streamsnip.views.report import picture
from streamsnip.views.signal_info import UNNAMED


def write_comparison_report(path: str | Path, comparison: Comparison, infos: Infos | None = None) -> None:
    pictures = {
        name: picture(
            recording_height(comparison, name), draw_recording, comparison, name, (infos or {}).get(name, UNNAMED)
        )
        for name in comparison.names
    }
    title = " and ".join(comparison.names) if len(comparison.names) == 2 else "How the recordings differ"
    write_page(path, render("comparison_page.html", title=title, pictures=pictures, **_contents(comparison)))


def comparison_html(comparison: Comparison) -> str:
    return render("comparison_cell.html", **_contents(comparison))


def _contents(comparison: Comparison) -> dict[str, Any]:
    patterns = []
    for index, pattern in enumerate(comparison.patterns):
        values = best_example(comparison, pattern).values
        path = svg_path(values, value_span([values]), columns=200)
        shown = {"letter": letter(index), "path": path, "verdict": verdict(comparison, pattern)}
        patterns.append({**shown, "coverage": pattern.coverage})
    return {
        "heading": heading(comparison),
        "names": comparison.names,
        "patterns": patterns,
        "distances": comparison.distances.tolist(),
    }
