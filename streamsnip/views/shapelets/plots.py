"""Pictures of shapelets: each on example series of both classes, beside its distances and its threshold."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from streamsnip.errors import InputError
from streamsnip.shapelets.cohorts.inputs import Floats, as_series
from streamsnip.shapelets.results import Shapelet, ShapeletResult
from streamsnip.views.common.figures import styled_figure
from streamsnip.views.common.palette import INK, MUTED, colour, tint
from streamsnip.views.common.wording import number, printable
from streamsnip.views.shapelets.text import headline, origin, p_text

if TYPE_CHECKING:
    from streamsnip.shapelets.applying import Matches

WIDTH = 10.0
ROW_HEIGHT = 2.9

_EXAMPLES = 2
_BINS = 40
_LONGEST_NAME = 24


@dataclass(frozen=True)
class Evidence:
    """Labelled series, and how the shapelets to be drawn match them."""

    result: ShapeletResult
    series: list[Floats]
    ones: NDArray[np.bool_]
    matches: "Matches"


def gather_evidence(result: ShapeletResult, series: Any, labels: Any, top: int) -> Evidence | None:
    """None where there are no series: a saved result holds none."""
    if (series is None) != (labels is None):
        raise InputError("give both series and labels, or neither")
    if series is not None:
        series = list(series) if isinstance(series, Iterator) else series  # it is read twice
        matches = result.apply(series, labels, shapelets=result.leading[:top])
        assert matches.classes is not None
        return Evidence(result, as_series(series), matches.classes, matches)
    if result.mined is None:
        return None
    series, classes = result.mined
    return Evidence(result, series, classes.of_series == 1, result.apply(series, shapelets=result.leading[:top]))


def plot_result(result: ShapeletResult, series: Any, labels: Any, top: int) -> Figure:
    shapelets = result.leading[:top]
    evidence = gather_evidence(result, series, labels, top) if shapelets else None
    with styled_figure(WIDTH, (ROW_HEIGHT + 0.3) * len(shapelets) or 0.8) as figure:
        if not shapelets:
            figure.text(0.5, 0.5, headline(result), ha="center", va="center", wrap=True)
            return figure
        for index, row in enumerate(figure.subfigures(len(shapelets), squeeze=False)[:, 0]):
            shapelet = shapelets[index]
            title = f"{index + 1}. Marks class {_short(shapelet.marks)}: p = {p_text(shapelet.log10_p)}"
            row.suptitle(f"{title}, from series {_short(origin(shapelet))}", x=0.005, ha="left", weight="bold")
            draw_shapelet(row, shapelet, evidence, index)
    return figure


def draw_shapelet(figure: Figure | SubFigure, shapelet: Shapelet, evidence: Evidence | None, column: int) -> None:
    """`column` is the shapelet's in the evidence."""
    if evidence is None:
        axes = figure.subplots()
        axes.plot(shapelet.values, color=INK, marker=".", linewidth=2)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set_xlabel("point")
        return
    grid = figure.add_gridspec(2, _EXAMPLES + 1, width_ratios=[1] * _EXAMPLES + [1.25])
    examples: list[Axes] = []
    for row, which in enumerate((1, 0)):
        for place, index in enumerate(_typical_series(evidence, column, which)):
            examples.append(figure.add_subplot(grid[row, place], sharey=examples[0] if examples else None))
            examples[-1].tick_params(labelleft=place == 0)
            _draw_example(examples[-1], evidence, column, index, which)
    upper = figure.add_subplot(grid[0, -1])
    lower = figure.add_subplot(grid[1, -1], sharex=upper)
    _draw_distances(upper, lower, evidence, column)


def _typical_series(evidence: Evidence, column: int, which: int) -> list[int]:
    """Those at the class's quartiles of distance: neither its best cases nor its worst."""
    distances = evidence.matches.distances[:, column]
    members = np.flatnonzero((evidence.ones == which) & ~np.isnan(distances))
    members = members[np.argsort(distances[members], kind="stable")]
    places = {len(members) * (2 * place + 1) // (2 * _EXAMPLES) for place in range(_EXAMPLES)}
    return [int(members[place]) for place in sorted(places) if len(members)]


def _draw_example(axes: Axes, evidence: Evidence, column: int, index: int, which: int) -> None:
    matches, crop = evidence.matches, evidence.result.parameters.crop
    shapelet, values, within = matches.shapelets[column], evidence.series[index], matches.within[index, column]
    axes.plot(np.arange(len(values))[crop], values[crop], color=colour(which), linewidth=1.1)
    span = matches.starts[index, column] + np.arange(shapelet.length)
    if within:
        axes.axvspan(span[0] - 0.5, span[-1] + 0.5, color=tint(colour(which), 0.85), linewidth=0)
    style: dict[str, Any] = {"linewidth": 1.7} if within else {"linewidth": 1.3, "linestyle": (0, (2, 1))}
    axes.plot(span, shapelet.values, color=INK, marker="." if shapelet.length == 1 else "", **style)
    verdict = f"{'within' if within else 'beyond'}, {number(matches.distances[index, column])}"
    axes.set_title(
        f"class {_label(evidence, which)}, series {index}: {verdict}", size=8.5, weight="normal", color=MUTED
    )
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))


def _draw_distances(upper: Axes, lower: Axes, evidence: Evidence, column: int) -> None:
    """On a square-root scale, with the threshold on the edge of a bin. The last bin takes the far tail."""
    roots = np.sqrt(evidence.matches.distances[:, column])
    threshold = evidence.matches.shapelets[column].threshold ** 0.5
    known = roots[~np.isnan(roots)]
    reach = max(1.3 * threshold, float(np.quantile(known, 0.98)) if len(known) else 0.0) or 1.0
    below = max(1, round(_BINS * threshold / reach))
    step = max(threshold / below, reach / (4 * _BINS))
    edges = threshold + step * np.arange(-below, np.ceil((reach - threshold) / step) + 1)
    for axes, which in ((upper, 1), (lower, 0)):
        members = (evidence.ones == which) & ~np.isnan(roots)
        within = evidence.matches.within[members, column]
        clipped = np.minimum(roots[members], edges[-1])
        for side, shade in ((within, 0.0), (~within, 0.55)):
            counts = np.histogram(clipped[side], edges)[0]
            axes.stairs(counts, edges, fill=True, color=tint(colour(which), shade))
        axes.axvline(threshold, color=INK, linewidth=1)
        share = f"class {_label(evidence, which)}: {within.sum():,} of {len(within):,} within {number(threshold**2)}"
        axes.set_title(share, size=8.5, weight="normal", color=MUTED)
        axes.yaxis.set_major_locator(MaxNLocator(3, integer=True))
    upper.tick_params(labelbottom=False)
    ticks = sorted({float(f"{(share * edges[-1]) ** 2:.1g}") for share in (0, 0.2, 0.4, 0.6, 0.8)})
    lower.set_xticks(np.sqrt(ticks), [number(tick) for tick in ticks])
    lower.set_xlim(0, edges[-1])
    lower.set_xlabel("distance (square-root scale)")


def _label(evidence: Evidence, which: int) -> str:
    return _short(evidence.result.classes[which].label)


def _short(name: str) -> str:
    return printable(name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…")
