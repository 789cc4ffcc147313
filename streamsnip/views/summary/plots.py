"""Pictures of a summary: the snippets, the series coloured by regime, and the area curve."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import EngFormatter, FuncFormatter, MaxNLocator, PercentFormatter

from streamsnip.errors import InputError
from streamsnip.snippets.inputs.samples import as_samples
from streamsnip.snippets.inputs.time_index import time_index_of
from streamsnip.snippets.results import Summary
from streamsnip.views.common.figures import styled_figure
from streamsnip.views.common.palette import INK, MUTED, RULE, UNASSIGNED, snippet_colours
from streamsnip.views.common.timing import Timing
from streamsnip.views.common.traces import NO_REGIME, column_edges, column_regimes, envelope, thinned, value_span
from streamsnip.views.common.wording import percent, printable
from streamsnip.views.signal_info import UNNAMED, SignalInfo
from streamsnip.views.summary.text import facts, note, why_no_snippets

WIDTH = 10.0
AREAS_HEIGHT = 2.0
_COLUMNS = 1400

Panel = Figure | SubFigure


def plot_summary(summary: Summary, values: Any = None, info: SignalInfo = UNNAMED) -> Figure:
    """The whole summary in one figure. Without the series' `values`, the regimes are a bar alone."""
    series = None if values is None else summarised_values(summary, values)
    heights = [0.62, regimes_height(series)]
    if summary.snippets:
        heights += [snippets_height(summary), AREAS_HEIGHT]
    with styled_figure(WIDTH, sum(heights)) as figure:
        heading, regimes, *rest = stacked_panels(figure, heights)
        heading.text(0.01, 0.8, printable(info.name) or "Snippets", size=14, weight="bold", va="top")
        about = facts(summary, Timing.of(summary, info))
        heading.text(0.01, 0.05, about if summary.snippets else f"{about}. {why_no_snippets(summary)}", color=MUTED)
        draw_regimes(regimes, summary, series, info)
        if summary.snippets:
            draw_snippets(rest[0], summary, info)
            draw_areas(rest[1], summary)
    return figure


def stacked_panels(figure: Figure, heights: Sequence[float]) -> list[SubFigure]:
    return list(figure.subfigures(len(heights), height_ratios=heights, squeeze=False).flat)


def summarised_values(summary: Summary, values: Any) -> np.ndarray:
    """The samples from `summary.start` to `summary.stop`, given just those or the series from its beginning."""
    series, size = as_samples(values), summary.stop - summary.start
    if len(series) < size and (index := time_index_of(values, summary.rate, needs_rate=True)):
        series = index.with_holes(series)
    if len(series) != size and len(series) < summary.stop:
        raise InputError(
            f"the summary covers samples {summary.start:,} to {summary.stop:,}, "
            f"but there are {len(series):,} values to draw; give the series that was summarised"
        )
    return series if len(series) == size else series[summary.start : summary.stop]


def snippets_height(summary: Summary) -> float:
    return 2.0 * _grid(len(summary.snippets))[0] + 0.2


def regimes_height(series: np.ndarray | None) -> float:
    return 1.15 if series is None else 2.7


def draw_snippets(panel: Panel, summary: Summary, info: SignalInfo) -> None:
    """Side by side on one axis in the signal's units, so that their levels and sizes compare."""
    timing = Timing.of(summary, info)
    rows, columns = _grid(len(summary.snippets))
    cells = panel.add_gridspec(rows, columns)
    span = value_span(snippet.values for snippet in summary.snippets)
    for index, (snippet, colour) in enumerate(zip(summary.snippets, snippet_colours(summary.snippets), strict=True)):
        axes = panel.add_subplot(cells[index])
        draw_stretch(axes, snippet.values, colour, span, timing)
        axes.set_title(f"Snippet {index + 1} · {percent(snippet.coverage)}")
        axes.set_title(note(snippet), loc="right", color=MUTED, size=9, weight="normal")
        if index % columns:
            axes.tick_params(labelleft=False)
        else:
            axes.set_ylabel(printable(info.unit or ""))


