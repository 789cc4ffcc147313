"""Pictures of a shapelet: its own values, a series that holds it, one that does not, and every subject's distance."""

from collections.abc import Callable
from functools import partial
from textwrap import shorten
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from streamsnip.shapelets.cohorts.inputs import Floats
from streamsnip.shapelets.results import Shapelet, ShapeletResult
from streamsnip.views.common.figures import styled_figure
from streamsnip.views.common.palette import INK, MUTED, colour, tint
from streamsnip.views.common.traces import value_span
from streamsnip.views.common.wording import number, printable, short_names
from streamsnip.views.shapelets import text
from streamsnip.views.shapelets.evidence import Evidence, gather_evidence

PANEL_WIDTH, PANEL_HEIGHT = 4.2, 2.1

_BINS = 36
_LONGEST_NAME = 16
_LONGEST_TITLE = 85
_MOST_DOTS = 40
_LENGTHS_AROUND = 6
_FEWEST_AROUND = 30

Panel = Callable[[Axes], None]


def plot_result(result: ShapeletResult, top: int, series: Any, labels: Any, names: Any, channels: Any) -> Figure:
    shapelets = result.leading[:top]
    evidence = gather_evidence(result, top, series, labels, names, channels) if shapelets else None
    height = (PANEL_HEIGHT * (2 if evidence else 1) + 0.6) * len(shapelets)
    with styled_figure(2.2 * PANEL_WIDTH, height or 0.8) as figure:
        if not shapelets:
            figure.text(0.5, 0.5, text.headline(result), ha="center", va="center", wrap=True)
            return figure
        for index, row in enumerate(figure.subfigures(len(shapelets), squeeze=False)[:, 0]):
            shapelet, drawn = shapelets[index], panels(result, index, evidence)
            odds = text.odds_text(shapelet.odds_ratio, shapelet.odds_interval)
            facts = f"p = {text.p_text(shapelet.log10_p)}, odds ratio {odds}"
            title = printable(shorten(f"{index + 1}. {text.heading(shapelet)}", _LONGEST_TITLE, placeholder="…"))
            row.suptitle(f"{title}\n{facts}", x=0.005, ha="left", weight="bold", size=11)
            side = 2 if evidence else 1
            for place, draw in enumerate(drawn.values(), 1):
                draw(row.add_subplot(side, side, place))
    return figure


def panels(result: ShapeletResult, column: int, evidence: Evidence | None) -> dict[str, Panel]:
    """Each picture of a leading shapelet, by what it shows."""
    drawn: dict[str, Panel] = {"its values": partial(_draw_shapelet, result, result.leading[column])}
    if evidence:
        drawn["each subject’s distance from it"] = partial(_draw_distances, result, evidence, column)
        rows = {holds: evidence.example(column, holds) for holds in (True, False)}
        examples = {holds: _Example(result, evidence, column, row) for holds, row in rows.items() if row is not None}
        spans = {holds: example.span for holds, example in examples.items()}
        if spans and result.parameters.distance == "raw":  # Level counts, so both are on one axis.
            spans = dict.fromkeys(spans, value_span(map(np.array, spans.values())))
        tallest = max((high - low for low, high in spans.values()), default=0.0)
        for holds, example in examples.items():
            title = "a series that holds it" if holds else "a series that does not hold it"
            drawn[title] = partial(example.draw, title, sum(spans[holds]) / 2 + np.array([-0.5, 0.5]) * tallest)
    return drawn


def _draw_shapelet(result: ShapeletResult, shapelet: Shapelet, axes: Axes) -> None:
    values, points = shapelet.values, shapelet.start + np.arange(shapelet.length)
    reach = shapelet.tolerance * (float(values.std()) if result.parameters.distance == "z-normalised" else 1.0)
    edges = points if shapelet.length > 1 else points + np.array([-0.5, 0.5])
    axes.fill_between(edges, values - reach, values + reach, color=tint(INK, 0.88), linewidth=0)
    axes.plot(points, values, color=INK, marker="o" if shapelet.length <= _MOST_DOTS else "", markersize=3.5)
    _label(axes, "The shapelet, with its threshold", f"point of series {_short(text.source(shapelet))}")
    axes.set_ylabel(_short(shapelet.channel or "value"))


