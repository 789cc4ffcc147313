"""A summary as one figure: the patterns first, then the paper's snippets and area curve."""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from streamsnip.snippets.results import Summary
from streamsnip.views.common.figures import WIDTH, stacked_panels, styled_figure
from streamsnip.views.common.palette import INK, MUTED, SNIPPET, UNASSIGNED
from streamsnip.views.common.wording import printable
from streamsnip.views.signal_info import UNNAMED, SignalInfo
from streamsnip.views.summary.account import Account, Share
from streamsnip.views.summary.drawing import (
    Panel,
    draw_examples,
    draw_joint_examples,
    draw_lanes,
    draw_signal,
    examples_height,
    lanes_height,
)
from streamsnip.views.summary.from_summary import account_of
from streamsnip.views.summary.text import facts, headline

_SIGNAL_HEIGHT = 1.9
_CHANNEL_HEIGHT = 1.15
_MOST_CHANNELS = 16
_AXIS_HEIGHT = 0.6
_AREAS_HEIGHT = 1.7
_LINE_HEIGHT = 0.18
_LETTERS_IN_A_LINE = 135


def plot_summary(
    summary: Summary, values: Any = None, info: SignalInfo = UNNAMED, ax: Axes | None = None
) -> Figure | Axes:
    """The whole summary in a new figure. Given `ax`, only the signal by pattern is drawn there, and it is returned.

    Without the series' `values`, the lanes of when each pattern held stand in for the signal, as they do on `ax`
    for several channels.
    """
    account = account_of(summary, values, info)
    if ax is not None:
        return _draw_on(ax, account)
    account = _with_few_channels(account)
    snippets, count = account.snippets, len(account.traces)
    sentences = [facts(summary, account.timing), *account.notes, headline(account) if summary.patterns else ""]
    lines = [line for sentence in sentences for line in textwrap.wrap(sentence, _LETTERS_IN_A_LINE)]
    signal_height = sum(_signal_heights(account))
    heights = [0.45 + _LINE_HEIGHT * len(lines), signal_height + lanes_height(account.lanes) + _AXIS_HEIGHT]
    if summary.patterns and snippets:
        snippets_height = lanes_height(snippets) + _AXIS_HEIGHT + 0.35
        tall = [examples_height(parts, channels=count) for parts in (account.parts, snippets)]
        heights += [tall[0], snippets_height, tall[1], _AREAS_HEIGHT]
    with styled_figure(WIDTH, sum(heights)) as figure:
        heading, timeline, *rest = stacked_panels(figure, heights)
        heading.text(0.01, 1 - 0.1 / heights[0], printable(info.name) or "Patterns", size=14, weight="bold", va="top")
        heading.text(0.01, 0, "\n".join(lines), color=MUTED, va="bottom", linespacing=1.4, parse_math=False)
        _draw_timeline(timeline, account)
        if rest:
            _draw_examples(rest[0], account, "Pattern", attrgetter("parts"))
            _draw_regimes(rest[1], account, snippets)
            _draw_examples(rest[2], account, "Snippet", attrgetter("snippets"))
            _draw_areas(rest[3], summary)
    return figure


def _draw_on(axes: Axes, account: Account) -> Axes:
    if account.values is None:
        draw_lanes(axes, account, account.lanes)
    else:
        draw_signal(axes, account)
        keys = [Patch(color=part.colour, label=f"{part.name} {part.percent}") for part in account.parts]
        axes.legend(handles=keys, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")
    return axes


def _with_few_channels(account: Account) -> Account:
    """No more than a picture can hold, those that set a pattern apart first."""
    if len(account.channels) <= _MOST_CHANNELS:
        return account
    telling = sorted(account.channels, key=lambda each: not any(pattern.differs_in for pattern in each.patterns))
    note = f"Only {_MOST_CHANNELS} of the {len(account.channels)} channels are drawn; the report page has them all."
    drawn = [each for each in account.channels if each in telling[:_MOST_CHANNELS]]
    return replace(account, channels=drawn, notes=[*account.notes, note])


def _signal_heights(account: Account) -> list[float]:
    height = _CHANNEL_HEIGHT if account.channels else _SIGNAL_HEIGHT
    return [height for each in account.traces if each.values is not None]


def _draw_timeline(panel: Panel, account: Account) -> None:
    heights = [*_signal_heights(account), lanes_height(account.lanes)]
    *signals, lanes = panel.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for signal, channel in zip(signals, account.traces, strict=False):
        draw_signal(signal, channel)
        signal.set_xlabel("")
        signal.tick_params(bottom=False)
        signal.spines["bottom"].set_visible(False)
        signal.grid(axis="y")
    draw_lanes(lanes, account, account.lanes)


def _draw_examples(panel: Panel, account: Account, kind: str, parts_of: Callable[[Account], Sequence[Share]]) -> None:
    if account.channels:
        draw_joint_examples(panel, account, kind, parts_of)
    else:
        draw_examples(panel, account, parts_of(account), kind)


def _draw_regimes(panel: Panel, account: Account, snippets: Sequence[Share]) -> None:
    axes = panel.subplots()
    draw_lanes(axes, account, snippets)
    axes.set_title("Snippets: the stretches nearest in shape to all the rest, and when each is the nearest", pad=8)


def _draw_areas(panel: Panel, summary: Summary) -> None:
    """The paper's figure 13: the profile area after each pick, and `change_k`, whose peak suggests `k`."""
    area_axes, change_axes = panel.subplots(1, 2, sharex=True)
    areas = np.array(summary.areas)
    ranks = np.arange(1, len(areas) + 1)
    area_axes.plot(ranks, areas, color=UNASSIGNED)
    area_axes.scatter(ranks, areas, color=SNIPPET, zorder=3, clip_on=False)
    area_axes.set(ylim=(0, 1.1 * areas.max() or 1), xlim=(0.5, len(areas) + 0.5))
    area_axes.set_title("Left unexplained (the profile area)")
    area_axes.yaxis.set_major_formatter(EngFormatter(sep=""))
    with np.errstate(divide="ignore", invalid="ignore"):
        changes = areas[:-1] / areas[1:] - 1
    tallest = 1.25 * changes[np.isfinite(changes)].max(initial=0.2)
    bars = change_axes.bar(ranks[1:], np.fmin(changes, tallest / 1.25), color=SNIPPET, width=0.5)
    change_axes.bar_label(bars, [f"{change:.0%}" if np.isfinite(change) else "∞" for change in changes], color=INK)
    change_axes.set(title="How much more was left before each snippet", ylim=(0, tallest))
    change_axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    for axes in (area_axes, change_axes):
        axes.set_xlabel("snippets")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.locator_params(axis="y", nbins=4)
        axes.grid(axis="y")
