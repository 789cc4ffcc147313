"""Snippet-Finder beside STUMPY, and the cost of a stream."""

import gc
import multiprocessing
import os
import resource
import time
import tracemalloc
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from unittest import mock

import click
import numpy as np

from benchmarks.figures import Figure, cpu_seconds, report
from benchmarks.peak import float32_fmas_a_second
from benchmarks.signals import HOUR, holter_at_120_hz, icu_ecg, recorded
from benchmarks.streaming import as_record, commit, new_streams
from streamsnip import find_snippets
from streamsnip.snippets.kernels.pair_kernel import pair_distances
from streamsnip.snippets.kernels.profile_kernel import profiles_at
from streamsnip.snippets.settings import check_settings
from streamsnip.stream.partition.partition import PartitionStreams
from streamsnip.stream.records import Inbound

SIZES = {100: 10_000, 500: 20_000, 2000: 24_000}  # snippet length: samples
RATE, EVERY = 125, 30


def profile_values(size: int, length: int) -> int:
    return size // length * (size - length + 1)


def on_one_thread() -> mock._patch_dict:
    return mock.patch.dict(os.environ, NUMBA_NUM_THREADS="1")


def beside_stumpy(sizes: dict[int, int]) -> Iterator[Figure]:
    # One thread for STUMPY, whose idle workers would otherwise spin and count against it.
    import numba
    import stumpy

    numba.set_num_threads(1)
    records = {"ICU ECG": icu_ecg()[20_000:], "arterial pressure": recorded("icu/03700181", "ABP")}
    stumpy.snippets(records["ICU ECG"][:1000], 100, 3, percentage=0.5)
    seconds_a_value = {}
    for length, size in sizes.items():
        for name, record in records.items():
            values, results = record[:size], []
            theirs = cpu_seconds(lambda: results.append(stumpy.snippets(values, length, 3, percentage=0.5)))  # noqa: B023
            search = partial(find_snippets, values, length, 3, search="exhaustive")
            if [snippet.start for snippet in search().snippets] != results[0][1].tolist():
                raise SystemExit(f"STUMPY picks other snippets in {name} at length {length}")
            with on_one_thread():
                ours = cpu_seconds(search, 5)
            count = profile_values(size, length)
            seconds_a_value[length] = min(theirs / count, seconds_a_value.get(length, np.inf))
            measured = (
                f"{theirs / ours:.0f}× ({1e9 * ours / count:.0f} ns against {1e6 * theirs / count:.1f} µs a value)"
            )
            yield Figure(f"Exhaustive search, length {length:,}, {name}", measured, "≥ 250×", theirs / ours >= 250)
    theirs = seconds_a_value[500] * profile_values(HOUR, 500)
    for name, hour in (("The ICU hour", icu_ecg()), ("Another ICU hour", icu_ecg(second_record=True))):
        ours = cpu_seconds(partial(find_snippets, hour, 500), 2)
        measured = f"{theirs / ours:,.0f}× ({ours:.2f} s against {theirs / 3600:.1f} h)"
        yield Figure(f"{name}, default search", measured, "≥ 2,000×", theirs / ours >= 2000)


def wall_seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def two_cores() -> Iterator[Figure]:
    for length, size in ((100, 60_000), (500, 100_000), (2000, 100_000)):
        search = partial(find_snippets, icu_ecg()[:size], length, search="exhaustive")
        times = {}
        for threads in "12":
            with mock.patch.dict(os.environ, NUMBA_NUM_THREADS=threads):
                times[threads] = min(wall_seconds(search) for _ in range(3))
        gain = times["1"] / times["2"]
        yield Figure(f"Two cores against one, wall time, length {length:,}", f"{gain:.2f}×", "≥ 1.8×", gain >= 1.8)


