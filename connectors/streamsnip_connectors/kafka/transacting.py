"""kafka-python's transactional producer, made safe to wait for."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from kafka import KafkaProducer
from kafka.errors import KafkaTimeoutError

from streamsnip_connectors.kafka.connection import abandon, connect
from streamsnip_connectors.kafka.settings import KafkaSettings

OPEN_SECONDS = 30


def transactional_producer(settings: KafkaSettings, transactional_id: str, timeout: float) -> Any:
    """It has fenced any earlier producer of that id, whose last transaction has ended. Raises `KafkaError`.

    Never use it again after an error: kafka-python would send the aborted offsets once more.
    """
    producer = connect(
        KafkaProducer,
        settings,
        transactional_id=transactional_id,
        transaction_timeout_ms=round(timeout * 1000),
        linger_ms=20,
        max_block_ms=OPEN_SECONDS * 1000,
        retry_backoff_ms=25,
    )
    try:
        producer.init_transactions()
    except BaseException:
        abandon(producer)
        raise
    return producer


def in_time(call: Callable[[], None], seconds: float) -> None:
    """kafka-python's transactional calls wait for ever, so they run on a thread that can be left behind."""
    outcome: Future[None] = Future()

    def run() -> None:
        try:
            call()
            outcome.set_result(None)
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="transaction", daemon=True).start()
    try:
        outcome.result(seconds)
    except TimeoutError:
        raise KafkaTimeoutError("the transaction took too long") from None
