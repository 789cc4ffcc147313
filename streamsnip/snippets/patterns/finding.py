"""From the stretches that each example took to a summary's patterns."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from streamsnip.snippets.inputs.series import Series
from streamsnip.snippets.kernels.shape_kernel import CELLS, GRAIN
from streamsnip.snippets.patterns.fitting import ChannelFit, fit_of
from streamsnip.snippets.patterns.likeness import differences
from streamsnip.snippets.patterns.measures import at_share
from streamsnip.snippets.patterns.picking import OTHER, depths, paint
from streamsnip.snippets.patterns.rule import LASTING_MARGIN
from streamsnip.snippets.patterns.stretches import Stretches
from streamsnip.snippets.results import ASPECTS, Aspect, Pattern, PatternLook, Span, Summary
from streamsnip.snippets.search.runner import Runner

_RARE = 0.1
_NEARLY_ALL = 0.9


def spans_by_owner(series: Series, stretches: Stretches, owners: np.ndarray, first: int) -> dict[int, list[Span]]:
    """A stretch speaks for its middle, and the runs at the ends of a span reach out to them."""
    firsts = np.union1d(np.flatnonzero(owners[1:] != owners[:-1]) + 1, stretches.firsts)
    starts = (stretches.cells[firsts] + CELLS // 2) * series.geometry.length // CELLS
    runs = series.in_native(series.runs_from(starts, np.searchsorted(firsts, stretches.firsts)), first)
    spans: dict[int, list[Span]] = {}
    for owner, (start, stop) in zip(owners[firsts].tolist(), runs.tolist(), strict=True):
        if stop > start:
            own = spans.setdefault(owner, [])
            own.append((own.pop()[0] if own and own[-1][1] == start else start, stop))
    return spans


class PatternFinder:
    """The patterns of a series whose first sample has the index `start`. It has `stretches` for each channel."""

    def __init__(self, series: Series, start: int, stretches: Sequence[Stretches], runner: Runner) -> None:
        self._series, self._start, self._stretches = series, start, stretches[0]
        self._spans: dict[int, list[Span]] = {}
        if len(series.spans):
            self._fit = fit_of(series, stretches, runner)
            self._painting = paint(self._fit)
            self._spans = spans_by_owner(series, stretches[0], self._painting.owners, start)
        held = {owner: sum(stop - start for start, stop in own) for owner, own in self._spans.items()}
        self._shares = {owner: count / sum(held.values()) for owner, count in held.items()}
        self._order = sorted(held.keys() - {OTHER}, key=lambda owner: (-held[owner], owner))

    @property
    def coverages(self) -> list[float]:
        return [self._shares[owner] for owner in self._order]

    def pattern_of(self, segment: int) -> int | None:
        """The place among the patterns of the one that holds a complete segment's middle."""
        owner = self._painting.owners[self._stretch_of(segment)]
        return self._order.index(owner) if owner in self._order else None

    def added_to(self, summary: Summary) -> Summary:
        """`summary` with the patterns. Where one of its snippets is typical of a pattern, that is the example."""
        snippets = [self._stretch_of((each.start - self._start) // summary.length) for each in summary.snippets]
        patterns = [self._pattern(owner, snippets) for owner in self._order]
        if len(patterns) > 1 and self._series.name is None:
            aspects = differences(patterns[1:], patterns[0])
            patterns[1:] = [replace(each, differs_in=own) for each, own in zip(patterns[1:], aspects, strict=True)]
        other, other_spans = self._shares.get(OTHER, 0.0), self._spans.get(OTHER, [])
        return replace(summary, patterns=patterns, other=other, other_spans=other_spans, skipped=self._series.skipped())

    def _stretch_of(self, segment: int) -> int:
        return int(np.searchsorted(self._stretches.cells, segment * CELLS))

    def _pattern(self, owner: int, snippets: list[int]) -> Pattern:
        owners = self._painting.owners
        members = np.flatnonzero(owners == owner)
        depth = depths(owners == owner)[members]
        core = members[depth == depth.max()]  # those that lie most wholly within the pattern
        shown = self._example(owner, members, core, snippets)
        start, example = self._start_of(shown), self._painting.examples[owner]
        elsewhere = members[np.abs(members - example) >= CELLS]

        def look(channel: Series, fit: ChannelFit, aspects: tuple[Aspect, ...]) -> PatternLook:
            stretches = fit.stretches
            grains = stretches.shapes([example])[0][elsewhere] if len(elsewhere) else stretches.own[members]
            return PatternLook(
                values=channel.excerpt(start),
                level=at_share(stretches.means[core], 0.5),
                range=at_share(stretches.extents[core], 0.5),
                flat=not channel.slow and at_share(fit.traits.flatness[members], 0.5) == 1,
                differs_in=aspects,
                spread=0.0 if channel.slow else round(GRAIN * at_share(grains, 0.5), 3),
            )

        differing = self._differing(owner, core)
        aspects = tuple(each for each in ASPECTS if any(each in own for own in differing))
        looks = list(map(look, self._series.channels, self._fit.channels, differing, strict=True))
        return Pattern(
            start=self._start + start,
            coverage=self._shares[owner],
            spans=self._spans[owner],
            snippet=snippets.index(shown) if shown in snippets else None,
            channels=self._series.by_name(looks),
            **vars(replace(looks[0], differs_in=aspects)),
        )

    def _differing(self, owner: int, core: np.ndarray) -> list[tuple[Aspect, ...]]:
        """For each named channel, where a pattern fits the commonest's example worse than nearly all of that does."""
        commonest = self._order[0]
        if owner == commonest or self._series.name is None:
            return [()] * len(self._fit.channels)
        example, usual = self._painting.examples[commonest], np.flatnonzero(self._painting.owners == commonest)
        excess = np.array(
            [
                np.median(fit.terms(example, core), axis=1)
                - np.quantile(fit.terms(example, usual), _NEARLY_ALL, axis=1)
                for fit in self._fit.channels
            ]
        )
        return [tuple(compress(ASPECTS, row)) for row in excess >= min(LASTING_MARGIN, excess.max())]

    def _example(self, owner: int, members: np.ndarray, core: np.ndarray, snippets: list[int]) -> int:
        picked, fits = self._painting.examples[owner], self._painting.fits
        typical = at_share(fits[members], 0.5)
        for snippet in snippets:
            if snippet in core and fits[snippet] <= typical:
                return snippet
        # A rare pattern's newest run is what a reader asks about, and it stays in the window longest.
        if self._shares[owner] < _RARE:
            run = members[np.flatnonzero(np.diff(members, prepend=-2) > 1)[-1] :]
            run = run[min(CELLS // 2, (len(run) - 1) // 2) :][: max(1, len(run) - CELLS)]
            if picked not in run and fits[best := int(run[np.argmin(fits[run])])] <= typical:
                return best
        return picked if picked in core else int(core[np.argmin(fits[core])])

    def _start_of(self, stretch: int) -> int:
        series, stretches, length = self._series, self._stretches, self._series.geometry.length
        first, stop = series.spans[np.searchsorted(stretches.firsts, stretch, side="right") - 1]
        return int(np.clip(stretches.cells[stretch] * length // CELLS, first, stop - length)) * series.decimation
