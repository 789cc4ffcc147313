"""The CPU that 100 beds of 8 waveforms cost in real time: in `streamsnip listen`, and to decode in the daemon.

Each run lasts 15 s, or a minute with --full.
"""

import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil

from benchmarks.figures import Figure, chosen_size, cpu_seconds, report
from streamsnip_connectors.feeds import decoder_for
from streamsnip_connectors.feeds.settings import FeedSettings
from streamsnip_connectors.kafka.reader import Reader
from testbed.broker import any_broker
from testbed.hl7_messages import Gateway, listening, message, waveform

RATES = (500, 500, 500, 500, 125, 125, 125, 60)


def ward(beds: int, seconds: int) -> list[bytes]:
    """A message a second from each bed, in the order of their times."""
    random = np.random.default_rng(0)
    blocks = [
        [s for n, rate in enumerate(RATES) for s in waveform(f"W{n}", random.integers(-999, 999, rate), rate, place=n)]
        for _ in range(beds)
    ]
    return [message(*blocks[bed], second=second, bed=f"ICU^{bed}") for second in range(seconds) for bed in range(beds)]


def measure(beds: int, seconds: int) -> Iterator[Figure]:
    messages = ward(beds, seconds)
    decoder = decoder_for(FeedSettings(format="hl7"))
    assert len(decoder(messages[0])) == len(RATES)
    decoding = cpu_seconds(lambda: [len(decoder(each)) for each in messages]) / seconds
    with any_broker() as broker:
        for connections in (beds, 1):
            kafka = broker.settings()
            with ExitStack() as stack:
                folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
                listener = stack.enter_context(listening(folder, kafka))
                gateways = [stack.enter_context(Gateway(listener.port)) for _ in range(connections)]
                gateways[0].send(messages[0]).block()
                process = psutil.Process(listener.run.process.pid)
                used, began, waits = sum(process.cpu_times()[:2]), time.monotonic(), []
                for number, each in enumerate(messages):
                    time.sleep(max(0, began + number / beds - time.monotonic()))
                    sent = time.monotonic()
                    assert b"MSA|AA|" in gateways[number % connections].send(each).block()
                    waits.append(time.monotonic() - sent)
                behind = max(0, time.monotonic() - began - seconds)
                cores = (sum(process.cpu_times()[:2]) - used) / seconds
            with Reader(kafka, [kafka.topics.input], "beginning") as reader:
                stored = sum(1 for _ in reader.backlog()) - 1
            yield Figure(
                f"HL7 from {beds} beds of {len(RATES)} waveforms, on {connections} connection{'s' * (connections > 1)}",
                f"{cores:.2f} cores to listen and {decoding:.2f} to decode; {stored:,} of {len(messages):,} stored; "
                f"answers in {np.median(waits) * 1000:.1f} ms (median); {behind:.1f} s behind at the end",
                "real time on 0.5 cores",
                cores + decoding <= 0.5 and stored == len(messages) and behind < 1,
            )


if __name__ == "__main__":
    report(measure(*chosen_size(__doc__, quick=(20, 3), usual=(100, 15), full=(100, 60))))
