"""The paper's file icon: a recording's two commonest patterns in 256 × 256 pixels, over a bar of all of them."""

from pathlib import Path

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from streamsnip.snippets.results import Summary
from streamsnip.views.common.figures import save_figure, styled_figure
from streamsnip.views.common.palette import MUTED, UNASSIGNED
from streamsnip.views.common.traces import column_owners, example_axes, thinned
from streamsnip.views.summary.from_summary import account_of

SIDE = 256
_DPI = 128
_MARGIN = 1 / 16
_INNER = 1 - 2 * _MARGIN
_BAR_COLUMNS = 112  # two pixels each


def plot_icon(summary: Summary) -> Figure:
    account = account_of(summary)
    shown = [(part, part.pattern) for part in account.parts[:2] if part.pattern]
    spans = example_axes([each.example.values for _, each in shown], [each.flat for _, each in shown])
    with styled_figure(SIDE / _DPI, SIDE / _DPI) as figure:
        figure.set(dpi=_DPI, layout_engine="none")
        for row, ((part, pattern), span) in enumerate(zip(shown, spans, strict=True)):
            height = 0.8 / len(shown)
            top = 0.96 - row * height
            figure.text(_MARGIN, top, part.percent, size=11, weight="bold", va="top")
            axes = figure.add_axes((_MARGIN, top - height + 0.01, _INNER, height - 0.1), ylim=span, xmargin=0)
            axes.plot(*thinned(pattern.example.values, SIDE), color=part.colour, linewidth=1)
            axes.set_axis_off()
        if not shown:
            figure.text(0.5, 0.55, "no patterns", color=MUTED, ha="center", va="center")
        if more := len(account.patterns) - len(shown):
            figure.text(1 - _MARGIN, 0.55, f"+{more} more", size=8, color=MUTED, ha="right", va="top")
        edges = np.linspace(account.start, account.stop, _BAR_COLUMNS + 1)
        owners = column_owners([lane.spans for lane in account.lanes], edges)
        shades = np.array([to_rgb(shade) for shade in [*(lane.colour for lane in account.lanes), UNASSIGNED]])
        bar = figure.add_axes((_MARGIN, _MARGIN, _INNER, 0.07))
        bar.imshow(shades[np.newaxis, owners], aspect="auto", interpolation="nearest")
        bar.set_axis_off()
    return figure


def write_icon(path: str | Path, summary: Summary) -> None:
    save_figure(plot_icon(summary), path)
