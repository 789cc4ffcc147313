"""How long `history` takes for 24 hours of one bed of four signals, on a topic of 100 streams and 12 partitions.

Every summary is one of a real hour of ICU ECG, moved in time, and each stream has one every 30 s and ten change events
an hour. The partitions that hold the bed are filled for the whole day, with all the streams that share them. The others
are never read, and are left out unless --whole is given. The current topic holds five minutes, not yet compacted.
"""

import argparse
import random
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.figures import Figure, report
from benchmarks.signals import icu_ecg
from streamsnip.messages import EventMessage, SummaryMessage, stream_key
from streamsnip_connectors.client import Client
from streamsnip_connectors.kafka.lookup import partition_of
from streamsnip_connectors.kafka.settings import KafkaSettings
from streamsnip_connectors.kafka.topics import ensure_topics
from streamsnip_connectors.kafka.writer import Writer
from testbed.broker import any_broker
from testbed.night import Stay, moment
from testbed.programs import output_of, write_config
from testbed.summaries import summaries_of

BED = "bed-4"
CHANNELS = ("II", "V", "ABP", "PLETH")
EVERY, CHANGE_EVERY, UNCOMPACTED = 30, 360, 300
PARTITIONS = 12
REPEATS = 5
_TIME = re.compile(rb"(\d{4}-\d\d-\d\dT[\d:.]+)Z")


def mover(message: SummaryMessage | EventMessage, moment_of: float) -> Callable[[float], bytes]:
    """Gives the message's bytes with all of its times moved, so that `moment_of` becomes the time asked for."""
    parts = _TIME.split(message.to_bytes())
    times = np.array([part.decode() for part in parts[1::2]], "datetime64[us]")

    def moved_to(seconds: float) -> bytes:
        moved = times + np.timedelta64(round(seconds - moment_of), "s")
        parts[1::2] = [text.encode() for text in np.datetime_as_string(moved, timezone="UTC").tolist()]
        return b"".join(parts)

    return moved_to


def fill(kafka: KafkaSettings, beds: int, hours: int, window: int, whole: bool) -> tuple[int, int]:
    """Returns the size of a summary, and of all that was written."""
    ecg = icu_ecg(window / 3600)
    settings = {"window": f"{window}s", "every": f"{window}s", "changes": False}
    real = summaries_of(ecg.round(4), rate=125.0, start=moment(0), unit="mV", **settings)[-1]
    summary_at = mover(real, real.window.end.timestamp())
    change_at = mover(Stay(0, [], None, rate=125.0).change(0, ("A", "sine"), ("B", "saw")), 0)

    keys = {stream_key(f"bed-{bed}", channel): channel for bed in range(1, beds + 1) for channel in CHANNELS}
    own = {stream_key(BED, channel) for channel in CHANNELS}
    needed = {partition_of(key, PARTITIONS) for key in own}
    filled = {key for key in keys if whole or partition_of(key, PARTITIONS) in needed}
    now, written, jitter = int(time.time()) - EVERY, 0, random.Random(0)
    first = now - hours * 3600 - window
    opened = re.compile(rb'"opened":"[^"]+"'), f'"opened":"{moment(first - window).isoformat()}"'.encode()
    with Writer(kafka) as writer:
        for due in range(first, now + 1, EVERY):
            summary = opened[0].sub(opened[1], summary_at(due)).replace(b'"bed-1"', f'"{BED}"'.encode())
            for phase, (key, channel) in enumerate(keys.items()):
                sent = 1000 * due + EVERY * 1000 * phase // len(keys) + jitter.randrange(200)
                records = []
                if key in filled:
                    records.append((kafka.topics.snippets, summary))
                    if (due + phase * EVERY - first) % CHANGE_EVERY == 0:
                        records.append((kafka.topics.events, change_at(due)))
                if due > now - UNCOMPACTED:
                    records.append((kafka.topics.current, summary))
                for topic, value in records:
                    named = re.sub(rb'"channel":"\w+"', f'"channel":"{channel}"'.encode(), value, count=1)
                    writer.send(topic, named if key in own else value, key=key, timestamp=sent)
                    written += len(value)
    return len(summary), written


def wall_seconds(work: Callable[[], object]) -> float:
    """The median of a few runs."""
    times = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return float(np.median(times))


def measure(beds: int, hours: int, window: int, whole: bool) -> Iterator[Figure]:
    with any_broker() as broker, tempfile.TemporaryDirectory() as folder:
        kafka = broker.settings(partitions=PARTITIONS)
        ensure_topics(kafka, ["snippets", "events", "current"])
        size, written = fill(kafka, beds, hours, window, whole)
        signals = Client(kafka).history(BED, f"{hours}h").signals
        assert [round((each.end - each.start).total_seconds() / 3600) for each in signals] == [hours] * len(CHANNELS)
        assert all(each.patterns and each.events for each in signals)

        name = f"{hours} h of one bed's {len(CHANNELS)} signals, among {beds * len(CHANNELS)} streams"
        yield Figure(f"{name}: a summary, and all that was written", f"{size / 1e3:.0f} KB, {written / 1e9:.1f} GB")
        config = write_config(Path(folder), kafka)
        command = [sys.executable, "-m", "streamsnip", "history", BED, "--since", f"{hours}h", "--config", config]
        ways = {
            "`Client.history`, connecting included": lambda: Client(kafka).history(BED, f"{hours}h"),
            "`streamsnip history`, start to end": lambda: output_of(*command),
        }
        for way, work in ways.items():
            seconds = wall_seconds(work)
            target = ("< 2 s", seconds < 2) if hours == 24 else ()
            yield Figure(f"{name}: {way}", f"{seconds:.2f} s", *target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one hour of five beds, with ten-minute windows")
    parser.add_argument(
        "--whole", action="store_true", help="fill every partition, which takes about three times the 5.5 GB"
    )
    arguments = parser.parse_args()
    report(measure(5, 1, 600, arguments.whole) if arguments.quick else measure(25, 24, 3600, arguments.whole))


if __name__ == "__main__":
    main()
