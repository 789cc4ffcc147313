"""Everything that is published about one window as it grows."""

import hashlib
from collections.abc import Iterator, Mapping
from typing import Any

from streamsnip.stream.analysis.changes import ChangeDetector
from streamsnip.stream.analysis.naming import name_patterns
from streamsnip.stream.analysis.publishing import Publisher
from streamsnip.stream.analysis.sizing import plan_for
from streamsnip.stream.analysis.summariser import Summariser
from streamsnip.stream.faults import describe_fault
from streamsnip.stream.records import Outbound
from streamsnip.stream.settings import ChannelSettings
from streamsnip.stream.timeline.window_samples import WindowSamples

_SHAPING = {"window", "length", "sub_length", "every", "decimation", "changes"}


class Analysis:
    def __init__(self, publisher: Publisher, history: WindowSamples, settings: ChannelSettings) -> None:
        """Start from where `history` stands now."""
        self.history = history
        self._publisher = publisher
        self._plan = plan = plan_for(settings, history.rate)
        shaping = f"{settings.model_dump_json(include=_SHAPING)} {plan.problem}"
        self._fingerprint = hashlib.blake2b(shaping.encode(), digest_size=6).hexdigest()
        self._summariser = None if plan.problem else Summariser(history, plan)
        self._detector = ChangeDetector(history, plan) if settings.changes and not plan.problem else None
        self._told = False
        self.exemplars: dict[int, bytes] = {}
        """The examples behind the patterns' names, by the names' numbers. They are stored beside the snapshot."""

    @property
    def cold(self) -> bool:
        return self._summariser is not None and self._summariser.cold

    def advance(self, filler: bool, sent: int) -> Iterator[Outbound]:
        """Catch up with the history, which grew by an input record that was sent at `sent`."""
        history, plan = self.history, self._plan
        if self._detector:
            yield from self._changes(self._detector)
        if self._summariser:
            for stop in self._summariser.falling_due(filler):
                yield self._summary(self._summariser, stop, sent)
        elif plan.problem and not self._told:
            self._told = True
            yield self._publisher.event("unusable_settings", history.session, history.end, plan.problem)
        # Samples are kept under unusable settings too, so that mending those gives a full window at once.
        history.keep_last(plan.size + 2 * plan.length)

    def rest(self) -> None:
        if self._summariser:
            self._summariser.rest()
        if self._detector:
            self._detector.rest()

    def snapshot(self) -> dict[str, Any]:
        schedule = self._summariser and [self._summariser.stop, self._summariser.due]
        since = self._detector.since if self._detector else {}
        return {"settings": self._fingerprint, "schedule": schedule, "since": since, "told": self._told}

    def restore(self, facts: Mapping[str, Any], exemplars: Mapping[int, bytes] | None = None) -> None:
        """Carry on from a snapshot, unless it was taken under other settings."""
        if facts["settings"] == self._fingerprint:
            self._told = facts["told"]
            self.exemplars.update(exemplars or {})
            if self._summariser:
                self._summariser.stop, self._summariser.due = facts["schedule"]
            if self._detector:
                self._detector.since.update(facts["since"])

    def _changes(self, detector: ChangeDetector) -> Iterator[Outbound]:
        history = self.history
        try:
            for change in detector.advance():
                yield self._publisher.change(change, history, self._plan.length)
        except Exception as error:
            self._detector = None
            detail = f"change events are off for this window after {describe_fault(error)}"
            yield self._publisher.event("fault", history.session, history.end, detail)

    def _summary(self, summariser: Summariser, stop: int, sent: int) -> Outbound:
        history = self.history
        try:
            next_due = max(summariser.due, history.time_before(stop + self._plan.length))
            summary = summariser.summarise(stop)
            names = name_patterns(summary.patterns, self.exemplars)
            return self._publisher.summary(summary, names, history, next_due, sent)
        except Exception as error:
            detail = f"a summary was skipped, and the window kept, after {describe_fault(error)}"
            return self._publisher.event("fault", history.session, history.time_before(stop), detail)
