"""One channel on Matplotlib axes: its signal, the lanes of when each pattern held, and the examples."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import FuncFormatter

from streamsnip.views.common.palette import INK, MUTED, UNASSIGNED, tint
from streamsnip.views.common.traces import (
    NOBODY,
    Span,
    column_edges,
    column_owners,
    example_axes,
    signal_axis,
    thinned,
    time_in_columns,
    true_runs,
)
from streamsnip.views.common.wording import printable
from streamsnip.views.summary.account import Account, Share

COLUMNS = 1400
_LANE_COLUMNS = 600
_LANE_SHADES = ((0, 0.55), (0.35, 0.3), (0.75, 0))  # above what share of a column, how much white
_EXAMPLES_IN_A_ROW = 4

Panel = Figure | SubFigure


def draw_signal(axes: Axes, account: Account) -> None:
    """The signal in its patterns' colours, with its gaps shaded."""
    assert account.values is not None
    origin, step = _time_axis(axes, account)
    # Two points a column keep the cost of drawing, and the size of an SVG, the same for a minute and for a day.
    edges = column_edges(len(account.values), COLUMNS)
    indices, heights = thinned(account.values, COLUMNS)
    owners = column_owners([lane.spans for lane in account.lanes], account.start + edges)
    owners = owners[np.searchsorted(edges, indices, "right") - 1]
    points = np.column_stack([origin + step * (account.start + indices), heights])
    firsts = np.flatnonzero(np.diff(owners, prepend=NOBODY - 1))
    runs = [points[first : last + 1] for first, last in zip(firsts, [*firsts[1:], len(points)], strict=False)]
    shades = [UNASSIGNED if owner == NOBODY else account.lanes[owner].colour for owner in owners[firsts]]
    axes.add_collection(LineCollection(runs, colors=shades, linewidths=0.7, joinstyle="round"), autolim=False)
    examples = [pattern.example.values for pattern in account.patterns]
    axes.set_ylim(signal_axis(account.values, examples, [pattern.flat for pattern in account.patterns]))
    axes.set_ylabel(printable(account.label), parse_math=False)
    if account.gaps:
        places, filled = _columns_of(account, account.gaps)
        axes.fill_between(
            origin + step * places,
            np.append(filled > 0, 0),
            step="post",
            transform=axes.get_xaxis_transform(),
            color=tint(UNASSIGNED, 0.6),
            linewidth=0,
            zorder=0,
        )


def draw_lanes(axes: Axes, account: Account, lanes: Sequence[Share]) -> None:
    """A row for each part, filled where it holds. What is too brief to fill a column is paler, but never unseen."""
    origin, step = _time_axis(axes, account)
    for row, lane in enumerate(lanes):
        places, filled = _columns_of(account, lane.spans)
        if lane is account.lanes[-1] and account.gaps:
            filled = np.maximum(filled, _columns_of(account, account.gaps)[1])
        axes.axhspan(row - 0.4, row + 0.4, color="#F3F5F8", linewidth=0, zorder=0)
        for least, paleness in _LANE_SHADES:
            runs = origin + step * places[true_runs(filled > least)]
            shade = tint(lane.colour, paleness)
            axes.broken_barh([(start, stop - start) for start, stop in runs], (row - 0.4, 0.8), facecolor=shade)
    labels = [f"{lane.name}  {lane.percent}".strip() for lane in lanes]
    axes.set_yticks(range(len(lanes)), labels, color=INK, size=8.5)
    axes.set_ylim(max(len(lanes), 1) - 0.5, -0.5)
    axes.tick_params(left=False)
    axes.spines[["left", "right", "top"]].set_visible(False)


def lanes_height(lanes: Sequence[Share]) -> float:
    return 0.19 * min(max(len(lanes), 1), 40)


def draw_examples(panel: Panel, account: Account, parts: Sequence[Share], kind: str, columns: int = 0) -> None:
    """Side by side on one axis in the signal's units, so that their levels and sizes compare."""
    shown = _on_their_axes(parts)
    columns = columns or _columns_for(len(shown))
    cells = panel.add_gridspec(math.ceil(len(shown) / columns), columns)
    for place, (part, span, remark) in enumerate(shown):
        axes = panel.add_subplot(cells[place])
        unit = _draw_example(axes, account, part, span, remark, labelled=not place % columns)
        axes.set_title(f"{kind} {part.name} · {part.percent}", size=10, pad=15)
        axes.set_xlabel(unit if place + columns >= len(shown) else "")


