"""A shapelet result as one self-contained page, or as a notebook's cell."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from streamsnip.shapelets.results import ShapeletResult
from streamsnip.views.common.figures import figure_uri, styled_figure
from streamsnip.views.common.pages import render, write_page
from streamsnip.views.common.traces import svg_path, value_span
from streamsnip.views.shapelets import text
from streamsnip.views.shapelets.evidence import gather_evidence
from streamsnip.views.shapelets.plots import PANEL_HEIGHT, PANEL_WIDTH, Panel, panels

_SIDE, _BESIDE_TICKS, _LETTER = 0.35, 0.42, 0.09  # inches


def write_report(
    path: str | Path, result: ShapeletResult, title: str = "Shapelets", top: int = 10, account: str | None = None
) -> None:
    """`account` is the line that says how the archive was read."""
    evidence = gather_evidence(result, top) if result.shapelets else None
    pictures = [
        {subject: figure_uri(_picture(draw)) for subject, draw in panels(result, column, evidence).items()}
        for column in range(len(result.leading[:top]))
    ]
    page = {"title": title, "account": account, "pictures": pictures, "has_examples": evidence is not None}
    write_page(path, render("shapelet_page.html", **page, **_contents(result, top)))


def result_html(result: ShapeletResult, top: int = 10) -> str:
    return render("shapelet_cell.html", **_contents(result, top))


def _picture(draw: Panel) -> Figure:
    """With margins set by hand, since constrained layout would draw each of the page's many pictures twice."""
    with styled_figure(PANEL_WIDTH, PANEL_HEIGHT) as figure:
        axes = figure.subplots()
        draw(axes)
        figure.suptitle(axes.get_title("left"), x=0.02, y=0.96, ha="left", weight="bold", size=10.5)
        axes.set_title("")
        formatter = axes.yaxis.get_major_formatter()
        ticks = formatter.format_ticks(list(axes.get_yticks()))
    figure.set_layout_engine(None)
    left = _BESIDE_TICKS + _LETTER * max(map(len, ticks)) if ticks else _SIDE
    figure.subplots_adjust(left / PANEL_WIDTH, 0.23, 1 - _SIDE / PANEL_WIDTH, 0.78 if formatter.get_offset() else 0.85)
    return figure


def _contents(result: ShapeletResult, top: int) -> dict[str, Any]:
    rows = [
        {
            "shapelet": best,
            "path": svg_path(best.values, value_span([best.values]), columns=200),
            "marked": int(best.marks == result.classes[1].label),
            "copies": len(copies),
        }
        for best, *copies in result.groups[:top]
    ]
    return {"result": result, "text": text, "rows": rows, "more": len(result.groups) - len(rows)}
