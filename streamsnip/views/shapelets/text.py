"""Shapelet results in words, for terminals and for the pages."""

import math
from typing import TYPE_CHECKING

from streamsnip.shapelets.results import ClassSummary, Shapelet, ShapeletResult
from streamsnip.views.common.wording import counted, number, printable, text_table

if TYPE_CHECKING:
    from streamsnip.shapelets.applying import HeldOut, Matches

_TESTS = {"fisher": "Fisher’s exact test", "chi2": "χ² test"}
_CORRECTIONS = {"tarone": "Tarone", "bonferroni": "Bonferroni", "westfall-young": "Westfall–Young"}
_BARS = "▁▂▃▄▅▆▇█"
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


def origin(shapelet: Shapelet) -> str:
    return f"{shapelet.series if shapelet.name is None else shapelet.name} at {shapelet.start}"


def headline(result: ShapeletResult) -> str:
    if result.shapelets:
        groups = counted(len(result.groups), "group")
        return f"{counted(len(result.shapelets), 'significant shapelet')}, in {groups} of overlapping near-copies."
    if result.best_log10_p is None:
        return "No significant shapelet: no candidate is nearer to one series than to another."
    best = f"the best p is {p_text(result.best_log10_p)}"
    if not result.testable:
        return f"No significant shapelet: {best}, and with so few series none could have reached δ = {_delta(result)}."
    return f"No significant shapelet: {best}, and it had to reach δ = {_delta(result)}."


def facts(result: ShapeletResult) -> list[str]:
    settings = result.parameters
    correction = f"{_CORRECTIONS[settings.correction]} correction"
    if settings.correction == "westfall-young":
        correction += f" ({settings.permutations:,} permutations, seed {settings.seed})"
    crop = f"first {settings.first:,}" if settings.first else f"last {settings.last:,}" if settings.last else ""
    within = f", in each series’ {crop} points" if crop else ""
    stride = f", starting every {settings.stride:,} points" if settings.stride > 1 else ""
    lines = [
        f"{_TESTS[settings.test]}, {correction}, α = {settings.alpha:g}, δ = {_delta(result)}.",
        f"{counted(result.candidates, 'candidate')} of length {_span(settings.lengths)}{stride}{within}; "
        f"{result.testable:,} of {result.hypotheses:,} hypotheses are testable.",
    ]
    if left_out := {length: count for length, count in result.left_out.items() if count}:
        listed = [f"{count:,} at length {length:,}" for length, count in left_out.items()]
        shown = ", ".join(listed) if len(listed) < 6 else f"from {listed[0]} to {listed[-1]}"
        lines.append(f"Series left out for want of a complete window: {shown}.")
    return lines


def class_lengths(summary: ClassSummary) -> str:
    if summary.shortest == summary.longest:
        return f"{summary.longest:,}"
    return f"{summary.shortest:,} to {summary.longest:,}, median {number(summary.median, 5)}"


def result_text(result: ShapeletResult, top: int = 10) -> str:
    classes = [[one.label, f"{one.series:,}", class_lengths(one)] for one in reversed(result.classes)]
    parts = [
        "\n".join([headline(result), *facts(result)]),
        text_table([["class", "series", "points a series"], *classes], "<><"),
    ]
    if result.shapelets:
        zero, one = (summary.label for summary in result.classes)
        titles = ["#", "shape", "length", "series", "marks", f"in {one}", f"in {zero}", "odds ratio", "p", "adjusted"]
        rows = [
            [
                *_identity(rank, best),
                *_shares(best.table),
                number(best.odds_ratio),
                p_text(best.log10_p),
                adjusted_text(result, best),
                f"{len(copies):,}",
            ]
            for rank, (best, *copies) in enumerate(result.groups[:top], 1)
        ]
        more = f"\n… and {counted(len(result.groups) - top, 'more group')}." if len(result.groups) > top else ""
        parts.append(text_table([[*titles, "copies"], *rows], "><><<>>>>>>") + more)
    return "\n\n".join(parts + [f"Note: {printable(note)}" for note in result.notes])


def matches_text(matches: "Matches", top: int = 50) -> str:
    series, count = matches.distances.shape
    titles = ["#", "shape", "length", "series", "marks"]
    rows = [_identity(rank, shapelet) for rank, shapelet in enumerate(matches.shapelets[:top], 1)]
    lead = f"{counted(count, 'shapelet')} on {series:,} series"
    if matches.held_out is None:
        held = [[f"{total:,}"] for total in matches.within.sum(axis=0)[:top].tolist()]
        titles, lead = [*titles, "held by"], f"{lead}."
    else:
        held = [_held_out(test) for test in matches.held_out[:top]]
        titles += [f"in {matches.labels[1]}", f"in {matches.labels[0]}", "odds ratio", "p", "adjusted", "same class"]
        lead += f", each at its own threshold. {_TESTS['fisher']}; adjusted is Bonferroni’s."
    table = text_table(
        [titles, *(row + rest for row, rest in zip(rows, held, strict=True))], "><><<".ljust(len(titles), ">")
    )
    return f"{lead}\n\n{table}" + (f"\n… and {count - top:,} more." if count > top else "")


def _held_out(test: "HeldOut") -> list[str]:
    adjusted = p_text(math.log10(test.adjusted_p)) if test.adjusted_p else "<1e-308"
    a, b, d, c = test.table
    if not (a + b and d + c and a + d and b + c):  # one class only, or held by all or none: nothing to compare
        return [*_shares(test.table), "–", p_text(test.log10_p), adjusted, "–"]
    return [
        *_shares(test.table),
        number(test.odds_ratio),
        p_text(test.log10_p),
        adjusted,
        "yes" if test.agrees else "no",
    ]


def _identity(rank: int, shapelet: Shapelet) -> list[str]:
    return [str(rank), _spark(shapelet), str(shapelet.length), origin(shapelet), shapelet.marks]


def _shares(table: list[int]) -> list[str]:
    a, b, d, c = table
    return [f"{a:,}/{a + b:,}", f"{d:,}/{d + c:,}"]


def _spark(shapelet: Shapelet) -> str:
    """The shape, and the range that it is drawn over, since distances are not normalised."""
    values, shown = shapelet.values, min(_SPARK_WIDTH, shapelet.length)
    low, high = float(values.min()), float(values.max())
    picked = (values[index * (len(values) - 1) // max(1, shown - 1)] for index in range(shown))
    bars = "".join(_BARS[round((value - low) / (high - low) * 7) if high > low else 3] for value in picked)
    return f"{bars} {number(low)} to {number(high)}" if high > low else f"{bars} {number(low)}"


def _span(lengths: tuple[int, ...]) -> str:
    unbroken = len(lengths) > 2 and lengths[-1] - lengths[0] == len(lengths) - 1
    return f"{lengths[0]} to {lengths[-1]}" if unbroken else ", ".join(map(str, lengths))


def _delta(result: ShapeletResult) -> str:
    return p_text(math.log10(result.delta))
