"""Two daemons under random kills, broker crashes and rebalances: is their output that of an uninterrupted run?

The seed fixes the input, the order of the faults and the pauses between them. Where each one lands is up to the
machine. A rebalance is either SIGTERM and a restart, or a freeze until the other instance has taken over.
"""

import random
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from streamsnip.stream.records import Kind
from testbed.broker import LocalBroker
from testbed.instance import Instance
from testbed.ward import SMALL, Difference, Ward, chunk, count, difference

PARTITIONS = 4
BEDS = 8
SPEED = 8
"""Seconds of signal in a second of wall time."""
TIMEOUTS = {"session_timeout": "2s", "transaction_timeout": "2s", "commit_every": "20ms"}
PATIENCE = 180


class Outcome(NamedTuple):
    summaries: int
    others: int
    """Events and dead letters, which are compared too."""
    difference: Difference


class Chaos:
    def __init__(self, broker: LocalBroker, ward: Ward, daemons: list[Instance], seed: int) -> None:
        self._broker, self._ward, self._daemons = broker, ward, daemons
        self._random, self._feed_random = random.Random(seed), random.Random(seed + 1)
        self._started, self._second = time.monotonic(), 0
        self._overtaken: list[tuple[int, bytes]] = []

    def run(self, kills: int, broker_restarts: int, rebalances: int) -> Outcome:
        faults = [self._kill] * kills + [self._crash_broker] * broker_restarts
        faults += [(self._stall, self._restart)[number % 2] for number in range(rebalances)]
        self._random.shuffle(faults)
        for fault in faults:
            victim = self._random.choice(self._daemons)
            # Most faults meet an instance that is publishing; the others one that is starting, joining or recovering.
            if self._random.random() < 0.7 or fault == self._stall:
                self._until(lambda victim=victim: victim.logged("recovered"))
                self._await_output()
            self._pause(self._random.uniform(0, 1))
            fault(victim)
        self._await_output()
        self._ward.send(self._overtaken)
        expected = self._ward.expected(SMALL)
        self._until(lambda: self._ward.has_ended_as(expected), feeding=False, required=False)
        for daemon in self._daemons:
            self._stop(daemon)
        summaries = count(expected, Kind.SUMMARY)
        return Outcome(summaries, count(expected) - summaries, difference(expected, self._ward.read_to_the_end()))

    def _kill(self, victim: Instance) -> None:
        victim.kill()
        victim.start()

    def _crash_broker(self, victim: Instance) -> None:
        # An instance that finds no broker when it starts says so and exits.
        self._until(lambda: all(daemon.logged("joined") for daemon in self._daemons))
        self._broker.restart()

    def _restart(self, victim: Instance) -> None:
        self._stop(victim)
        victim.start()

    def _stall(self, victim: Instance) -> None:
        (other,) = set(self._daemons) - {victim}
        victim.freeze()
        self._until(lambda: other.logged("joined") and other.metric("streamsnip_partitions") == PARTITIONS)
        self._await_output()
        victim.thaw()

    def _stop(self, daemon: Instance) -> None:
        self._until(lambda: daemon.logged("connecting"), feeding=False)
        assert daemon.stop() == 0, daemon.output()

    def _await_output(self) -> None:
        before = count(self._ward.read(0))
        self._until(lambda: count(self._ward.published) > before)

    def _pause(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        self._until(lambda: time.monotonic() >= end)

    def _until(self, condition: Callable[[], object], feeding: bool = True, required: bool = True) -> None:
        deadline = time.monotonic() + PATIENCE
        while not condition():
            for daemon in self._daemons:
                assert daemon.running or not feeding, f"a daemon ended by itself:\n{daemon.output()[-4000:]}"
            if time.monotonic() > deadline:
                assert not required, "\n".join(["stuck:", *(daemon.output()[-4000:] for daemon in self._daemons)])
                return
            if feeding:
                self._feed()
            self._ward.read(0.03)

    def _feed(self) -> None:
        """Chunks that are repeated, overtaken or malformed make state and dead letters that must survive too."""
        while self._second < (time.monotonic() - self._started) * SPEED:
            pairs, late, self._overtaken = [], self._overtaken, []
            for bed in range(BEDS):
                pair, luck = (bed, chunk(bed, self._second)), self._feed_random.random()
                if luck < 0.02:
                    self._overtaken.append(pair)
                else:
                    pairs += [pair, pair] if luck < 0.04 else [pair, (bed, pair[1][:-9])] if luck < 0.05 else [pair]
            self._ward.send(pairs + late, flush=False)
            self._second += 1


def run_chaos(broker: LocalBroker, kills: int, broker_restarts: int, rebalances: int, seed: int) -> Outcome:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        ward = stack.enter_context(Ward(broker.settings(partitions=PARTITIONS)))
        timeouts = TIMEOUTS | {"start": "beginning"}
        daemons = [stack.enter_context(Instance(folder, ward.kafka, SMALL, daemon=timeouts)) for _ in range(2)]
        return Chaos(broker, ward, daemons, seed).run(kills, broker_restarts, rebalances)
