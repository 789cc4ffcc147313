"""Everything that is published about one window as it grows."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from streamsnip.snippets.results import Summary
from streamsnip.stream.analysis.changes import Change, ChangeDetector, Memory
from streamsnip.stream.analysis.naming import Namer, pattern_at
from streamsnip.stream.analysis.publishing import Publisher
from streamsnip.stream.analysis.schedule import Schedule
from streamsnip.stream.analysis.sizing import sizing_for
from streamsnip.stream.faults import describe_fault
from streamsnip.stream.records import Outbound
from streamsnip.stream.settings import ChannelSettings
from streamsnip.stream.timeline.window_samples import WindowSamples

_FINGERPRINTED = {"window", "length", "sub_length", "every", "decimation", "changes"}


class Analysis:
    def __init__(self, publisher: Publisher, window: WindowSamples, settings: ChannelSettings) -> None:
        """Start from where `window` stands now."""
        self._publisher, self._window = publisher, window
        self._sizing = sizing = sizing_for(settings, window.rate)
        described = f"{settings.model_dump_json(include=_FINGERPRINTED)} {sizing.problem}"
        self._fingerprint = hashlib.blake2b(described.encode(), digest_size=6).hexdigest()
        self.schedule = None if sizing.problem else Schedule(window, sizing)
        self._detector = ChangeDetector(window, sizing) if settings.changes and not sizing.problem else None
        self._namer = Namer()
        self._told = False
        self._calm: list[Any] | None = None  # the name and the start of the present run, if it was found unchanged

    @property
    def exemplars(self) -> dict[int, bytes]:
        """The records behind the patterns' names, which are stored beside the snapshot."""
        return self._namer.records

    @property
    def cache(self) -> dict[int, bytes]:
        """Records that spare a new owner most of the search, and never change what is published."""
        return self.schedule.saved.records if self.schedule else {}

    @property
    def cold(self) -> bool:
        return self.schedule is not None and self.schedule.cold

    def advance(self, filler: bool, sent: int) -> Iterator[Outbound]:
        """Catch up with the window, which grew by an input record that was sent at `sent`."""
        window, sizing = self._window, self._sizing
        if self.schedule:
            # In the order of their samples, so that names do not depend on how the chunks were cut.
            for stop in self.schedule.falling_due(filler):
                yield from self._changes(self.schedule, stop)
                yield self._summary(self.schedule, stop, sent)
            yield from self._changes(self.schedule, window.count)
        elif sizing.problem and not self._told:
            self._told = True
            yield self._publisher.event("unusable_settings", window.session, window.end, sizing.problem)
        # Samples are kept under unusable settings too, so that mending those gives a full window at once.
        window.keep_last(sizing.size + 2 * sizing.length)

    def rest(self) -> None:
        if self.schedule:
            self.schedule.rest()
        if self._detector:
            self._detector.rest()

    def snapshot(self) -> dict[str, Any]:
        return {
            "settings": self._fingerprint,
            "schedule": self.schedule and [self.schedule.stop, self.schedule.due],
            "changes": self._detector and self._detector.memory,
            "told": self._told,
            "calm": self._calm,
        }

    def restore(self, facts: Mapping[str, Any], exemplars: Mapping[int, bytes], cache: Mapping[int, bytes]) -> None:
        """Carry on from a snapshot. Under other settings, only the names go on."""
        self._namer.restore(exemplars)
        self.cache.update(cache)
        if facts["settings"] != self._fingerprint:
            self._namer.forget_examples()
            return
        self._told, self._calm = facts["told"], facts.get("calm")
        if self.schedule:
            self.schedule.stop, self.schedule.due = facts["schedule"]
        if self._detector:
            # Version 1 has the segment at which each aspect last changed.
            onset, restlessness = facts.get("changes") or (max(facts.get("since", {}).values(), default=0) - 1, 0)
            self._detector.memory = Memory(int(onset), float(restlessness))

    def _changes(self, schedule: Schedule, up_to: int) -> Iterator[Outbound]:
        window, detector = self._window, self._detector
        try:
            while detector and detector.stop + self._sizing.length <= up_to:
                if change := detector.judge_next():
                    yield from self._change(change, schedule.summarise(detector.stop, snippets=False))
        except Exception as error:
            self._detector = None
            detail = f"change events are off for this window after {describe_fault(error)}"
            yield self._publisher.event("fault", window.session, window.end, detail)

    def _change(self, change: Change, summary: Summary) -> Iterator[Outbound]:
        names, length = self._namer.names(summary.patterns), summary.length
        held = [pattern_at(summary.patterns, start + length // 2) for start in (change.before, change.after)]
        if held[0] == held[1] and change.size <= 1 and change.aspects == ["shape"]:
            return  # By every measure it is one pattern, as when a heart rate wanders.
        yield self._publisher.change(change, [None if at is None else names[at] for at in held], self._window, length)

    def _summary(self, schedule: Schedule, stop: int, sent: int) -> Outbound:
        window = self._window
        try:
            next_due = max(schedule.due, window.time_before(stop + self._sizing.length))
            summary = schedule.summarise(stop)
            names = self._namer.names(summary.patterns)
            return self._publisher.summary(self._still_calm(summary, names), names, window, next_due, sent)
        except Exception as error:
            detail = f"a summary was skipped, and the window kept, after {describe_fault(error)}"
            return self._publisher.event("fault", window.session, window.time_before(stop), detail)

    def _still_calm(self, summary: Summary, names: list[str]) -> Summary:
        """A recovery stays a recovery when the calm before the episode leaves the window."""
        if not (latest := summary.latest):
            return summary
        name, calm = None if latest.pattern is None else names[latest.pattern], self._calm
        if calm and calm[0] == name and abs(calm[1] - latest.since) <= 2 * summary.length:
            latest = replace(latest, state="unchanged", usual=latest.pattern)
        self._calm = [name, latest.since] if latest.state == "unchanged" else None
        return replace(summary, latest=latest)
