"""Snippet-Finder beside STUMPY, and the cost of a stream."""

import multiprocessing
import os
import resource
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any
from unittest import mock

import click
import numpy as np

from benchmarks.figures import Figure, cpu_seconds, report
from benchmarks.peak import WIDE, float32_fmas_a_second
from benchmarks.signals import HOUR, icu_ecg, recorded
from benchmarks.streaming import EVERY, after_an_hour, follow, stream_records
from streamsnip import find_snippets
from streamsnip.snippets.batch import PROFILE_BUDGET
from streamsnip.snippets.inputs.series import Series
from streamsnip.snippets.kernels.estimate_kernel import estimated_distances
from streamsnip.snippets.kernels.profile_kernel import profiles_at
from streamsnip.snippets.search.greedy import SnippetSearch
from streamsnip.snippets.search.runner import Runner
from streamsnip.snippets.settings import check_settings

SIZES = {100: 10_000, 500: 20_000, 2000: 24_000}  # snippet length: samples
TIMES_STUMPY = {100: 400, 500: 500, 2000: 800, HOUR: 4000}
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
SETTLING = 6 * EVERY  # seconds in which a stream's caches fill

Case = tuple[str, int]  # a record, and a snippet length or HOUR


def profile_values(size: int, length: int) -> int:
    return size // length * (size - length + 1)


def short_records() -> dict[str, np.ndarray]:
    return {"ICU ECG": icu_ecg()[20_000:], "arterial pressure": recorded("icu/03700181", "ABP")}


def in_new_process(work: Callable[[], Any], environment: dict[str, str]) -> Any:
    with mock.patch.dict(os.environ, environment), ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work).result()


def stumpy_seconds(sizes: dict[int, int]) -> dict[Case, float]:
    # One thread for STUMPY, whose idle workers would otherwise spin and count against it.
    import numba
    import stumpy

    numba.set_num_threads(1)
    stumpy.snippets(icu_ecg()[20_000:21_000], 100, 3, percentage=0.5)
    seconds = {}
    for length, size in sizes.items():
        for name, record in short_records().items():
            started = time.process_time()
            starts = stumpy.snippets(record[:size], length, 3, percentage=0.5)[1].tolist()
            seconds[name, length] = time.process_time() - started
            if [each.start for each in find_snippets(record[:size], length, 3, search="exhaustive").snippets] != starts:
                raise SystemExit(f"STUMPY picks other snippets in {name} at length {length}")
    # It would take hours over an hour, so that is worked out from its quicker record.
    a_value = min(seconds[name, 500] for name in short_records()) / profile_values(sizes[500], 500)
    return seconds | {(name, HOUR): a_value * profile_values(HOUR, 500) for name in ("ICU ECG", "another ICU ECG")}


def whole_and_search(values: np.ndarray, length: int, search: str, repeats: int) -> tuple[float, float]:
    """The seconds of the whole call, patterns included, and of picking the snippets. A first call may compile."""
    settings, whole = check_settings(length, 3, search=search), partial(find_snippets, search=search, threads=1)

    def pick() -> None:
        SnippetSearch(settings, PROFILE_BUDGET).pick(Series(values, 0, settings), Runner(1, None), [], None)

    return cpu_seconds(partial(whole, values, length, 3), repeats), cpu_seconds(pick, repeats)


def our_seconds(sizes: dict[int, int]) -> dict[Case, tuple[float, float]]:
    seconds = {
        (name, length): whole_and_search(record[:size], length, "exhaustive", 8)
        for length, size in sizes.items()
        for name, record in short_records().items()
    }
    for name, hour in (("ICU ECG", icu_ecg()), ("another ICU ECG", icu_ecg(second_record=True))):
        seconds[name, HOUR] = whole_and_search(hour, 500, "auto", 2)
    return seconds


def by_build[Result](work: Callable[[], Result]) -> dict[str, Result]:
    """The narrow build's entry has a title."""
    narrow = "Without AVX-512: "
    return {"": work(), narrow: in_new_process(work, AVX2)} if WIDE else {narrow: work()}


