"""A comparison in words, and for the terminal."""

from streamsnip.comparison import ComparedPattern, Comparison
from streamsnip.snippets.results import Snippet
from streamsnip.views.common.timing import Timing
from streamsnip.views.common.wording import letter, percent, printable, text_table
from streamsnip.views.signal_info import UNNAMED
from streamsnip.views.summary.text import block_shapes


def comparison_text(comparison: Comparison) -> str:
    ranks = [f"[{rank}]" for rank in range(1, len(comparison.names) + 1)]
    patterns = [["pattern", "shape", *ranks, ""]]
    for index, pattern in enumerate(comparison.patterns):
        (shape,) = block_shapes([best_example(comparison, pattern).values])
        shares = [percent(pattern.coverage[name]) if name in pattern.coverage else "–" for name in comparison.names]
        patterns.append([letter(index), shape, *shares, verdict(comparison, pattern)])
    distances = [["distance", *ranks]]
    for rank, name, row in zip(ranks, comparison.names, comparison.distances, strict=True):
        distances.append([f"{rank} {name}", *(f"{distance:.2f}" for distance in row)])
    return "\n\n".join(
        [
            printable(heading(comparison)),
            text_table(patterns, "<<" + ">" * len(ranks) + "<"),
            text_table(distances, "<" + ">" * len(ranks)),
            "A distance of 0 means the same patterns in the same shares, and about 1 means unrelated ones.",
        ]
    )


def heading(comparison: Comparison) -> str:
    first = next(iter(comparison.summaries.values()))
    shared = sum(pattern.unique_to is None for pattern in comparison.patterns)
    return (
        f"{len(comparison.names)} recordings, snippets of {Timing.of(first, UNNAMED).duration(first.length)}. "
        f"Patterns: {shared} shared, {len(comparison.patterns) - shared} unique to one recording."
    )


def verdict(comparison: Comparison, pattern: ComparedPattern) -> str:
    if pattern.unique_to is not None:
        return f"unique to {pattern.unique_to}"
    found, recordings = len(pattern.coverage), len(comparison.names)
    if found < recordings:
        return f"shared by {found} of {recordings}"
    return "shared by both" if recordings == 2 else "shared by all"


def best_example(comparison: Comparison, pattern: ComparedPattern) -> Snippet:
    """From the recording of which the pattern covers most."""
    name = max(pattern.coverage, key=pattern.coverage.__getitem__)
    return comparison.summaries[name].snippets[pattern.snippets[name][0]]
