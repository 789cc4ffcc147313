"""What a feed can cost beyond its data, at the default settings: high rates, long gaps and many channels."""

import argparse
from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.figures import Figure, cpu_seconds, report
from benchmarks.streaming import START, commit
from streamsnip.messages import Chunk
from streamsnip.stream.partition.capacity import Capacity
from streamsnip.stream.partition.partition import PartitionStreams
from streamsnip.stream.records import Inbound, Kind
from streamsnip.stream.settings import StreamSettings
from streamsnip.stream.times import SECOND, to_datetime, to_micros

BEDS = 20
APART = 58 * 60


def record(source: str, seconds: float, rate: float, samples: int, channel: str = "ECG") -> Inbound:
    values = np.random.default_rng(round(seconds)).normal(size=samples).round(2).tolist()
    start = to_datetime(to_micros(START) + round(seconds * SECOND))
    chunk = Chunk(source=source, channel=channel, start=start, rate=rate, values=values, session="stay")
    return Inbound(source.encode(), chunk.to_bytes())


def cost(name: str, records: Sequence[Inbound]) -> Figure:
    settings = StreamSettings()
    capacity = Capacity(settings.limits)
    streams, outputs = PartitionStreams(settings, capacity), []
    seconds = cpu_seconds(lambda: outputs.extend(output for each in records for output in commit(streams, [each])))
    reserved, written = capacity.memory, sum(output.kind is Kind.STATE for output in outputs)
    beds = commit(streams, [record(f"bed-{bed}", 0, 125, 500) for bed in range(BEDS)])
    refused = sum(output.kind is Kind.DEAD_LETTER for output in beds)
    return Figure(
        name,
        f"{seconds:.2f} CPU-s, {reserved / 2**20:,.1f} MiB reserved, {written:,} state records; "
        f"{refused} of {BEDS} new beds refused",
        "no bed refused",
        refused == 0,
    )


def figures(channels: int) -> Iterator[Figure]:
    cost("Warming up", [record("warm", 0, 125, 125 * 60)])
    for rate in (100_000, 50_000):
        yield cost(f"Three sources send one sample at {rate:,} Hz", [record(f"fast-{n}", 0, rate, 1) for n in range(3)])
        yield cost(
            f"Six such samples, 58 min apart, at {rate:,} Hz", [record("fast", APART * n, rate, 1) for n in range(6)]
        )
    strips = [record("strips", APART * n, 500, 5000) for n in range(6)]
    yield cost("Six strips of 10 s at 500 Hz, 58 min apart", strips)
    yield cost(f"One source with {channels:,} channels", [record("hub", 0, 125, 500, f"c{n}") for n in range(channels)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="300 channels instead of 1,200")
    report(figures(300 if parser.parse_args().quick else 1200))
