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
from benchmarks.live_ward import LONGEST_RUN, LiveWard, filled_ward
from benchmarks.peak import WIDE
from benchmarks.streaming import EVERY
from streamsnip.basics.durations import format_duration
from testbed.instance import Instance

SAMPLE_SECONDS = 2
LAST_WAIT = 60
LATEST_SECONDS = 5
MOST_MEGABYTES = 20


class Run:
    """Some seconds of real time, and what they cost."""

    def __init__(self, ward: LiveWard, daemon: Instance, seconds: int) -> None:
        process, harness = psutil.Process(daemon.process.pid), psutil.Process()
        self.lags, started = [], ward.begin()
        for measured in (process, harness):
            measured.cpu_percent()
        while (elapsed := time.time() - started) < seconds:
            ward.play()
            if elapsed >= (len(self.lags) + 1) * SAMPLE_SECONDS:
                self.lags.append(daemon.metric("streamsnip_lag_records") / ward.beds)
        self.cores, self.harness_cores = process.cpu_percent() / 100, harness.cpu_percent() / 100
        self.memory = process.memory_info().rss
        while sum(bool(each.due) for each in ward.arrivals) < len(ward.due):
            if time.time() > started + seconds + LAST_WAIT:
                break
            ward.listen()
        assert all(arrival.span == ward.window for arrival in ward.arrivals), "a window was not full"
        received = {(arrival.bed, arrival.due): arrival.received for arrival in ward.arrivals}
        self.delays = np.array([received.get((bed, due), math.inf) - due for (bed, _), due in ward.due.items()])

    def delay(self, name: str) -> Figure:
        delays, late = self.delays, np.quantile(self.delays, 0.99, method="higher")
        return Figure(
            f"{name}: summary delay, 99th percentile",
            f"{late:.2f} s (median {np.median(delays):.2f} s, most {delays.max():.2f} s, of {len(delays):,})",
            f"≤ {LATEST_SECONDS} s",
            late <= LATEST_SECONDS,
        )


def measure(beds: int, window: int, seconds: int) -> Iterator[Figure]:
    with filled_ward(beds, window) as ward:
        daemon = ward.warm()
        ward.spread(daemon)
        run = Run(ward, daemon, seconds)

    name = f"{beds} full windows of {format_duration(window)} through Kafka for {seconds} s"
    yield run.delay(name)
    # A round has one summary of each bed, so that a slow record counts alike at both ends.
    for what, series, count in (("input waiting", run.lags, EVERY // SAMPLE_SECONDS), ("delay", run.delays, beds)):
        first, last = np.mean(series[:count]), np.mean(series[-count:])
        measured = f"{first:.2f} s, then {last:.2f} s"
        yield Figure(f"{name}: mean {what}, first and last {EVERY} s", measured, "grows < 1 s", last - first < 1)
    yield Figure(f"{name}: the daemon's process", f"{run.cores:.2f} cores, {run.memory / 1e6:,.0f} MB")
    yield Figure(f"{name}: the sender and the consumer", f"{run.harness_cores:.2f} cores")
    each = (run.memory - ward.empty_bytes) / beds / 1e6
    target = (f"≤ {MOST_MEGABYTES} MB", each <= MOST_MEGABYTES) if window == 3600 else ()
    yield Figure(f"{name}: resident memory beyond an empty daemon's, for each", f"{each:.1f} MB", *target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", type=int, default=500 if WIDE else 250)
    parser.add_argument("--seconds", type=int, default=180)
    parser.add_argument("--hours", type=int, default=1, help="in each window")
    parser.add_argument("--quick", action="store_true", help="4 streams with two-minute windows, for 61 s")
    options = parser.parse_args()
    if not 2 * EVERY < options.seconds <= LONGEST_RUN - 3 * EVERY:
        parser.error(f"--seconds must be above {2 * EVERY} and at most {LONGEST_RUN - 3 * EVERY}")
    report(measure(4, 120, 61) if options.quick else measure(options.streams, 3600 * options.hours, options.seconds))


if __name__ == "__main__":
    main()
