"""An archive that is a folder of recordings, with a table that gives each one's label."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from streamsnip.basics.files import file_errors
from streamsnip.errors import InputError
from streamsnip.shapelets.parameters import Layout
from streamsnip_connectors.archives.archive import Archive, Clocks
from streamsnip_connectors.archives.channels import ChannelChoice, folded
from streamsnip_connectors.archives.columns import TextColumns
from streamsnip_connectors.archives.roles import find_list_roles
from streamsnip_connectors.recordings import Channel, Hints, open_recording
from streamsnip_connectors.tables.dialect import find_separator
from streamsnip_connectors.tables.numbers import quoted
from streamsnip_connectors.tables.rows import split_rows

MOST_POINTS = 100_000_000

_TABLE_NAMES = ("labels.csv", "labels.tsv", "labels.txt")
_LINES_JUDGED = 400


def read_folder(path: Path, name: str, layout: Layout, labelled: bool, choice: ChannelChoice) -> Archive:
    with file_errors("read", name):
        files = _Files(path)
        tables = [entry for entry in path.iterdir() if entry.name.lower() in _TABLE_NAMES]
    if not layout.labels_file and len(tables) != 1:
        raise InputError(
            f"{name} is a folder, so it needs one table that lists its recordings with their labels: put labels.csv "
            "in it, with the columns file and label, or name the table with --labels"
        )
    table = Path(layout.labels_file) if layout.labels_file else tables[0]
    columns = _read_list(table, files, layout, labelled)
    assert columns.roles.id is not None
    listed = columns.texts[columns.roles.id].tolist()
    facts = columns.facts(np.arange(len(listed)), listed)

    hints = Hints(decimal=layout.decimal, day_first=layout.day_first, time_column=layout.time_column)
    rows, series, channels, points = [], [], [], 0
    present: dict[str, str] = {}
    seen: set[Path] = set()
    for row, entry in enumerate(listed):
        try:
            if (file := files.find(entry)) in seen:
                raise InputError(f"{quoted(entry)} is listed twice")
            seen.add(file)
            with open_recording(file, hints) as recording:
                titles = [channel.name for channel in recording.channels]
                present |= {folded(title): title for title in titles if folded(title) not in present}
                for channel, taken in zip(recording.channels, choice.among(titles, entry), strict=True):
                    if taken:
                        if (points := points + channel.length) > MOST_POINTS:
                            raise InputError(
                                f"the recordings have more than {MOST_POINTS:,} samples; mine shorter ones"
                            )
                        rows.append(row)
                        channels.append(channel)
                        series.append(recording.read(channel))
        except InputError as error:
            raise columns.fault(row, str(error).replace(str(path), name)) from None
    choice.check_found(list(present.values()), name)
    titles = [present[folded(channel.name)] for channel in channels]
    choice.among(list(dict.fromkeys(titles)), name)  # Recordings of one channel each may still be of different ones.
    _check_units(titles, channels, [listed[row] for row in rows], name)

    steps: list[Any] = [channel.rate and 1 / channel.rate for channel in channels]
    rates = {channel.rate for channel in channels}
    units = {channel.unit for channel in channels}
    shared = [f"at {rate:g} Hz" for rate in rates if rate and len(rates) == 1]
    shared += [f"in {unit}" for unit in units if unit and len(units) == 1]
    by_series: dict[str, Any] = {title: fact and [fact[row] for row in rows] for title, fact in facts.items()}
    return Archive(
        series,
        channels=None if set(titles) == {"1"} else titles,
        clocks=Clocks(steps, 1.0) if all(steps) else None,
        source=f"{name}, {' '.join([f'{len(listed):,} recordings', *shared])} listed in {table.name} "
        f"({columns.roles.describe(None)})",
        **by_series,
    )


class _Files:
    """A folder's files by their paths, with or without their endings. Nothing else can be named."""

    def __init__(self, folder: Path) -> None:
        self._paths = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
        self._stems = defaultdict(list)
        for relative, path in sorted(self._paths.items()):
            self._stems[relative.removesuffix(path.suffix)].append(path)

    def matching(self, entry: str) -> list[Path]:
        relative = entry.replace("\\", "/").removeprefix("./")
        paths = [self._paths[relative]] if relative in self._paths else self._stems.get(relative, [])
        return [path for path in paths if path.suffix == ".hea"] or paths  # A WFDB record has several files.

    def find(self, entry: str) -> Path:
        paths = self.matching(entry)
        if len(paths) > 1:
            raise InputError(f"{quoted(entry)} could be {' or '.join(path.name for path in paths)}; give its ending")
        if not paths:
            raise InputError(f"the folder has no recording {quoted(entry)}")
        return paths[0]


def _read_list(table: Path, files: _Files, layout: Layout, labelled: bool) -> TextColumns:
    """The first full row is the header, unless it names a recording."""
    with file_errors("read", table.name):
        lines = table.read_text("utf-8-sig", "replace").splitlines(keepends=True)
    separator = find_separator(lines[:_LINES_JUDGED], ".", table.name)
    rows = list(split_rows(lines, separator, table.name))
    named = next((index for index, row in enumerate(rows) if any(map(files.matching, row.cells))), None)
    if named is None:
        raise InputError(f"{table.name} names no file of the folder; give their paths from the folder down")
    filled = sum(map(bool, rows[named].cells))
    first = next(index for index, row in enumerate(rows) if sum(map(bool, row.cells)) >= filled)  # Below any title.
    header, rows = (rows[first].cells, rows[first + 1 :]) if first < named else (None, rows[first:])
    width = max(len(header or ()), len(rows[0].cells))
    cells = [row.cells + [""] * (width - len(row.cells)) for row in rows]
    hits = [len({each[place] for each in cells if files.matching(each[place])}) for place in range(width)]
    roles = find_list_roles(table.name, header, width, int(np.argmax(hits)), layout, labelled)
    texts = {place: np.array([each[place] for each in cells]) for place in roles.textual}
    return TextColumns(
        table.name, roles, texts, lambda row, why: InputError(f"{table.name}, line {rows[row].line}: {why}")
    )


def _check_units(titles: list[str], channels: list[Channel], files: list[str], name: str) -> None:
    """Values in millivolts beside values in microvolts would tell the classes apart, if the devices do."""
    firsts: dict[str, tuple[str, str]] = {}
    for title, channel, file in zip(titles, channels, files, strict=True):
        unit, other = firsts.setdefault(title, (channel.unit, file)) if channel.unit else (None, file)
        if unit and folded(unit) != folded(channel.unit or ""):
            raise InputError(f"{name}: {quoted(title)} is in {unit} in {other}, but in {channel.unit} in {file}")
