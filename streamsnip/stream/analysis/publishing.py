"""From results in sample indices to messages in signal time."""

import hashlib
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic_core import to_json

from streamsnip.basics.arrays import Samples
from streamsnip.messages import (
    MOST_REGIMES,
    ChangeMessage,
    EventKind,
    EventMessage,
    ExampleMessage,
    SummaryMessage,
    stream_key,
)
from streamsnip.snippets.results import Summary
from streamsnip.snippets.search.regimes import limit_regimes
from streamsnip.stream.analysis.changes import Change
from streamsnip.stream.records import Kind, Outbound
from streamsnip.stream.timeline.window_samples import WindowSamples
from streamsnip.stream.times import to_datetime


@dataclass(frozen=True)
class Publisher:
    """Makes one stream's messages."""

    source: str
    channel: str

    def summary(self, summary: Summary, names: list[str], history: WindowSamples, next_due: int, sent: int) -> Outbound:
        regimes = limit_regimes(summary.regimes, MOST_REGIMES)
        starts = {regime.start for regime in regimes}
        starts.update(start for own in (summary.other_spans, *(p.spans for p in summary.patterns)) for start, _ in own)

        def end(stop: int) -> int:  # Regimes that touch must share their boundary, whatever the jitter.
            return history.time_of(stop) if stop in starts else history.time_before(stop)

        def spans(own: list[tuple[int, int]]) -> list[dict[str, Any]]:
            return [
                {"start": to_datetime(history.time_of(start)), "end": to_datetime(end(stop))} for start, stop in own
            ]

        latest = summary.latest
        fields = {
            **self._identity(history.session, "summary", history.origin, history.rate, summary.stop),
            "unit": history.unit,
            "rate": history.rate,
            "search": summary.search,
            "decimation": summary.decimation,
            "sub_length": summary.sub_length,
            "next_due": to_datetime(next_due),
            "window": {
                "start": to_datetime(history.time_of(summary.start)),
                "end": to_datetime(end(summary.stop)),
                "missing": summary.missing,
                "opened": to_datetime(history.origin),
            },
            "patterns": [
                {**p.to_dict(), "name": name, "start": to_datetime(history.time_of(p.start)), "spans": spans(p.spans)}
                for p, name in zip(summary.patterns, names, strict=True)
            ],
            "other": summary.other,
            "other_spans": spans(summary.other_spans),
            "skipped": summary.skipped,
            "snippets": [
                {**vars(s), "start": to_datetime(history.time_of(s.start)), "values": with_nulls(s.values)}
                for s in summary.snippets
            ],
            "areas": summary.areas,
            "regimes": [
                {"snippet": r.snippet, "start": to_datetime(history.time_of(r.start)), "end": to_datetime(end(r.stop))}
                for r in regimes
            ],
            "latest": latest
            and {
                **latest.to_dict(),
                "pattern": None if latest.pattern is None else names[latest.pattern],
                "usual": None if latest.usual is None else names[latest.usual],
                "since": to_datetime(history.time_of(latest.since)),
            },
        }
        message = SummaryMessage.model_validate(fields)
        return Outbound(Kind.SUMMARY, stream_key(self.source, self.channel), message.to_bytes(), due=sent)

    def change(self, change: Change, history: WindowSamples, length: int) -> Outbound:
        def example(start: int) -> ExampleMessage:
            values = history.samples(start, start + length)
            level, extent = np.nanmean(values), np.nanmax(values) - np.nanmin(values)
            time = to_datetime(history.time_of(start))
            return ExampleMessage(start=time, level=level, range=extent, values=with_nulls(values))

        before, after = example(change.before), example(change.after)
        message = ChangeMessage(
            aspects=change.aspects, unit=history.unit, rate=history.rate, before=before, after=after
        )
        *others, last = change.aspects
        detail = f"the {', '.join(others)} and {last} changed" if others else f"the {last} changed"
        return self.event("change", history.session, history.time_of(change.onset), detail, change=message)

    def event(self, kind: EventKind, session: str | None, time: int, detail: str, **particulars: Any) -> Outbound:
        identity = self._identity(session, kind, time, detail)
        message = EventMessage(**identity, kind=kind, time=to_datetime(time), detail=detail, **particulars)
        key = stream_key(self.source, self.channel)
        return Outbound(Kind.EVENT, key, message.to_bytes(), label=kind, detail=detail)

    def _identity(self, session: str | None, *facts: object) -> dict[str, Any]:
        digest = hashlib.blake2b(to_json([self.source, self.channel, session, *facts]), digest_size=16).hexdigest()
        return {"id": digest, "source": self.source, "channel": self.channel, "session": session}


def with_nulls(values: Samples) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values.tolist()]
