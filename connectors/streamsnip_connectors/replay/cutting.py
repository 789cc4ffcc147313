"""A recording's channels, cut into the chunks that a bedside feed would send."""

import heapq
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta

from streamsnip.errors import InputError
from streamsnip.messages import FASTEST_RATE, LONGEST_NAME, SLOWEST_RATE
from streamsnip_connectors.recordings import Channel, Recording
from streamsnip_connectors.replay.sending import Sending

UNDATED_START = datetime(2000, 1, 1, tzinfo=UTC)
MAX_CHUNK_SAMPLES = 25_000  # at 25 bytes a sample, well within Kafka's usual message size

_SAMPLES_IN_MEMORY = 1 << 21


def cut_into_chunks(
    recording: Recording, spans: Mapping[Channel, range], source: str, chunk_seconds: float = 1.0
) -> Iterator[Sending]:
    """The chunks of all spans, each at the moment its last sample was taken. Missing samples are sent as null."""
    rates = {channel: _rate_of(channel, recording) for channel in spans}
    starts = {
        channel: (channel.start or UNDATED_START + timedelta(seconds=channel.delay))
        + timedelta(seconds=span.start / rates[channel])
        for channel, span in spans.items()
    }
    names = Counter(channel.name for channel in recording.channels)

    def chunks(channel: Channel) -> Iterator[Sending]:
        span, rate, key = spans[channel], rates[channel], source.encode()
        lead = (starts[channel] - min(starts.values())).total_seconds()
        size = min(max(1, round(chunk_seconds * rate)), MAX_CHUNK_SAMPLES)
        name = channel.name[: LONGEST_NAME - 8] + (f" #{channel.index + 1}" if names[channel.name] > 1 else "")
        fields = {"source": source, "channel": name, "rate": rate, "unit": channel.unit}
        sent = 0
        for block in recording.blocks(
            channel, span.start, span.stop, max(1, _SAMPLES_IN_MEMORY // len(spans) // size) * size
        ):
            for first in range(0, len(block), size):
                values = block[first : first + size].tolist()
                start = starts[channel] + timedelta(seconds=sent / rate)
                sent += len(values)
                yield Sending(lead + sent / rate, key, {**fields, "start": start, "values": values})

    return _numbered(heapq.merge(*map(chunks, spans), key=lambda sending: sending.at))


def _numbered(sendings: Iterator[Sending]) -> Iterator[Sending]:
    for offset, sending in enumerate(sendings):
        sending.offset = offset
        yield sending


def _rate_of(channel: Channel, recording: Recording) -> float:
    if channel.rate is None:
        raise InputError(f"{recording.name} does not say how many samples a second it has; give --rate")
    if not SLOWEST_RATE <= channel.rate <= FASTEST_RATE:
        raise InputError(
            f"{recording.name} has {channel.name!r} at {channel.rate:g} Hz; "
            f"a stream's rate is from {SLOWEST_RATE:g} to {FASTEST_RATE:g} Hz"
        )
    return channel.rate
