"""Reading a broker's answers in large pieces.

kafka-python reads 4 KB at a time, and after each read waits for the GIL behind whichever thread has taken it.
"""

import socket
import ssl
from functools import partial
from typing import Any

from kafka.errors import KafkaConnectionError

_PIECE_BYTES = 256 << 10


def mend_receiving(manager: Any) -> None:
    build_transport = manager._build_transport

    async def build_mended(*args: Any, **options: Any) -> Any:
        transport = await build_transport(*args, **options)
        transport._sock_recv = partial(_receive, transport._sock)
        return transport

    manager._build_transport = build_mended


def _receive(connection: socket.socket) -> tuple[bytes, Exception | None]:
    """All that has come so far, or why nothing more will."""
    pieces = []
    try:
        while piece := connection.recv(_PIECE_BYTES):
            pieces.append(piece)
    except BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError:
        return b"".join(pieces), None
    except Exception as error:
        return b"", KafkaConnectionError(error)
    return b"", KafkaConnectionError("socket disconnected")
