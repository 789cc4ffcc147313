"""Pictures of a comparison, after the paper's figure 26: a row for each recording, and one colour for each pattern."""

import math
from collections.abc import Mapping

from matplotlib.figure import Figure

from streamsnip.comparison import Comparison
from streamsnip.views.common.figures import styled_figure
from streamsnip.views.common.palette import INK, MUTED, colour
from streamsnip.views.common.timing import Timing
from streamsnip.views.common.traces import value_span
from streamsnip.views.common.wording import letter, percent, printable
from streamsnip.views.comparison.text import heading
from streamsnip.views.signal_info import UNNAMED, SignalInfo
from streamsnip.views.summary.plots import WIDTH, Panel, draw_regime_bar, draw_stretch, stacked_panels
from streamsnip.views.summary.text import extent

_MOST_COLUMNS = 4
_MOST_NUMBERED = 14
_LONGEST_NAME = 40

Infos = Mapping[str, SignalInfo]


def plot_comparison(comparison: Comparison, infos: Infos | None = None) -> Figure:
    heights = [0.4, *(recording_height(comparison, name) for name in comparison.names), distances_height(comparison)]
    with styled_figure(WIDTH, sum(heights)) as figure:
        title, *rows, table = stacked_panels(figure, heights)
        title.text(0.01, 0.5, heading(comparison), size=12, weight="bold", va="center")
        for row, name in zip(rows, comparison.names, strict=True):
            draw_recording(row, comparison, name, (infos or {}).get(name, UNNAMED))
        draw_distances(table, comparison)
    return figure


def recording_height(comparison: Comparison, name: str) -> float:
    return 0.6 + 1.75 * _grid(comparison, name)[0]


def draw_recording(panel: Panel, comparison: Comparison, name: str, info: SignalInfo) -> None:
    """Its regime bar, over its own snippet of each of its patterns."""
    summary = comparison.summaries[name]
    timing = Timing.of(summary, info)
    own = [(index, pattern) for index, pattern in enumerate(comparison.patterns) if name in pattern.coverage]
    rows, columns = _grid(comparison, name)
    cells = panel.add_gridspec(1 + rows, columns, height_ratios=[1] + [7] * rows)
    span = value_span(snippet.values for snippet in summary.snippets)
    for place, (index, pattern) in enumerate(own):
        axes = panel.add_subplot(cells[columns + place])
        draw_stretch(axes, summary.snippets[pattern.snippets[name][0]].values, colour(index), span, timing)
        axes.set_title(f"{letter(index)} · {percent(pattern.coverage[name])}", size=10)
        axes.set_title("unique" if pattern.unique_to else "shared", loc="right", color=MUTED, size=9, weight="normal")
        axes.tick_params(labelleft=place % columns == 0)
        axes.set_ylabel("" if place % columns else printable(info.unit or ""))

    bar = panel.add_subplot(cells[0, :], xticks=[], xmargin=0)
    colours = {snippet: colour(index) for index, pattern in own for snippet in pattern.snippets[name]}
    draw_regime_bar(bar, summary, [colours[snippet] for snippet in sorted(colours)], 0, 1)
    bar.set_title(_short(name), size=11)
    bar.set_title(extent(summary, timing), loc="right", color=MUTED, size=9, weight="normal")


def distances_height(comparison: Comparison) -> float:
    return min(0.9 + 0.36 * len(comparison.names), 14)


def draw_distances(panel: Panel, comparison: Comparison) -> None:
    count = len(comparison.names)
    axes = panel.subplots()
    axes.imshow(comparison.distances, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
    labels = [f"{_short(name)}  [{rank}]" for rank, name in enumerate(comparison.names, 1)]
    size = min(9.5, 500 / count)
    axes.set_yticks(range(count), labels, size=size, color=INK)
    axes.set_xticks(range(count), [f"[{rank}]" for rank in range(1, count + 1)], size=size, rotation=90 * (count > 20))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.set_title("Distance: 0 is alike, about 1 is unrelated")
    if count <= _MOST_NUMBERED:
        for row, distances in enumerate(comparison.distances):
            for column, distance in enumerate(distances):
                axes.text(column, row, f"{distance:.2f}", ha="center", va="center", c="w" if distance > 0.6 else INK)


def _grid(comparison: Comparison, name: str) -> tuple[int, int]:
    """Every recording has the same number of columns, so that time has the same scale in all."""
    counts = {each: sum(each in pattern.coverage for pattern in comparison.patterns) for each in comparison.names}
    columns = min(max(counts.values()), _MOST_COLUMNS)
    return math.ceil(counts[name] / columns), columns


def _short(name: str) -> str:
    return printable(name if len(name) <= _LONGEST_NAME else "…" + name[1 - _LONGEST_NAME :])
