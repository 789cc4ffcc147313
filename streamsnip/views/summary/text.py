"""A summary in words, and for the terminal. `find` prints this, so it imports nothing heavier than NumPy."""

from typing import TYPE_CHECKING

from streamsnip.basics.durations import format_duration
from streamsnip.snippets.patterns.families import Pattern, patterns_of
from streamsnip.snippets.results import Snippet, Summary
from streamsnip.views.common.characters import sparklines
from streamsnip.views.common.timing import Timing
from streamsnip.views.common.traces import NO_REGIME, column_edges, column_regimes
from streamsnip.views.common.wording import counted, number, percent, printable, text_table
from streamsnip.views.signal_info import UNNAMED, SignalInfo

if TYPE_CHECKING:
    from streamsnip.messages import SnippetMessage

_BAR_COLUMNS = 72
_RANK_MARKS = "123456789abcdefghijklmnopqrstuvwxyz"


def summary_text(summary: Summary, info: SignalInfo = UNNAMED) -> str:
    timing = Timing.of(summary, info)
    heading = printable(f"{info.name}: " if info.name else "") + facts(summary, timing)
    if not summary.snippets:
        return f"{heading}\n{why_no_snippets(summary)}"
    unit = f" ({info.unit})" if info.unit else ""
    shapes = block_shapes([snippet.values for snippet in summary.snippets])
    rows = [["#", "shape", "coverage", "at", "distance", f"level{unit}", "range", ""]]
    for rank, (snippet, shape) in enumerate(zip(summary.snippets, shapes, strict=True), 1):
        figures = [number(snippet.distance), number(snippet.level), number(snippet.range)]
        rows.append([str(rank), shape, percent(snippet.coverage), timing.place(snippet.start), *figures, note(snippet)])
    sentences = "\n".join(_sentence(pattern, summary) for pattern in patterns_of(summary.snippets))
    return "\n\n".join([heading, sentences, text_table(rows, "><>>>>><"), _regime_bar(summary, timing)])


def extent(summary: Summary, timing: Timing) -> str:
    missing = f", {percent(summary.missing)} missing" if summary.missing else ""
    return timing.duration(summary.stop - summary.start) + (_pace(summary.rate) if summary.rate else "") + missing


def facts(summary: Summary, timing: Timing) -> str:
    """What was summarised and how, in one line."""
    in_samples = f" ({summary.length:,} samples)" if summary.rate else ""
    parts = [extent(summary, timing), f"snippets of {timing.duration(summary.length)}{in_samples}"]
    if summary.decimation > 1:
        parts.append(f"decimated by {summary.decimation}")
    return ", ".join([*parts, f"{summary.search} search"])


def why_no_snippets(summary: Summary) -> str:
    if summary.stop - summary.start < summary.length:
        return "No snippets: the series is shorter than one."
    return "No snippets: no segment of that length is free of missing data."


def note(snippet: "Snippet | SnippetMessage") -> str:
    if snippet.variation_of is not None:
        return f"variation of {snippet.variation_of + 1}"
    return "flat" if snippet.flat else ""


def with_variations(pattern: Pattern) -> str:
    variations = len(pattern.members) - 1
    return f", with {counted(variations, 'variation')}," if variations else ""


block_shapes = sparklines


def _pace(rate: float) -> str:
    return f" at {rate:.6g} Hz" if rate >= 1 else f", a sample every {format_duration(1 / rate)}"


def _sentence(pattern: Pattern, summary: Summary) -> str:
    flat = " (a flat line)" if summary.snippets[pattern.leader].flat else ""
    return f"Snippet {pattern.leader + 1}{flat}{with_variations(pattern)} accounts for {percent(pattern.coverage)}."


def _regime_bar(summary: Summary, timing: Timing) -> str:
    edges = summary.start + column_edges(summary.stop - summary.start, _BAR_COLUMNS)
    owners = column_regimes(summary.regimes, edges)
    bar = "".join("·" if owner == NO_REGIME else _RANK_MARKS[owner : owner + 1] or "+" for owner in owners)
    first, last = timing.place(summary.start), timing.place(summary.stop)
    ends = f"{first} {last.rjust(len(bar) - len(first) - 1)}"
    return f"Nearest snippet, in {counted(len(summary.regimes), 'regime')}:\n{bar}\n{ends}"
