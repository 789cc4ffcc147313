"""A summary or a stream's history as one self-contained page, and a summary as a notebook's cell."""

import json
from collections.abc import Callable, Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any

from streamsnip.snippets.results import Summary
from streamsnip.views.common.pages import render, render_drawn, write_page
from streamsnip.views.common.traces import example_axes, longest_spans, svg_path
from streamsnip.views.signal_info import UNNAMED, SignalInfo
from streamsnip.views.summary.account import Account, Share
from streamsnip.views.summary.from_summary import account_of
from streamsnip.views.summary.page.contents import SCRIPTS, account_data
from streamsnip.views.summary.page.packing import MOST_GAPS, packed_signal
from streamsnip.views.summary.text import ending, extent, facts, headline

# With the tables and the scripts, a page stays under 10 MB.
DATA_BUDGET = 9_000_000
_GAPS_IN_TABLE = 10


def write_report(path: str | Path, summary: Summary, values: Any = None, info: SignalInfo = UNNAMED) -> None:
    """Without the series' `values`, the page has the examples but no signal between them."""
    _write(path, info.name or "Patterns", [_summary_section(summary, values, info)])


def write_account_report(path: str | Path, *accounts: Account, title: str | None = None) -> None:
    """The same page from accounts alone, such as a bed's history, with a section for each."""
    _write(path, title or ", ".join(account.title for account in accounts), [section_of(each) for each in accounts])


def summary_html(summary: Summary, info: SignalInfo = UNNAMED) -> str:
    """A notebook runs no scripts from a cell, so the lanes are a picture."""
    from streamsnip.views.common.figures import WIDTH, figure_uri, styled_figure
    from streamsnip.views.summary.drawing import draw_lanes, lanes_height

    section = _summary_section(summary, None, info)
    account = section["account"]
    with styled_figure(0.8 * WIDTH, lanes_height(account.lanes) + 0.6) as figure:
        draw_lanes(figure.subplots(), account, account.lanes)
    return render("summary_cell.html", section=section, lanes=figure_uri(figure))


def section_of(account: Account) -> dict[str, Any]:
    """What the templates show of an account."""
    zone = account.timing.start and account.timing.start.tzinfo
    return {
        "account": account,
        "extent": extent(account.stop - account.start, account.timing),
        "ends": f"From {account.timing.place(account.start)} to {account.timing.place(account.stop)}"
        + (f" ({zone})" if zone else ""),
        "headline": headline(account),
        "rows": _rows(account, attrgetter("parts")),
        "gaps": sorted(longest_spans(account.gaps, _GAPS_IN_TABLE)),
        "gap_time": account.timing.duration(sum(stop - start for start, stop in account.gaps)),
        "most_gaps": MOST_GAPS,
        "facts": "",
        "summary": None,
        "snippets": [],
        "left_out": "",
    }


def _summary_section(summary: Summary, values: Any, info: SignalInfo) -> dict[str, Any]:
    account = account_of(summary, values, info)
    return section_of(account) | {
        "facts": facts(summary, account.timing),
        "headline": f"{headline(account)} {ending(summary, account)}",
        "summary": summary,
        "snippets": _rows(account, attrgetter("snippets")),
    }


def _rows(account: Account, parts_of: Callable[[Account], Sequence[Share]]) -> list[dict[str, Any]]:
    """A row for each part. Those of several channels are in its `channels`."""
    parts, channels = parts_of(account), [_rows(each, parts_of) for each in account.channels]
    patterns = [part.pattern for part in parts if part.pattern]
    axes = example_axes([each.example.values for each in patterns], [each.flat for each in patterns])
    rows: list[dict[str, Any]] = [
        {"account": account, "part": part, "channels": [own[index] for own in channels if part.pattern]}
        for index, part in enumerate(parts)
    ]
    for row, pattern, axis in zip(rows, patterns, axes, strict=False):
        row.update(path=svg_path(pattern.example.values, axis, columns=200), own_scale=axis != axes[0])
    return rows


def _write(path: str | Path, title: str, sections: list[dict[str, Any]]) -> None:
    data = [account_data(each["account"], [row["part"] for row in each["snippets"]]) for each in sections]
    budget = (DATA_BUDGET - len(json.dumps(data))) // max(1, sum(len(each["account"].traces) for each in sections))
    for section, entry in zip(sections, data, strict=True):
        for trace, own in zip(section["account"].traces, entry["channels"] or [entry], strict=True):
            if trace.values is not None and len(trace.values):
                own["signal"], left_out = packed_signal(trace, budget)
                section["left_out"] = section["left_out"] or left_out
    write_page(path, render_drawn("summary_page.html", SCRIPTS, data, title=title, sections=sections))
