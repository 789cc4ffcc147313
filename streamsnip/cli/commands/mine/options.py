"""The options that say what to mine, and how to read an archive."""

import re
from typing import Any, get_args

import click

from streamsnip.cli.options.groups import option_group
from streamsnip.cli.options.recording import date_order_option, decimal_option
from streamsnip.shapelets.parameters import MOST_LENGTHS, Correction, Distance, Layout, Parameters, Test

_RANGE = re.compile(r"([0-9]{1,9})(?:\s*(?:-|–|\.\.)\s*([0-9]{1,9}))?")


def _lengths(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> list[int]:
    lengths: list[int] = []
    for part in _items(_context, _option, texts):
        match = _RANGE.fullmatch(part)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not span:
            raise click.BadParameter(f"{part!r} is not a number of points or a rising range, like 15, 4-6 or 10,20")
        lengths += span[: MOST_LENGTHS + 1]
    return lengths


def _items(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(part.strip() for text in texts for part in text.split(","))


def _share(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
    try:
        return None if text is None else float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a share, like 0.3 or 30%") from None


def _choice(kind: Any) -> click.Choice[str]:
    return click.Choice(get_args(kind), case_sensitive=False)


positive_option = click.option(
    "--positive", metavar="LABEL", help="Class 1, against the rest. Otherwise it is the larger of two labels."
)

parameter_options = option_group(
    "parameters",
    Parameters,
    click.option(
        "--length", "-l", "lengths", multiple=True, callback=_lengths, metavar="POINTS", help="Like 15, 4-6 or 10,20."
    ),
    click.option("--alpha", type=float, default=Parameters.alpha, help="The family-wise error."),
    click.option("--test", type=_choice(Test), default=Parameters.test),
    click.option("--correction", type=_choice(Correction), default=Parameters.correction),
    click.option("--permutations", default=Parameters.permutations, help="For Westfall–Young."),
    click.option("--seed", default=Parameters.seed, help="For Westfall–Young and --holdout."),
    click.option("--stride", default=Parameters.stride, help="The points between the starts of candidates."),
    click.option("--first", type=int, metavar="N", help="Crop every series to its first N points."),
    click.option("--last", type=int, metavar="N", help="Crop every series to its last N points."),
    click.option(
        "--distance",
        default=Parameters.distance,
        metavar=f"[{'|'.join(get_args(Distance))}]",
        help="Centred ignores a window's level, and z-normalised its size too.",
    ),
    click.option(
        "--holdout",
        is_flag=False,
        flag_value="0.3",
        callback=_share,
        metavar="[SHARE]",
        help="Keep this share of the subjects, or 30%, out of the search, and test the result on them.",
    ),
    positive_option,
)

layout_options = option_group(
    "layout",
    Layout,
    click.option("--label-column", metavar="COLUMN", help="A name, or a position from 0; -1 is the last."),
    click.option("--exclude", multiple=True, callback=_items, metavar="COLUMNS", help="Columns to leave out."),
    click.option("--id-column", metavar="COLUMN", help="The series' ids. Those that share one are one subject."),
    click.option("--subject-column", metavar="COLUMN", help="Whose each series is, where that is not its id; or none."),
    click.option("--strata", multiple=True, callback=_items, metavar="COLUMNS", help="Confounders to hold fixed."),
    click.option("--channel", "-c", "channels", multiple=True, metavar="NAME", help="A channel to read, or all."),
    click.option("--channel-column", metavar="COLUMN", help="The column that names each row's channel; or none."),
    click.option("--step", metavar="STEP", help="Resample to this: 1h, 125Hz, or a number if the times have no unit."),
    click.option("--labels", "labels_file", metavar="FILE", help="For a folder: its table, if not labels.csv in it."),
    click.option("--time-column", metavar="COLUMN", help="The times, in a table with one reading a row."),
    click.option("--value-column", metavar="COLUMN", help="The values, in a table with one reading a row."),
    decimal_option,
    date_order_option,
)
