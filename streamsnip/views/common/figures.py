"""Matplotlib figures in the project's style, made without pyplot's global state, and ways to save them."""

import io
import warnings
from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure, SubFigure

from streamsnip.basics.files import file_errors
from streamsnip.errors import InputError
from streamsnip.views.common.palette import INK, MUTED, RULE

PICTURE_FORMATS = ("png", "svg", "pdf")
WIDTH = 10.0

_STYLE: dict[Any, Any] = {
    "font.size": 9.5,
    "text.color": INK,
    "text.parse_math": False,  # a name with two dollar signs is not a formula
    "text.usetex": False,
    "axes.edgecolor": RULE,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "axes.axisbelow": True,
    "axes.formatter.use_mathtext": False,
    "figure.constrained_layout.w_pad": 0.08,
    "figure.constrained_layout.h_pad": 0.07,
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    "xtick.color": RULE,
    "ytick.color": RULE,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "svg.hashsalt": "streamsnip",  # the same result gives the same file
}


class NotebookFigure(Figure):
    """A figure that a notebook shows even when pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        return figure_bytes(self, "png")


@contextmanager
def styled_figure(width: float, height: float) -> Iterator[Figure]:
    """A figure of that many inches. Draw inside the `with`, where the style applies and names stay plain text."""
    with matplotlib.rc_context(_STYLE):
        yield NotebookFigure(figsize=(width, height), dpi=150, layout="constrained", facecolor="white")


def stacked_panels(figure: Figure, heights: Sequence[float]) -> list[SubFigure]:
    return list(figure.subfigures(len(heights), height_ratios=heights, squeeze=False).flat)


def figure_bytes(figure: Figure, picture_format: str) -> bytes:
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(picture_format)
    buffer = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(buffer, format=picture_format, dpi=figure.dpi, metadata=undated)
    return buffer.getvalue()


def figure_uri(figure: Figure, picture_format: str = "svg") -> str:
    """The figure as the `src` of an `<img>`, so that a page needs no other file."""
    media_type = {"svg": "image/svg+xml", "png": "image/png"}[picture_format]
    return f"data:{media_type};base64,{b64encode(figure_bytes(figure, picture_format)).decode()}"


def save_figure(figure: Figure, path: str | Path) -> None:
    """Write the figure in the format that the file's name gives."""
    content = figure_bytes(figure, picture_format(path))
    with file_errors("write", path):
        Path(path).write_bytes(content)


def picture_format(path: str | Path) -> str:
    suffix = Path(path).suffix.lower().lstrip(".")
    if suffix not in PICTURE_FORMATS:
        raise InputError(f"{path}: a picture's name must end in .png, .svg or .pdf")
    return suffix
