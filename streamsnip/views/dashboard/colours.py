"""Keeps a pattern's colour from one summary to the next, though its rank and even its snippet change.

Consecutive windows overlap, so a pattern is first known by the times that it holds: as little of the regime bar as
possible is recoloured. A pattern that has been away is known by its shape.
"""

import math
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from streamsnip.messages import SummaryMessage
from streamsnip.snippets.patterns.families import Pattern, patterns_of
from streamsnip.snippets.patterns.likeness import Example, alike, distances
from streamsnip.views.common.palette import COLOURS_ON_DARK

_MOMENTS = 256
_LONGEST_REST = 120
# A correlation of 0.4. Beyond it, a snippet that takes over another's times has displaced it, not succeeded it.
_UNRELATED = math.sqrt(1 - 0.4)


@dataclass(frozen=True)
class _Wearer:
    """The pattern that last wore a colour."""

    example: Example
    start: datetime
    regimes: np.ndarray
    """The start and end of each, in turn."""
    worn: int = 0
    """In how many summaries."""
    away: int = 0
    """For how many summaries."""

    @classmethod
    def of(cls, summary: SummaryMessage, pattern: Pattern) -> "_Wearer":
        snippet = summary.snippets[pattern.leader]
        values = np.array(snippet.values, dtype=np.float64)
        sub_length = summary.sub_length or math.ceil(len(values) / 2)
        regimes = [regime for regime in summary.regimes if regime.snippet in pattern.members]
        bounds = np.array([time.timestamp() for regime in regimes for time in (regime.start, regime.end)])
        return cls(Example.of(values, snippet.distance, sub_length, summary.decimation), snippet.start, bounds)

    def holds(self, times: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.regimes, times, "right") % 2 == 1


@dataclass(frozen=True)
class Colours:
    slots: tuple[int, ...] = ()
    """For each pattern of the newest summary, its place in the palette."""
    wearers: tuple[_Wearer, ...] = ()
    """By slot, for each that has been used."""
    end: float = -math.inf

    def after(self, summary: SummaryMessage) -> "Colours":
        patterns = patterns_of(summary.snippets)
        arrivals = [_Wearer.of(summary, pattern) for pattern in patterns]
        kept = self._kept(arrivals, summary.window.start.timestamp())
        free = iter([slot for slot in self._by_readiness(len(arrivals)) if slot not in kept.values()])
        commonest_first = sorted(range(len(patterns)), key=lambda index: -patterns[index].coverage)
        given = {index: kept[index] if index in kept else next(free) for index in commonest_first}
        slots = tuple(given[index] for index in range(len(patterns)))
        wearers = {slot: replace(wearer, away=wearer.away + 1) for slot, wearer in enumerate(self.wearers)}
        for index, (slot, arrival) in enumerate(zip(slots, arrivals, strict=True)):
            wearers[slot] = replace(arrival, worn=1 + (self.wearers[slot].worn if index in kept else 0))
        return Colours(slots, tuple(wearers[slot] for slot in sorted(wearers)), summary.window.end.timestamp())

    def _by_readiness(self, needed: int) -> list[int]:
        """The slots for new patterns. The first colours differ most, but each rests for as long as it was worn."""

        def rest_left(slot: int) -> int:
            wearer = self.wearers[slot] if slot < len(self.wearers) else None
            return max(0, min(wearer.worn, _LONGEST_REST) - wearer.away) if wearer else 0

        return sorted(range(max(len(COLOURS_ON_DARK), len(self.wearers), needed)), key=rest_left)

    def _kept(self, arrivals: list[_Wearer], start: float) -> dict[int, int]:
        """The slot of each arrival that has been seen before."""
        if [new.start for new in arrivals] == [self.wearers[slot].start for slot in self.slots]:
            return dict(enumerate(self.slots))
        kept: dict[int, int] = {}
        for index, slot in self._matches(arrivals, start) if arrivals and self.wearers else []:
            if index not in kept and slot not in kept.values():
                kept[index] = slot
        return kept

    def _matches(self, arrivals: list[_Wearer], start: float) -> list[tuple[int, int]]:
        """Arrivals and slots that could go together, the best first."""
        news, olds = [new.example for new in arrivals], [old.example for old in self.wearers]
        apart = distances(news, olds)
        same, related = alike(apart, news, olds), alike(apart, news, olds, strict=False) | (apart < _UNRELATED)
        times = np.linspace(start, max(start, self.end), _MOMENTS, endpoint=False)
        ranked = []
        for index, new in enumerate(arrivals):
            for slot, old in enumerate(self.wearers):
                now, before = new.holds(times), old.holds(times) & (old.away == 0)
                shared = np.count_nonzero(now & before)
                succeeds = related[index, slot] and 2 * shared > min(now.sum(), before.sum())
                if same[index, slot] or succeeds:
                    # In a merger the familiar or first colour survives; in a split, the old snippet tends to keep it.
                    weight = shared * old.worn * (3 if new.start == old.start else 1) * (1 if slot else 4)
                    ranked.append((-weight, apart[index, slot], index, slot))
        return [(index, slot) for *_, index, slot in sorted(ranked)]
