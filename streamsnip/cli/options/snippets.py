"""The options of every command that finds snippets in a recording."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import click

from streamsnip.basics.durations import parse_duration
from streamsnip.cli.options.groups import Command, option_group
from streamsnip.errors import InputError

if TYPE_CHECKING:
    from streamsnip.snippets.results import Summary
    from streamsnip.views.signal_info import SignalInfo
    from streamsnip_connectors.recordings import Signal


def whole_number_or_text(_context: click.Context, _option: click.Parameter, value: str | None) -> int | str | None:
    if value is None:
        return None
    return int(value) if value.strip().isdecimal() else value.strip().lower()


def count_or_auto(context: click.Context, option: click.Parameter, value: str | None) -> int | str | None:
    count = whole_number_or_text(context, option, value)
    if count == 0 or (isinstance(count, str) and count != "auto"):
        raise click.BadParameter(f"{value!r} is neither a whole number above zero nor auto")
    return count


@dataclass(frozen=True)
class SnippetOptions:
    """How to find snippets. A length is a number of samples, or text like `4s`."""

    length: int | str
    k: int | str
    sub_length: int | str | None
    search: str
    decimation: int | str
    refine: bool
    complexity: bool

    def _check_rate(self, signal: "Signal") -> None:
        """Refuse a length that is a duration where the recording has no rate."""
        for length in (self.length, self.sub_length):
            if isinstance(length, str) and length != "auto" and signal.channel.rate is None:
                parse_duration(length)
                raise InputError(
                    f"a length of {length} needs a rate, and {signal.recording} names none; "
                    "give --rate, or the length in samples"
                )

    def arguments(self, *signals: "Signal") -> dict[str, Any]:
        """As `find_snippets` takes them. Without a rate, nothing says that a signal is fast enough to decimate."""
        for signal in signals:
            self._check_rate(signal)
        arguments = asdict(self)
        if self.decimation == "auto" and not all(signal.channel.rate for signal in signals):
            arguments["decimation"] = 1
        return arguments

    def summarise(self, signal: "Signal") -> "Summary":
        """The summary of `signal`, with a progress bar on a terminal if that takes a while."""
        from streamsnip.cli.options.progress import progress_bar
        from streamsnip.snippets.batch import find_snippets

        with progress_bar("Finding patterns") as progress:
            return find_snippets(signal.values, rate=signal.channel.rate, progress=progress, **self.arguments(signal))


def signal_info(signal: "Signal") -> "SignalInfo":
    from streamsnip.views.signal_info import SignalInfo

    return SignalInfo(signal.title, signal.channel.unit, signal.start, signal.offset, signal.channel.length)


snippet_options: Callable[[Command], Callable[..., Any]] = option_group(
    "options",
    SnippetOptions,
    click.option(
        "--length",
        "-l",
        default="auto",
        callback=whole_number_or_text,
        metavar="LENGTH",
        help="Of an example or a snippet: a duration (4s), a number of samples, or auto.",
    ),
    click.option(
        "-k", default="3", callback=count_or_auto, metavar="N|auto", help="How many snippets. Patterns need no count."
    ),
    click.option(
        "--sub-length",
        callback=whole_number_or_text,
        metavar="LENGTH",
        help="Of the stretches that MPdist compares.  [default: half the length]",
    ),
    click.option(
        "--search",
        type=click.Choice(["auto", "exhaustive", "screened"], case_sensitive=False),
        default="auto",
        help="Score every candidate in full, or only the promising ones.",
    ),
    click.option(
        "--decimate",
        "--decimation",
        "decimation",
        default="auto",
        callback=count_or_auto,
        metavar="N|auto",
        help="Analyse means of N samples; auto picks N from the rate, as the daemon does.",
    ),
    click.option("--refine", is_flag=True, help="After the greedy picks, swap snippets while that lowers the area."),
    click.option("--complexity", is_flag=True, help="Correct distances for complexity, against smooth distractors."),
)
