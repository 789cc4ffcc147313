"""Sending records in order, once each, with a bound on what may wait for the broker."""

from collections import deque
from collections.abc import Iterable
from typing import Any, Self

from kafka import KafkaProducer

from streamsnip_connectors.kafka.connection import abandon, connect, explained
from streamsnip_connectors.kafka.settings import KafkaSettings

_RECORD_OVERHEAD = 1024  # About what a waiting record costs in Python objects, so that tiny ones are bounded too.


class Writer:
    """A producer whose `send` blocks while `buffer_bytes` are unacknowledged, and which never hides a failure.

    kafka-python's own `send` queues without limit. A record that is not acknowledged within `timeout` seconds
    raises from a later `send`, from `flush`, or at the end of the `with` block. Use it from one thread.
    """

    def __init__(
        self, settings: KafkaSettings, *, buffer_bytes: int = 8 << 20, timeout: float = 120.0, linger_ms: int = 5
    ):
        self._settings, self._buffer_bytes, self._timeout = settings, buffer_bytes, timeout
        self._waiting: deque[tuple[Any, str, int]] = deque()
        self.waiting_bytes = 0
        self._producer = connect(
            KafkaProducer,
            settings,
            linger_ms=linger_ms,
            max_block_ms=round(min(timeout, 30) * 1000),
            request_timeout_ms=round(min(timeout / 2, 30) * 1000),
            delivery_timeout_ms=round(timeout * 1000),
        )

    def send(
        self,
        topic: str,
        value: bytes | None,
        *,
        key: bytes | None = None,
        headers: Iterable[tuple[str, bytes | None]] = (),
        partition: int | None = None,
        timestamp: int | None = None,
    ) -> Any:
        """Returns kafka-python's future. `timestamp` is in milliseconds since 1970, and now by default."""
        listed = [(name.encode(errors="replace").decode(), content or b"") for name, content in headers]
        size = _RECORD_OVERHEAD + len(value or b"") + len(key or b"") + sum(len(content) for _, content in listed)
        while self._waiting and (self._waiting[0][0].is_done or self.waiting_bytes + size > self._buffer_bytes):
            self._await_oldest()
        if value is None and key is None:
            key = b""  # Kafka allows a record with neither, but kafka-python does not.
        with explained(self._settings, f"write to {topic}"):
            future = self._producer.send(topic, value, key, listed, partition, timestamp)
        self._waiting.append((future, topic, size))
        self.waiting_bytes += size
        return future

    def flush(self) -> None:
        """Returns once the broker has everything sent so far."""
        while self._waiting:
            self._await_oldest()

    def close(self) -> None:
        """Gives up what is still waiting. The end of a `with` block flushes first."""
        abandon(self._producer)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, exception_type: object, *exception: object) -> None:
        try:
            if exception_type is None:
                self.flush()
        finally:
            self.close()

    def _await_oldest(self) -> None:
        future, topic, size = self._waiting[0]
        with explained(self._settings, f"write to {topic}"):
            future.get(self._timeout + 5)
        self._waiting.popleft()
        self.waiting_bytes -= size
