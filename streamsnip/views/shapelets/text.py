"""Shapelet results in words, for terminals and for the pages."""

import math
from typing import TYPE_CHECKING

from streamsnip.shapelets.results import ClassSummary, HeldOut, Shapelet, ShapeletResult
from streamsnip.views.common.characters import sparklines
from streamsnip.views.common.wording import counted, listed, number, printable, text_table

if TYPE_CHECKING:
    from streamsnip.shapelets.applying import Matches

_TESTS = {"fisher": "Fisher’s exact test", "chi2": "χ² test"}
_CORRECTIONS = {"tarone": "Tarone", "bonferroni": "Bonferroni", "westfall-young": "Westfall–Young"}
_GIVEN = {"lengths": "the series’ lengths", "strata": "the strata"}
_DISTANCES = {
    "centred": "Windows are compared less their means, so level does not count.",
    "z-normalised": "Windows are compared z-normalised, so neither level nor size counts.",
}
_SPARK_WIDTH = 16


def p_text(log10_p: float) -> str:
    """Also for a p too small for a float."""
    if log10_p >= -3:
        return f"{10**log10_p:.2g}"
    exponent = math.floor(log10_p)
    mantissa, _, carry = f"{10 ** (log10_p - exponent):.1e}".partition("e")
    return f"{mantissa}e{exponent + int(carry)}"


def adjusted_text(result: ShapeletResult, shapelet: Shapelet) -> str:
    return p_text(min(0.0, shapelet.log10_p + math.log10(result.parameters.alpha / result.delta)))


def held_out_adjusted_text(test: HeldOut) -> str:
    return p_text(math.log10(test.adjusted_p)) if test.adjusted_p else "<1e-308"


def interval_text(interval: tuple[float, float]) -> str:
    return f"{number(interval[0])} to {number(interval[1])}"


def odds_text(ratio: float, interval: tuple[float, float]) -> str:
    return f"{number(ratio)} ({interval_text(interval)})"


def source(shapelet: Shapelet) -> str:
    return str(shapelet.series) if shapelet.name is None else shapelet.name


def heading(shapelet: Shapelet) -> str:
    return (
        f"{shapelet.channel}, commoner in class {shapelet.marks}"
        if shapelet.channel
        else f"Commoner in class {shapelet.marks}"
    )


def value_range(shapelet: Shapelet) -> str:
    low, high = number(float(shapelet.values.min())), number(float(shapelet.values.max()))
    return low if low == high else f"{low} to {high}"


def threshold_text(result: ShapeletResult, shapelet: Shapelet) -> str:
    """What it takes to hold the shapelet."""
    within = f"A series holds it if some stretch is typically within {number(shapelet.tolerance)}"
    if result.parameters.distance == "z-normalised":
        correlation = 1 - shapelet.threshold / (2 * shapelet.length)
        means = f", which is a correlation of {correlation:.4g} or more" * bool(shapelet.values.std())
        return f"{within} standard deviations of it{means}."
    level = ", once both are moved to one level" * (result.parameters.distance == "centred")
    return f"{within} of it, in the signal’s own units{level}."


def is_confirmed(result: ShapeletResult, test: HeldOut) -> bool:
    return test.agrees and test.adjusted_p <= result.parameters.alpha


def headline(result: ShapeletResult) -> str:
    if result.shapelets:
        groups = counted(len(result.groups), "group")
        found = f"{counted(len(result.shapelets), 'significant shapelet')}, in {groups} of overlapping near-copies."
        if tests := [leader.held_out for leader in result.leading if leader.held_out]:
            confirmed = sum(is_confirmed(result, test) for test in tests)
            found += f" The held-out subjects confirm {confirmed:,} of {groups}."
        return found
    if result.best_log10_p is None:
        return "No significant shapelet: no candidate is nearer to one series than to another."
    if result.confounded:
        passed = counted(result.confounded, "candidate")
        return f"No significant shapelet: {passed} looked significant, but not once {_given(result)} were held fixed."
    best = f"the best p is {p_text(result.best_log10_p)}"
    if not result.testable:
        return f"No significant shapelet: {best}, and with so few subjects none could have been low enough."
    return f"No significant shapelet: {best}, and it had to reach {_delta(result)}."


def facts(result: ShapeletResult) -> list[str]:
    settings = result.parameters
    correction = f"{_CORRECTIONS[settings.correction]} correction"
    if settings.correction == "westfall-young":
        correction += f" ({settings.permutations:,} permutations, seed {settings.seed})"
    crop = f"first {settings.first:,}" if settings.first else f"last {settings.last:,}" if settings.last else ""
    within = f", in each series’ {crop} points" if crop else ""
    stride = f", starting every {settings.stride:,} points" if settings.stride > 1 else ""
    channels = f" in {counted(len(result.channels), 'channel')}" * (len(result.channels) > 1)
    lines = [
        f"{_TESTS[settings.test]}, {correction}: to keep the chance of any false shapelet within {settings.alpha:g}, "
        f"p must be at most {_delta(result)}.",
        f"{counted(result.candidates, 'candidate')} of length {_span(settings.lengths)}{channels}{stride}{within}; "
        f"{result.testable:,} of {result.hypotheses:,} thresholds could reach that p.",
    ]
    if result.given:
        failed = f"; {result.confounded:,} failed it" * bool(result.confounded and result.shapelets)
        lines.append(f"A candidate must also pass the exact test given {_given(result)}{failed}.")
    if settings.distance in _DISTANCES:
        lines.append(_DISTANCES[settings.distance])
    if result.step:
        lines.append(f"The series were resampled to a step of {result.step}.")
    if left_out := {length: count for length, count in result.left_out.items() if count}:
        counts = [f"{count:,} at length {length:,}" for length, count in left_out.items()]
        shown = ", ".join(counts) if len(counts) < 6 else f"from {counts[0]} to {counts[-1]}"
        lines.append(f"Subjects left out for want of a complete window: {shown}.")
    return lines


