"""The options of every command that reads recordings."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import click

from streamsnip.cli.options.groups import Command, PositiveNumber, option_group

if TYPE_CHECKING:
    from streamsnip_connectors.recordings import Hints, Signal

decimal_option = click.option(
    "--decimal",
    type=click.Choice(["point", "comma"], case_sensitive=False),
    callback=lambda _context, _option, mark: {"point": ".", "comma": ","}.get(mark),
    help="The decimal mark, for text that does not show it.",
)
date_order_option = click.option(
    "--date-order",
    "day_first",
    type=click.Choice(["day-first", "month-first"], case_sensitive=False),
    callback=lambda _context, _option, order: order and order == "day-first",
    help="How to read dates like 03/04/2024.",
)


@dataclass(frozen=True)
class Reading:
    """What to read of a recording."""

    channels: tuple[str, ...]
    rate: float | None
    start: str | None
    stop: str | None
    decimal: str | None
    day_first: bool | None
    empty_rows: Literal["skip", "missing"] | None

    @property
    def hints(self) -> "Hints":
        from streamsnip_connectors.recordings import Hints

        return Hints(self.rate, self.decimal, self.day_first, self.empty_rows)

    def signal(self, path: str, channel: str | None = None) -> "Signal":
        """The chosen span of `channel`, or else of the one channel that was chosen."""
        from streamsnip_connectors.recordings import read_signal

        if channel is None and len(self.channels) > 1:
            raise click.UsageError("give --channel once: this command reads one channel")
        channel = channel or next(iter(self.channels), None)
        return read_signal(path, channel, start=self.start, stop=self.stop, hints=self.hints)


_PLACE = "a sample number, a duration from the beginning (10m), or a date and time"

recording_options: Callable[[Command], Callable[..., Any]] = option_group(
    "reading",
    Reading,
    click.option("--channel", "-c", "channels", multiple=True, metavar="NAME", help="A channel, in any letter case."),
    click.option("--rate", type=PositiveNumber("Hz"), help="Samples a second, for a file that does not say."),
    click.option("--from", "start", metavar="PLACE", help=f"Where to begin: {_PLACE}."),
    click.option("--to", "stop", metavar="PLACE", help="Where to end, written like --from."),
    decimal_option,
    date_order_option,
    click.option(
        "--empty-rows",
        type=click.Choice(["missing", "skip"], case_sensitive=False),
        help="Whether an empty row is a missing sample, in text with no time column.",
    ),
)
