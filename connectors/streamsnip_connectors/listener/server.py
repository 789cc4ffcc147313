"""The MLLP server. A message is answered only after Kafka has it, and in the order of its connection."""

import asyncio
import logging
import socket
import ssl
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from hl7.mllp import InvalidBlockError, MessageTooLargeError, MLLPStreamReader, MLLPStreamWriter
from hl7.mllp.streams import START_BLOCK

from streamsnip.errors import StreamsnipError
from streamsnip_connectors.kafka.connection import KafkaUnavailable
from streamsnip_connectors.listener.intake import Intake, refusal, take_in
from streamsnip_connectors.listener.metrics import ListenerMetrics
from streamsnip_connectors.listener.settings import ListenSettings

log = logging.getLogger(__name__)

Store = Callable[[bytes, bytes], Any]
"""Sends a key and a value, and gives kafka-python's future."""
Unanswered = asyncio.Queue[tuple[float, Intake, list["asyncio.Future[Any]"]] | None]

_MOST_UNANSWERED = 256
_HANDSHAKE_SECONDS = 10
_TURN_SECONDS = 0.1


class MllpServer:
    def __init__(
        self, settings: ListenSettings, tls: ssl.SSLContext | None, store: Store, metrics: ListenerMetrics
    ) -> None:
        self._settings, self._tls, self._store, self._metrics = settings, tls, store, metrics
        self._connections: set[asyncio.Task[None]] = set()
        self._failure: StreamsnipError | None = None
        metrics.connections.set_function(lambda: len(self._connections))

    async def serve(self, listening: socket.socket, carry_on: Callable[[], bool]) -> None:
        """Until `carry_on` says no, or Kafka fails, which is raised. Senders repeat what was not answered."""
        listening.setblocking(False)
        accepting = asyncio.create_task(self._accept(listening))
        while carry_on() and not self._failure:
            await asyncio.sleep(_TURN_SECONDS)
        tasks = [accepting, *self._connections]
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        if self._failure:
            raise self._failure

    async def _accept(self, listening: socket.socket) -> None:
        while True:
            try:
                connection, address = await asyncio.get_running_loop().sock_accept(listening)
            except OSError as error:  # Such as too many open files, which passes.
                log.warning("cannot take a connection", extra={"reason": error.strerror})
                await asyncio.sleep(_TURN_SECONDS)
                continue
            if len(self._connections) < self._settings.connections:
                task = asyncio.create_task(self._converse(connection, address[0]))
                self._connections.add(task)
                task.add_done_callback(self._connections.discard)
            else:
                connection.close()
                self._refuse(address[0], f"listen.connections is {self._settings.connections}")
                await asyncio.sleep(0)

    async def _converse(self, connection: socket.socket, sender: str) -> None:
        loop = asyncio.get_running_loop()
        reader = MLLPStreamReader(self._settings.message_bytes)
        try:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            transport, protocol = await loop.connect_accepted_socket(
                lambda: asyncio.StreamReaderProtocol(reader),
                connection,
                ssl=self._tls,
                ssl_handshake_timeout=_HANDSHAKE_SECONDS if self._tls else None,
            )
        except OSError as error:
            connection.close()
            self._refuse(sender, str(error) or "it hung up during the TLS handshake")
            return
        log.info("a sender connected", extra={"sender": sender})
        writer = MLLPStreamWriter(transport, protocol, reader, loop)
        unanswered: Unanswered = asyncio.Queue(_MOST_UNANSWERED)
        try:
            # A sender that does not wait for answers is not held to one message for each trip to Kafka.
            async with asyncio.TaskGroup() as both:
                both.create_task(self._read(reader, unanswered, sender))
                both.create_task(self._answer(writer, unanswered))
            transport.close()
            await asyncio.wait_for(writer.wait_closed(), _HANDSHAKE_SECONDS)
        except* StreamsnipError as errors:
            self._metrics.messages["failed"].inc()
            self._failure = self._failure or errors.exceptions[0]  # type: ignore[assignment]
        except* OSError as errors:
            log.info("a connection was lost", extra={"sender": sender, "reason": type(errors.exceptions[0]).__name__})
        except* Exception:
            log.exception("a connection was closed after a fault", extra={"sender": sender})
        finally:
            transport.abort()

    async def _read(self, reader: MLLPStreamReader, unanswered: Unanswered, sender: str) -> None:
        while True:
            try:
                async with asyncio.timeout(self._settings.idle):
                    block = await reader.readblock()
            except asyncio.IncompleteReadError, TimeoutError:
                break
            except MessageTooLargeError:
                intake = refusal(f"it has more than {self._settings.message_bytes:,} bytes")
            except InvalidBlockError:
                intake = refusal("it does not begin with MLLP's start byte, 0x0B")
            else:
                intake = take_in(block.rpartition(START_BLOCK)[2])  # A sender that breaks off starts again.
            if intake.problem:
                log.warning("rejected a message", extra={"sender": sender, "reason": intake.problem})
            await unanswered.put((time.monotonic(), intake, [self._stored(*record) for record in intake.records]))
            await asyncio.sleep(0)  # A full buffer never waits, and would keep the other connections out.
        await unanswered.put(None)

    async def _answer(self, writer: MLLPStreamWriter, unanswered: Unanswered) -> None:
        while waiting := await unanswered.get():
            arrived, intake, storing = waiting
            for stored in storing:
                if isinstance(result := await stored, BaseException):
                    raise KafkaUnavailable(f"Kafka did not take a message: {result}")
            self._metrics.messages[intake.outcome].inc()
            self._metrics.ack_seconds.observe(time.monotonic() - arrived)
            if intake.answer:
                writer.writeblock(intake.answer)
                async with asyncio.timeout(self._settings.idle):
                    await writer.drain()

    def _stored(self, key: bytes, value: bytes) -> asyncio.Future[Any]:
        """Gives Kafka's receipt or its error."""
        loop = asyncio.get_running_loop()
        stored = loop.create_future()

        def settle(result: object) -> None:  # On the producer's thread, perhaps after the loop has closed.
            with suppress(RuntimeError):
                loop.call_soon_threadsafe(lambda: None if stored.done() else stored.set_result(result))

        self._store(key, value).add_both(settle)
        return stored

    def _refuse(self, sender: str, reason: str) -> None:
        self._metrics.refused.inc()
        log.warning("refused a connection", extra={"sender": sender, "reason": reason})
