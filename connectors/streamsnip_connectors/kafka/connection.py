"""Opening kafka-python's clients, and turning their failures into errors that say what to do."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from kafka import KafkaConsumer, KafkaProducer
from kafka.coordinator.assignors.cooperative_sticky import CooperativeStickyAssignor
from kafka.errors import AuthorizationError, KafkaError, KafkaTimeoutError
from kafka.net.compat import KafkaNetClient
from kafka.structs import MemberState

from streamsnip.errors import StreamsnipError
from streamsnip_connectors.kafka.fetching import mend_fetching
from streamsnip_connectors.kafka.receiving import mend_receiving
from streamsnip_connectors.kafka.settings import KafkaSettings

log = logging.getLogger(__name__)

CONNECT_SECONDS = 10
PATIENCE_SECONDS = 60.0
"""Longer than a cluster takes to notice that a broker has died, and to move its work."""


_DEFAULTS: dict[type, dict[str, Any]] = {
    KafkaConsumer: {
        "isolation_level": "read_committed",
        "enable_auto_commit": False,
        "auto_offset_reset": "earliest",
        "metrics_enabled": False,
    },
    KafkaProducer: {
        "batch_size": 256 << 10,
        "max_request_size": 100 << 20,  # The topic's own limit is the one that counts.
        "metrics_enabled": False,
    },
}
_BAD_LOGIN = "it refused the login; check the settings under kafka.sasl"
# What kafka-python or OpenSSL says, and what it means for our settings. Waiting mends none of these.
_REFUSALS = {
    "mismatch": "its certificate is for another host name than the one in kafka.bootstrap",
    "key usage extension": (
        "Python trusts an authority only if its certificate has a key usage; issue the one in "
        "kafka.tls.ca_file again, with keyUsage=critical,keyCertSign"
    ),
    "CERTIFICATE_VERIFY_FAILED": "its certificate is not trusted; check kafka.tls.ca_file",
    "_ALERT_": "it turned down the TLS connection; check kafka.tls.cert_file",
    "SaslAuthenticationFailed": _BAD_LOGIN,
    "IllegalSaslState": "it does not use SASL on this port",
    "UnsupportedSaslMechanism": "it does not offer this kafka.sasl.mechanism",
}


class KafkaUnavailable(StreamsnipError):
    """The broker did not answer. Trying again later may work."""


class KafkaUnreachable(KafkaUnavailable):
    """None of the bootstrap brokers could be connected to."""


class KafkaRefused(StreamsnipError):
    """The broker answered, but a certificate, a password, a permission or a topic is wrong."""


class _Attempt:
    """Watches one client's first connections, since kafka-python raises a bare timeout whatever went wrong."""

    def __init__(self) -> None:
        self.network: KafkaNetClient | None = None
        self.cause = "no answer"
        self.refusal: str | None = None
        self.watching = True
        self._logins_cut_off = 0

    def make_network(self, **configs: Any) -> KafkaNetClient:
        self.network = KafkaNetClient(**configs)
        # kafka-python takes this option but does not pass it on, and would re-create a deleted topic by asking for it.
        self.network.cluster.config["allow_auto_create_topics"] = False
        manager = self.network._manager
        mend_receiving(manager)
        get_connection = manager.get_connection

        def get_watched_connection(*args: Any, **kwargs: Any) -> Any:
            if not self.watching:
                return get_connection(*args, **kwargs)
            if self.refusal:
                raise KafkaTimeoutError  # Retrying a wrong password until the timeout could lock the account.
            connection = get_connection(*args, **kwargs)
            connection.init_future.add_errback(lambda error: self._failed(connection, error))
            # kafka-python gives a TLS handshake no deadline, so a frozen broker would hold us for ever.
            # Where there are others to try, one broker may not use up all the time.
            share = 1 if len(configs["bootstrap_servers"]) == 1 else 0.25
            manager._net.call_later(share * configs["bootstrap_timeout_ms"] / 1000, lambda: _expire(connection))
            return connection

        manager.get_connection = get_watched_connection
        return self.network

    def error(self, settings: KafkaSettings) -> StreamsnipError:
        place = f"cannot connect to Kafka at {settings.bootstrap}"
        if self.refusal:
            return KafkaRefused(f"{place}: {self.refusal}")
        return KafkaUnreachable(f"{place}; is a broker running there, and does it want TLS or SASL? ({self.cause})")

    def _failed(self, connection: Any, error: Exception) -> None:
        self.cause = str(error)
        # Kafka hangs up as it refuses a login, and kafka-python may lose the answer. Once could be a crash.
        if connection.sasl_enabled and connection.broker_version_data and "disconnected" in self.cause:
            self._logins_cut_off += 1
            if self._logins_cut_off > 1:
                self.refusal = f"{_BAD_LOGIN} ({self.cause})"
        for sign, meaning in _REFUSALS.items():
            if sign in self.cause and not self.refusal:
                self.refusal = f"{meaning} ({self.cause})"


