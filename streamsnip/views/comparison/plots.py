"""Pictures of a comparison, after the paper's figure 26: a row for each recording, and one colour for each pattern."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from streamsnip.comparison import Comparison
from streamsnip.views.common.figures import WIDTH, stacked_panels, styled_figure
from streamsnip.views.common.palette import INK, MUTED
from streamsnip.views.common.wording import printable, short_names
from streamsnip.views.comparison.accounts import Infos, accounts_of
from streamsnip.views.comparison.text import heading, in_common_rows, which_are_alike
from streamsnip.views.summary.drawing import draw_examples, draw_lanes, examples_height, lanes_height
from streamsnip.views.summary.text import extent

_EXAMPLES_IN_A_ROW = 4
_MOST_NUMBERED = 14
_LETTERS_IN_A_LINE = 100


def plot_comparison(comparison: Comparison, infos: Infos | None = None) -> Figure:
    """The table of time in common, then each recording's lanes over its examples."""
    accounts = accounts_of(comparison, infos)
    lines = textwrap.wrap(printable(which_are_alike(comparison)), _LETTERS_IN_A_LINE)
    heights = [0.4 + 0.22 * len(lines), min(0.8 + 0.3 * len(accounts), 14)]
    shown = slice(None if len(accounts) <= _MOST_NUMBERED else _EXAMPLES_IN_A_ROW)
    for account in accounts.values():
        heights += [lanes_height(account.lanes) + 1, examples_height(account.parts[shown], _EXAMPLES_IN_A_ROW)]
    with styled_figure(WIDTH, sum(heights)) as figure:
        title, table, *rows = stacked_panels(figure, heights)
        title.text(0.01, 0.3 / heights[0], "\n".join(lines), size=11.5, weight="bold", va="bottom")
        title.text(0.01, 0.05 / heights[0], heading(comparison, accounts), color=MUTED, va="bottom")
        draw_in_common(table.subplots(), comparison)
        for label, account, lanes, examples in zip(
            _labels(comparison, 60), accounts.values(), rows[::2], rows[1::2], strict=True
        ):
            axes = lanes.subplots()
            draw_lanes(axes, account, account.lanes)
            axes.set_title(label, size=11)
            about = ("a part: " if account.notes else "") + extent(account.stop - account.start, account.timing)
            axes.set_title(about, loc="right", color=MUTED, size=9, weight="normal")
            draw_examples(examples, account, account.parts[shown], "Pattern", _EXAMPLES_IN_A_ROW)
    return figure


def draw_in_common(axes: Axes, comparison: Comparison) -> Axes:
    count, shares = len(comparison.names), 1 - comparison.distances
    axes.imshow(
        np.ma.array(shares, mask=np.eye(count, dtype=bool)),
        cmap="Blues",
        vmin=0,
        vmax=1,
        aspect="auto",
        interpolation="none",
    )
    size = min(9.5, 500 / count)
    axes.set_yticks(range(count), _labels(comparison, 36), size=size, color=INK, parse_math=False)
    axes.set_xticks(range(count), [f"[{rank}]" for rank in range(1, count + 1)], size=size, rotation=90 * (count > 20))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.set_title("Time in common")
    if count <= _MOST_NUMBERED:
        for row, words in enumerate(in_common_rows(comparison)):
            for column, word in enumerate(words):
                axes.text(column, row, word, ha="center", va="center", c="w" if shares[row, column] > 0.6 else INK)
    return axes


def _labels(comparison: Comparison, longest: int) -> list[str]:
    return [f"[{rank}] {printable(name)}" for rank, name in enumerate(short_names(comparison.names, longest), 1)]
