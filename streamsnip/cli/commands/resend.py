"""`streamsnip resend`: dead letters back into the input topic."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import click

from streamsnip.cli.options.service import DURATION, config_options
from streamsnip.stream.records import Cause

if TYPE_CHECKING:
    from streamsnip.config import Config
    from streamsnip_connectors.kafka.reader import Start
    from streamsnip_connectors.kafka.record import Record
    from streamsnip_connectors.replay.dead_letters import DeadLetter


@click.command("resend")
@click.option("--since", type=DURATION, help="Only what was dead-lettered this long ago or later, like 2h.")
@click.option("--source", "sources", multiple=True, metavar="NAME", help="Only this bed. Give it once for each.")
@click.option(
    "--cause",
    "causes",
    multiple=True,
    type=click.Choice([cause.value for cause in Cause], case_sensitive=False),
    help="Only this cause. Give it once for each.",
)
@click.option("--dry-run", is_flag=True, help="Say what would be sent, and send nothing.")
@click.option(
    "--save",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Save those that are too late as a capture, for `find` and `replay`.",
)
@config_options
def command(
    since: float | None,
    sources: tuple[str, ...],
    causes: tuple[str, ...],
    dry_run: bool,
    save: Path | None,
    config: Config,
) -> None:
    """Send dead letters again, after a setting is mended.

    Restart the daemon with the mended settings first, and give the same ones here. Those that are still refused, or
    too late to count because their stream has gone on, are listed and not sent.
    """
    from streamsnip.views.common.wording import counted
    from streamsnip_connectors.capture import CaptureWriter
    from streamsnip_connectors.feeds import decoder_for
    from streamsnip_connectors.kafka.reader import Reader
    from streamsnip_connectors.kafka.writer import Writer
    from streamsnip_connectors.replay.dead_letters import DeadLetters

    def backlog(topic: str, start: Start) -> Iterator[Record]:
        with Reader(config.kafka, [topic], start) as reader:
            yield from reader.backlog()

    topics = config.kafka.topics
    with closing(DeadLetters(topics.input, decoder_for(config.feed), config.streams)) as dead:
        start: Start = datetime.now(UTC) - timedelta(seconds=since) if since else "beginning"
        dead.read(backlog(topics.dead_letters, start), sources, causes)
        dead.judge(lambda start: backlog(topics.input, start))
        in_time, late = ([each for each in dead.letters if each.verdict == v] for v in ("in time", "too late"))
        for line in _listing(dead.letters):
            click.echo(line)
        if save:
            with CaptureWriter(save, topics.input, max((e.record.partition for e in late), default=0) + 1) as capture:
                for letter in late:
                    capture.write(dead.record_of(letter))
            click.echo(f"Saved {counted(len(late), 'message')} to {save}.")
        if in_time and not dry_run:
            with Writer(config.kafka) as writer:
                for letter in in_time:
                    record = dead.record_of(letter)
                    # Its producer chose the partition, perhaps by another hash than ours.
                    partition, key = (record.partition, record.key) if record.key else (None, None)
                    writer.send(topics.input, record.value, key=key or str(letter.source).encode(), partition=partition)
    counts = Counter(letter.verdict for letter in dead.letters)
    before = f", {counts['already sent']:,} already sent" if counts["already sent"] else ""
    click.echo(
        f"{'Would send' if dry_run else 'Sent'} {len(in_time):,} of {counted(len(dead.letters), 'dead letter')} to "
        f"{topics.input}; {len(late):,} too late to count, {counts['still refused']:,} still refused{before}."
    )


def _listing(letters: list[DeadLetter]) -> Iterator[str]:
    """A line for each source and verdict, with where its messages were in the input topic."""
    from streamsnip.views.common.wording import counted, printable

    groups = defaultdict(list)
    for letter in letters:
        source = letter.source or (letter.record.key or b"no key").decode(errors="replace")[:200]
        groups[source, letter.verdict, letter.record.partition].append(letter)
    for (source, verdict, partition), group in sorted(groups.items()):
        first, last = group[0].record.offset, group[-1].record.offset
        offsets = f"offsets {first} to {last}" if first < last else f"offset {first}"
        line = f"{source}: {counted(len(group), 'message')} {verdict} (partition {partition}, {offsets})"
        yield printable(f"{line}: {group[0].why}" if group[0].why else line)
