"""What goes through a broker: the client, the commands and the HTTP API."""

import re
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.commands.jobs import RATE, Job, ecg
from benchmarks.commands.shell import command
from benchmarks.streaming import as_record
from streamsnip.messages import stream_key
from streamsnip.stream.records import Cause, Inbound, dead_letter
from streamsnip_connectors.client import Client
from streamsnip_connectors.kafka.topics import ensure_topics
from streamsnip_connectors.kafka.writer import Writer
from testbed.broker import Broker
from testbed.broker.helpers import eventually
from testbed.instance import Instance
from testbed.night import HOUR, Stay, send_all
from testbed.programs import get, running, write_config
from testbed.summaries import summaries_of

CHANNELS = ("II", "V", "ABP", "PLETH")


def readers(broker: Broker, folder: Path, scale: int) -> Iterator[Job]:
    """The ward's current summaries are of real ECG. The history is of made-up ones, which are quicker to write."""
    kafka = broker.settings()
    ensure_topics(kafka, ["snippets", "events", "current"])
    runs = [("sine", 1000), ("saw", 80)] * 8 * scale
    send_all(kafka, Stay(int(time.time()) - 2.4 * HOUR * scale, runs, source="night").live())
    real = summaries_of(ecg(1), rate=RATE, every="6m")[-1]
    with Writer(kafka) as writer:
        for names in ({"source": f"bed-{bed}", "channel": name} for bed in range(25 * scale) for name in CHANNELS):
            for topic in (kafka.topics.snippets, kafka.topics.current):
                writer.send(topic, real.model_copy(update=names).to_bytes(), key=stream_key(**names))
    write_config(folder, kafka)

    yield Job("`Client.latest`, 100 streams", Client(kafka).latest)
    yield command("tail --until-end --config config.yaml", folder)
    yield Job("`Client.history`, 2.4 h of a signal", lambda: Client(kafka).history("night", "24h"))
    yield command("history night --since 24h --report night.html --config config.yaml", folder)
    with running(folder, "dashboard", "--port", 0, "--config", folder / "config.yaml") as dashboard:
        dashboard.wait_for("The dashboard is at")
        port = int(re.findall(r":(\d+)", dashboard.stdout)[-1])

        def ask(path: str) -> None:
            status, answer = get(port, path)
            assert status == 200, answer

        eventually(lambda: get(port, "/api/v1/beds")[0] == 200)
        paths = ("beds", "beds/bed-4/summaries", "beds/night/events", "beds/night/history?since=24h")
        for path in ("/page/ward", *(f"/api/v1/{each}" for each in paths)):
            yield Job(f"`GET {path}`", partial(ask, path))


def operators(broker: Broker, folder: Path, scale: int) -> Iterator[Job]:
    kafka, seconds = broker.settings(), ecg(10).reshape(-1, RATE)
    ensure_topics(kafka, ["input", "dead_letters"])
    with Writer(kafka) as writer:
        for at, samples in enumerate(seconds[: 360 * scale]):
            record = as_record(samples, RATE, at, "refused")
            letter = dead_letter(Inbound(record.key, record.value, kafka.topics.input, 0, at), Cause.INVALID, "")
            writer.send(kafka.topics.dead_letters, record.value, key=record.key, headers=letter.headers)
            writer.send(kafka.topics.input, as_record(samples, RATE, at).value, key=b"bed")
    write_config(folder, kafka)
    record = "record bed.capture --source bed --until-end --config config.yaml"
    yield command(record, folder, repeatable=False)
    with Instance(folder, kafka, {"every": "6m"}) as daemon:
        daemon.wait_for(lambda: daemon.metric("streamsnip_summaries_total") >= scale)
        yield command("discharge bed --config config.yaml", folder, repeatable=False)
    yield command("resend --config config.yaml", folder, repeatable=False)
