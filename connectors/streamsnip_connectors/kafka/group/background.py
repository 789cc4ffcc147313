"""A thread that repeats one step against Kafka, waits out outages, and hands any other failure to its owner."""

import logging
import threading
from collections.abc import Callable

from streamsnip_connectors.kafka.connection import KafkaUnavailable

log = logging.getLogger(__name__)

RETRY_SECONDS = 0.25
JOIN_SECONDS = 1.0


class Background:
    def __init__(self, name: str, step: Callable[[], None], clean_up: Callable[[], None]) -> None:
        self.stopping = threading.Event()
        self._error: BaseException | None = None
        self._thread = threading.Thread(target=self._repeat, args=(step, clean_up), name=name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def check(self) -> None:
        """Raise what ended the thread, if anything has."""
        if self._error:
            raise self._error

    def stop(self) -> None:
        """A step that is waiting for an absent broker is left to end by itself."""
        self.stopping.set()
        self._thread.join(JOIN_SECONDS)

    def _repeat(self, step: Callable[[], None], clean_up: Callable[[], None]) -> None:
        try:
            while not self.stopping.is_set():
                try:
                    step()
                except KafkaUnavailable as error:
                    log.warning("will try again", extra={"task": self._thread.name, "error": error})
                    self.stopping.wait(RETRY_SECONDS)
        except BaseException as error:
            self._error = error
        finally:
            clean_up()