class _Example:
    """The part of one series around its nearest window, and the shapelet as it is compared with that window."""

    def __init__(self, result: ShapeletResult, evidence: Evidence, column: int, row: int) -> None:
        matches, whole = evidence.matches, evidence.cohort.series[row]
        self.shapelet, start = matches.shapelets[column], int(matches.starts[row, column])
        self.window = start + np.arange(self.shapelet.length)
        self.fitted = _fitted(self.shapelet.values, whole[self.window], result.parameters.distance)
        searched = np.arange(len(whole))[evidence.cohort.crop]
        around = max(_FEWEST_AROUND, _LENGTHS_AROUND * self.shapelet.length)
        self.points = searched[(searched >= start - around) & (searched <= self.window[-1] + around)]
        self.values, self.which = whole[self.points], int(evidence.ones[row])
        self.span = value_span([self.values, self.fitted])
        self.holds = bool(matches.within[row, column])
        self.distance = (matches.distances[row, column] / self.shapelet.length) ** 0.5
        self.caption = f"series {_short(evidence.cohort.names[row] or str(row))}, "
        self.caption += f"class {_class_names(result)[self.which]}"

    def draw(self, title: str, span: Floats, axes: Axes) -> None:
        axes.set_ylim(*span)
        axes.plot(self.points, self.values, color=colour(self.which), linewidth=1.2, marker=".", markersize=2)
        if self.holds:
            axes.axvspan(self.window[0] - 0.5, self.window[-1] + 0.5, color=tint(colour(self.which), 0.85), linewidth=0)
        style: dict[str, Any] = {
            "linestyle": "-" if self.holds else (0, (2, 1)),
            "marker": "." * (len(self.window) < 2),
        }
        axes.plot(self.window, self.fitted, color=INK, linewidth=1.5, **style)
        _label(axes, f"{title.capitalize()}: {number(self.distance)} away", self.caption)
        axes.set_ylabel(_short(self.shapelet.channel or "value"))


def _fitted(values: Floats, window: Floats, distance: str) -> Floats:
    if distance == "raw":
        return values
    scale = window.std() / values.std() if distance == "z-normalised" and np.ptp(values) else 1.0
    return np.asarray(window.mean() + (values - values.mean()) * scale)


def _draw_distances(result: ShapeletResult, evidence: Evidence, column: int, axes: Axes) -> None:
    """Class 1 upwards and class 0 downwards, each as shares of itself. The threshold is on the edge of a bin."""
    shapelet, rows = evidence.matches.shapelets[column], evidence.nearest_series(column)
    distances, threshold = np.sqrt(evidence.matches.distances[rows, column] / shapelet.length), shapelet.tolerance
    within, ones = evidence.matches.within[rows, column], evidence.ones[rows]
    reach = max(1.3 * threshold, float(np.quantile(distances, 0.98)) if len(rows) else 0.0) or 1.0
    below = max(1, round(_BINS * threshold / reach))
    step = max(threshold / below, reach / (4 * _BINS))
    edges = threshold + step * np.arange(-below, np.ceil((reach - threshold) / step) + 1)
    clipped = np.clip(distances, edges[0], edges[-1])
    for which, sign in ((1, 1), (0, -1)):
        members = ones == which
        for side, shade in ((within, 0.0), (~within, 0.55)):
            shares = np.histogram(clipped[members & side], edges)[0] / max(1, members.sum())
            axes.stairs(sign * shares, edges, fill=True, color=tint(colour(which), shade))
        words = f"class {_class_names(result)[which]}: {(members & within).sum():,} of {members.sum():,} hold it"
        axes.text(1, 0.5 + sign * 0.5, words, transform=axes.transAxes, ha="right", va="top" if which else "bottom")
    tallest = max(map(abs, axes.get_ylim())) * 1.3
    axes.axvline(threshold, color=INK, linewidth=1, ymin=0.11, ymax=0.89)
    axes.set(xlim=(0, edges[-1]), ylim=(-tallest, tallest), yticks=[])
    axes.spines["left"].set_visible(False)
    axes.set_title("Each subject’s distance from it")
    axes.set_xlabel(f"distance; the threshold is {number(threshold)}")


def _label(axes: Axes, title: str, caption: str) -> None:
    axes.set_title(title)
    axes.set_xlabel(caption, color=MUTED)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    axes.yaxis.set_major_locator(MaxNLocator(5))


def _class_names(result: ShapeletResult) -> list[str]:
    return list(map(printable, short_names([summary.label for summary in result.classes], _LONGEST_NAME)))


def _short(name: str) -> str:
    return printable(name if len(name) <= _LONGEST_NAME else "…" + name[1 - _LONGEST_NAME :])
