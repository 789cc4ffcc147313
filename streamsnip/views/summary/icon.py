"""The paper's file icon: a recording's two main patterns in 256 × 256 pixels."""

from pathlib import Path

from matplotlib.figure import Figure

from streamsnip.snippets.patterns.families import patterns_of
from streamsnip.snippets.results import Summary
from streamsnip.views.common.figures import save_figure, styled_figure
from streamsnip.views.common.palette import MUTED, colour
from streamsnip.views.common.traces import thinned, value_span
from streamsnip.views.common.wording import percent
from streamsnip.views.summary.plots import draw_regime_bar

SIDE = 256
_DPI = 128
_MARGIN = 0.06
_INNER = 1 - 2 * _MARGIN


def plot_icon(summary: Summary) -> Figure:
    patterns = patterns_of(summary.snippets)
    by_coverage = sorted(enumerate(patterns), key=lambda entry: -entry[1].coverage)
    shown = sorted(by_coverage[:2], key=lambda entry: entry[0])
    span = value_span(summary.snippets[pattern.leader].values for _, pattern in shown)
    with styled_figure(SIDE / _DPI, SIDE / _DPI) as figure:
        figure.set(dpi=_DPI, layout_engine="none")
        for row, (slot, pattern) in enumerate(shown):
            height = 0.8 / len(shown)
            top = 0.96 - row * height
            figure.text(_MARGIN, top, percent(pattern.coverage), size=11, weight="bold", va="top")
            axes = figure.add_axes((_MARGIN, top - height + 0.01, _INNER, height - 0.1), ylim=span, xmargin=0)
            axes.plot(*thinned(summary.snippets[pattern.leader].values, SIDE), color=colour(slot), linewidth=1)
            axes.set_axis_off()
        if not shown:
            figure.text(0.5, 0.55, "no snippets", color=MUTED, ha="center", va="center")
        bar = figure.add_axes((_MARGIN, _MARGIN, _INNER, 0.07), xticks=[], xmargin=0)
        colours = {index: colour(slot) for slot, pattern in enumerate(patterns) for index in pattern.members}
        draw_regime_bar(bar, summary, [colours[index] for index in sorted(colours)], 0, 1)
    return figure


def write_icon(path: str | Path, summary: Summary) -> None:
    save_figure(plot_icon(summary), path)
