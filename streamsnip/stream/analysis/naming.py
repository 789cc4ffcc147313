"""Lasting names for a window's patterns.

A pattern takes the name of the one that held the same times in the summary before. Failing that, it takes the name of
a former pattern that it is by the rule, and else a new one. A name is never used for two things in one window.
"""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from pydantic import TypeAdapter

from streamsnip.basics.letters import letters
from streamsnip.snippets.patterns.likeness import unlikeness
from streamsnip.snippets.results import Pattern, Span
from streamsnip.stream.analysis.thinning import thinned
from streamsnip.stream.state import Count, pack, unpack

MOST_REMEMBERED = 40
_LEDGER = 2**40  # its record's number, above any name's
_PROBES = 12
_LONGEST_EXEMPLAR = 512

_Ledger = tuple[Count, list[Count], list[tuple[Count, float, list[Count]]]]
_read_ledger = TypeAdapter(_Ledger).validate_python
_read_facts = TypeAdapter(tuple[Count, float, float, bool, float]).validate_python


@dataclass(frozen=True)
class _Exemplar:
    """The last example of a name."""

    values: np.ndarray
    start: int
    level: float
    range: float
    flat: bool
    spread: float

    @classmethod
    def read(cls, stored: bytes) -> _Exemplar:
        facts, samples = unpack(stored)
        return cls(np.frombuffer(samples, "<f8"), *_read_facts(facts))


class Namer:
    """All that it knows is in `records`, which are stored with the stream: an exemplar for each name, and a ledger.

    The ledger has the count of names given, those remembered (the last seen last), and for each name in use its share
    and some samples' indices, spread evenly over its time.
    """

    def __init__(self) -> None:
        self.records: dict[int, bytes] = {}

    def restore(self, records: Mapping[int, bytes]) -> None:
        """Raises ValueError or TypeError if the records are damaged."""
        self.records = dict(records)
        self._ledger()
        for number in records.keys() - {_LEDGER}:
            _Exemplar.read(records[number])

    def _ledger(self) -> _Ledger:
        return _read_ledger(unpack(self.records[_LEDGER])[0]) if _LEDGER in self.records else (0, [], [])

    def forget_examples(self) -> None:
        """For when the snippet length has changed."""
        self.records = {number: stored for number, stored in self.records.items() if number == _LEDGER}

    def names(self, patterns: list[Pattern]) -> list[str]:
        count, remembered, in_use = self._ledger()
        numbers = _by_time(patterns, in_use)
        unnamed = [index for index in range(len(patterns)) if index not in numbers]
        former = [number for number in remembered if number in self.records and number not in numbers.values()]
        if unnamed and former:
            table = unlikeness(
                [patterns[index] for index in unnamed], [_Exemplar.read(self.records[n]) for n in former]
            )
            _pair_off(numbers, [(table[r, c], unnamed[r], former[c]) for r, c in np.argwhere(table <= 1)])
        for index, pattern in enumerate(patterns):
            if index not in numbers:
                numbers[index], count = count, count + 1
            self._remember(numbers[index], pattern)

        ordered = [numbers[index] for index in range(len(patterns))]
        remembered = [number for number in remembered if number not in ordered] + ordered
        for number in remembered[:-MOST_REMEMBERED]:
            self.records.pop(number, None)
        in_use = [(number, each.coverage, _probes(each.spans)) for number, each in zip(ordered, patterns, strict=True)]
        self.records[_LEDGER] = pack([count, remembered[-MOST_REMEMBERED:], in_use])
        return [letters(number) for number in ordered]

    def _remember(self, number: int, pattern: Pattern) -> None:
        if number not in self.records or _Exemplar.read(self.records[number]).start != pattern.start:
            values = thinned(pattern.values, -(-len(pattern.values) // _LONGEST_EXEMPLAR))
            facts = [pattern.start, pattern.level, pattern.range, pattern.flat, pattern.spread]
            self.records[number] = pack(facts, values.astype("<f8").tobytes())


def pattern_at(patterns: list[Pattern], sample: int) -> int | None:
    for index, pattern in enumerate(patterns):
        place = bisect_right(pattern.spans, (sample, np.inf)) - 1
        if place >= 0 and sample < pattern.spans[place][1]:
            return index
    return None


def _by_time(patterns: list[Pattern], in_use: list[tuple[int, float, list[int]]]) -> dict[int, int]:
    """The names of those that hold a fair part of an old pattern's time."""
    offers = []
    for number, share, probes in in_use:
        held = [index for probe in probes if (index := pattern_at(patterns, probe)) is not None]
        for index in set(held):
            part = held.count(index) / len(held)
            if 3 * part >= 1:
                offers.append((-share * part, index, number))
    numbers: dict[int, int] = {}
    _pair_off(numbers, offers)
    return numbers


def _pair_off(numbers: dict[int, int], offers: list[tuple[float, int, int]]) -> None:
    """Each offer is a cost, a pattern and a name. The cheapest are taken first."""
    for _, index, number in sorted(offers):
        if index not in numbers and number not in numbers.values():
            numbers[index] = number


def _probes(spans: list[Span]) -> list[int]:
    starts, stops = np.array(spans).T
    ends = np.cumsum(stops - starts)
    places = (2 * np.arange(_PROBES) + 1) * ends[-1] // (2 * _PROBES)
    within = np.searchsorted(ends, places, side="right")
    return (stops[within] - (ends[within] - places)).tolist()
