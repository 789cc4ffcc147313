"""Small summaries and events, for tests of what reads them."""

import time
from datetime import UTC, datetime, timedelta

from streamsnip.messages import EventMessage, SummaryMessage, stream_key
from streamsnip_connectors.kafka.writer import Writer

START = datetime(2896, 10, 10, tzinfo=UTC)


def summary(source="bed-1", channel="ABP", minute=1, **fields):
    """As a daemon without patterns sent it."""
    end = START + timedelta(minutes=minute)
    middle = START + (end - START) * 0.75
    shared = {"start": START, "distance": 1.0, "level": 88.0}
    content = {
        "id": f"{source}-{minute}",
        "unit": "mmHg",
        "rate": 125.0,
        "search": "exhaustive",
        "decimation": 1,
        "next_due": end + timedelta(seconds=30),
        "window": {"start": START, "end": end, "missing": 0.02},
        "snippets": [
            shared | {"coverage": 0.75, "range": 40.0, "flat": False, "values": [70, 110, None, 80]},
            shared | {"coverage": 0.25, "range": 0.0, "flat": True, "values": [88] * 4},
        ],
        "areas": [2.0, 1.0],
        "regimes": [{"snippet": 0, "start": START, "end": middle}, {"snippet": 1, "start": middle, "end": end}],
        "latest": {
            "snippet": 1,
            "flat": True,
            "level": 88.0,
            "range": 0.0,
            "typicality": {"shape": 0.01, "level": 0.5, "range": 0.25},
        },
    }
    return SummaryMessage(source=source, channel=channel, **content | fields)


def patterned(source="bed-1", channel="ABP", minute=1, **fields):
    """A pulse for 70% of the window, 5% that fits nothing, 5% in or beside a gap, and then a flat line."""
    plain = summary(source, channel, minute)

    def spans(start, end):
        return [{"start": START + timedelta(minutes=minute) * start, "end": START + timedelta(minutes=minute) * end}]

    pulse, flat = (each.model_dump(include={"start", "level", "range", "flat", "values"}) for each in plain.snippets)
    pulse |= {"name": "A", "coverage": 70 / 95, "spans": spans(0, 0.7), "differs_in": [], "snippet": 0}
    flat |= {"name": "C", "coverage": 20 / 95, "spans": spans(0.8, 1), "differs_in": ["range"]}
    latest = {"pattern": "C", "since": flat["spans"][0]["start"], "state": "changed", "values": [88, 88.1, 88, 88]}
    content = {
        "window": plain.window.model_dump() | {"opened": START},
        "patterns": [pulse | {"spread": 0.1}, flat | {"spread": 0.0}],
        "other": 5 / 95,
        "other_spans": spans(0.7, 0.75),
        "skipped": 0.03,
        "latest": plain.latest.model_dump() | latest,
    }
    return summary(source, channel, minute, **content | fields)


def event(source="bed-1", channel="ABP", minute=1, **fields):
    content = {"id": "e", "kind": "silent", "time": START + timedelta(minutes=minute), "detail": "No data has come."}
    return EventMessage(source=source, channel=channel, **content | fields)


def publish(settings, *messages, seconds_ago=0, current=False):
    """Send messages as the daemon would have: one that keeps the topic of current summaries, if `current`."""
    sent = int((time.time() - seconds_ago) * 1000)
    with Writer(settings) as writer:
        for message in messages:
            topic = settings.topics.snippets if isinstance(message, SummaryMessage) else settings.topics.events
            key, value = stream_key(message.source, message.channel), message.to_bytes()
            writer.send(topic, value, key=key, timestamp=sent)
            if current and isinstance(message, SummaryMessage):
                writer.send(settings.topics.current, value, key=key, timestamp=sent)
            elif current and message.kind in ("window_closed", "split"):
                writer.send(settings.topics.current, None, key=key, timestamp=sent)
