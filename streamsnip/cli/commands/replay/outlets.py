"""Where a replay's messages go: through the daemon's loop in this process, or to Kafka."""

import threading
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from streamsnip.errors import InputError
from streamsnip.stream.records import Inbound, Kind, Outbound
from streamsnip.stream.settings import StreamSettings
from streamsnip.views.common.wording import counted, printable
from streamsnip_connectors.feeds import decoder_for
from streamsnip_connectors.replay.expectations import Expectations
from streamsnip_connectors.replay.plan import Replay
from streamsnip_connectors.replay.sending import Sending

if TYPE_CHECKING:
    from streamsnip.config import Config

_REJECTS_TOLD = 3


def run_here(
    sendings: Iterable[Sending],
    settings: StreamSettings,
    replay: Replay,
    expectations: Expectations | None,
    stop: threading.Event,
) -> None:
    """Print the summaries and events, or hold the summaries to `expectations`. Dead letters go to standard error."""
    from streamsnip.daemon.local import run_local

    counts: Counter[Kind] = Counter()
    causes: Counter[str] = Counter()

    def publish(output: Outbound) -> None:
        counts[output.kind] += 1
        if output.kind is Kind.DEAD_LETTER:
            causes[output.label] += 1
            if causes[output.label] <= _REJECTS_TOLD:
                place = replay.place_of(dict(output.headers))
                click.echo(printable(f"Rejected {place} ({output.label}): {output.detail}"), err=True)
            return
        if output.label == "unusable_settings":
            click.echo(printable(f"{(output.key or b'').decode()}: {output.detail}"), err=True)
        if expectations is None:
            click.echo(output.value)
        elif output.kind is Kind.SUMMARY and output.value:
            expectations.check(output.value)

    topic = replay.capture.topic if replay.capture else ""
    records = (Inbound(s.key, s.value, topic, s.partition or 0, s.offset, s.timestamp) for s in sendings)
    # A capture ends where the live daemon stood, perhaps still waiting for an overdue chunk.
    decoder = decoder_for(replay.feed)  # One of its own, so that it counts each message once.
    run_local(records, publish, settings, decoder=decoder, stop=stop, finish=replay.capture is None)

    if decoder.passed_over:
        click.echo(f"Passed over: {_tally(decoder.passed_over)}.", err=True)
    if causes:
        click.echo(f"Rejected {counted(causes.total(), 'message')}: {_tally(causes)}.", err=True)
    if stop.is_set():
        return
    if expectations:
        expectations.check_nothing_is_left()
        click.echo(f"Summaries as expected: {expectations.met:,}.")
    elif not counts[Kind.SUMMARY]:
        raise InputError(
            "no summary fell due: the recording is too short, or no stream could be used. "
            "See --every and --length, or summarise it whole with `streamsnip find`"
        )


def _tally(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {kind}" for kind, count in counts.most_common())


def send_to_kafka(sendings: Iterable[Sending], config: Config, replay: Replay, session: str | None) -> None:
    from streamsnip_connectors.kafka.topics import ensure_topics
    from streamsnip_connectors.kafka.writer import Writer

    if config.feed.format != "chunk" and replay.holds_chunks:
        raise InputError(f"a recording is sent as chunks, which a daemon with feed.format {config.feed.format} rejects")
    if config.feed.format != replay.feed.format:
        raise InputError(f"the file holds HL7, which a daemon with feed.format {config.feed.format} rejects")
    topic, sent = config.kafka.topics.input, 0
    partitions = ensure_topics(config.kafka, ["input"])["input"]
    with Writer(config.kafka) as writer:
        for sending in sendings:
            # A captured message keeps to one partition with its neighbours, whatever its key.
            partition = None if sending.partition is None else sending.partition % partitions
            writer.send(topic, sending.value, key=sending.key, headers=sending.headers, partition=partition)
            sent += 1
    click.echo(
        f"Sent {counted(sent, 'message')} to {topic}" + (f" in session {session}." if session else "."), err=True
    )
