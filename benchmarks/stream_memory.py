"""What a stream holds; and whether that stays flat over 24 hours of ICU ECG, looped, with jitter and lost chunks."""

import argparse
import gc
import tracemalloc
from collections.abc import Iterator
from itertools import chain

import numpy as np
import psutil

from benchmarks.figures import Figure, report
from benchmarks.signals import read_channel
from benchmarks.streaming import EVERY, after_an_hour, as_record, commit, follow, new_streams, stream_records
from streamsnip.stream.records import Kind


def megabytes_held(values: np.ndarray, minutes: int) -> float:
    """The most between summaries."""
    tracemalloc.start()
    (ward, chunks), held = after_an_hour(values, 60 * minutes), []
    while chunks:
        follow(ward, chunks[:EVERY])
        del chunks[:EVERY]
        gc.collect()
        held.append(tracemalloc.get_traced_memory()[0] - sum(len(chunk.value or b"") for chunk in chunks))
    tracemalloc.stop()
    return max(held) / 1e6


def held_by_a_stream(minutes: int, stride: int) -> Iterator[Figure]:
    records = stream_records()
    follow(*after_an_hour(records["ICU ECG"], 3 * EVERY))  # so that loading the kernels is not counted
    held = {name: megabytes_held(records[name], minutes) for name in list(records)[::stride]}
    median, worst = np.median(list(held.values())), max(held, key=held.__getitem__)
    for which, most in ((f"median of {len(held)} records", median), (f"the worst ({worst})", held[worst])):
        yield Figure(f"Memory of a full one-hour 125 Hz stream, {which}", f"{most:.1f} MB", "≤ 20 MB", most <= 20)


def over_time(window: int, windows: int) -> Iterator[Figure]:
    values, rate = read_channel("icu/s00001/3975656_0005", "V")
    seconds = values[: len(values) // round(rate) * round(rate)].reshape(-1, round(rate))
    streams, random = new_streams(window=f"{window}s"), np.random.default_rng(0)
    changelog: dict[bytes, int] = {}
    resident, stored, written, summaries = [], [], 0, 0
    for second in range(window * windows):
        record = as_record(seconds[second % len(seconds)], rate, second + random.uniform(-0.02, 0.02))
        for output in commit(streams, [] if random.random() < 0.001 else [record]):
            summaries += output.kind is Kind.SUMMARY
            if output.kind is Kind.STATE:
                changelog[output.key] = len(output.key) + len(output.value or b"")
                written += changelog[output.key]
                if output.value is None:
                    del changelog[output.key]
        if (second + 1) % window == 0:
            gc.collect()
            resident.append(psutil.Process().memory_info().rss)
            stored.append(sum(changelog.values()))

    hours = f"{window * windows / 3600:.3g} h"
    # How well the changelog compresses varies with the signal; it is allowed two more bytes a sample.
    for name, sizes, room in (("Resident memory", resident, 4 * 2**20), ("Live changelog", stored, 2 * window * rate)):
        # Halves are compared, since caches and the allocator swing by more than that from one hour to the next.
        early, late = (np.mean(half) for half in np.array_split(sizes[1:], 2))
        yield Figure(
            f"{name} of one stream over {hours}, {summaries:,} summaries: mean of each half",
            f"{early / 2**20:.2f}, then {late / 2**20:.2f} MiB ({min(sizes) / 2**20:.1f} to {max(sizes) / 2**20:.1f})",
            f"grows under {room / 2**20:.2f} MiB",
            late < early + room,
        )
    yield Figure("State written for a 125 Hz stream, at a commit a second", f"{written / window / windows:,.0f} B/s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one record, and half an hour of five-minute windows")
    quick = parser.parse_args().quick
    report(chain(held_by_a_stream(*(2, 30) if quick else (20, 1)), over_time(*(300, 6) if quick else (3600, 24))))
