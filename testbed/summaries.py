"""Small signals, and the messages that the daemon makes of them."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np

from streamsnip.messages import Chunk, EventMessage, SummaryMessage
from streamsnip.stream.partition.capacity import Capacity
from streamsnip.stream.partition.partition import PartitionStreams
from streamsnip.stream.records import Inbound, Kind
from streamsnip.stream.settings import StreamSettings

RATE = 25.0
START = datetime(2896, 10, 10, tzinfo=UTC)
HOSTILE = '<img src=x onerror="alert(1)"> $\\frac{$ \x1b[31m&amp;'

_SHAPES = {
    "sine": lambda phase: np.sin(2 * np.pi * phase),
    "saw": lambda phase: 2 * (phase % 1) - 1,
    "spikes": lambda phase: 2 * np.exp(-(((phase % 1 - 0.5) / 0.06) ** 2)) - 1,
    "quiet": np.zeros_like,
}


def wave(shape, seconds, rate=RATE, seed=0, noise=0.02):
    """One cycle a second, between -1 and 1."""
    phase = np.arange(round(seconds * rate)) / rate
    return _SHAPES[shape](phase) + np.random.default_rng(seed).normal(0, noise, len(phase))


def waves(rate=RATE, seed=0, **seconds):
    """`waves(sine=60, saw=30)` is a minute of one, then half a minute of the other."""
    return np.concatenate([wave(shape, length, rate, seed) for shape, length in seconds.items()])


def with_spans(summary, *spans):
    """The summary with exactly these spans for its patterns, so that a view's test does not hang on a boundary."""
    times = [sum(stop - start for start, stop in own) for own in spans]
    patterns = [
        replace(pattern, spans=own, coverage=time / sum(times))
        for pattern, own, time in zip(summary.patterns, spans, times, strict=False)
    ]
    latest = replace(summary.latest, since=max(start for own in spans for start, _ in own))
    return replace(summary, patterns=patterns, other=0.0, other_spans=[], latest=latest)


def messages_of(values, source="bed-1", channel="ECG", rate=RATE, start=START, unit=None, session=None, **settings):
    """The summaries and events of one stream, in order."""
    settings = StreamSettings.model_validate(settings)
    streams = PartitionStreams(settings, Capacity(settings.limits))
    names = {"source": source, "channel": channel, "unit": unit, "session": session}
    size, outputs = round(2 * rate), []
    for first in range(0, len(values), size):
        samples = [None if np.isnan(value) else value for value in values[first : first + size].tolist()]
        chunk = Chunk(start=start + timedelta(seconds=first / rate), rate=rate, values=samples, **names)
        streams.accept(Inbound(source.encode(), chunk.to_bytes()))
        if streams.pending:
            outputs += streams.take().run()
    models = {Kind.SUMMARY: SummaryMessage, Kind.EVENT: EventMessage}
    return [models[output.kind].model_validate_json(output.value) for output in outputs if output.kind in models]


def summaries_of(values, **options):
    return [message for message in messages_of(values, **options) if isinstance(message, SummaryMessage)]


class Clock:
    def __init__(self):
        self.now = datetime(2027, 1, 2, 10, tzinfo=UTC).timestamp()

    def __call__(self):
        return self.now
