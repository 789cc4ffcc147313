"""Mends to kafka-python's consumer, which has no public way to make them."""

from typing import Any

from kafka import KafkaConsumer
from kafka.consumer.fetcher import Fetcher
from kafka.errors import RetriableError, StaleMetadata
from kafka.record.default_records import DefaultRecordBatch

from streamsnip_connectors.kafka.unpacking import LONGEST_RECORD, BundledBatch, StreamedBatch

POLL_BYTES = 4 << 20
"""A poll takes no further record once it has this much."""
_HEADER_BYTES = 128  # What even an empty one costs in Python objects.


def mend_fetching(consumer: KafkaConsumer) -> None:
    consumer._fetcher.__class__ = _Fetcher


def fetch_in_bundles(consumer: KafkaConsumer) -> None:
    """For a reader of many small records that needs only their keys and values. See `BundledBatch`."""
    consumer._fetcher.PartitionRecords = _BundledRecords


class _Fetcher(Fetcher):
    _room = POLL_BYTES

    def fetched_records(self, max_records: int | None = None, update_offsets: bool = True) -> Any:
        self._room = POLL_BYTES
        return super().fetched_records(max_records, update_offsets)

    def _append(self, drained: Any, part: Any, max_records: int, update_offsets: bool) -> int:
        """Returns how much of `max_records` is used up."""
        part.room = self._room
        count = super()._append(drained, part, max_records, update_offsets)
        self._room = part.room
        return int(count) if self._room > 0 else max_records

    def _group_list_offset_requests(self, timestamps: dict[Any, int]) -> dict[int, Any]:
        """All partitions or none, which makes it try again. It would leave out those whose leader it does not know."""
        by_node = super()._group_list_offset_requests(timestamps)
        return by_node if sum(map(len, by_node.values())) == len(timestamps) else {}

    async def _send_list_offsets_requests(self, timestamps: dict[Any, int]) -> Any:
        """Has it look the leaders up before it tries again. It would ask a former leader for up to five minutes."""
        try:
            offsets, unanswered = await super()._send_list_offsets_requests(timestamps)
        except RetriableError as error:
            raise StaleMetadata from error
        if unanswered:
            raise StaleMetadata
        return offsets, unanswered

    class PartitionRecords(Fetcher.PartitionRecords):
        room = 0
        batch_class = StreamedBatch

        def __init__(self, fetch_offset: int, partition: Any, records: Any, *args: Any, **options: Any) -> None:
            super().__init__(fetch_offset, partition, _Batches(records, self.batch_class), *args, **options)

        def take(self, n: int) -> list[Any]:
            records: list[Any] = []
            # An error in the middle is kept for the next call, so that what came before it is delivered.
            self._maybe_raise_next_inline_exception()
            try:
                while self.record_iterator and len(records) < n and self.room > 0:
                    before = self.bytes_read
                    if (record := next(self.record_iterator, None)) is None:
                        break
                    records.append(record)
                    self.room -= min(self.bytes_read - before, LONGEST_RECORD) + _HEADER_BYTES * len(record.headers)
            except Exception as error:
                if not records:
                    raise
                self._next_inline_exception = error
            return records

        def _contains_abort_marker(self, batch: Any) -> bool:
            """Compaction can leave a transaction marker empty, and kafka-python 3.0 fails on such a one for ever."""
            may_end_one = self.aborted_producer_ids and batch.is_control_batch and batch.records_count
            return bool(may_end_one and super()._contains_abort_marker(batch))


class _BundledRecords(_Fetcher.PartitionRecords):
    batch_class = BundledBatch


class _Batches:
    def __init__(self, records: Any, batch_class: type) -> None:
        self._records, self._class = records, batch_class

    def next_batch(self) -> Any:
        batch = self._records.next_batch()
        if isinstance(batch, DefaultRecordBatch) and not batch.is_control_batch:
            batch.__class__ = self._class
        return batch
