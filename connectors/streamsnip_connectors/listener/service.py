"""Listening for as long as Kafka takes messages, and waiting for it when it does not."""

import asyncio
import ipaddress
import logging
import socket
import threading
from collections.abc import Callable
from contextlib import closing

from streamsnip.errors import StreamsnipError
from streamsnip_connectors.kafka.connection import KafkaUnavailable
from streamsnip_connectors.kafka.settings import KafkaSettings
from streamsnip_connectors.kafka.topics import ensure_topics, message_limit
from streamsnip_connectors.kafka.writer import Writer
from streamsnip_connectors.listener.metrics import ListenerMetrics
from streamsnip_connectors.listener.server import MllpServer
from streamsnip_connectors.listener.settings import ListenSettings

log = logging.getLogger(__name__)

STORE_SECONDS = 15.0
_RETRY_SECONDS = 1.0
_KEY_AND_BATCH_BYTES = 1000


def listen(
    settings: ListenSettings,
    kafka: KafkaSettings,
    metrics: ListenerMetrics,
    stop: threading.Event,
    report: Callable[[str | None], None],
) -> None:
    """Run until `stop` is set. `report` hears often what is being waited for, or None while listening.

    While Kafka is away the port is closed. A gateway then keeps its messages, whereas many drop one that is refused.
    """
    tls, topic = settings.tls.context(), kafka.topics.input

    def carry_on() -> bool:
        report(None)
        return not stop.is_set()

    while not stop.is_set():
        try:
            ensure_topics(kafka, ["input"])
            largest = min(settings.message_bytes, message_limit(kafka, topic) - _KEY_AND_BATCH_BYTES)
            with closing(Writer(kafka, timeout=STORE_SECONDS, linger_ms=0)) as writer, _bound(settings) as listening:
                host, port = listening.getsockname()[:2]
                settings = settings.model_copy(update={"port": port, "message_bytes": largest})
                if not (tls or ipaddress.ip_address(host).is_loopback):
                    log.warning("patients' data comes unencrypted, from anyone who can reach the port; set listen.tls")
                log.info("listening for HL7", extra={"host": host, "port": port, "tls": bool(tls), "topic": topic})
                server = MllpServer(settings, tls, lambda key, value: writer.send(topic, value, key=key), metrics)
                asyncio.run(server.serve(listening, carry_on))
        except KafkaUnavailable as error:
            report("waiting for Kafka")
            log.warning("not listening until Kafka answers", extra={"reason": str(error)})
            stop.wait(_RETRY_SECONDS)


def _bound(settings: ListenSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=settings.connections)
    except OSError as error:
        place = f"{settings.host}:{settings.port}"
        raise StreamsnipError(f"cannot listen on {place} ({error.strerror}); give another --host or --port") from error
