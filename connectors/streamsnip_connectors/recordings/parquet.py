"""Parquet files: a column for each channel, with or without a time column."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from streamsnip.basics.extras import import_extra
from streamsnip.errors import InputError
from streamsnip_connectors.recordings.recording import Hints, Recording
from streamsnip_connectors.recordings.typed_columns import Batch, read_columns

_VALUES_A_BATCH = 1 << 20


def read(path: Path, name: str, hints: Hints) -> Recording:
    arrow = import_extra("pyarrow", "parquet")
    parquet = import_extra("pyarrow.parquet", "parquet")

    def as_array(column: Any) -> Any:
        if arrow.types.is_decimal(column.type) or arrow.types.is_boolean(column.type):
            column = column.cast(arrow.float64())
        return column.to_numpy(zero_copy_only=False)

    try:
        with path.open("rb") as opened, parquet.ParquetFile(opened, buffer_size=1 << 20, pre_buffer=False) as file:
            titles = file.schema_arrow.names

            def batches() -> Iterator[Batch]:
                for batch in file.iter_batches(max(1000, _VALUES_A_BATCH // max(1, len(titles)))):
                    yield [as_array(column) for column in batch.columns]

            return read_columns(name, titles, batches, hints)
    except arrow.ArrowException as error:
        raise InputError(f"{name} is not a readable Parquet file: {error}") from error
