"""Keeps a ward up to date from a feed of the output topics, and says on the page when the feed is cut."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any, Protocol

from streamsnip.views.dashboard.ward import Ward

RETRY_SECONDS = 2.0
CONNECTING = "Connecting to Kafka…"
UNREACHABLE = "Kafka is not answering, so nothing below is being updated. Trying again…"

log = logging.getLogger(__name__)


class WardFeed(Protocol):
    @property
    def skipped(self) -> int: ...
    @property
    def connected(self) -> bool: ...
    @property
    def caught_up(self) -> bool: ...
    @property
    def missing(self) -> list[str]: ...
    def poll(self, timeout: float) -> Sequence[Any]: ...
    def close(self) -> None: ...


def follow(ward: Ward, open_feed: Callable[[], WardFeed], stop: threading.Event, retry_on: type[Exception]) -> None:
    """Runs until `stop` is set. A screen on a wall may well start before the broker does."""
    ward.problem = CONNECTING
    while not stop.is_set():
        try:
            with closing(open_feed()) as feed:
                _copy(feed, ward, stop)
        except retry_on as error:
            if ward.problem != UNREACHABLE:
                log.warning("%s; trying again", error)
            ward.problem = UNREACHABLE
            stop.wait(RETRY_SECONDS)


def _copy(feed: WardFeed, ward: Ward, stop: threading.Event) -> None:
    while not stop.is_set():
        skipped = feed.skipped
        for received in feed.poll(0.5):
            ward.add(received.message, received.sent.timestamp())
        ward.unreadable += feed.skipped - skipped
        ward.problem = _problem(feed)


def _problem(feed: WardFeed) -> str | None:
    if not feed.connected:
        return UNREACHABLE
    if feed.missing:
        return f"Waiting for the daemon to create {' and '.join(feed.missing)}…"
    return None if feed.caught_up else CONNECTING
