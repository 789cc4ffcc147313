"""The .ts format of the UCR and UEA archives: @ lines, then a series a line, with its label after a colon."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from streamsnip.basics.files import file_errors
from streamsnip.errors import InputError
from streamsnip.shapelets.parameters import Layout
from streamsnip_connectors.archives.archive import Archive
from streamsnip_connectors.archives.channels import ChannelChoice
from streamsnip_connectors.tables.numbers import parse_number

_STAMPED_VALUE = re.compile(r"\([^()]*,([^(),]*)\)")


def read_ts(path: Path, name: str, layout: Layout, labelled: bool, _choice: ChannelChoice) -> Archive:
    if layout != Layout():
        raise InputError(f"{name}: a .ts file describes itself, so it takes no options about columns or spellings")
    lines = _filled_lines(path, name)
    tags = _read_tags(lines, name)
    has_labels = "true" in (tags.get("classlabel"), tags.get("targetlabel"))
    if labelled and tags.get("classlabel") != "true":
        raise InputError(f"{name} has no class labels: it lacks the line '@classLabel true'")
    series, labels = [], []
    for number, line in lines:
        dimensions = (_STAMPED_VALUE.sub(r"\1", line) if tags.get("timestamps") == "true" else line).split(":")
        labels.append(dimensions.pop().strip() if has_labels else "")
        try:
            if has_labels and not (dimensions and labels[-1]):
                raise InputError("the series has no label after a colon")
            if len(dimensions) > 1:
                raise InputError(f"the series has {len(dimensions)} dimensions; shapelets are mined in one at a time")
            series.append(_numbers(dimensions[0].split(",")))
        except InputError as error:
            raise InputError(f"{name}, line {number}: {error}") from None
    if not series:
        raise InputError(f"{name} has no series after @data")
    return Archive(series, labels if labelled else None, None, source=name)


def _filled_lines(path: Path, name: str) -> Iterator[tuple[int, str]]:
    with file_errors("read", name), path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            if (text := line.strip()) and not text.startswith(("#", "%")):
                yield number, text


def _read_tags(lines: Iterator[tuple[int, str]], name: str) -> dict[str, str]:
    """The first word after each tag up to @data, in lower case."""
    tags: dict[str, str] = {}
    for _, line in lines:
        tag, value, *_ = *line.lower().split(), ""
        if tag == "@data":
            return tags
        if tag.startswith("@"):
            tags[tag[1:]] = value
    raise InputError(f"{name} is not a .ts file in UTF-8: it has no @data line")


def _numbers(cells: list[str]) -> NDArray[np.float64]:
    try:
        return np.array(cells, np.float64)
    except ValueError:
        return np.array([parse_number(cell.strip(), ".") for cell in cells])