def class_counts(result: ShapeletResult) -> dict[str, list[str]]:
    """By title, the counts that say anything, for class 0 and class 1."""
    columns = {
        "subjects": [one.subjects for one in result.classes],
        "series": [one.series for one in result.classes],
        "subjects held out": [one.held_out for one in result.classes],
    }
    if columns["subjects"] == columns["series"]:
        del columns["subjects"]
    return {title: [f"{count:,}" for count in counts] for title, counts in columns.items() if any(counts)}


def class_lengths(summary: ClassSummary) -> str:
    if summary.shortest == summary.longest:
        return f"{summary.longest:,}"
    return f"{summary.shortest:,} to {summary.longest:,}, median {number(summary.median, 5)}"


def result_text(result: ShapeletResult, top: int = 10) -> str:
    counts, labels = class_counts(result), (result.classes[0].label, result.classes[1].label)
    classes = [
        [labels[which], *(column[which] for column in counts.values()), class_lengths(result.classes[which])]
        for which in (1, 0)
    ]
    parts = [
        "\n".join(map(printable, [headline(result), *facts(result)])),
        text_table([["class", *counts, "points a series"], *classes], "<" + ">" * len(counts) + "<"),
    ]
    if leading := result.leading[:top]:
        scores = [
            [
                *_shares(best.table),
                odds_text(best.odds_ratio, best.odds_interval),
                p_text(best.log10_p),
                adjusted_text(result, best),
                f"{len(copies):,}",
            ]
            for best, *copies in result.groups[:top]
        ]
        more = f"\n… and {counted(len(result.groups) - top, 'more group')}." if len(result.groups) > top else ""
        parts.append(_table(leading, [*_score_titles(labels), "copies"], scores) + more)
    if tests := [leader.held_out for leader in leading if leader.held_out]:
        parts.append(f"On the held-out subjects. {_tests_text(leading, tests, labels)}")
    return "\n\n".join(parts + [f"Note: {printable(note)}" for note in result.notes])


def matches_text(matches: Matches, top: int = 50) -> str:
    series, count = matches.distances.shape
    lead, shown = f"{counted(count, 'shapelet')} on {series:,} series", matches.shapelets[:top]
    if matches.held_out is None:
        held = [[f"{total:,}"] for total in matches.within.sum(axis=0)[:top].tolist()]
        body = f"{lead}.\n\n{_table(shown, ['held by'], held)}"
    else:
        body = f"{lead}, each at its own threshold. {_tests_text(shown, matches.held_out[:top], matches.labels)}"
    return body + (f"\n… and {count - top:,} more." if count > top else "")


def can_be_compared(test: HeldOut) -> bool:
    """Not with one class only, or where all subjects hold the shapelet, or none."""
    a, b, d, c = test.table
    return bool(a + b and d + c and a + d and b + c)


def _tests_text(shapelets: list[Shapelet], tests: list[HeldOut], labels: tuple[str, str]) -> str:
    rows = [
        [
            *_shares(test.table),
            odds_text(test.odds_ratio, test.odds_interval) if can_be_compared(test) else "–",
            p_text(test.log10_p),
            held_out_adjusted_text(test),
            ("yes" if test.agrees else "no") if can_be_compared(test) else "–",
        ]
        for test in tests
    ]
    method = "The exact test given lengths or strata" if any(test.strata > 1 for test in tests) else _TESTS["fisher"]
    return f"{method}; adjusted is Bonferroni’s.\n\n{_table(shapelets, [*_score_titles(labels), 'same class'], rows)}"


def _score_titles(labels: tuple[str, str]) -> list[str]:
    return [f"held by {labels[1]}", f"held by {labels[0]}", "odds ratio (95%)", "p", "adjusted"]


def _table(shapelets: list[Shapelet], titles: list[str], scores: list[list[str]]) -> str:
    """Each shapelet's identity, then its scores."""
    by_channel = any(shapelet.channel for shapelet in shapelets)
    rows = [
        [
            str(rank),
            *[shapelet.channel or ""] * by_channel,
            f"{sparklines([shapelet.values], _SPARK_WIDTH)[0]} {value_range(shapelet)}",
            f"{source(shapelet)} at {shapelet.start}",
            shapelet.marks,
            str(shapelet.length),
            *own,
        ]
        for rank, (shapelet, own) in enumerate(zip(shapelets, scores, strict=True), 1)
    ]
    header = ["#", *["channel"] * by_channel, "shape", "series", "commoner in", "length", *titles]
    return text_table([header, *rows], (">" + "<" * (3 + by_channel)).ljust(len(header), ">"))


def _shares(table: list[int]) -> list[str]:
    a, b, d, c = table
    return [f"{a:,}/{a + b:,}", f"{d:,}/{d + c:,}"]


def _span(lengths: tuple[int, ...]) -> str:
    unbroken = len(lengths) > 2 and lengths[-1] - lengths[0] == len(lengths) - 1
    return f"{lengths[0]} to {lengths[-1]}" if unbroken else ", ".join(map(str, lengths))


def _given(result: ShapeletResult) -> str:
    return listed([_GIVEN[what] for what in result.given])


def _delta(result: ShapeletResult) -> str:
    return p_text(math.log10(min(result.delta, result.parameters.alpha)))  # δ is above α only if nothing is testable.
