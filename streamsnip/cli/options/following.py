"""What the commands that follow topics share."""

from datetime import timedelta
from typing import TYPE_CHECKING

import click

from streamsnip.errors import StreamsnipError

if TYPE_CHECKING:
    from streamsnip.config import Config
    from streamsnip_connectors.client import Feed
    from streamsnip_connectors.kafka.reader import Reader


def summary_history(config: Config) -> timedelta:
    """How far to look back to find a summary of every live stream, the slowest included."""
    from streamsnip_connectors.client import HISTORY

    channels = [config.streams, *config.streams.channels.values()]
    return max(HISTORY, 2 * timedelta(seconds=max(max(channel.every, channel.length) for channel in channels)))


class Notices:
    """Says on standard error, once each time, why nothing is coming."""

    def __init__(self, bootstrap: str) -> None:
        self._bootstrap = bootstrap
        self._connected, self._missing = True, False

    def update(self, source: Reader | Feed, *, must_answer: bool) -> None:
        """With `must_answer`, a lost broker is an error: a script is waiting for the command to end."""
        if source.connected != self._connected:
            self._connected = source.connected
            lost = f"Kafka at {self._bootstrap} does not answer"
            if must_answer:
                raise StreamsnipError(lost)
            click.echo("Kafka is back." if self._connected else f"{lost}; waiting for it.", err=True)
        if source.missing and not self._missing:
            click.echo(f"Waiting for {' and '.join(source.missing)}, which `streamsnip run` creates.", err=True)
        self._missing = bool(source.missing)
