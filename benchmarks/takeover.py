"""What a restart costs a ward of 150 full one-hour streams: first a gateway's, and then the daemon's.

A gateway's restart puts every bed in step, so that all summaries fall due in the same second. Then the beds are spread
out and the daemon is killed. The streams go on in real time, so the takeover includes the wait for each one's next
summary to fall due.
"""

import argparse
import time
from collections.abc import Iterator
from datetime import datetime

from benchmarks.figures import Figure, report
from benchmarks.live_ward import LiveWard, filled_ward
from benchmarks.load import Run
from benchmarks.streaming import EVERY
from testbed.instance import Instance

SECONDS_BEFORE = 5
PATIENCE = 600
LATEST_SECONDS = 45


def take_over(ward: LiveWard, first: Instance) -> Iterator[Figure]:
    started = ward.begin()
    while time.time() < started + SECONDS_BEFORE:
        ward.play()
    first.kill()
    killed, successor = time.time(), ward.launch()

    owned, published = None, {}
    while len(published) < ward.beds or owned is None:
        if not successor.running or time.time() > killed + PATIENCE:
            raise RuntimeError(f"the successor did not take over:\n{successor.output()}")
        ward.play()
        if owned is None and (gains := [line for line in successor.logged("joined") if line["gained"]]):
            owned = datetime.fromisoformat(gains[0]["time"]).timestamp()
        for arrival in ward.arrivals:
            if arrival.due and arrival.due > killed:
                assert arrival.span == ward.window, "a window was not full"
                published.setdefault(arrival.bed, arrival.received)
        ward.arrivals.clear()

    restored = datetime.fromisoformat(successor.logged("recovered")[-1]["time"]).timestamp() - owned
    seconds = max(published.values()) - owned
    name = f"{ward.beds} full streams all publish again"
    yield Figure(
        f"{name}, after a new owner gets them",
        f"{seconds:.1f} s (their state is read after {restored:.1f} s)",
        f"≤ {LATEST_SECONDS} s",
        seconds <= LATEST_SECONDS,
    )
    yield Figure(f"{name}, after kill -9 of the old owner", f"{seconds + owned - killed:.1f} s")


def measure(beds: int, window: int, rounds: int) -> Iterator[Figure]:
    with filled_ward(beds, window) as ward:
        daemon = ward.warm()
        run = Run(ward, daemon, rounds * EVERY + 5)
        yield run.delay(f"{beds} summaries that fall due in the same second, {rounds} times")
        ward.spread(daemon)
        yield from take_over(ward, daemon)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", type=int, default=150)
    parser.add_argument("--quick", action="store_true", help="3 streams with two-minute windows")
    options = parser.parse_args()
    report(measure(3, 120, 1) if options.quick else measure(options.streams, 3600, 3))


if __name__ == "__main__":
    main()
