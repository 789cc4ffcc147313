"""A summary in the terms that views draw."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from streamsnip.basics.letters import letters
from streamsnip.errors import InputError
from streamsnip.snippets.inputs.channels import FEWEST_FOR_A_SHAPE, Alignment, read_channels
from streamsnip.snippets.inputs.frames import channels_of
from streamsnip.snippets.results import Pattern, Snippet, Summary
from streamsnip.views.common.characters import bar_marks
from streamsnip.views.common.palette import SNIPPET
from streamsnip.views.common.timing import Timing
from streamsnip.views.common.traces import Span, true_runs
from streamsnip.views.common.wording import flatness, listed, percent, percents, printable
from streamsnip.views.signal_info import UNNAMED, SignalInfo
from streamsnip.views.summary.account import Account, Excerpt, Share, ShownPattern

_NOTABLY_MISSING = 0.01
_STEP_POINTS = 48


def account_of(summary: Summary, values: Any = None, info: SignalInfo = UNNAMED) -> Account:
    """With the `values` that were summarised, it includes the signal itself and where its gaps are."""
    timing = Timing.of(summary, info)
    signals = {} if values is None else _summarised_values(summary, values)

    def seen_in(channel: str | None) -> Account:
        own = signals.get(channel)
        drawn = list(signals.values()) if own is None else [own]
        return Account(
            info.name,
            info.unit if channel is None else info.units.get(channel),
            timing,
            summary.start,
            summary.stop,
            [_shown(summary, each, channel, letters(place), each.spans) for place, each in enumerate(summary.patterns)],
            summary.other_spans,
            gaps=(summary.start + true_runs(reduce(np.logical_or, map(np.isnan, drawn)))).tolist() if drawn else [],
            values=own,
            skipped_and_missing=(summary.skipped, summary.missing),
            snippets=snippet_parts(summary, channel),
            channel=channel or "",
        )

    notes = [_which_part(summary, timing, info), *_on_channels(summary), _why_no_patterns(summary)]
    channels = [seen_in(each.name) for each in summary.channels if not each.left_out]
    return replace(seen_in(None), notes=list(filter(None, notes)), channels=channels)


def snippet_parts(summary: Summary, channel: str | None = None) -> list[Share]:
    """The snippets, each with the regimes in which it is the nearest. Their shares are of the analysed time."""
    shares = percents([snippet.coverage for snippet in summary.snippets])
    names = [str(rank) for rank in range(1, len(shares) + 1)]
    marks, parts = bar_marks(names), []
    for index, (snippet, share) in enumerate(zip(summary.snippets, shares, strict=True)):
        spans = [(regime.start, regime.stop) for regime in summary.regimes if regime.snippet == index]
        shown = _shown(summary, snippet, channel, names[index], spans)
        varies = snippet.variation_of if channel is None else None
        remark = flatness(shown.flat, shown.range) if varies is None else f"variation of {varies + 1}"
        parts.append(Share(shown.name, marks[index], SNIPPET, snippet.coverage, share, spans, remark, shown))
    return parts


def _shown(
    summary: Summary, found: Pattern | Snippet, channel: str | None, name: str, spans: Sequence[Span]
) -> ShownPattern:
    """As one channel shows it, or as a whole."""
    look = found if channel is None else found.channels[channel]
    # A slow channel's few samples are drawn as steps, since one alone would draw nothing.
    slow = len(look.values) < min(FEWEST_FOR_A_SHAPE, summary.length)
    values = np.repeat(look.values, _STEP_POINTS) if slow else look.values
    example = Excerpt(found.start, values, summary.length / len(values))
    shown = ShownPattern(name, example, spans, look.level, look.range, look.flat, getattr(look, "differs_in", ()))
    if channel is None and found.channels:
        apart = found.set_apart_by if isinstance(found, Pattern) else ()
        return replace(shown, flat=all(each.flat for each in found.channels.values()), differs_in=apart)
    return shown


def _summarised_values(summary: Summary, values: Any) -> dict[str | None, np.ndarray]:
    """Each channel from `summary.start` to `summary.stop`, given just that much or the series from its beginning."""
    size, rates = summary.stop - summary.start, {each.name: each.rate for each in summary.channels}
    used = [each.name for each in summary.channels if not each.left_out]
    if list(given := channels_of(values)) != list(rates) and (rates or len(given) > 1):
        raise InputError(f"give the channels that were summarised, which are {listed(list(rates)) or 'one'}")
    for with_holes in (False, True):
        channels = read_channels(given, rates or summary.rate, with_holes)
        timeline = Alignment({name: channels[name] for name in used or channels})
        if timeline.size >= summary.stop:
            break
    if timeline.size != size and timeline.size < summary.stop:
        raise InputError(
            f"the summary covers samples {summary.start:,} to {summary.stop:,}, "
            f"but there are {timeline.size:,} values to draw; give the series that was summarised"
        )
    part = slice(None) if timeline.size == size else slice(summary.start, summary.stop)
    return {name if used else None: timeline.values(name, summary.length)[part] for name in timeline.channels}


def _on_channels(summary: Summary) -> Iterator[str]:
    for each in summary.channels:
        missing = f"{printable(each.name)} is {percent(each.missing)} missing"
        if each.left_out:
            yield f"{missing} and was left out: its gaps would have cost the other channels over half of their time."
        elif min(summary.skipped, each.missing - summary.missing) >= _NOTABLY_MISSING:
            yield f"{missing}, and only the time that has every channel was analysed. Leave it out to see the rest."


def _which_part(summary: Summary, timing: Timing, info: SignalInfo) -> str:
    size = summary.stop - summary.start
    if not info.first_sample and (info.whole_length or 0) <= size:
        return ""
    whole = f" of its {timing.duration(info.whole_length)}" if info.whole_length else ""
    ends = f"from {timing.place(summary.start)} to {timing.place(summary.stop)}"
    return f"This is only a part of the recording: {timing.duration(size)}{whole}, {ends}."


def _why_no_patterns(summary: Summary) -> str:
    if summary.snippets or summary.patterns:
        return ""
    if summary.stop - summary.start < summary.length:
        return "No patterns or snippets: the series is shorter than one."
    return "No patterns or snippets: no segment of that length is free of missing data."
