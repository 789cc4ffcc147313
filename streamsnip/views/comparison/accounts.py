"""Each compared recording as an account, in the names and colours that the comparison gives the patterns."""

from collections.abc import Mapping
from dataclasses import replace

from streamsnip.basics.letters import letters
from streamsnip.comparison import ComparedPattern, Comparison
from streamsnip.snippets.results import Pattern
from streamsnip.views.common.palette import pattern_colour
from streamsnip.views.signal_info import UNNAMED, SignalInfo
from streamsnip.views.summary.account import Account
from streamsnip.views.summary.from_summary import account_of

Infos = Mapping[str, SignalInfo]


def accounts_of(comparison: Comparison, infos: Infos | None = None) -> dict[str, Account]:
    colours, accounts = colours_of(comparison), {}
    for name, summary in comparison.summaries.items():
        account = account_of(summary, None, (infos or {}).get(name, UNNAMED))
        patterns = []
        for index, compared in sorted(enumerate(comparison.patterns), key=lambda each: -each[1].coverage.get(name, 0)):
            if own := [account.patterns[place] for place in compared.patterns.get(name, [])]:
                spans = sorted(span for pattern in own for span in pattern.spans)
                patterns.append(replace(own[0], name=letters(index), spans=spans, differs_in=(), colour=colours[index]))
        accounts[name] = replace(account, title=name, patterns=patterns)
    return accounts


def colours_of(comparison: Comparison) -> list[str]:
    """There are only eight colours, so they go to the patterns that hold most time."""
    by_time = sorted(range(len(comparison.patterns)), key=lambda at: -sum(comparison.patterns[at].coverage.values()))
    return [pattern_colour(by_time.index(index)) for index in range(len(by_time))]


def best_example(comparison: Comparison, pattern: ComparedPattern) -> Pattern:
    """From the recording of which the pattern covers most."""
    name = max(pattern.coverage, key=pattern.coverage.__getitem__)
    return comparison.summaries[name].patterns[pattern.patterns[name][0]]