def draw_stretch(axes: Axes, values: np.ndarray, colour: str, span: tuple[float, float], timing: Timing) -> None:
    unit, samples_in_unit = timing.axis_unit(len(values))
    indices, heights = thinned(values, _COLUMNS // 2)
    axes.plot(indices / samples_in_unit, heights, color=colour, linewidth=1.1)
    axes.set(xlim=(0, len(values) / samples_in_unit), ylim=span, xlabel=unit)
    axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
    axes.grid(axis="y")


def draw_regimes(panel: Panel, summary: Summary, series: np.ndarray | None, info: SignalInfo) -> None:
    """The series in its snippets' colours, over the regime bar. Numbers mark where the snippets come from."""
    colours = snippet_colours(summary.snippets)
    if series is None:
        top = bar = panel.subplots()
    else:
        top, bar = panel.subplots(2, sharex=True, height_ratios=[9, 1])
    origin, step = _time_axis(bar, summary, Timing.of(summary, info))
    draw_regime_bar(bar, summary, colours, origin, step)
    if series is not None:
        _draw_series(top, summary, series, colours, origin, step)
        top.set_ylabel(printable(info.unit or ""))
    _mark_snippets(top, summary, colours, origin, step)


def draw_regime_bar(axes: Axes, summary: Summary, colours: Sequence[str], origin: float, step: float) -> None:
    """Sample `i` is drawn at `origin + step * i`."""
    edges = summary.start + column_edges(summary.stop - summary.start, _COLUMNS)
    owners = column_regimes(summary.regimes, edges)
    firsts = np.flatnonzero(np.diff(owners, prepend=NO_REGIME - 1))
    bounds = origin + step * np.append(edges[firsts], edges[-1])
    shades = [RULE if owner == NO_REGIME else colours[owner] for owner in owners[firsts]]
    # Each run reaches under the next, or a browser would show a seam between them.
    reaches = np.append(bounds[2:], bounds[-1]) - bounds[:-1]
    axes.broken_barh(list(zip(bounds, reaches, strict=False)), (0, 1), facecolors=shades, antialiased=False)
    axes.set(ylim=(0, 1), yticks=[])
    axes.spines[:].set_visible(False)


def draw_areas(panel: Panel, summary: Summary) -> None:
    """The paper's figure 13: the profile area after each pick, and `change_k`, whose peak suggests `k`."""
    area_axes, change_axes = panel.subplots(1, 2, sharex=True)
    areas = np.array(summary.areas)
    ranks = np.arange(1, len(areas) + 1)
    colours = snippet_colours(summary.snippets)
    area_axes.plot(ranks, areas, color=UNASSIGNED)
    area_axes.scatter(ranks, areas, color=colours, zorder=3, clip_on=False)
    area_axes.set(title="Profile area", ylim=(0, 1.1 * areas.max() or 1), xlim=(0.5, len(areas) + 0.5))
    area_axes.yaxis.set_major_formatter(EngFormatter(sep=""))
    with np.errstate(divide="ignore", invalid="ignore"):
        changes = areas[:-1] / areas[1:] - 1
    tallest = 1.25 * changes[np.isfinite(changes)].max(initial=0.2)
    bars = change_axes.bar(ranks[1:], np.fmin(changes, tallest / 1.25), color=colours[1:] or None, width=0.5)
    change_axes.bar_label(bars, [f"{change:.0%}" if np.isfinite(change) else "∞" for change in changes], color=INK)
    change_axes.set(title="Gain from each further snippet", ylim=(0, tallest))
    change_axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    for axes in (area_axes, change_axes):
        axes.set_xlabel("snippets")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.locator_params(axis="y", nbins=4)
        axes.grid(axis="y")


def _grid(count: int) -> tuple[int, int]:
    columns = 2 if count == 4 else min(max(count, 1), 3)
    return math.ceil(count / columns), columns


def _time_axis(axes: Axes, summary: Summary, timing: Timing) -> tuple[float, float]:
    """Label the horizontal axis, and give the place of sample 0 on it and the step to the next."""
    if timing.start and timing.rate:
        origin, step = float(dates.date2num(timing.start)), 1 / (86400 * timing.rate)
        locator = dates.AutoDateLocator(tz=timing.start.tzinfo)
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, tz=timing.start.tzinfo, usetex=False))
    else:
        unit, samples_in_unit = timing.axis_unit(summary.stop - summary.start)
        origin, step = timing.first_sample / samples_in_unit, 1 / samples_in_unit
        axes.xaxis.set_major_formatter(FuncFormatter(lambda place, _: f"{place:,.10g}"))
        axes.set_xlabel(unit)
    axes.set_xlim(origin + step * summary.start, origin + step * max(summary.stop, summary.start + 1))
    return origin, step


def _mark_snippets(axes: Axes, summary: Summary, colours: Sequence[str], origin: float, step: float) -> None:
    above = axes.get_xaxis_transform()
    neighbours: list[dict[int, float]] = []
    previous = -math.inf
    for index, snippet in sorted(enumerate(summary.snippets), key=lambda entry: entry[1].start):
        place = origin + step * (snippet.start + summary.length / 2)
        axes.plot(place, 1, marker="v", color=colours[index], transform=above, clip_on=False, markersize=7)
        if snippet.start - previous > 0.025 * (summary.stop - summary.start):
            neighbours.append({})
        neighbours[-1][index + 1] = place
        previous = snippet.start
    # Snippets that lie close together share a label, where theirs would run into one number.
    for group in neighbours:
        label, middle = ", ".join(map(str, group)), sum(group.values()) / len(group)
        axes.annotate(
            label, (middle, 1), (0, 6), xycoords=above, textcoords="offset points", ha="center", weight="bold"
        )


def _draw_series(
    axes: Axes, summary: Summary, series: np.ndarray, colours: Sequence[str], origin: float, step: float
) -> None:
    # Two points a column keep the cost of drawing, and the size of an SVG, the same for a minute and for a day.
    edges = column_edges(len(series), _COLUMNS)
    indices, heights = thinned(series, _COLUMNS)
    owners = column_regimes(summary.regimes, summary.start + edges)[np.searchsorted(edges, indices, "right") - 1]
    points = np.column_stack([origin + step * (summary.start + indices), heights])
    firsts = np.flatnonzero(np.diff(owners, prepend=NO_REGIME - 1))
    runs = [points[first : last + 1] for first, last in zip(firsts, [*firsts[1:], len(points)], strict=False)]
    shades = [UNASSIGNED if owner == NO_REGIME else colours[owner] for owner in owners[firsts]]
    axes.add_collection(LineCollection(runs, colors=shades, linewidths=0.7, joinstyle="round"), autolim=False)
    axes.set_ylim(_series_span(summary, *envelope(series, edges)))
    axes.tick_params(bottom=False)
    axes.spines["bottom"].set_visible(False)
    axes.grid(axis="y")


def _series_span(summary: Summary, low: np.ndarray, high: np.ndarray) -> tuple[float, float]:
    """An axis for all of the series, unless a rare artefact would then squash the rest into a line."""
    if np.isnan(low).all():
        return value_span([])
    usual = np.array([np.nanquantile(low, 0.02), np.nanquantile(high, 0.98)])
    bottom, top = value_span([usual, *(snippet.values for snippet in summary.snippets)])
    margin = (top - bottom) / 2
    return value_span([np.clip(np.concatenate([low, high]), bottom - margin, top + margin)])
