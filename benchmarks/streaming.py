"""Arrays as chunks through the stream layer, for the benchmarks that need no broker."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta

import numpy as np

from streamsnip.messages import Chunk
from streamsnip.stream.analysis.publishing import with_nulls
from streamsnip.stream.partition.capacity import Capacity
from streamsnip.stream.partition.partition import PartitionStreams
from streamsnip.stream.records import Inbound, Outbound
from streamsnip.stream.settings import StreamSettings

START = datetime(2027, 1, 1, tzinfo=UTC)


def as_record(values: np.ndarray, rate: float, seconds: float, source: str = "bed") -> Inbound:
    start = START + timedelta(seconds=seconds)
    chunk = Chunk(source=source, channel="signal", start=start, rate=rate, values=with_nulls(values))
    return Inbound(source.encode(), chunk.to_bytes())


def new_streams(**settings: object) -> PartitionStreams:
    checked = StreamSettings.model_validate(settings)
    return PartitionStreams(checked, Capacity(checked.limits))


def commit(streams: PartitionStreams, records: Iterable[Inbound]) -> Iterator[Outbound]:
    for record in records:
        streams.accept(record)
    yield from streams.take().run()
