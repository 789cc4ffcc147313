"""Listens for the page's and the HTTP API's requests."""

import asyncio
import errno
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager

from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application

from streamsnip.errors import StreamsnipError
from streamsnip.views.api.routes import api_routes
from streamsnip.views.dashboard.access import Access
from streamsnip.views.dashboard.handlers import PAGE_ROUTES, Guarded, page_files
from streamsnip.views.dashboard.ward import Ward

DEFAULT_PORT = 8050


@contextmanager
def serve_dashboard(
    ward: Ward, host: str = "127.0.0.1", port: int | None = None, token: str | None = None
) -> Iterator[str]:
    """Serve on a thread of its own and give the address. With no `port`, use the default or else any free one."""
    access = Access(host, token)
    sockets = _bind(host, port)
    port = sockets[0].getsockname()[1]
    application = Application(
        [*api_routes(Guarded, ward.states, ward.history, lambda: ward.problem, ward.clock), *PAGE_ROUTES],
        ward=ward,
        access=access,
        cookie=f"streamsnip-{port}",  # browsers share a host's cookies among its ports
        files=page_files(),
        compress_response=True,
        log_function=lambda handler: None,  # addresses hold the names of beds
    )
    stop: Future[None] = Future()
    thread = threading.Thread(target=asyncio.run, args=[_run(application, sockets, stop)], name="dashboard")
    thread.daemon = True
    thread.start()
    try:
        name = socket.gethostname() if host in ("", "0.0.0.0", "::") else host
        yield f"http://[{name}]:{port}/" if ":" in name else f"http://{name}:{port}/"
    finally:
        stop.set_result(None)
        thread.join()


def _bind(host: str, port: int | None) -> list[socket.socket]:
    wanted = DEFAULT_PORT if port is None else port
    try:
        return bind_sockets(wanted, host)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return _bind(host, 0)
        raise StreamsnipError(f"the dashboard cannot listen on {host!r}, port {wanted}: {error.strerror}") from error


async def _run(application: Application, sockets: list[socket.socket], stop: Future[None]) -> None:
    server = HTTPServer(application, max_body_size=4096, idle_connection_timeout=60, body_timeout=10)
    server.add_sockets(sockets)
    await asyncio.wrap_future(stop)
    server.stop()
    await server.close_all_connections()
