"""A saved summary, and the recording that it is to be used on."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import click

from streamsnip.cli.options.recording import Reading
from streamsnip.errors import InputError

if TYPE_CHECKING:
    from streamsnip.snippets.inputs.channels import Recorded
    from streamsnip.snippets.results import Span, Summary
    from streamsnip.views.common.timing import Timing
    from streamsnip.views.signal_info import SignalInfo
    from streamsnip_connectors.recordings import Signal

any_unit_option = click.option("--any-unit", is_flag=True, help="Take the values as they are, whatever their unit.")


@dataclass(frozen=True)
class Pairing:
    summary: Summary
    values: dict[str, Recorded]
    """By the summary's names for its channels, and in its units."""
    lead: Signal
    """The channel whose samples the indices count."""
    info: SignalInfo
    timing: Timing

    @property
    def facts(self) -> dict[str, Any]:
        return {"channel": self.lead.channel.name, "offset": self.lead.offset}

    def times_of(self, span: Span) -> list[str]:
        """Empty unless the recording has dates."""
        return [time.isoformat() for sample in span if (time := self.timing.time_of(sample))]


def pair(saved: str, file: str, reading: Reading, any_unit: bool) -> Pairing:
    """Read the summary, and of the recording the channels that --channel names, or else the summary's namesakes."""
    from streamsnip.cli.options.snippets import recorded, signal_info
    from streamsnip.snippets.inputs.channels import Alignment
    from streamsnip.snippets.reuse.saving import read_saved
    from streamsnip.views.common.timing import Timing

    summary, source = read_saved(saved)
    rates = {each.name: each.rate for each in summary.channels if not each.left_out}
    units = {name: source.units.get(name) for name in rates} or {source.channel: source.unit}
    signals = _signals(list(units), file, reading)
    values = {}
    for (name, unit), signal, channel in zip(units.items(), signals, recorded(signals).values(), strict=True):
        factor = 1.0 if any_unit else _factor(signal, unit)
        rate = signal.channel.rate or rates.get(name, summary.rate)
        values[name] = replace(channel, samples=channel.samples * factor, rate=rate)
        if rate and not signal.channel.rate:
            click.echo(f"The recording names no rate, so it is taken to have the summary's, {rate:g} Hz.", err=True)
    name = Alignment(values).lead
    lead = signals[list(values).index(name)]
    info = signal_info(lead, signals)
    info = replace(info, units=units) if rates else replace(info, unit=units[name] or info.unit)
    return Pairing(summary, values, lead, info, Timing(values[name].rate, info.start, lead.offset))


def _signals(names: list[str], file: str, reading: Reading) -> list[Signal]:
    if reading.channels and len(reading.channels) != len(names):
        wanted = f"{len(names)} times, for {', '.join(map(repr, names))} in turn" if names[1:] else "once"
        raise click.UsageError(f"give --channel {wanted}, as the summary was made")
    # An only column with no name is called 1, which in another file would pick the first of several.
    if reading.channels or names == ["1"] or (file == "-" and len(names) == 1):
        return reading.signals(file)
    try:
        return reading.signals(file, names)
    except InputError as error:
        if names[1:]:
            raise
        try:
            return reading.signals(file)  # its only channel, by whatever name
        except InputError:
            raise error from None


def _factor(signal: Signal, unit: str | None) -> float:
    """What brings the signal into the summary's unit."""
    from streamsnip_connectors.recordings.units import unit_factor

    own = signal.channel.unit
    factor = unit_factor(own, unit)
    if factor is None:
        raise InputError(
            f"the summary is in {unit!r}, but {signal.channel.name!r} is in {own!r}; "
            "pick another --channel, or give --any-unit if those are the same"
        )
    return factor
