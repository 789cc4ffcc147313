"""Two daemons on three brokers under random faults: is their output that of an uninterrupted run?

The seed fixes the input, the order of the faults and the pauses between them. Where each one lands is up to the
machine. A broker comes back while the next faults strike, so faults overlap.
"""

import random
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from streamsnip.daemon.local import run_local
from streamsnip.stream.records import Inbound, Kind
from streamsnip.stream.settings import StreamSettings
from streamsnip_connectors.kafka.reader import Reader
from testbed.broker import Cluster
from testbed.broker.batches import raw_batch, send_raw
from testbed.instance import Instance
from testbed.ward import SMALL, Difference, Ward, chunk, chunks, count, difference

SETTINGS = StreamSettings(**SMALL)
PARTITIONS = 4
BEDS = 8
SPEED = 4
"""Seconds of signal in a second of wall time, at most."""
LONGEST_BACKLOG = 30
"""Seconds of signal. The feed slows down beyond this, or a slow machine would only be given more to do."""
TIMEOUTS = {"session_timeout": "2s", "transaction_timeout": "2s", "commit_every": "20ms"}
PATIENCE = 240
COMPARED_BYTES = 500_000
"""Of a dead letter. The daemon cuts a giant's to fit the topic."""


class Faults(NamedTuple):
    kills: int
    broker_crashes: int
    rebalances: int
    """By turns a freeze until the other instance has taken over, and SIGTERM with a restart."""
    added_partitions: int
    """Each moves one more bed, so there can be no more than `BEDS`."""
    bad_records: int


class Outcome(NamedTuple):
    summaries: int
    others: int
    """Events, dead letters and current summaries, which are compared too."""
    difference: Difference


