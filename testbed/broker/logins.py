"""Stand-ins, on loopback, for the services behind a login: an issuer of OAuth tokens, and MSK's check of IAM."""

import base64
import json
import socket
import ssl
import struct
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import parse_qs

_SASL_HANDSHAKE, _SASL_AUTHENTICATE = 17, 36
_LOGIN_FAILED = 58


def unsigned_token(subject, lifetime):
    """A JWT for Kafka's built-in validator, which checks the claims and takes no signature."""
    now = time.time()
    parts = [{"alg": "none"}, {"sub": subject, "iat": min(now, now + lifetime) - 1, "exp": now + lifetime}]
    return "".join(base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") + "." for part in parts)


@contextmanager
def _serving(handler, certificate, key, **attributes):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate, key)
    with ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        vars(server).update(attributes, daemon_threads=True, port=server.server_address[1])
        server.handle_error = lambda *request: None
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def token_issuer(certificate, key, credentials, lifetime):
    """Grants `credentials`, spelt "id:secret", tokens for `admin`. It lists its `grants`, and fails while `down`."""
    return _serving(_Issuer, certificate, key, credentials=credentials, lifetime=lifetime, grants=[], down=False)


class _Issuer(BaseHTTPRequestHandler):
    def do_POST(self):
        issuer, form = self.server, parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        known = self.headers["Authorization"] == f"Basic {base64.b64encode(issuer.credentials.encode()).decode()}"
        self.send_response(503 if issuer.down else 200 if known else 401)
        self.end_headers()
        if known and not issuer.down:
            issuer.grants.append(form)
            grant = {"access_token": unsigned_token("admin", issuer.lifetime), "expires_in": issuer.lifetime}
            self.wfile.write(json.dumps(grant).encode())

    def log_message(self, *line):
        pass


def iam_front(certificate, key, broker, accepts):
    """Answers AWS_MSK_IAM logins as `accepts(payload)` says, and passes all else on to a `LocalBroker`."""
    return _serving(_IamFront, certificate, key, behind=broker.ports["PLAINTEXT"], accepts=accepts)


class _IamFront(StreamRequestHandler):
    def handle(self):
        front = self.server
        # The two host names are equally long, so the broker's answers need no new lengths.
        real, ours = b"127.0.0.1" + struct.pack(">i", front.behind), b"localhost" + struct.pack(">i", front.port)
        with suppress(OSError), socket.create_connection(("127.0.0.1", front.behind)) as broker:
            answers = broker.makefile("rb")
            while request := _frame(self.rfile):
                api, version, correlation = struct.unpack_from(">hh4s", request)
                if api == _SASL_HANDSHAKE:
                    answer = correlation + struct.pack(">hih", 0, 1, 11) + b"AWS_MSK_IAM"
                elif api == _SASL_AUTHENTICATE:
                    payload = json.loads(request[request.index(b'{"') : request.rindex(b'"}') + 2])
                    answer = correlation + _authenticated(version, 0 if front.accepts(payload) else _LOGIN_FAILED)
                else:
                    broker.sendall(struct.pack(">i", len(request)) + request)
                    answer = _frame(answers).replace(real, ours)
                self.wfile.write(struct.pack(">i", len(answer)) + answer)


def _frame(file):
    return file.read(int.from_bytes(file.read(4)))


def _authenticated(version, error):
    if version >= 2:
        return struct.pack(">bhbb2sqb", 0, error, 0, 3, b"{}", 0, 0)
    return struct.pack(">hhi2s", error, -1, 2, b"{}") + bytes(8 * version)
