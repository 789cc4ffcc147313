"""Arrays as chunks through the stream layer, for the benchmarks that need no broker."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from unittest import mock

import numpy as np

from benchmarks.figures import DATA
from benchmarks.signals import icu_ecg, recorded
from streamsnip.messages import Chunk
from streamsnip.stream.analysis.changes import ChangeDetector
from streamsnip.stream.analysis.publishing import with_nulls
from streamsnip.stream.analysis.schedule import Schedule
from streamsnip.stream.partition.capacity import Capacity
from streamsnip.stream.partition.partition import PartitionStreams
from streamsnip.stream.records import Inbound, Outbound
from streamsnip.stream.settings import StreamSettings

START = datetime(2027, 1, 1, tzinfo=UTC)
RATE, EVERY = 125, 30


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


def stream_records() -> dict[str, np.ndarray]:
    """86 minutes of each at 125 Hz. The Holter records are played that slowly, so that none has to repeat."""
    holters = {
        f"mitdb/{path.stem}": recorded(f"mitdb/{path.stem}", "MLII") for path in sorted(DATA.glob("mitdb/*.hea"))
    }
    # Ten minutes of pressure, at a tempo that drifts, so that no stretch recurs exactly.
    pressure, times = recorded("icu/03700181", "ABP"), np.arange(650_000)
    looped = np.interp(times + 1500 * np.sin(times / 50_000), range(len(pressure)), pressure, period=len(pressure))
    return {"ICU ECG": icu_ecg(1.5), "arterial pressure": looped, **holters}


def follow(streams: PartitionStreams, chunks: list[Inbound]) -> None:
    """All that the daemon does for a stream but talk to Kafka: decoding, change events, summaries, state, encoding."""
    for chunk in chunks:
        for _ in commit(streams, [chunk]):
            pass


def after_an_hour(values: np.ndarray, seconds: int) -> tuple[PartitionStreams, list[Inbound]]:
    """A stream whose window is full, and its next chunks. To save time, the first hour publishes nothing."""
    streams, falling_due, judge_next = new_streams(), Schedule.falling_due, ChangeDetector.judge_next
    chunks = [as_record(values[at * RATE :][:RATE].round(4), RATE, at) for at in range(3600 + seconds)]
    with (
        mock.patch.object(Schedule, "falling_due", lambda *arguments: list(falling_due(*arguments))[:0]),
        mock.patch.object(ChangeDetector, "judge_next", lambda detector: judge_next(detector) and None),
    ):
        for first in range(0, 3600, EVERY):
            list(commit(streams, chunks[first : first + EVERY]))
    return streams, chunks[3600:]
