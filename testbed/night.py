"""The summaries and events of a long stay whose truth is known, made without analysing any signal."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache

from streamsnip.basics.letters import letters
from streamsnip.messages import EventMessage, SummaryMessage, stream_key
from streamsnip_connectors.kafka.writer import Writer
from testbed.summaries import wave

HOUR = 3600
LEVELS = {"sine": 90.0, "saw": 60.0, "spikes": 140.0, "quiet": 5.0}
_EPOCH = datetime.fromtimestamp(0, UTC)


def moment(seconds):
    return _EPOCH + timedelta(seconds=seconds)


@cache
def _example(shape, rate):
    return (LEVELS[shape] + 20 * wave(shape, 4, rate)).round(2).tolist()


@dataclass
class Stay:
    """One window. `runs` are (shape, seconds) in order; the shape "other" fits no pattern, and None is a gap."""

    opened: float
    runs: list
    session: str | None = "a"
    source: str = "bed-4"
    channel: str = "ABP"
    window: int = HOUR
    every: int = 30
    rate: float = 25.0

    @property
    def end(self):
        return self.opened + sum(seconds for _, seconds in self.runs)

    def spans(self, shape, start=-float("inf"), end=float("inf")):
        """When the shape held, between `start` and `end`."""
        found, at = [], self.opened
        for held, seconds in self.runs:
            if held == shape and max(at, start) < min(at + seconds, end):
                found.append((max(at, start), min(at + seconds, end)))
            at += seconds
        return found

    def summaries(self):
        """None falls due within a gap."""
        dues = (self.opened + due for due in range(self.every, round(self.end - self.opened) + 1, self.every))
        return (self.summary(due) for due in dues if not self.spans(None, due - 1, due))

    def summary(self, end):
        start = max(self.opened, end - self.window)

        def held(shape):
            return sum(last - first for first, last in self.spans(shape, start, end))

        def spans(shape):
            return [{"start": moment(first), "end": moment(last)} for first, last in self.spans(shape, start, end)]

        names = {shape: letters(n) for n, shape in enumerate(dict.fromkeys(s for s, _ in self.runs if s in LEVELS))}
        analysed = end - start - held(None)
        patterns = [
            {
                "name": names[shape],
                "start": spans(shape)[0]["start"],
                "coverage": held(shape) / analysed,
                "spans": spans(shape),
                "level": LEVELS[shape],
                "range": 1.0 if shape == "quiet" else 40.0,
                "flat": shape == "quiet",
                "differs_in": ["level"] if rank else [],
                "spread": 0.05,
                "values": _example(shape, self.rate),
            }
            for rank, shape in enumerate(sorted(filter(held, names), key=held, reverse=True))
        ]
        window = {"start": moment(start), "end": moment(end), "opened": moment(self.opened)}
        return SummaryMessage(
            **self._identity(end),
            unit="mmHg",
            rate=self.rate,
            search="screened",
            decimation=1,
            next_due=moment(end + self.every),
            window=window | {"missing": held(None) / (end - start)},
            patterns=patterns,
            other=held("other") / analysed,
            other_spans=spans("other"),
            snippets=[],
            areas=[],
            regimes=[],
        )

    def event(self, kind, time=None, **particulars):
        time = self.end if time is None else time
        return EventMessage(**self._identity(kind, time), kind=kind, time=moment(time), detail=kind, **particulars)

    def change(self, time, before, after):
        """Each side is a pattern's name and a shape."""
        before, after = (
            {"start": moment(at), "pattern": name, "level": 1, "range": 1, "values": _example(shape, self.rate)}
            for at, (name, shape) in ((time - 4, before), (time, after))
        )
        return self.event(
            "change", time, change={"aspects": ["shape"], "rate": self.rate, "before": before, "after": after}
        )

    def live(self):
        """Its summaries as (send time, message), from a daemon that keeps up with the clock."""
        return [(summary.window.end.timestamp() + 1, summary) for summary in self.summaries()]

    def _identity(self, *facts):
        identity = {"source": self.source, "channel": self.channel, "session": self.session}
        return identity | {"id": str([*identity.values(), *facts])}


def send_all(settings, sendings):
    """Publish (send time, message) pairs as the daemon would have, with the current topic already compacted."""
    topics, current = settings.topics, {}
    with Writer(settings) as writer:
        for sent_at, message in sorted(sendings, key=lambda sending: sending[0]):
            key, value, stamp = stream_key(message.source, message.channel), message.to_bytes(), round(sent_at * 1000)
            is_summary = isinstance(message, SummaryMessage)
            writer.send(topics.snippets if is_summary else topics.events, value, key=key, timestamp=stamp)
            if is_summary or message.kind in ("window_closed", "split"):
                current[key] = value if is_summary else None, stamp
        for key, (value, stamp) in current.items():
            writer.send(topics.current, value, key=key, timestamp=stamp)
