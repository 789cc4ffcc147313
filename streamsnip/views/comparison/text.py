"""A comparison in words, and for the terminal."""

from itertools import combinations

from streamsnip.basics.letters import letters
from streamsnip.comparison import ComparedPattern, Comparison
from streamsnip.views.common.characters import sparklines
from streamsnip.views.common.wording import flatness, listed, percent, printable, text_table
from streamsnip.views.comparison.accounts import Infos, accounts_of, best_example
from streamsnip.views.summary.account import Account
from streamsnip.views.summary.from_summary import snippet_parts
from streamsnip.views.summary.text import extent

IN_COMMON = (
    "Time in common takes the smaller of two recordings’ shares of each pattern, and adds these up. "
    "It counts only time that is in a pattern."
)
_MOST_NAMED = 6


def comparison_text(comparison: Comparison, infos: Infos | None = None) -> str:
    accounts = accounts_of(comparison, infos)
    ranks = [f"[{rank}]" for rank in range(1, len(accounts) + 1)]
    key = [
        printable(" ".join([f"{rank} {name}: {extent(each.stop - each.start, each.timing)}.", *each.notes]))
        for rank, (name, each) in zip(ranks, accounts.items(), strict=True)
    ]
    shapes = [
        flatness(example.flat, example.range) or sparklines([example.values])[0]
        for example in (best_example(comparison, pattern) for pattern in comparison.patterns)
    ]
    patterns = [["pattern", "example", *ranks, ""]]
    for index, (name, shares) in enumerate(share_rows(comparison, accounts).items()):
        if index < len(shapes):
            patterns.append([name, shapes[index], *shares, verdict(comparison, comparison.patterns[index])])
        else:
            patterns.append(["", name.lower(), *shares, ""])
    in_common = [["time in common", *ranks]]
    in_common += [[rank, *row] for rank, row in zip(ranks, in_common_rows(comparison), strict=True)]
    snippets = [[rank, _where_snippets_lie(comparison, name)] for rank, name in zip(ranks, accounts, strict=True)]
    return "\n\n".join(
        [
            printable(which_are_alike(comparison)),
            "\n".join([heading(comparison, accounts), *key]),
            text_table(patterns, "<<" + ">" * len(ranks) + "<"),
            text_table(in_common, "<" + ">" * len(ranks)),
            IN_COMMON,
            text_table([["snippets", ""], *snippets], "<<"),
        ]
    )


def heading(comparison: Comparison, accounts: dict[str, Account]) -> str:
    first = next(iter(accounts.values()))
    shared = sum(pattern.unique_to is None for pattern in comparison.patterns)
    units = sorted({printable(account.unit) for account in accounts.values() if account.unit})
    return (
        f"{len(accounts)} recordings, examples of {first.timing.duration(first.example_length)}. "
        f"Patterns: {shared} shared, {len(comparison.patterns) - shared} unique to one recording."
    ) + (f" The units differ ({listed(units)}), and levels and ranges were compared as numbers." * (len(units) > 1))


def which_are_alike(comparison: Comparison) -> str:
    """A sentence for each group of alike recordings, and one for those that are left."""

    def in_common(a: str, b: str) -> float:
        return 1 - comparison.distance(a, b)

    names, groups = comparison.names, comparison.alike
    sentences = []
    for group in groups:
        least = percent(min(in_common(*pair) for pair in combinations(group, 2)))
        amount = f"they have {least}" if len(group) == 2 else f"any two have at least {least}"
        sentences.append(f"{_several(group)} are alike: {amount} of their time in common.")
    left = [name for name in names if not any(name in group for group in groups)]
    if not left:
        return " ".join(sentences)
    nearest = max(((a, b) for a in left for b in names if a != b), key=lambda pair: in_common(*pair))
    most = in_common(*nearest)
    if len(names) == 2:
        why = f"they have only {percent(most)} of their time in common" if most else "they share no pattern"
        return f"{_several(names)} are not alike: {why}."
    if not groups:
        nearly = f"the nearest, {_several(list(nearest))}, have {percent(most)} of their time in common"
        return f"No two recordings are alike: {nearly if most else 'they share no pattern'}."
    has, shares = ("has", "shares") if len(left) == 1 else ("have", "share")
    rest = f"{has} at most {percent(most)} in common" if most else f"{shares} no pattern"
    return " ".join([*sentences, f"{_several(left)} {rest} with any other."])


def share_rows(comparison: Comparison, accounts: dict[str, Account]) -> dict[str, list[str]]:
    """For each pattern, and then each kind of what is left, its share of every recording. A column adds to 100%."""
    columns = [{part.name: part.percent for part in account.parts} for account in accounts.values()]
    names = [letters(index) for index in range(len(comparison.patterns))]
    names += [name for name in ("Other", "Skipped", "Missing") if any(name in column for column in columns)]
    return {name: [column.get(name, "–") for column in columns] for name in names}


def in_common_rows(comparison: Comparison) -> list[list[str]]:
    return [
        ["" if row == column else percent(1 - distance) for column, distance in enumerate(distances)]
        for row, distances in enumerate(comparison.distances)
    ]


def verdict(comparison: Comparison, pattern: ComparedPattern) -> str:
    if pattern.unique_to is not None:
        return f"only in [{comparison.names.index(pattern.unique_to) + 1}]"
    found, recordings = len(pattern.coverage), len(comparison.names)
    if found < recordings:
        return f"shared by {found} of {recordings}"
    return "shared by both" if recordings == 2 else "shared by all"


def _where_snippets_lie(comparison: Comparison, name: str) -> str:
    homes = {
        snippet: letters(index)
        for index, pattern in enumerate(comparison.patterns)
        for snippet in pattern.snippets.get(name, [])
    }
    return ", ".join(
        f"{part.name} ({part.percent}) is in {homes.get(index, 'no pattern')}"
        for index, part in enumerate(snippet_parts(comparison.summaries[name]))
    )


def _several(names: list[str]) -> str:
    """In quotes, since a recording's name often has a comma."""
    quoted = [f"“{name}”" for name in names]
    return listed(quoted if len(names) <= _MOST_NAMED else [*quoted[:3], f"{len(names) - 3} more"])
