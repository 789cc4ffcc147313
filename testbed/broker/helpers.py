"""Small steps that many Kafka tests share."""

import socket
import time
from contextlib import contextmanager

from streamsnip_connectors.kafka.writer import Writer


def eventually(check, seconds=90):
    """The first true result of `check()`."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.05)
    return result


def take(reader, count):
    """Polls until at least `count` items have come."""
    items = []
    eventually(lambda: items.extend(reader.poll(0.2)) or len(items) >= count)
    return items


def send(settings, topic, *values, **options):
    with Writer(settings) as writer:
        for value in values:
            writer.send(topic, value, **options)


@contextmanager
def closed_address():
    """A loopback address that is ours and refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"
