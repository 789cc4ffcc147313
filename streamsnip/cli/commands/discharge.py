"""`streamsnip discharge`: end a bed's session now."""

from typing import TYPE_CHECKING

import click

from streamsnip.cli.options.service import DURATION, config_options
from streamsnip.errors import InputError, StreamsnipError

if TYPE_CHECKING:
    from streamsnip.config import Config


@click.command("discharge")
@click.argument("source")
@click.option("--session", help="End the session only if it is this one, as the summaries name it.")
@click.option("--timeout", type=DURATION, default="1m", help="How long to wait for the daemon.")
@click.option("--no-wait", is_flag=True, help="Return as soon as Kafka has the message.")
@config_options
def command(source: str, session: str | None, timeout: float, no_wait: bool, config: Config) -> None:
    """End a bed's session: close its windows and delete their samples.

    SOURCE is the bed, as the summaries name it. Its state and its current summaries are deleted. What was published
    before stays on the other topics until their retention ends. Exits with 1 if no window was closed.
    """
    from pydantic import ValidationError

    from streamsnip.basics.durations import format_duration
    from streamsnip.basics.validation import problems_of
    from streamsnip.messages import Discharge, tidy_name
    from streamsnip.views.common.wording import counted, listed, printable
    from streamsnip_connectors.kafka.discharging import discharge

    try:
        message = Discharge(source=tidy_name(source), session=session and tidy_name(session))
    except ValidationError as error:
        raise InputError(problems_of(error)[0].describe("the discharge")) from None
    bed = printable(message.source)
    closed = discharge(config.kafka, message, None if no_wait else timeout)
    if no_wait:
        click.echo(f"Sent the discharge of {bed}.")
    elif closed is None:
        raise StreamsnipError(
            f"the discharge of {bed} was sent, but no daemon of group {config.kafka.group} has confirmed it within "
            f"{format_duration(timeout)}. It takes effect when one reads it"
        )
    elif not closed:
        which = " in that session" if session else ""
        raise StreamsnipError(f"{bed} has no open window{which}; check the name, whose letter case counts")
    else:
        channels = listed([printable(event.channel) for event in closed])
        click.echo(f"Discharged {bed}: closed {counted(len(closed), 'window')} ({channels}) and deleted the samples.")
