"""Counts the messages that random faults lose, double or change."""

import argparse
from collections.abc import Iterator

from benchmarks.figures import Figure, report
from testbed.broker import Cluster
from testbed.chaos import Faults, run_chaos
from testbed.ward import Difference

FULL = Faults(kills=120, broker_crashes=20, rebalances=52, added_partitions=8, bad_records=100)
USUAL = Faults(kills=20, broker_crashes=3, rebalances=8, added_partitions=4, bad_records=15)
QUICK = Faults(kills=5, broker_crashes=1, rebalances=2, added_partitions=1, bad_records=5)


def measure(faults: Faults, seed: int) -> Iterator[Figure]:
    with Cluster() as cluster:
        outcome = run_chaos(cluster, faults, seed)
    kinds = ", ".join(f"{number} {name.replace('_', ' ')}" for name, number in faults._asdict().items())
    found = ", ".join(f"{number} {name}" for name, number in outcome.difference._asdict().items())
    yield Figure(
        f"{sum(faults)} faults over two instances and three brokers: {kinds}",
        f"{found}, of {outcome.summaries:,} summaries and {outcome.others:,} other messages",
        "none",
        outcome.difference == Difference(),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help=f"{sum(QUICK)} faults instead of {sum(USUAL)}")
    parser.add_argument("--full", action="store_true", help=f"{sum(FULL)} faults")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    report(measure(QUICK if options.quick else FULL if options.full else USUAL, options.seed))


if __name__ == "__main__":
    main()
