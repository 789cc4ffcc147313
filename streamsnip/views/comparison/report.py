"""A comparison as one self-contained page, or as a notebook's cell."""

from pathlib import Path
from typing import Any

from streamsnip.comparison import Comparison
from streamsnip.views.common.pages import render, render_drawn, write_page
from streamsnip.views.common.traces import svg_path, value_span
from streamsnip.views.common.wording import number, short_names
from streamsnip.views.comparison.accounts import Infos, accounts_of, best_example, colours_of
from streamsnip.views.comparison.text import IN_COMMON, heading, in_common_rows, share_rows, verdict, which_are_alike
from streamsnip.views.report import section_of
from streamsnip.views.summary.account import Account
from streamsnip.views.summary.from_summary import snippet_parts
from streamsnip.views.summary.page.contents import SCRIPTS, account_data

_LONGEST_HEADING = 24


def write_comparison_report(path: str | Path, comparison: Comparison, infos: Infos | None = None) -> None:
    accounts = accounts_of(comparison, infos)
    data = [account_data(account, snippet_parts(comparison.summaries[name])) for name, account in accounts.items()]
    sections = [
        section_of(account) | {"snippets": snippet_parts(comparison.summaries[name])}
        for name, account in accounts.items()
    ]
    contents = _contents(comparison, accounts) | {"title": "How the recordings compare", "sections": sections}
    write_page(path, render_drawn("comparison_page.html", SCRIPTS, data, **contents))


def comparison_html(comparison: Comparison) -> str:
    return render("comparison_cell.html", **_contents(comparison, accounts_of(comparison)))


def _contents(comparison: Comparison, accounts: dict[str, Account]) -> dict[str, Any]:
    rows: list[dict[str, Any]] = [
        {"name": name, "shares": shares} for name, shares in share_rows(comparison, accounts).items()
    ]
    for row, pattern, colour in zip(rows, comparison.patterns, colours_of(comparison), strict=False):
        example = best_example(comparison, pattern)
        # Each has its own scale here, on which a flat line's noise would look like a rhythm.
        axis = value_span([example.values], 50 * example.range * example.flat)
        row.update(path=svg_path(example.values, axis, columns=200), colour=colour)
        row.update(
            verdict=verdict(comparison, pattern), size=f"level {number(example.level)}, range {number(example.range)}"
        )
    return {
        "alike": which_are_alike(comparison),
        "heading": heading(comparison, accounts),
        "names": comparison.names,
        "short_names": short_names(comparison.names, _LONGEST_HEADING),
        "rows": rows,
        "in_common": in_common_rows(comparison),
        "distances": comparison.distances.tolist(),
        "explanation": IN_COMMON,
    }
