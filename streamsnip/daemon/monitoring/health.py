"""Liveness and readiness, and the HTTP server that shows them and the metrics."""

import logging
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import TYPE_CHECKING, Annotated, Any, Protocol

from pydantic import Field

from streamsnip.basics.settings import Duration, Settings
from streamsnip.errors import StreamsnipError

if TYPE_CHECKING:
    from prometheus_client import CollectorRegistry, Gauge

log = logging.getLogger(__name__)

_TEXT = "text/plain; charset=utf-8"


class HttpSettings(Settings):
    """Where /metrics, /healthz and /readyz are served."""

    enabled: bool = True
    host: Annotated[str, Field(min_length=1)] = "127.0.0.1"
    """The address to listen on. There is no login, so widen it only inside a trusted network."""
    port: Annotated[int, Field(ge=0, le=65535)] = 9464
    """0 takes any free port, which the log then names."""
    stalled_after: Duration = 300.0
    """How long the main loop may stand still before /healthz fails."""


class Measured(Protocol):
    """A service's metrics."""

    registry: CollectorRegistry
    ready: Gauge


class Health:
    """Alive while the main loop keeps turning; ready while it also has nothing to wait for."""

    def __init__(self, stalled_after: float = 300.0, clock: Callable[[], float] = time.monotonic) -> None:
        self._stalled_after, self._clock = stalled_after, clock
        self._last_beat = clock()
        self._waiting_for: str | None = "starting"

    def beat(self) -> None:
        """Call on every turn of the loop, also while waiting for the broker: a restart would not bring it back."""
        self._last_beat = self._clock()

    def set_ready(self) -> None:
        self._change(None)

    def set_unready(self, reason: str) -> None:
        """`reason` is a few fixed words, like "recovering"."""
        self._change(reason)

    def why_not_alive(self) -> str | None:
        still = self._clock() - self._last_beat
        return f"stalled for {still:.0f} s" if still > self._stalled_after else None

    def why_not_ready(self) -> str | None:
        return self.why_not_alive() or self._waiting_for

    def _change(self, reason: str | None) -> None:
        if reason != self._waiting_for:
            self._waiting_for = reason
            log.info("not ready" if reason else "ready", extra={"reason": reason} if reason else None)


class _Server(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True

    def __init__(self, settings: HttpSettings, health: Health, metrics: Measured) -> None:
        self.address_family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        self.health, self.metrics = health, metrics
        super().__init__((settings.host, settings.port), _Handler)

    def handle_error(self, request: Any, client_address: Any) -> None:
        log.debug("an HTTP request failed", exc_info=True)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 10

    def do_GET(self) -> None:
        from prometheus_client.exposition import choose_encoder

        path = self.path.partition("?")[0]
        checks = {"/healthz": self.server.health.why_not_alive, "/readyz": self.server.health.why_not_ready}
        if path == "/metrics":
            encode, content_type = choose_encoder(self.headers.get("Accept", ""))
            self._answer(200, encode(self.server.metrics.registry), content_type)
        elif path in checks:
            problem = checks[path]()
            self._answer(503 if problem else 200, f"{problem or 'ok'}\n".encode())
        else:
            self._answer(404, b"try /metrics, /healthz or /readyz\n")

    def log_message(self, format: str, *args: Any) -> None:
        """Probes come every few seconds, and would bury the log."""

    def _answer(self, status: int, body: bytes, content_type: str = _TEXT) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def serve_health(settings: HttpSettings, health: Health, metrics: Measured) -> Iterator[int | None]:
    """Serves on a thread of its own for the length of the block. Gives the port, or None if HTTP is off."""
    metrics.ready.set_function(lambda: health.why_not_ready() is None)
    if not settings.enabled:
        yield None
        return
    try:
        server = _Server(settings, health, metrics)
    except OSError as error:
        raise StreamsnipError(
            f"cannot serve metrics on {settings.host}:{settings.port} ({error.strerror}); set another http.host or "
            "http.port, for example with STREAMSNIP_HTTP__PORT"
        ) from error
    with server:
        threading.Thread(target=server.serve_forever, args=(0.1,), name="http", daemon=True).start()
        port = server.server_address[1]
        log.info("serving metrics and health", extra={"host": settings.host, "port": port})
        try:
            yield port
        finally:
            server.shutdown()
