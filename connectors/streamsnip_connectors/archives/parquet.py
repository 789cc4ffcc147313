"""Archives in Parquet: a reading a row, or a series a row in columns or in one column of lists."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamsnip.basics.extras import import_extra
from streamsnip.basics.files import file_errors
from streamsnip.errors import InputError
from streamsnip.shapelets.cohorts.inputs import label_text
from streamsnip.shapelets.parameters import Layout
from streamsnip_connectors.archives.archive import Archive
from streamsnip_connectors.archives.long_tables import Texts, gather, times_in_text
from streamsnip_connectors.archives.roles import find_roles
from streamsnip_connectors.tables.numbers import quoted
from streamsnip_connectors.tables.times import is_time


def read_parquet(path: Path, name: str, layout: Layout, labelled: bool) -> Archive:
    arrow = import_extra("pyarrow", "parquet")
    parquet = import_extra("pyarrow.parquet", "parquet")
    try:
        with file_errors("read", name), path.open("rb") as file:
            return _Columns(arrow, parquet.ParquetFile(file).read(), name).archive(layout, labelled)
    except arrow.ArrowException as error:
        raise InputError(f"{name} is not a readable Parquet file: {error}") from error


class _Columns:
    def __init__(self, arrow: Any, table: Any, name: str) -> None:
        self._arrow, self._table, self._name = arrow, table, name

    def archive(self, layout: Layout, labelled: bool) -> Archive:
        if not self._table.num_rows:
            raise InputError(f"{self._name} has no rows")
        numeric = ["string" not in str(kind) and kind != self._arrow.null() for kind in self._table.schema.types]
        roles = find_roles(self._name, self._table.column_names, numeric, layout, labelled)
        ids, labels = (None if place is None else self._texts(place) for place in (roles.id, roles.label))
        if roles.value is not None and ids is not None and not self._holds_lists(roles.value):
            times = None if roles.time is None else self._times(roles.time, layout.day_first)
            return gather(ids, times, self._numbers(roles.value), labels, label_text, self._fault)

        skipped = {place % self._table.num_columns for place in roles.skipped}
        places = [place for place in range(self._table.num_columns) if place not in skipped]
        places = places if roles.value is None else [roles.value]
        if not places:
            raise InputError(f"{self._name} has no column of values")
        if len(places) == 1 and self._holds_lists(places[0]):
            lists = self._table.column(places[0]).combine_chunks()
            stops = np.cumsum(lists.value_lengths().fill_null(0).to_numpy())
            series = np.split(self._numbers(places[0], lists.flatten()), stops[:-1])
        else:
            series = list(np.column_stack([self._numbers(place) for place in places]))
        read = None if labels is None else [label_text(label) for label in labels.tolist()]
        if read and "" in read:
            raise self._fault(read.index(""), "the series has no label")
        return Archive(series, read, None if ids is None else ids.tolist())

    def _fault(self, row: int, problem: str) -> InputError:
        return InputError(f"{self._name}, row {row + 1:,}: {problem}")

    def _holds_lists(self, place: int) -> bool:
        return hasattr(self._table.column(place).type, "value_field")

    def _numbers(self, place: int, column: Any = None) -> NDArray[Any]:
        column = self._table.column(place) if column is None else column
        try:
            kind = column.type if column.type == self._arrow.float32() else self._arrow.float64()
            return np.asarray(column.cast(kind, safe=False).to_numpy(zero_copy_only=False))
        except (self._arrow.ArrowInvalid, self._arrow.ArrowNotImplementedError):
            title = quoted(self._table.column_names[place])
            raise InputError(f"{self._name}: column {title} does not hold numbers, but {column.type}") from None

    def _texts(self, place: int) -> Texts:
        encoded = (
            self._table.column(place).cast(self._arrow.string()).fill_null("").combine_chunks().dictionary_encode()
        )
        return np.asarray(np.array(encoded.dictionary.to_pylist(), np.str_)[encoded.indices.to_numpy()])

    def _times(self, place: int, day_first: bool | None) -> NDArray[Any]:
        column, types = self._table.column(place), self._arrow.types
        if types.is_time(column.type) or is_time(column[0].as_py() if "string" in str(column.type) else ""):
            return times_in_text(self._texts(place), day_first, self._fault)
        return (
            column.to_numpy()
            if types.is_temporal(column.type) or types.is_integer(column.type)
            else self._numbers(place)
        )
