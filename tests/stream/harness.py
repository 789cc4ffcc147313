"""Feeding `PartitionStreams` by hand, with a dict for a compacted changelog."""

import json
from datetime import UTC, datetime, timedelta

import numpy as np

from streamsnip.messages import EventMessage, SummaryMessage
from streamsnip.stream.decoding import decode_chunk
from streamsnip.stream.partition.capacity import Capacity
from streamsnip.stream.partition.partition import PartitionStreams
from streamsnip.stream.records import Inbound, Kind
from streamsnip.stream.settings import StreamSettings

T0 = datetime(2896, 10, 10, 0, 31, tzinfo=UTC)
RATE = 25
SMALL = {"window": "2m", "length": "2s", "every": "10s", "k": 2}
DEFAULTS = {}
YEAR = 365 * 86400


def at(seconds):
    return T0 + timedelta(seconds=seconds)


def signal(seconds, rate=RATE, seed=0):
    """A sine that turns into a sawtooth at two thirds, with noise."""
    time = np.arange(round(seconds * rate)) / rate
    wave = np.where(time < seconds * 2 / 3, np.sin(2 * np.pi * 1.1 * time), 2 * (1.3 * time % 1) - 1)
    return np.round(80 + 20 * wave + np.random.default_rng(seed).normal(0, 1, len(time)), 2)


def chunk(start, values, rate=RATE, **fields):
    values = [None if np.isnan(value) else value for value in np.asarray(values, float).tolist()]
    return {
        "source": "bed-1",
        "channel": "ABP",
        "start": at(start).isoformat(),
        "rate": rate,
        "values": values,
        **fields,
    }


def chunks(values, size=RATE, rate=RATE, start=0, clock=lambda seconds: seconds, **fields):
    return [chunk(start + clock(i / rate), values[i : i + size], rate, **fields) for i in range(0, len(values), size)]


def encoded(message):
    return json.dumps(message).encode() if isinstance(message, dict) else message


class Harness:
    def __init__(self, decoder=decode_chunk, base=SMALL, **settings):
        self.options = base
        self.decoder = decoder
        self.changelog = {}
        self.current = {}
        self.outputs = []
        self.state_written = []
        self.offset = 0
        self.restart(**settings)

    def restart(self, **settings):
        self.options = {**self.options, **settings}
        self.settings = StreamSettings(**self.options)
        self.capacity = Capacity(self.settings.limits)
        self.streams = PartitionStreams(self.settings, self.capacity, self.decoder)
        self.streams.restore(sorted(self.changelog.items(), reverse=True))
        return self

    def accept(self, message, sent=0, key=b"bed-1"):
        self.streams.accept(Inbound(key, encoded(message), "chunks", 3, self.offset, round(sent * 1000)))
        self.offset += 1

    def feed(self, messages, sent=0):
        for message in messages:
            self.accept(message, sent)
        return self.commit()

    def commit(self):
        for output in self.streams.take().run():
            if not output.kind.compacted:
                self.outputs.append(output)
                continue
            if output.kind is Kind.STATE:
                self.state_written.append(output)
            topic = self.changelog if output.kind is Kind.STATE else self.current
            topic[output.key] = output.value
            if output.value is None:
                del topic[output.key]
        return self

    def tick(self, *times):
        for now in times:
            self.streams.tick(now)
            self.commit()
        return self

    def finish(self):
        self.streams.finish()
        return self.commit()

    @property
    def summaries(self):
        return [SummaryMessage.model_validate_json(o.value) for o in self.outputs if o.kind is Kind.SUMMARY]

    @property
    def dead_letters(self):
        return [output for output in self.outputs if output.kind is Kind.DEAD_LETTER]

    @property
    def causes(self):
        return [letter.label for letter in self.dead_letters]

    def events(self, *kinds):
        """Those of the given kinds, or else all but changes."""
        events = [EventMessage.model_validate_json(o.value) for o in self.outputs if o.kind is Kind.EVENT]
        return [event for event in events if (event.kind in kinds if kinds else event.kind != "change")]

    @property
    def closings(self):
        return [event.reason for event in self.events("window_closed")]


def run(messages, **settings):
    return Harness(**settings).feed(messages).finish()


def timeless(summary):
    """What a summary says apart from when."""
    return [(s.values, s.coverage, s.distance) for s in summary.snippets], summary.areas, summary.window.missing
