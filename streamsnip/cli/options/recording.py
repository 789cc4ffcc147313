"""The options of every command that reads recordings."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, Literal

import click

from streamsnip.basics.durations import parse_duration
from streamsnip.cli.options.groups import Command, PositiveNumber, option_group
from streamsnip.errors import InputError

if TYPE_CHECKING:
    from streamsnip_connectors.feeds.settings import FeedSettings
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


class Rate(PositiveNumber):
    """Samples a second, or the interval between two samples: `125`, `125Hz`, `8ms` or `1h`."""

    def __init__(self) -> None:
        super().__init__("Hz", "125 or 62.5, nor an interval like 8ms or 1h")

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        try:
            return 1 / parse_duration(str(value))
        except InputError, ZeroDivisionError:
            return super().convert(value, param, ctx)


def _interval(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
    try:
        seconds = None if text is None else parse_duration(text)
    except InputError as error:
        raise click.BadParameter(str(error)) from None
    if seconds == 0:
        raise click.BadParameter("it must be above zero")
    return seconds


@dataclass(frozen=True)
class Reading:
    """What to read of a recording. `start` and `stop` are --from and --to; `began` is --start."""

    channels: tuple[str, ...]
    rate: float | None
    interval: float | None
    began: str | None
    start: str | None
    stop: str | None
    decimal: str | None
    day_first: bool | None
    empty_rows: Literal["skip", "missing"] | None
    header_row: int | None
    data_row: int | None
    time_column: str | None
    channel_column: str | None
    part: str | None
    feed_config: str | None

    @property
    def hints(self) -> Hints:
        from streamsnip_connectors.recordings import Hints

        if self.rate and self.interval:
            raise click.UsageError("give --rate or --interval, not both")
        given: dict[str, Any] = {field.name: getattr(self, field.name, None) for field in fields(Hints)}
        given.update(
            rate=1 / self.interval if self.interval else self.rate, start=self._first_time(), feed=self._feed()
        )
        return Hints(**given)

    def signal(self, path: str, channel: str | None = None) -> Signal:
        """The chosen span of `channel`, or else of the one channel that was chosen."""
        if channel is None and len(self.channels) > 1:
            raise click.UsageError("give --channel once: this command reads one channel")
        return self.signals(path, [channel] if channel else ())[0]

    def signals(self, path: str, channels: Sequence[str] = ()) -> list[Signal]:
        """The chosen channels over one stretch of time. Standard error gets a line on each."""
        from streamsnip_connectors.recordings import read_signals

        chosen: Sequence[str | None] = [*(channels or self.channels)] or [None]
        signals = read_signals(path, chosen, start=self.start, stop=self.stop, hints=self.hints)
        for signal in signals:
            click.echo(signal.account, err=True)
        return signals

    def _first_time(self) -> datetime | None:
        from streamsnip_connectors.tables.times import EPOCH, has_date, parse_times

        if self.began is None:
            return None
        if not has_date(self.began.strip()):
            raise InputError(f"--start: {self.began!r} is not a date; write it like 2024-03-04 or '2024-03-04 10:00'")
        try:
            microseconds = int(parse_times([self.began], self.day_first).microseconds[0])
            return EPOCH + timedelta(microseconds=microseconds)
        except (InputError, OverflowError) as error:
            raise InputError(f"--start: {error}") from None

    def _feed(self) -> FeedSettings | None:
        if self.feed_config is None:
            return None
        from streamsnip.config import load_config

        return load_config(self.feed_config).feed


_PLACE = "a sample number, a duration from the beginning (10m), or a date and time"

_with_reading = option_group(
    "reading",
    Reading,
    click.option("--channel", "-c", "channels", multiple=True, metavar="NAME", help="A channel, in any letter case."),
    click.option("--rate", type=Rate(), help="Samples a second, for a file that does not say."),
    click.option("--interval", metavar="DURATION", callback=_interval, help="In place of --rate: a sample every 1h."),
    click.option("--start", "began", metavar="TIME", help="The date and time of the file's first sample."),
    click.option("--from", "start", metavar="PLACE", help=f"Where to begin: {_PLACE}."),
    click.option("--to", "stop", metavar="PLACE", help="Where to end, written like --from."),
    decimal_option,
    date_order_option,
    click.option(
        "--empty-rows",
        type=click.Choice(["missing", "skip"], case_sensitive=False),
        help="Whether an empty row is a missing sample, in text with no time column.",
    ),
    click.option("--header-row", type=click.IntRange(0), metavar="LINE", help="The line of column names; 0 for none."),
    click.option("--data-row", type=click.IntRange(1), metavar="LINE", help="The line of the first sample."),
    click.option("--time-column", metavar="COLUMN", help="The times: a name, a place counting from 1, or none."),
    click.option("--channel-column", metavar="COLUMN", help="The column that names each row's signal, or none."),
    click.option("--part", metavar="NAME", help="A sheet of a workbook, or a file in a zip archive."),
    click.option("--feed-config", metavar="FILE", help="Settings whose feed section says how to read saved messages."),
)


def recording_options(command: Command) -> Command:
    """Adds the options, and passes them in `reading`."""

    @functools.wraps(command)
    def explained(*arguments: Any, **values: Any) -> Any:
        try:
            return command(*arguments, **values)
        except MemoryError:
            raise InputError(
                "there is not enough memory for so many samples, of which missing ones take as much as others; "
                "pick a span with --from and --to"
            ) from None

    return _with_reading(explained)
