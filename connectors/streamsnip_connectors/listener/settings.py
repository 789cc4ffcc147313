"""Where the HL7 listener takes connections, and how many."""

import ssl
from pathlib import Path
from typing import Annotated, Self

from pydantic import ByteSize, ConfigDict, Field, SecretStr, model_validator

from streamsnip.basics.files import file_errors
from streamsnip.basics.settings import Duration, Settings

Port = Annotated[int, Field(ge=0, le=65535)]


class ListenerTls(Settings):
    """TLS is on when `cert_file` is set."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    cert_file: Path | None = None
    key_file: Path | None = None
    key_password: SecretStr | None = None
    client_ca_file: Path | None = None
    """Take only senders whose certificate this authority signed."""

    @model_validator(mode="after")
    def _has_certificate(self) -> Self:
        if (self.key_file or self.key_password or self.client_ca_file) and not self.cert_file:
            raise ValueError("key_file, key_password and client_ca_file need cert_file")
        return self

    def context(self) -> ssl.SSLContext | None:
        if not self.cert_file:
            return None
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        with file_errors("load", f"listen.tls.cert_file {self.cert_file} with its key_file and key_password"):
            password = self.key_password.get_secret_value() if self.key_password else ""
            context.load_cert_chain(self.cert_file, self.key_file, password)
        if self.client_ca_file:
            with file_errors("load", f"listen.tls.client_ca_file {self.client_ca_file}"):
                context.load_verify_locations(self.client_ca_file)
            context.verify_mode = ssl.CERT_REQUIRED
        return context


class ListenSettings(Settings):
    host: Annotated[str, Field(min_length=1)] = "127.0.0.1"
    """The address to listen on. MLLP has no login, so widen it only with TLS or inside a trusted network."""
    port: Port = 2575
    """0 takes any free port, which the log then names."""
    metrics_port: Port = 9465
    """Of /metrics, /healthz and /readyz, in place of http.port, which a daemon on the same machine has."""
    connections: Annotated[int, Field(ge=1, le=10_000)] = 256
    """Further ones are closed at once."""
    message_bytes: Annotated[ByteSize, Field(ge=1000, le=999_000)] = ByteSize(999_000)
    """The size of one message. With its key, it must be within the daemon's limit."""
    idle: Duration = 600.0
    """A connection that brings no whole message for this long is closed."""
    tls: ListenerTls = ListenerTls()
