"""Results and matches as files."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import numpy as np

from streamsnip.basics.files import file_errors
from streamsnip.errors import InputError
from streamsnip.shapelets.results import ShapeletResult

if TYPE_CHECKING:
    from streamsnip.shapelets.applying import Matches

_SCORES = ("threshold", "p_value", "log10_p", "adjusted_p", "odds_ratio")
_HELD_OUT = ("p_value", "adjusted_p", "odds_ratio", "agrees")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"-\d+(\.\d+)?")


def save_result(result: ShapeletResult, path: Path) -> None:
    if path.suffix.lower() == ".json":
        with _writing(path) as file:
            file.write(json.dumps(result.to_dict(), allow_nan=False) + "\n")
    elif path.suffix.lower() == ".csv":
        _write_csv(path, _shapelet_rows(result))
    else:
        raise InputError(f"{path}: a result's name must end in .json or .csv")


def load_shapelets(path: str | Path) -> ShapeletResult:
    """Read a result that `save` or `mine --json` wrote."""
    from pydantic import RootModel, ValidationError

    from streamsnip.basics.validation import problems_of

    class Saved(RootModel[ShapeletResult], allow_inf_nan=False):
        pass

    with file_errors("read", path):
        text = Path(path).read_text("utf-8-sig", "replace")
    try:
        return Saved.model_validate_json(text).root
    except ValidationError as error:
        problem = problems_of(error)[0]
    if problem.path == ("schema",) and (version := re.search(r'"(streamsnip\.shapelets/\d+)"', text)):
        raise InputError(f"{path} is {version[1]!r}, which is newer than this streamsnip; upgrade it")
    raise InputError(f"{path} is not a result saved as JSON by streamsnip mine ({problem.describe('the file')})")


def save_distances(matches: Matches, path: Path, names: Sequence[str] | None, labels: Sequence[str] | None) -> None:
    """A row for each series and a column for each shapelet: the features for a classifier."""
    titles = [f"shapelet_{number}" for number in range(1, len(matches.shapelets) + 1)]
    rows = (
        [
            *_series_cells(series, names, labels),
            *(None if np.isnan(distance) else distance for distance in row.tolist()),
        ]
        for series, row in enumerate(matches.distances)
    )
    _write_csv(path, rows, ["series", "name", "label", *titles])


def save_matches(matches: Matches, path: Path, names: Sequence[str] | None, labels: Sequence[str] | None) -> None:
    """A row for each series that holds a shapelet, with the place."""
    rows = (
        [*_series_cells(row, names, labels), column + 1, matches.starts[row, column], matches.distances[row, column]]
        for row, column in np.argwhere(matches.within).tolist()
    )
    _write_csv(path, rows, ["series", "name", "label", "shapelet", "start", "distance"])


def _series_cells(series: int, names: Sequence[str] | None, labels: Sequence[str] | None) -> list[Any]:
    return [series, names[series] if names else None, labels[series] if labels else None]


def _shapelet_rows(result: ShapeletResult) -> Iterator[list[Any]]:
    longest = max((shapelet.length for shapelet in result.shapelets), default=0)
    facts = ("group", "marks", "series", "name", "start", "length", *_SCORES)
    cells = ("class1_within", "class1_beyond", "class0_within", "class0_beyond")
    # After the values, so that the columns before them stay where they are whatever was mined.
    tested = any(shapelet.held_out for shapelet in result.shapelets)
    later = ("odds_ratio_low", "odds_ratio_high", "channel", *(f"held_out_{name}" for name in _HELD_OUT * tested))
    yield [*facts, *cells, *(f"value_{number}" for number in range(1, longest + 1)), *later]
    for shapelet in result.shapelets:
        padding = [None] * (longest - shapelet.length)
        described = [*(getattr(shapelet, name) for name in facts), *shapelet.table, *shapelet.values.tolist()]
        held_out = [getattr(shapelet.held_out, name, None) for name in _HELD_OUT * tested]
        yield [*described, *padding, *shapelet.odds_interval, shapelet.channel, *held_out]


def _write_csv(path: Path, rows: Iterable[list[Any]], header: Sequence[str] = ()) -> None:
    with _writing(path) as file:
        writer = csv.writer(file)
        writer.writerows([header] if header else [])
        writer.writerows([_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def _as_text(cell: str) -> str:
    """A spreadsheet would run a label or id that starts like a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


@contextmanager
def _writing(path: Path) -> Iterator[TextIO]:
    with file_errors("write", path), path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        yield file
