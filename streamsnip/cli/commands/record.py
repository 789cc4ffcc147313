"""`streamsnip record`: save the input topic to a file that `replay` reads."""

import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import click

from streamsnip.cli.options.following import Notices
from streamsnip.cli.options.service import DURATION, config_options, stop_on_signals
from streamsnip.errors import StreamsnipError

if TYPE_CHECKING:
    from streamsnip.config import Config

FLUSH_SECONDS = 1.0


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--since", type=DURATION, help="Begin with what was sent this long ago, like 2h.")
@click.option("--from-now", is_flag=True, help="Begin with the next message.")
@click.option("--until-end", is_flag=True, help="Stop at what is now the topic's end.")
@click.option("--duration", type=DURATION, help="Stop after this long, like 10m.")
@click.option("--source", "sources", multiple=True, metavar="NAME", help="Only this bed. Give it once for each.")
@config_options
def command(
    file: Path,
    since: float | None,
    from_now: bool,
    until_end: bool,
    duration: float | None,
    sources: tuple[str, ...],
    config: Config,
) -> None:
    """Save the input topic, bad messages included, for `streamsnip replay`.

    It saves all that the topic holds, since a summary depends on where its stream began, and goes on until Ctrl-C.
    FILE is compressed, must not exist yet, and stays readable up to the cut if the recording is killed.
    """
    from streamsnip.views.common.wording import counted
    from streamsnip_connectors.capture import CaptureWriter
    from streamsnip_connectors.feeds import decoder_for
    from streamsnip_connectors.kafka.reader import Reader, Start
    from streamsnip_connectors.kafka.record import Incomplete

    topic, decoder = config.kafka.topics.input, decoder_for(config.feed)
    others = 0
    if from_now and (since or until_end):
        raise click.UsageError("--from-now goes with neither --since nor --until-end")
    start: Start = datetime.now(UTC) - timedelta(seconds=since) if since else "end" if from_now else "beginning"
    try:
        with (
            Reader(config.kafka, [topic], start) as reader,
            stop_on_signals() as stop,
            CaptureWriter(file, topic, reader.partitions[topic]) as capture,
        ):
            click.echo(f"Recording {topic} to {file}. Ctrl-C stops.", err=True)
            began = flushed = time.monotonic()
            unflushed, notices = False, Notices(config.kafka.bootstrap)
            while not (stop.is_set() or (until_end and reader.caught_up)):
                for record in reader.poll(0.2):
                    if sources and not decoder.is_from(sources, record.value, record.key):
                        others += 1
                        continue
                    if isinstance(record.value, Incomplete):
                        place = f"partition {record.partition}, offset {record.offset}"
                        click.echo(f"The record at {place} is saved only in part: {record.value.why}", err=True)
                    capture.write(record)
                    unflushed = True
                now = time.monotonic()
                if unflushed and now - flushed >= FLUSH_SECONDS:
                    capture.flush()
                    flushed, unflushed = now, False
                notices.update(reader, must_answer=until_end)
                if duration is not None and now - began >= duration:
                    break
    except OSError as error:
        raise StreamsnipError(f"cannot write {file}: {error.strerror}. What it holds so far is readable") from error
    left_out = f" {others:,} of other sources were left out." if others else ""
    click.echo(f"Saved {counted(capture.count, 'message')} to {file}.{left_out}", err=True)