class Chaos:
    def __init__(self, cluster: Cluster, ward: Ward, daemons: list[Instance], seed: int) -> None:
        self._cluster, self._ward, self._daemons = cluster, ward, daemons
        self._random, self._feed_random = random.Random(seed), random.Random(seed + 1)
        self._fed, self._second = time.monotonic(), 0
        self._overtaken: list[tuple[int, bytes]] = []
        self._places = {bed: bed % PARTITIONS for bed in range(BEDS)}
        self._moved = self._bad = 0
        self._healer = ThreadPoolExecutor(1)
        self._healing: Future[None] = self._healer.submit(cluster.heal)

    def run(self, counts: Faults) -> Outcome:
        faults = [self._kill] * counts.kills + [self._crash_broker] * counts.broker_crashes
        faults += [(self._stall, self._restart)[number % 2] for number in range(counts.rebalances)]
        faults += [self._add_partition] * counts.added_partitions + [self._send_bad_record] * counts.bad_records
        self._random.shuffle(faults)
        with self._healer:
            for fault in faults:
                victim = self._random.choice(self._daemons)
                # Most meet an instance that is publishing; the others one that is starting, joining or recovering.
                if fault == self._stall or (fault in (self._kill, self._restart) and self._random.random() < 0.7):
                    self._until(lambda victim=victim: victim.logged("recovered"))
                    self._await_output()
                self._pause(self._random.uniform(0, 0.5))
                fault(victim)
            self._await_healing()
        return self._judge()

    def _kill(self, victim: Instance) -> None:
        victim.kill()
        victim.start()

    def _crash_broker(self, victim: Instance) -> None:
        """Only ever one of the three, which is what three replicas promise to outlive."""
        self._await_healing()
        self._random.choice(self._cluster.nodes).kill()
        self._healing = self._healer.submit(self._cluster.heal)

    def _restart(self, victim: Instance) -> None:
        self._stop(victim)
        victim.start()

    def _stall(self, victim: Instance) -> None:
        (other,) = set(self._daemons) - {victim}
        victim.freeze()
        self._until(
            lambda: other.logged("joined") and other.metric("streamsnip_partitions") == PARTITIONS + self._moved
        )
        self._await_output()
        victim.thaw()

    def _add_partition(self, victim: Instance) -> None:
        self._send_overtaken()
        self._ward.add_partitions(PARTITIONS + self._moved + 1)
        self._places[self._moved] = PARTITIONS + self._moved
        self._moved += 1

    def _send_bad_record(self, victim: Instance) -> None:
        bed, self._bad = self._random.randrange(BEDS), self._bad + 1
        key, repeat = b"bed-%d" % bed, chunk(bed, max(0, self._second - 1))
        noise = b"%d" % self._bad + self._random.randbytes(50)
        kinds = [
            [(key, repeat, [(b"\xff\xfe", noise)])],
            [(key, repeat + b" " * 900_000, [])] * 5,
            [(key, noise + b" " * 20_000_000, [])],
            [(noise, None, [(b"", None)] * 10_000)],
            [(None, noise, [])],
        ]
        send_raw(self._ward.kafka, self._ward.kafka.topics.input, self._places[bed], raw_batch(kinds[self._bad % 5]))

    def _judge(self) -> Outcome:
        ward = self._ward
        self._until(lambda: len(ward.events("kind")) >= self._moved, required=False)
        enough = self._second + 10  # For the last bed that moved to have summaries.
        self._until(lambda: self._second >= enough)
        self._send_overtaken()
        expected, origins = self._expected()
        wanted = count(expected) + self._moved
        self._until(lambda: count(ward.read()) >= wanted, feeding=False, required=False)
        for daemon in self._daemons:
            self._stop(daemon)
        found = defaultdict(list)
        for (kind, key), values in ward.read_to_the_end().items():
            for value in map(_compared, values):
                if kind is Kind.EVENT and b'"reason":"moved"' in value:
                    found[kind, key, "moved"].append(b"moved")
                else:
                    found[kind, key, origins.get((key, value))].append(value)
        found |= {(Kind.CURRENT, key, None): [value] for key, value in ward.current().items()}
        for bed, partition in self._places.items():
            key = b"bed-%d/ABP" % bed
            expected[Kind.CURRENT, key, None] = expected[Kind.SUMMARY, key, partition][-1:]
            expected[Kind.EVENT, key, "moved"] = [b"moved"] * (bed < self._moved)
        summaries = count(expected, Kind.SUMMARY)
        return Outcome(summaries, count(expected) - summaries, difference(expected, found))

    def _expected(self) -> tuple[dict, dict]:
        """What the loop makes, with no broker, of each partition in the input topic; and whence each output is."""
        partitions, expected, origins = defaultdict(list), defaultdict(list), {}
        with Reader(self._ward.kafka, [self._ward.kafka.topics.input], "beginning") as reader:
            for record in reader.backlog():
                value = record.value and record.value[:1_100_000]
                partitions[record.partition].append(Inbound(record.key, value, partition=record.partition))
        assert sum(map(len, partitions.values())) >= len(self._ward.sent) + self._bad, "Kafka has lost input"
        for partition, records in partitions.items():
            outputs = []
            run_local(records, outputs.append, SETTINGS)
            for output in outputs:
                expected[output.kind, output.key, partition].append(_compared(output.value))
                origins[output.key, _compared(output.value)] = partition
        return expected, origins

    def _stop(self, daemon: Instance) -> None:
        self._until(lambda: daemon.logged("connecting"), feeding=False)
        assert daemon.stop() == 0, daemon.output()

    def _await_healing(self) -> None:
        self._until(self._healing.done)
        self._healing.result()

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
            self._ward.read(0.1)

    def _feed(self) -> None:
        """Chunks that are repeated, overtaken or malformed make state and dead letters that must survive too."""
        backlog = self._second - count(self._ward.published, Kind.SUMMARY) * SETTINGS.every / BEDS
        if time.monotonic() - self._fed >= (1 if backlog < LONGEST_BACKLOG else SPEED) / SPEED:
            self._fed = time.monotonic()
            pairs, late, self._overtaken = [], self._overtaken, []
            for bed in range(BEDS):
                pair, luck = (bed, chunk(bed, self._second)), self._feed_random.random()
                if luck < 0.02:
                    self._overtaken.append(pair)
                else:
                    pairs += [pair, pair] if luck < 0.04 else [pair, (bed, pair[1][:-9])] if luck < 0.05 else [pair]
            self._send(pairs + late)
            self._second += 1

    def _send(self, pairs: list[tuple[int, bytes]]) -> None:
        for pair in pairs:
            self._ward.send([pair], flush=False, partition=self._places[pair[0]])

    def _send_overtaken(self) -> None:
        self._send(self._overtaken)
        self._ward.send([])
        self._overtaken = []


def _compared(value: bytes | None) -> bytes:
    return (value or b"")[:COMPARED_BYTES]


def run_chaos(cluster: Cluster, faults: Faults, seed: int) -> Outcome:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        ward = stack.enter_context(Ward(cluster.settings(partitions=PARTITIONS)))
        ward.expected(SMALL, chunks(1, range(60)))  # Compiles the kernels, which a killed daemon would never finish.
        timeouts = TIMEOUTS | {"start": "beginning"}
        daemons = [stack.enter_context(Instance(folder, ward.kafka, SMALL, daemon=timeouts)) for _ in range(2)]
        return Chaos(cluster, ward, daemons, seed).run(faults)
