"""A shapelet result as one self-contained page, or as a notebook's cell."""

from pathlib import Path
from typing import Any

from streamsnip.shapelets.results import ShapeletResult
from streamsnip.views.common.figures import figure_uri, styled_figure
from streamsnip.views.common.pages import render, write_page
from streamsnip.views.common.traces import svg_path, value_span
from streamsnip.views.shapelets import text
from streamsnip.views.shapelets.evidence import gather_evidence
from streamsnip.views.shapelets.plots import PANEL_HEIGHT, PANEL_WIDTH, Panel, panels


def write_report(
    path: str | Path, result: ShapeletResult, title: str = "Shapelets", top: int = 10, account: str | None = None
) -> None:
    """`account` is the line that says how the archive was read."""
    evidence = gather_evidence(result, top) if result.shapelets else None
    pictures = [
        {subject: _picture(draw) for subject, draw in panels(result, column, evidence).items()}
        for column in range(len(result.leading[:top]))
    ]
    page = {"title": title, "account": account, "pictures": pictures, "has_examples": evidence is not None}
    write_page(path, render("shapelet_page.html", **page, **_contents(result, top)))


def result_html(result: ShapeletResult, top: int = 10) -> str:
    return render("shapelet_cell.html", **_contents(result, top))


def _picture(draw: Panel) -> str:
    with styled_figure(PANEL_WIDTH, PANEL_HEIGHT) as figure:
        draw(figure.subplots())
    return figure_uri(figure)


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
