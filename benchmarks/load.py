"""Full one-hour streams of 125 Hz through Kafka in real time: does the lag grow, and how late are the summaries?

The delay runs from the moment at which the chunk that makes a summary due is to be sent, until a read_committed
consumer has the summary. The broker, the daemon, the sender and that consumer share this machine.
"""

import argparse
import math
import time
from collections.abc import Iterator

import numpy as np
import psutil

from benchmarks.figures import Figure, report
from benchmarks.live_ward import EVERY, LONGEST_RUN, filled_ward
from streamsnip.basics.durations import format_duration

SAMPLE_SECONDS = 2
LAST_WAIT = 60


def measure(beds: int, window: int, seconds: int, together: bool) -> Iterator[Figure]:
    with filled_ward(beds, window, together) as ward:
        daemon = ward.launch().wait_until_ready()
        process = psutil.Process(daemon.process.pid)
        without_windows = process.memory_info().rss
        ward.warm(daemon)
        lags, started = [], time.time()
        process.cpu_percent()
        while (elapsed := time.time() - started) < seconds:
            ward.play()
            if elapsed >= (len(lags) + 1) * SAMPLE_SECONDS:
                lags.append(daemon.metric("streamsnip_lag_records") / beds)
        cores, memory = process.cpu_percent() / 100, process.memory_info().rss
        while len(ward.arrivals) < len(ward.due) and time.time() < started + seconds + LAST_WAIT:
            ward.listen()

    assert all(arrival.span == window for arrival in ward.arrivals), "a window was not full"
    received = {(arrival.bed, arrival.due): arrival.received for arrival in ward.arrivals}
    delays = np.array([received.get((bed, due), math.inf) - due for (bed, _), due in ward.due.items()])
    name = f"{beds} full windows of {format_duration(window)} through Kafka for {seconds} s" + (
        ", all due together" if together else ""
    )
    late = np.quantile(delays, 0.99, method="higher")
    yield Figure(
        f"{name}: summary delay, 99th percentile",
        f"{late:.2f} s (median {np.median(delays):.2f} s, most {delays.max():.2f} s, of {len(delays):,})",
        "≤ 5 s",
        late <= 5,
    )
    for what, series in (("input waiting", lags), ("summary delay", delays)):
        first, *_, last = (np.mean(part) for part in np.array_split(series, min(5, len(series))))
        measured = f"{first:.2f} s, then {last:.2f} s"
        yield Figure(f"{name}: mean {what}, first and last fifth", measured, "grows < 1 s", last - first < 1)
    yield Figure(f"{name}: the daemon's process", f"{cores:.2f} cores, {memory / 1e6:,.0f} MB")
    each = (memory - without_windows) / beds / 1e6
    target = ("≤ 40 MB", each <= 40) if window == 3600 else ()
    yield Figure(f"{name}: resident memory that each window adds", f"{each:.0f} MB", *target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", type=int, default=60)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--hours", type=int, default=1, help="in each window")
    parser.add_argument("--together", action="store_true", help="all summaries fall due in the same second")
    parser.add_argument("--quick", action="store_true", help="4 streams with two-minute windows, for 35 s")
    options = parser.parse_args()
    if not EVERY < options.seconds <= LONGEST_RUN - 2 * EVERY:
        parser.error(f"--seconds must be above {EVERY} and at most {LONGEST_RUN - 2 * EVERY}")
    size = (4, 120, 35) if options.quick else (options.streams, 3600 * options.hours, options.seconds)
    report(measure(*size, options.together))


if __name__ == "__main__":
    main()
