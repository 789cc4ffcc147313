"""Parquet files: a column for each channel, with or without a time column."""

from collections.abc import Iterator
from json import JSONDecodeError
from pathlib import Path
from typing import Any

import numpy as np

from streamsnip.basics.extras import import_extra
from streamsnip.errors import InputError
from streamsnip_connectors.recordings.recording import Hints, Recording
from streamsnip_connectors.recordings.tabular.channels import ColumnRecording
from streamsnip_connectors.recordings.tabular.typed_columns import VALUES_A_BATCH, Batch, typed_source


def read(path: Path, name: str, hints: Hints) -> Recording:
    arrow = import_extra("pyarrow", "parquet")
    parquet = import_extra("pyarrow.parquet", "parquet")

    def as_array(column: Any) -> Any:
        if arrow.types.is_decimal(column.type) or arrow.types.is_boolean(column.type):
            column = column.cast(arrow.float64())
        elif arrow.types.is_time(column.type):
            column = column.cast(arrow.string())
        return column.to_numpy(zero_copy_only=False)

    try:
        with path.open("rb") as opened, parquet.ParquetFile(opened, buffer_size=1 << 20, pre_buffer=False) as file:
            ranges = _named_ranges(file.schema_arrow.pandas_metadata, file.metadata.num_rows)
            titles = [*file.schema_arrow.names, *ranges]

            def batches() -> Iterator[Batch]:
                row = 0
                for batch in file.iter_batches(max(1000, VALUES_A_BATCH // max(1, len(titles)))):
                    rows, row = np.arange(row, row + len(batch)), row + len(batch)
                    yield [*map(as_array, batch.columns), *(each.start + each.step * rows for each in ranges.values())]

            return ColumnRecording(typed_source(name, titles, batches), hints)
    except (arrow.ArrowException, JSONDecodeError, UnicodeError, KeyError) as error:
        raise InputError(f"{name} is not a readable Parquet file: {error}") from error


def _named_ranges(described: dict[str, Any] | None, rows: int) -> dict[str, range]:
    """pandas stores an evenly spaced index as its ends and its step, outside the columns."""
    indexes = [index for index in (described or {}).get("index_columns", ()) if isinstance(index, dict)]
    ranges = {str(each["name"]): range(each["start"], each["stop"], each["step"]) for each in indexes if each["name"]}
    return {title: index for title, index in ranges.items() if len(index) == rows}
