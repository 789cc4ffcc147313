"""A summary as one self-contained page, or as a notebook's cell."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from streamsnip.snippets.patterns.families import patterns_of
from streamsnip.snippets.results import Summary
from streamsnip.views.common.figures import figure_uri, styled_figure
from streamsnip.views.common.pages import render, write_page
from streamsnip.views.common.palette import snippet_colours
from streamsnip.views.common.timing import Timing
from streamsnip.views.common.traces import svg_path, value_span
from streamsnip.views.signal_info import UNNAMED, SignalInfo
from streamsnip.views.summary import plots
from streamsnip.views.summary.text import facts, note, why_no_snippets, with_variations


def write_report(path: str | Path, summary: Summary, values: Any = None, info: SignalInfo = UNNAMED) -> None:
    series = None if values is None else plots.summarised_values(summary, values)
    pictures = {"regimes": picture(plots.regimes_height(series), plots.draw_regimes, summary, series, info)}
    if summary.snippets:
        pictures["snippets"] = picture(plots.snippets_height(summary), plots.draw_snippets, summary, info)
        pictures["areas"] = picture(plots.AREAS_HEIGHT, plots.draw_areas, summary)
    title = info.name or "Snippets"
    write_page(path, render("summary_page.html", title=title, pictures=pictures, **_contents(summary, info)))


def summary_html(summary: Summary, info: SignalInfo = UNNAMED) -> str:
    bar = picture(plots.regimes_height(None), plots.draw_regimes, summary, None, info)
    return render("summary_cell.html", bar=bar, **_contents(summary, info))


def picture(height: float, draw: Callable[..., None], *arguments: Any) -> str:
    """What `draw(figure, *arguments)` draws, as the `src` of an image as wide as the page."""
    with styled_figure(plots.WIDTH, height) as figure:
        draw(figure, *arguments)
    return figure_uri(figure)


def _contents(summary: Summary, info: SignalInfo) -> dict[str, Any]:
    timing = Timing.of(summary, info)
    span = value_span(snippet.values for snippet in summary.snippets)
    rows = [
        {
            "snippet": snippet,
            "colour": colour,
            "path": svg_path(snippet.values, span, columns=200),
            "place": timing.place(snippet.start),
            "note": note(snippet),
        }
        for snippet, colour in zip(summary.snippets, snippet_colours(summary.snippets), strict=True)
    ]
    return {
        "summary": summary,
        "facts": facts(summary, timing),
        "length": timing.duration(summary.length) if summary.rate else f"{summary.length:,}-sample",
        "unit": info.unit,
        "rows": rows,
        "patterns": [(pattern, with_variations(pattern)) for pattern in patterns_of(summary.snippets)],
        "no_snippets": why_no_snippets(summary),
    }
