"""The options that say what to mine, and how to read an archive."""

import re
from typing import Any, get_args

import click

from streamsnip.cli.options.groups import option_group
from streamsnip.cli.options.recording import date_order_option, decimal_option
from streamsnip.shapelets.parameters import MOST_LENGTHS, Correction, Layout, Parameters, Test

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
    click.option("--seed", default=Parameters.seed, help="For Westfall–Young."),
    click.option("--stride", default=Parameters.stride, help="The points between the starts of candidates."),
    click.option("--first", type=int, metavar="N", help="Crop every series to its first N points."),
    click.option("--last", type=int, metavar="N", help="Crop every series to its last N points."),
    positive_option,
)

layout_options = option_group(
    "layout",
    Layout,
    click.option("--label-column", metavar="COLUMN", help="A name, or a position from 0; -1 is the last."),
    click.option("--exclude", multiple=True, callback=_items, metavar="COLUMNS", help="Columns to leave out."),
    click.option("--id-column", metavar="COLUMN", help="The series' ids."),
    click.option("--time-column", metavar="COLUMN", help="The times, in a table with one reading a row."),
    click.option("--value-column", metavar="COLUMN", help="The values, in a table with one reading a row."),
    decimal_option,
    date_order_option,
)
