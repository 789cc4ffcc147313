"""An archive from a table with one series a row."""

from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamsnip_connectors.archives.archive import Archive
from streamsnip_connectors.archives.channels import ChannelChoice
from streamsnip_connectors.archives.columns import TextColumns, read_name
from streamsnip_connectors.tables.numbers import quoted


def from_rows(series: list[NDArray[Any]], columns: TextColumns, choice: ChannelChoice) -> Archive:
    roles, rows = columns.roles, np.arange(len(series))
    ids = None if roles.id is None else [read_name(cell.strip()) for cell in columns.texts[roles.id].tolist()]
    if ids and not (roles.numbered and max(map(len, series)) > 1):
        _refuse_repeats(ids, columns)
    place = columns.channel_column(rows)
    names, channel_of_row, taken = columns.channels(place, choice, len(series))
    facts = columns.facts(rows, ids) | {"channels": [names[channel] for channel in channel_of_row] if names else None}
    kept: dict[str, Any] = {title: fact and list(compress(fact, taken)) for title, fact in facts.items()}
    source = f"{columns.name}, a series a row ({roles.describe(place)})"
    return Archive(list(compress(series, taken)), source=source, **kept)


def _refuse_repeats(ids: list[str], columns: TextColumns) -> None:
    """Rows with one id are one subject's series, unless they look like its readings."""
    seen = set()
    for row, name in enumerate(ids):
        if name and name in seen:
            raise columns.fault(
                row,
                f"the id {quoted(name)} is on an earlier row too. If each row is one reading, name its column with "
                "--value-column; if the rows are one subject's series, number their columns, like t1, t2, t3",
            )
        seen.add(name)
