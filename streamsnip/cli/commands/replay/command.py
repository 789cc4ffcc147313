"""`streamsnip replay`: a recording or a capture, as if it were live."""

import secrets
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from streamsnip.cli.commands.replay.options import Overrides, ReplayOptions, Speed, override_options, replay_options
from streamsnip.cli.options.groups import PositiveNumber
from streamsnip.cli.options.recording import Reading, recording_options
from streamsnip.cli.options.service import config_options, stop_on_signals

if TYPE_CHECKING:
    from streamsnip.config import Config

INTERRUPTED = 130


@click.command("replay")
@click.argument("file")
@click.option("--speed", type=Speed(), default="max", metavar="N|max", help="A multiple of real time, or flat out.")
@click.option("--to-kafka", is_flag=True, help="Send the chunks to the input topic, for a running daemon.")
@click.option("--keep-sessions", is_flag=True, help="With --to-kafka: give this run no session of its own.")
@click.option(
    "--expect",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Compare the summaries with saved ones, and fail at the first difference.",
)
@click.option(
    "--tolerance",
    type=PositiveNumber("share", examples="1e-6"),
    default=1e-9,
    help="With --expect: by what share two numbers may differ.",
)
@recording_options
@override_options
@replay_options
@config_options
def command(
    file: str,
    speed: float,
    to_kafka: bool,
    keep_sessions: bool,
    expect: Path | None,
    tolerance: float,
    reading: Reading,
    overrides: Overrides,
    options: ReplayOptions,
    config: Config,
) -> None:
    """Replay a recording through the daemon's loop, or into Kafka.

    FILE is any recording that `find` reads, a file of JSON or HL7 messages, or a capture made by `record`. With no
    broker, the summaries and events are printed as JSON Lines. All channels are replayed unless some are chosen.

    \b
      streamsnip replay mitdb/207 --channel MLII > summaries.jsonl
      streamsnip replay mitdb/207 --channel MLII --expect summaries.jsonl
      streamsnip replay mitdb/207 --to-kafka --speed 1 --beds 20 --now --loss 1%
    """
    if to_kafka and (expect or overrides.given):
        raise click.UsageError("--to-kafka only sends chunks: summaries, and their settings, are the daemon's")
    if keep_sessions and options.session:
        raise click.UsageError("give --session or --keep-sessions, not both")

    from streamsnip.cli.commands.replay.outlets import run_here, send_to_kafka
    from streamsnip.views.common.wording import printable
    from streamsnip_connectors.replay.expectations import Expectations
    from streamsnip_connectors.replay.pacing import paced
    from streamsnip_connectors.replay.plan import Replay

    settings, plan = overrides.applied_to(config.streams), options.plan(reading)
    with ExitStack() as cleanup:
        expectations = cleanup.enter_context(closing(Expectations(expect, tolerance))) if expect else None
        replay = Replay(file, cleanup, plan.hints.feed or config.feed, reading.part)
        if to_kafka and replay.holds_chunks and not (plan.session or keep_sessions):
            plan = replace(plan, session=f"replay-{secrets.token_hex(4)}")
        elif not (to_kafka or replay.holds_messages or plan.session):
            plan = replace(plan, session="recording")  # It is one patient's, so a long gap must not close the window.
        sendings = replay.sendings(plan)
        for remark in replay.remarks:
            click.echo(printable(remark), err=True)
        stop = cleanup.enter_context(stop_on_signals())
        if to_kafka:
            send_to_kafka(paced(sendings, speed, stop), config, replay, plan.session)
        else:
            run_here(paced(sendings, speed, stop), settings, replay, expectations, stop)
    if replay.capture and replay.capture.complete is False:
        click.echo(f"{file} was cut off; it was replayed up to the cut.", err=True)
    if stop.is_set():
        raise click.exceptions.Exit(INTERRUPTED)