def _expire(connection: Any) -> None:
    if not connection.init_future.is_done:
        connection.close(KafkaTimeoutError("no answer"))


def connect(client_class: Any, settings: KafkaSettings, **options: Any) -> Any:
    """A connected KafkaConsumer, KafkaProducer or KafkaAdminClient, or an error with the real cause.

    No client creates a topic by naming it. A consumer sees only committed records, and commits nothing by itself.
    """
    return patiently(lambda: _connect(client_class, settings, options))


def _connect(client_class: Any, settings: KafkaSettings, options: dict[str, Any]) -> Any:
    attempt = _Attempt()
    defaults = {
        "client_id": "streamsnip",
        "bootstrap_timeout_ms": CONNECT_SECONDS * 1000,
        "kafka_client": attempt.make_network,
    }
    defaults |= _DEFAULTS.get(client_class, {})
    try:
        client = client_class(**defaults | settings.client_options() | options)
    except BaseException as error:
        # A constructor that fails leaves its I/O thread and sockets behind.
        if attempt.network:
            attempt.network.close()
        if isinstance(error, KafkaError) and (error.retriable or attempt.refusal):
            if attempt.network and attempt.network.cluster.brokers() and not attempt.refusal:
                raise KafkaUnavailable(f"a broker at {settings.bootstrap} does not answer: {error}") from error
            raise attempt.error(settings) from error
        raise
    finally:
        attempt.watching = False
    if client_class is KafkaConsumer:
        mend_fetching(client)
    return client


def patiently[T](attempt: Callable[[], T]) -> T:
    """Try again while the cluster answers but is not whole. With no broker at all, fail at once."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return attempt()
        except KafkaUnavailable as error:
            if isinstance(error, KafkaUnreachable) or time.monotonic() > deadline:
                raise
            log.warning("will try again", extra={"task": "start", "error": error})
            time.sleep(0.25)


def cooperative_consumer(settings: KafkaSettings, group: str, **options: Any) -> KafkaConsumer:
    """A member of a group in which a rebalance moves only the partitions that it must."""

    class Assignor(CooperativeStickyAssignor):
        def metadata(self, topics: Any) -> Any:
            # After its session has run out, kafka-python still claims its old partitions. The leader then holds one
            # back until it is given up, which never happens, so that partition is left with no owner.
            self.member_assignment = sorted(consumer.assignment())
            return super().metadata(topics)

    consumer = connect(KafkaConsumer, settings, group_id=group, partition_assignment_strategy=[Assignor], **options)
    return consumer


def poll_as_member(consumer: Any, timeout: float) -> dict[Any, list[Any]]:
    """Poll a consumer that has subscribed.

    A group's leader rejoins when a topic's metadata changes, as it does on first arriving. If that join outlasts the
    poll, kafka-python forgets why it began, and stays without partitions for ever.
    """
    try:
        return dict(consumer.poll(timeout * 1000))
    finally:
        if consumer.group_metadata().state == MemberState.REBALANCING:
            consumer._coordinator.request_rejoin()


def abandon(producer: Any) -> None:
    """Close a producer at once. With unsent records, its own `close` raises and leaves its thread sending them."""
    producer._sender.force_close()
    producer._sender.join(1)
    with suppress(KafkaError):
        producer.close(timeout=0)


@contextmanager
def explained(settings: KafkaSettings, doing: str) -> Iterator[None]:
    """Raise kafka-python's errors as ours. `doing` completes "cannot ...", like "read topic x"."""
    place = f"cannot {doing} at {settings.bootstrap}"
    try:
        yield
    except AuthorizationError as error:
        raise KafkaRefused(f"{place}: the broker's ACLs do not allow it ({error})") from error
    except KafkaError as error:
        raise (KafkaUnavailable if error.retriable else KafkaRefused)(f"{place}: {error}") from error
