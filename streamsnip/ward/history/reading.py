"""A bed's history, from whichever archive."""

from collections.abc import Collection, Iterator
from datetime import UTC, datetime, timedelta
from typing import Protocol

from streamsnip.basics.durations import parse_duration
from streamsnip.errors import InputError
from streamsnip.messages import parse_time
from streamsnip.ward.history.archive import MessageStore
from streamsnip.ward.history.joining import join, stays
from streamsnip.ward.history.results import BedHistory
from streamsnip.ward.history.searching import NEARLY
from streamsnip.ward.history.windows import When, WindowPart, window_parts
from streamsnip.ward.names import find_name

SHIFT = timedelta(hours=12)
_LONGEST_AGO = timedelta(days=36_500)


class HistoryReader(Protocol):
    def __call__(
        self, source: str, since: When | str = ..., until: When | str | None = ..., channels: Collection[str] = ...
    ) -> BedHistory: ...


def read_history(
    archive: MessageStore,
    source: str,
    since: When | str,
    until: When | str | None,
    channels: Collection[str],
    now: float,
) -> BedHistory:
    since, until = checked_span(since, until)
    streams = archive.streams()
    source = find_name("bed", source, {bed for bed, _ in streams})
    held = {channel for bed, channel in streams if bed == source}
    wanted = [channels] if isinstance(channels, str) else channels
    parts = {
        channel: list(window_parts(archive, (source, channel), streams[source, channel], since, until, now))
        for channel in sorted({find_name("channel", name, held) for name in wanted} or held)
    }
    present = {part.last.message.session for own in parts.values() for part in own if part.is_open} - {None}
    signals, notes = [], []
    for channel, own in parts.items():
        notes += [f"{channel}: {note}" for part in own for note in _notes(part)]
        for stay in reversed(stays(own)):
            if told := [part for part in stay if part.summaries]:
                signals.append(join(told, stay[0].is_open or stay[0].last.message.session in present))
    return BedHistory(source=source, signals=signals, notes=notes)


def checked_span(since: When | str, until: When | str | None) -> tuple[When, When]:
    first, last = _when("since", since), timedelta(0) if until is None else _when("until", until)
    if isinstance(first, timedelta) and isinstance(last, timedelta):
        ordered = first > last
    else:
        ordered = not (isinstance(first, datetime) and isinstance(last, datetime)) or first < last
    if not ordered:
        raise InputError("since must be earlier than until")
    return first, last


def _when(name: str, given: object) -> When:
    when = given
    try:
        if isinstance(given, str):
            when = parse_time(given.strip()) if ":" in given else timedelta(seconds=parse_duration(given))
    except ValueError, InputError, OverflowError:
        pass
    if isinstance(when, timedelta) and timedelta(0) <= when <= _LONGEST_AGO:
        return when
    if isinstance(when, datetime) and when.tzinfo and 1 < when.year < 9999:
        return when
    forms = "how long ago, like 12h, or a time with its zone, like 2027-01-02T19:00+01:00"
    raise InputError(f"{name} must be {forms}; not {given!r:.80}")


def _notes(part: WindowPart) -> Iterator[str]:
    if part.start < part.end and not part.last.message.window.opened:
        yield f"summaries up to {_spelt(part.last.end)} are from an older daemon, and have no patterns."
    elif part.start < part.end:
        first = part.summaries[-1].start if part.summaries else part.end
        if first > part.start + NEARLY:
            yield f"the signal began earlier, but no summary with patterns is held of the time before {_spelt(first)}."


def _spelt(signal_time: float) -> str:
    return f"{datetime.fromtimestamp(signal_time, UTC):%Y-%m-%d %H:%M:%S}Z"
