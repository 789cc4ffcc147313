"""From results in sample indices to messages in signal time."""

import hashlib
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
from streamsnip.snippets.results import Latest, Pattern, Summary
from streamsnip.snippets.search.regimes import limit_regimes
from streamsnip.stream.analysis.changes import Change
from streamsnip.stream.analysis.thinning import thinned, with_fewer_spans
from streamsnip.stream.records import Kind, Outbound
from streamsnip.stream.timeline.window_samples import WindowSamples
from streamsnip.stream.times import to_datetime

LARGEST_SUMMARY = 1_000_000  # bytes; Kafka's default limit is a little more
_SAMPLES_A_SPAN = 4  # that take as many bytes


@dataclass(frozen=True)
class Publisher:
    """Makes one stream's messages."""

    source: str
    channel: str

    def summary(self, summary: Summary, names: list[str], window: WindowSamples, next_due: int, sent: int) -> Outbound:
        """The snippets always fit in a message. Where the patterns do not, they give up detail."""
        step, most_spans = 1, sum(len(pattern.spans) for pattern in summary.patterns) + len(summary.other_spans)
        while len(value := self._summary(summary, names, window, next_due, step).to_bytes()) > LARGEST_SUMMARY:
            if most_spans * _SAMPLES_A_SPAN > (len(names) + 1) * summary.length // step:
                summary = with_fewer_spans(summary, most_spans := most_spans // 2)
            elif step < summary.length:
                step *= 2
            else:
                break
        return Outbound(Kind.SUMMARY, stream_key(self.source, self.channel), value, due=sent)

    def _summary(
        self, summary: Summary, names: list[str], window: WindowSamples, next_due: int, step: int
    ) -> SummaryMessage:
        regimes = limit_regimes(summary.regimes, MOST_REGIMES)
        starts = {regime.start for regime in regimes}
        starts.update(start for own in (summary.other_spans, *(p.spans for p in summary.patterns)) for start, _ in own)

        def end(stop: int) -> int:  # Regimes that touch must share their boundary, whatever the jitter.
            return window.time_of(stop) if stop in starts else window.time_before(stop)

        def spans(own: list[tuple[int, int]]) -> list[dict[str, Any]]:
            return [{"start": to_datetime(window.time_of(start)), "end": to_datetime(end(stop))} for start, stop in own]

        def shown(result: Pattern | Latest) -> dict[str, Any]:
            return {**vars(result), "step": step, "values": with_nulls(thinned(np.asarray(result.values), step))}

        latest = summary.latest
        fields = {
            **self._identity(window.session, "summary", window.origin, window.rate, summary.stop),
            "unit": window.unit,
            "rate": window.rate,
            "search": summary.search,
            "decimation": summary.decimation,
            "sub_length": summary.sub_length,
            "next_due": to_datetime(next_due),
            "window": {
                "start": to_datetime(window.time_of(summary.start)),
                "end": to_datetime(end(summary.stop)),
                "missing": summary.missing,
                "opened": to_datetime(window.origin),
            },
            "patterns": [
                {**shown(p), "name": name, "start": to_datetime(window.time_of(p.start)), "spans": spans(p.spans)}
                for p, name in zip(summary.patterns, names, strict=True)
            ],
            "other": summary.other,
            "other_spans": spans(summary.other_spans),
            "skipped": summary.skipped,
            "snippets": [
                {**vars(s), "start": to_datetime(window.time_of(s.start)), "values": with_nulls(s.values)}
                for s in summary.snippets
            ],
            "areas": summary.areas,
            "regimes": [
                {"snippet": r.snippet, "start": to_datetime(window.time_of(r.start)), "end": to_datetime(end(r.stop))}
                for r in regimes
            ],
            "latest": latest
            and {
                **shown(latest),
                "typicality": vars(latest.typicality),
                "pattern": None if latest.pattern is None else names[latest.pattern],
                "usual": None if latest.usual is None else names[latest.usual],
                "since": to_datetime(window.time_of(latest.since)),
            },
        }
        return SummaryMessage.model_validate(fields)

    def change(self, change: Change, names: list[str | None], window: WindowSamples, length: int) -> Outbound:
        def example(start: int, name: str | None) -> ExampleMessage:
            values = window.samples(start, start + length)
            level, extent = np.nanmean(values), np.nanmax(values) - np.nanmin(values)
            time = to_datetime(window.time_of(start))
            return ExampleMessage(start=time, pattern=name, level=level, range=extent, values=with_nulls(values))

        before, after = example(change.before, names[0]), example(change.after, names[1])
        message = ChangeMessage(
            aspects=change.aspects, size=change.size, unit=window.unit, rate=window.rate, before=before, after=after
        )
        *others, last = change.aspects
        detail = f"the {', '.join(others)} and {last} changed" if others else f"the {last} changed"
        return self.event("change", window.session, window.time_of(change.onset), detail, change=message)

    def event(self, kind: EventKind, session: str | None, time: int, detail: str, **particulars: Any) -> Outbound:
        identity = self._identity(session, kind, time, detail)
        message = EventMessage(**identity, kind=kind, time=to_datetime(time), detail=detail, **particulars)
        key = stream_key(self.source, self.channel)
        return Outbound(Kind.EVENT, key, message.to_bytes(), label=kind, detail=detail)

    def _identity(self, session: str | None, *facts: object) -> dict[str, Any]:
        digest = hashlib.blake2b(to_json([self.source, self.channel, session, *facts]), digest_size=16).hexdigest()
        return {"id": digest, "source": self.source, "channel": self.channel, "session": session}


def with_nulls(values: Samples) -> list[float | None]:
    listed: list[float | None] = values.tolist()
    for index in np.isnan(values).nonzero()[0].tolist():
        listed[index] = None
    return listed