def kernels() -> Iterator[Figure]:
    """Each kernel's multiplications as a share of the most that the core can do. Minima and ranking are not counted."""
    peak, hour = float32_fmas_a_second(), icu_ecg()
    yield Figure("The core's limit, in float32 multiply-adds", f"{peak / 1e9:.0f} billion a second")
    for length in SIZES:
        geometry = check_settings(length).geometry
        _, size, width = geometry[:3]
        queries, positions = hour[20_000:][: 16 * length].reshape(16, -1), np.arange(16 * length)
        seconds = cpu_seconds(partial(profiles_at, queries, hour[100_000:], positions, geometry), 5) / 256 / length
        products = 4 * width + size + size * width / length  # the cells, and the dot products that start the diagonals
        measured = f"{1e9 * seconds:.0f} ns a value, {products / seconds / (peak / 2):.0%} of the limit"
        yield Figure(f"Profile kernel, float64, length {length:,}", measured)

    geometry = check_settings(500).geometry
    _, size, width = geometry[:3]
    rows, columns = np.arange(100, 116), np.arange(200, 900)
    seconds = cpu_seconds(partial(pair_distances, hour.reshape(-1, 500), rows, columns, geometry, False), 5) / 16 / 700
    share = (4 * width + 2 * size) * width / seconds / peak
    yield Figure("Pair kernel, float32, length 500", f"{1e6 * seconds:.1f} µs a pair, {share:.0%} of the limit")


def follow(streams: PartitionStreams, chunks: list[Inbound]) -> None:
    """All that the daemon does for a stream but talk to Kafka: decoding, change events, summaries, state, encoding."""
    for chunk in chunks:
        for _ in commit(streams, [chunk]):
            pass


def as_chunks(values: np.ndarray) -> list[Inbound]:
    return [as_record(values[at : at + RATE].round(4), RATE, at // RATE) for at in range(0, len(values), RATE)]


def streams(minutes: int) -> Iterator[Figure]:
    holter = np.concatenate([holter_at_120_hz(*lead) for lead in (("100", "MLII"), ("207", "MLII"), ("100", "V5"))])
    for name, values in (("ICU ECG", icu_ecg(2)), ("another", icu_ecg(2, True)), ("arrhythmic ECG", holter)):
        chunks, ward = as_chunks(values[: HOUR + minutes * 60 * RATE]), new_streams()
        follow(ward, chunks[:3600])
        count = len(chunks[3600:]) / cpu_seconds(partial(follow, ward, chunks[3600:]))
        yield Figure(f"Full one-hour 125 Hz streams a core, {name}", f"{count:.0f}", "≥ 150", count >= 150)

    tracemalloc.start()
    ward, held = new_streams(), []
    for first in range(0, len(chunks), EVERY):
        follow(ward, chunks[first : first + EVERY])
        gc.collect()
        held.append(tracemalloc.get_traced_memory()[0] / 1e6)
    tracemalloc.stop()
    measured = f"{held[-1]:.0f} MB at the end, {max(held):.0f} MB at most"
    yield Figure("Memory that the last of these holds between summaries", measured, "≤ 40 MB", max(held) <= 40)


def day_and_hour() -> tuple[float, float, float]:
    day = icu_ecg(24, second_record=True)
    find_snippets(day[:100_000], 500)
    hours = [cpu_seconds(partial(find_snippets, day[hour * HOUR :][:HOUR], 500)) for hour in range(3)]
    seconds = cpu_seconds(partial(find_snippets, day, 500))
    return seconds, float(np.mean(hours)), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def long_series() -> Iterator[Figure]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        day, hour, gigabytes = pool.submit(day_and_hour).result()
    yield Figure("24 hours at 125 Hz", f"{day:.0f} s, {day / hour:.1f}× the hour", "≤ 24×", day <= 24 * hour)
    yield Figure("Its peak memory, whole process", f"{gigabytes:.2f} GB", "< 2 GB", gigabytes < 2)


@click.command(help=__doc__)
@click.option("--quick", is_flag=True, help="Short series, and not the day-long one.")
def main(quick: bool) -> None:
    find_snippets(icu_ecg()[:70_000], 500)
    parts = [beside_stumpy({500: 4000} if quick else SIZES), two_cores(), kernels(), streams(2 if quick else 30)]
    report(figure for part in (parts if quick else [long_series(), *parts]) for figure in part)


if __name__ == "__main__":
    main()
