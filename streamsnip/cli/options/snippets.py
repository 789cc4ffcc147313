"""The options of every command that finds snippets in a recording."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from streamsnip.basics.durations import parse_duration
from streamsnip.cli.options.groups import Command, option_group
from streamsnip.errors import InputError

if TYPE_CHECKING:
    from streamsnip.snippets.inputs.channels import Recorded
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
    normalize: bool

    def _check_rate(self, signal: Signal) -> None:
        """Refuse a length that is a duration where the recording has no rate."""
        for length in (self.length, self.sub_length):
            if isinstance(length, str) and length != "auto" and signal.channel.rate is None:
                parse_duration(length)
                raise InputError(
                    f"a length of {length} needs a rate, and {signal.recording} names none; "
                    "give --rate, or the length in samples"
                )

    def arguments(self, *signals: Signal) -> dict[str, Any]:
        """As `find_snippets` takes them."""
        for signal in signals:
            self._check_rate(signal)
        return asdict(self)

    def summarise(self, *signals: Signal) -> Summary:
        """The summary of `signals` together, with a progress bar on a terminal if that takes a while."""
        from streamsnip.cli.options.progress import progress_bar
        from streamsnip.snippets.batch import find_snippets

        with progress_bar("Finding patterns") as progress:
            return find_snippets(recorded(signals), progress=progress, **self.arguments(*signals))


def recorded(signals: Sequence[Signal]) -> dict[str, Recorded]:
    """One recording's signals as the `values` of `find_snippets`, each with its rate and its start."""
    from streamsnip.snippets.inputs.channels import Recorded
    from streamsnip.snippets.inputs.samples import as_samples
    from streamsnip_connectors.recordings.recording import delays_of

    channels = {}
    for signal, delay in zip(signals, delays_of([each.channel for each in signals]), strict=True):
        name, rate = signal.channel.name, signal.channel.rate
        if name in channels:
            raise InputError(f"two of the chosen channels are both named {name!r}")
        channels[name] = Recorded(as_samples(signal.values), rate, delay + (signal.offset / rate if rate else 0))
    return channels


def signal_info(signal: Signal, among: Sequence[Signal] = ()) -> SignalInfo:
    """Where `signal` is the lead `among` several, it has the units of them all."""
    from streamsnip.views.signal_info import SignalInfo

    info = SignalInfo(signal.title, signal.channel.unit, signal.start, signal.offset, signal.channel.length)
    if len(among) < 2:
        return info
    units = {each.channel.name: each.channel.unit for each in among}
    return replace(info, name=Path(signal.recording).name, unit=None, units=units)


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
    click.option(
        "--normalize/--no-normalize",
        default=True,
        help="Pick snippets by shape alone, or by plain distances, which also see level and size.",
    ),
)
