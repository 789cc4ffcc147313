"""Counts the messages that random faults lose, double or change."""

import argparse
from collections.abc import Iterator

from benchmarks.figures import Figure, report
from testbed.broker import LocalBroker
from testbed.chaos import run_chaos
from testbed.ward import Difference


def measure(kills: int, broker_restarts: int, rebalances: int, seed: int) -> Iterator[Figure]:
    with LocalBroker() as broker:
        outcome = run_chaos(broker, kills, broker_restarts, rebalances, seed)
    found = ", ".join(f"{number} {name}" for name, number in outcome.difference._asdict().items())
    yield Figure(
        f"{kills} kills, {broker_restarts} broker restarts and {rebalances} rebalances over two instances",
        f"{found}, of {outcome.summaries:,} summaries and {outcome.others:,} other messages",
        "none",
        outcome.difference == Difference(),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="5 kills, 1 broker restart and 2 rebalances")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    report(measure(*((5, 1, 2) if options.quick else (50, 5, 20)), options.seed))


if __name__ == "__main__":
    main()
