"""A labelling, and snippets' profiles, as figures."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from streamsnip.errors import InputError
from streamsnip.snippets.inputs.channels import Rates
from streamsnip.snippets.reuse.labelling import Labelling
from streamsnip.snippets.reuse.target import Target
from streamsnip.views.common.figures import WIDTH, stacked_panels, styled_figure
from streamsnip.views.common.palette import MUTED, colour
from streamsnip.views.common.timing import Timing
from streamsnip.views.common.traces import thinned
from streamsnip.views.common.wording import printable
from streamsnip.views.reuse.accounts import labelled_account
from streamsnip.views.reuse.text import headline
from streamsnip.views.signal_info import UNNAMED, SignalInfo
from streamsnip.views.summary.account import Account
from streamsnip.views.summary.drawing import (
    COLUMNS,
    draw_examples,
    draw_lanes,
    draw_signal,
    examples_height,
    lanes_height,
)

_HEADING_HEIGHT, _SIGNAL_HEIGHT, _AXIS_HEIGHT = 0.65, 1.5, 0.6


def plot_labelling(labelling: Labelling, values: Any = None, info: SignalInfo = UNNAMED, rate: Rates = None) -> Figure:
    """Each channel by pattern, over the lanes and the saved examples. `rate` is for a mapping of several channels."""
    account = labelled_account(labelling, info)
    signals = [] if values is None else _signals(labelling, values, info, rate)
    rows = [*[_SIGNAL_HEIGHT] * len(signals), lanes_height(account.lanes)]
    with styled_figure(WIDTH, sum(heights := _heights(rows, account))) as figure:
        heading, timeline, examples = stacked_panels(figure, heights)
        heading.text(0.01, 0.85, printable(info.name) or "Labels", size=14, weight="bold", va="top")
        heading.text(0.01, 0, headline(labelling, account), color=MUTED, va="bottom")
        *above, lanes = timeline.subplots(len(rows), sharex=True, height_ratios=rows, squeeze=False).flat
        for axes, signal in zip(above, signals, strict=True):
            draw_signal(axes, signal)
            axes.set_xlabel("")
        draw_lanes(lanes, account, account.lanes)
        draw_examples(examples, replace(account, unit=labelling.summary.lead or info.unit), account.parts, "Saved")
    return figure


def plot_profiles(profiles: np.ndarray, timing: Timing, title: str) -> Figure:
    """The paper's picture: each snippet's profile, over the shaded area under the least of them."""
    unit, samples_in_unit = timing.axis_unit(profiles.shape[1])
    with styled_figure(WIDTH, 3.2) as figure:
        axes = figure.subplots()
        for index, profile in enumerate([*profiles, profiles.min(axis=0)]):
            indices, heights = thinned(profile, COLUMNS)
            places = (timing.first_sample + indices) / samples_in_unit
            if index < len(profiles):
                axes.plot(places, heights, color=colour(index), linewidth=0.7, label=f"snippet {index + 1}")
        axes.fill_between(places, heights, color=MUTED, alpha=0.25, linewidth=0, label="profile area")
        axes.set(title=printable(title), xlabel=unit, ylabel="MPdist", ylim=(0, None), xmargin=0)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")
    return figure


def _heights(rows: list[float], account: Account) -> list[float]:
    return [_HEADING_HEIGHT, sum(rows) + _AXIS_HEIGHT, examples_height(account.parts)]


def _with_unit(channel: str | None, info: SignalInfo) -> str:
    unit = info.units.get(channel or "")
    return f"{channel} ({unit})" if unit else f"{channel}"


def _signals(labelling: Labelling, values: Any, info: SignalInfo, rate: Rates) -> list[Account]:
    target = Target(labelling.summary, values, rate if isinstance(values, Mapping) else labelling.rate)
    if target.size != labelling.stop:
        raise InputError(f"{labelling.stop:,} samples were labelled, but there are {target.size:,} values to draw")
    joint = bool(labelling.summary.channels)
    return [
        labelled_account(
            labelling, replace(info, unit=_with_unit(each.name, info)) if joint else info, each.name, each.native
        )
        for each in target.series.channels
    ]
