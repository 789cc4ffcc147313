"""A shapelet result as one self-contained page, or as a notebook's cell."""

from pathlib import Path
from typing import Any

from streamsnip.shapelets.results import ShapeletResult
from streamsnip.views.common.figures import figure_uri, styled_figure
from streamsnip.views.common.pages import render, write_page
from streamsnip.views.common.traces import svg_path, value_span
from streamsnip.views.shapelets import text
from streamsnip.views.shapelets.plots import ROW_HEIGHT, WIDTH, draw_shapelet, gather_evidence


def write_report(path: str | Path, result: ShapeletResult, title: str = "Shapelets", top: int = 10) -> None:
    evidence = gather_evidence(result, None, None, top) if result.shapelets else None
    pictures = []
    for column, shapelet in enumerate(result.leading[:top]):
        with styled_figure(WIDTH, ROW_HEIGHT) as figure:
            draw_shapelet(figure, shapelet, evidence, column)
        pictures.append(figure_uri(figure))
    contents = _contents(result, top) | {"pictures": pictures, "has_examples": evidence is not None}
    write_page(path, render("shapelet_page.html", title=title, **contents))


def result_html(result: ShapeletResult, top: int = 10) -> str:
    return render("shapelet_cell.html", **_contents(result, top))


def _contents(result: ShapeletResult, top: int) -> dict[str, Any]:
    span = value_span(shapelet.values for shapelet in result.leading[:top])
    rows = [
        {
            "shapelet": best,
            "path": svg_path(best.values, span, columns=200),
            "origin": text.origin(best),
            "marked": int(best.marks == result.classes[1].label),
            "p": text.p_text(best.log10_p),
            "adjusted": text.adjusted_text(result, best),
            "copies": len(copies),
        }
        for best, *copies in result.groups[:top]
    ]
    return {
        "result": result,
        "headline": text.headline(result),
        "facts": text.facts(result),
        "class_lengths": [text.class_lengths(summary) for summary in result.classes],
        "rows": rows,
        "more": len(result.groups) - len(rows),
    }
