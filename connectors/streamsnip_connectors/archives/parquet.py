"""Archives in Parquet: a reading a row, or a series a row in columns or in one column of lists."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamsnip.basics.extras import import_extra
from streamsnip.basics.files import file_errors
from streamsnip.errors import InputError
from streamsnip.shapelets.parameters import Layout
from streamsnip_connectors.archives.archive import Archive
from streamsnip_connectors.archives.channels import ChannelChoice
from streamsnip_connectors.archives.columns import TextColumns, Texts
from streamsnip_connectors.archives.long_tables import MICROSECOND, gather, times_in_text
from streamsnip_connectors.archives.roles import ArchiveRoles, find_roles
from streamsnip_connectors.archives.wide_tables import from_rows
from streamsnip_connectors.tables.numbers import quoted
from streamsnip_connectors.tables.times import is_time


def read_parquet(path: Path, name: str, layout: Layout, labelled: bool, choice: ChannelChoice) -> Archive:
    arrow = import_extra("pyarrow", "parquet")
    parquet = import_extra("pyarrow.parquet", "parquet")
    try:
        with file_errors("read", name), path.open("rb") as file:
            return _ParquetTable(arrow, parquet.ParquetFile(file).read(), name).archive(layout, labelled, choice)
    except arrow.ArrowException as error:
        raise InputError(f"{name} is not a readable Parquet file: {error}") from error


class _ParquetTable:
    def __init__(self, arrow: Any, table: Any, name: str) -> None:
        self._arrow, self._table, self._name = arrow, table, name

    def archive(self, layout: Layout, labelled: bool, choice: ChannelChoice) -> Archive:
        if not self._table.num_rows:
            raise InputError(f"{self._name} has no rows")
        numeric = ["string" not in str(kind) and kind != self._arrow.null() for kind in self._table.schema.types]
        roles = find_roles(self._name, self._table.column_names, numeric, layout, labelled)
        texts = {place: self._texts(place) for place in roles.textual if not self._is_nested(place)}
        if missing := set(roles.textual) - set(texts) - set(roles.spare):
            raise InputError(f"{self._name}: column {quoted(roles.header[missing.pop()])} holds lists, not names")
        roles = replace(roles, spare=tuple(place for place in roles.spare if place in texts))
        columns = TextColumns(self._name, roles, texts, self._fault)
        if roles.value is not None and not self._holds_lists(roles.value):
            return gather(self._numbers(roles.value), *self._times(roles, layout.day_first), columns, choice, layout)

        skipped = {place % self._table.num_columns for place in roles.skipped}
        places = [place for place in range(self._table.num_columns) if place not in skipped]
        places = places if roles.value is None else [roles.value]
        if not places:
            raise InputError(f"{self._name} has no column of values")
        if len(places) == 1 and self._holds_lists(places[0]):
            lists = self._table.column(places[0]).combine_chunks()
            stops = np.cumsum(lists.value_lengths().fill_null(0).to_numpy())
            series = np.split(self._numbers(places[0], lists.flatten()), stops[:-1])
            columns = replace(columns, roles=replace(roles, numbered=True))
        else:
            series = list(np.column_stack([self._numbers(place) for place in places]))
        return from_rows(series, columns, choice)

    def _fault(self, row: int, problem: str) -> InputError:
        return InputError(f"{self._name}, row {row + 1:,}: {problem}")

    def _is_nested(self, place: int) -> bool:
        return bool(self._arrow.types.is_nested(self._table.column(place).type))

    def _holds_lists(self, place: int) -> bool:
        return hasattr(self._table.column(place).type, "value_field")

    def _numbers(self, place: int, column: Any = None) -> NDArray[Any]:
        column = self._table.column(place) if column is None else column
        try:
            kind = column.type if column.type == self._arrow.float32() else self._arrow.float64()
            return np.asarray(column.cast(kind, safe=False).to_numpy(zero_copy_only=False))
        except self._arrow.ArrowInvalid, self._arrow.ArrowNotImplementedError:
            title = quoted(self._table.column_names[place])
            raise InputError(f"{self._name}: column {title} does not hold numbers, but {column.type}") from None

    def _texts(self, place: int) -> Texts:
        encoded = (
            self._table.column(place).cast(self._arrow.string()).fill_null("").combine_chunks().dictionary_encode()
        )
        return np.asarray(np.array(encoded.dictionary.to_pylist(), np.str_)[encoded.indices.to_numpy()])

    def _times(self, roles: ArchiveRoles, day_first: bool | None) -> tuple[NDArray[Any] | None, float | None]:
        """The times, and the seconds in their unit."""
        if roles.time is None:
            return None, None
        column, types = self._table.column(roles.time), self._arrow.types
        if types.is_time(column.type) or is_time((column[0].as_py() or "") if "string" in str(column.type) else ""):
            return times_in_text(self._texts(roles.time), day_first, self._fault), MICROSECOND
        if types.is_temporal(column.type):
            times = column.to_numpy()
            return (times - times[np.argmin(np.isnat(times))]) / np.timedelta64(1, "s"), 1.0
        return column.to_numpy() if types.is_integer(column.type) else self._numbers(roles.time), roles.time_unit