def beside_stumpy(sizes: dict[int, int]) -> Iterator[Figure]:
    theirs = stumpy_seconds(sizes)
    for build, ours in by_build(partial(our_seconds, sizes)).items():
        for (name, length), (seconds, alone) in ours.items():
            search = "An hour, default search" if length == HOUR else f"Exhaustive search, length {length:,}"
            times, target = theirs[name, length] / seconds, TIMES_STUMPY[length] // (2 if build else 1)
            measured = f"{times:,.0f}× ({seconds:.3g} s against {theirs[name, length]:,.1f} s)"
            measured += f"; the search alone, {theirs[name, length] / alone:,.0f}×"
            yield Figure(f"{build}{search}, {name}", measured, f"≥ {target:,}×", times >= target)


def wall_seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def two_cores() -> Iterator[Figure]:
    for length, size in ((100, 60_000), (500, 100_000), (2000, 100_000)):
        search = partial(find_snippets, icu_ecg()[:size], length, search="exhaustive")
        one, two = (min(wall_seconds(partial(search, threads=threads)) for _ in range(2)) for threads in (1, 2))
        gain = one / two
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

    geometry, rows, columns = check_settings(500).geometry, np.arange(100, 148), np.arange(200, 840)
    seconds = cpu_seconds(partial(estimated_distances, hour.reshape(-1, 500), rows, columns, geometry), 5) / 48 / 640
    products = 0.75 * 500**2  # each pair of samples that are within half a length of each other
    share = products / seconds / (2 * peak)
    yield Figure("Estimate kernel, int16, length 500", f"{1e6 * seconds:.1f} µs a pair, {share:.0%} of the limit")


def streams_a_core(minutes: int, stride: int) -> dict[str, float]:
    counts = {}
    for name, values in list(stream_records().items())[::stride]:
        ward, chunks = after_an_hour(values, SETTLING + 60 * minutes)
        follow(ward, chunks[:SETTLING])
        counts[name] = 60 * minutes / cpu_seconds(partial(follow, ward, chunks[SETTLING:]))
    return counts


def streams(minutes: int, stride: int) -> Iterator[Figure]:
    for build, counts in by_build(partial(streams_a_core, minutes, stride)).items():
        title, share = f"{build}Full one-hour 125 Hz streams a core", 2 if build else 1
        median, worst = np.median(list(counts.values())), min(counts, key=counts.__getitem__)
        for which, count, target in (
            (f"median of {len(counts)} records", median, 600 // share),
            (f"the worst ({worst})", counts[worst], 400 // share),
            *((name, counts[name], 400 // share) for name in counts if not name.startswith("mitdb")),
        ):
            yield Figure(f"{title}, {which}", f"{count:.0f}", f"≥ {target}", count >= target)


def day_and_hour() -> tuple[float, float, float]:
    day = icu_ecg(24, second_record=True)
    find_snippets(day[:100_000], 500)
    hours = [cpu_seconds(partial(find_snippets, day[hour * HOUR :][:HOUR], 500)) for hour in range(3)]
    seconds = cpu_seconds(partial(find_snippets, day, 500))
    return seconds, float(np.mean(hours)), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def long_series() -> Iterator[Figure]:
    day, hour, gigabytes = in_new_process(day_and_hour, {})
    yield Figure("24 hours at 125 Hz", f"{day:.0f} s, {day / hour:.1f}× the hour", "≤ 24×", day <= 24 * hour)
    yield Figure("Its peak memory, whole process", f"{gigabytes:.2f} GB", "< 2 GB", gigabytes < 2)


@click.command(help=__doc__)
@click.option("--quick", is_flag=True, help="Short series, and not the day-long one.")
def main(quick: bool) -> None:
    find_snippets(icu_ecg()[:70_000], 500)
    parts = [
        beside_stumpy({500: 4000} if quick else SIZES),
        two_cores(),
        kernels(),
        streams(*(1, 30) if quick else (12, 1)),
    ]
    report(figure for part in (parts if quick else [long_series(), *parts]) for figure in part)


if __name__ == "__main__":
    main()