def draw_joint_examples(
    panel: Panel, account: Account, kind: str, parts_of: Callable[[Account], Sequence[Share]]
) -> None:
    """A column for each part, and in it a row for each channel, which has one axis in its own unit."""
    parts = [part for part in parts_of(account) if part.pattern]
    columns, count = _columns_for(len(parts)), len(account.channels)
    cells = panel.add_gridspec(count * math.ceil(len(parts) / columns), columns)
    for row, channel in enumerate(account.channels):
        for place, (part, span, remark) in enumerate(_on_their_axes(parts_of(channel))):
            axes = panel.add_subplot(cells[count * (place // columns) + row, place % columns])
            unit = _draw_example(axes, channel, part, span, remark, labelled=not place % columns)
            axes.set_title(
                f"{kind} {part.name} · {part.percent}" if not row else " ", size=10 if not row else 1, pad=15
            )
            axes.set_xlabel(unit if row == count - 1 else "")
            axes.tick_params(labelbottom=row == count - 1)


def _on_their_axes(parts: Sequence[Share]) -> list[tuple[Share, Span, str]]:
    """Each part that has an example, with its axis and what to say of it."""
    patterns = [part.pattern for part in parts if part.pattern]
    spans = example_axes([each.example.values for each in patterns], [each.flat for each in patterns])
    return [
        (part, span, "; ".join(filter(None, [part.remark, "own scale" if span != spans[0] else ""])))
        for part, span in zip(parts, spans, strict=False)
    ]


def _draw_example(axes: Axes, account: Account, part: Share, span: Span, remark: str, labelled: bool) -> str:
    """Returns the unit of time."""
    assert part.pattern
    example = part.pattern.example
    unit, samples_in_unit = account.timing.axis_unit(example.stop - example.start)
    indices, heights = thinned(example.values, COLUMNS // 2)
    axes.plot(indices * example.step / samples_in_unit, heights, color=part.colour, linewidth=1)
    axes.set(xlim=(0, (example.stop - example.start) / samples_in_unit), ylim=span)
    axes.annotate(remark, (0, 1), (0, 4), "axes fraction", "offset points", color=MUTED, size=7.5, in_layout=False)
    axes.set_ylabel(printable(account.label) if labelled else "", parse_math=False)
    axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
    axes.grid(axis="y")
    return unit


def examples_height(parts: Sequence[Share], columns: int = 0, channels: int = 1) -> float:
    count = sum(part.pattern is not None for part in parts)
    return (0.6 + 1.1 * channels) * math.ceil(count / (columns or _columns_for(count))) + 0.25


def _columns_for(count: int) -> int:
    return 3 if count in (5, 6) else min(max(count, 2), _EXAMPLES_IN_A_ROW)


def _columns_of(account: Account, spans: Sequence[Span]) -> tuple[np.ndarray, np.ndarray]:
    edges = np.linspace(account.start, account.stop, _LANE_COLUMNS + 1)
    return edges, time_in_columns(spans, edges).round(9)


def _time_axis(axes: Axes, account: Account) -> tuple[float, float]:
    """Label the horizontal axis, and give the place of sample 0 on it and the step to the next."""
    timing = account.timing
    if timing.start and timing.rate:
        origin, step = float(dates.date2num(timing.start)), 1 / (86400 * timing.rate)
        locator = dates.AutoDateLocator(tz=timing.start.tzinfo)
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, tz=timing.start.tzinfo, usetex=False))
    else:
        unit, samples_in_unit = timing.axis_unit(account.stop - account.start)
        origin, step = timing.first_sample / samples_in_unit, 1 / samples_in_unit
        axes.xaxis.set_major_formatter(FuncFormatter(lambda place, _: f"{place:,.10g}"))
        axes.set_xlabel(unit)
    axes.set_xlim(origin + step * account.start, origin + step * max(account.stop, account.start + 1))
    return origin, step
