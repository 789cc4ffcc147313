"""Where Kafka is, how to log in to it, and what the topics are called."""

import re
import ssl
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, ConfigDict, Field, SecretStr, field_validator, model_validator

from streamsnip.basics.settings import Duration, Settings
from streamsnip.errors import InputError

_DAY = 86400.0
_SERVER = re.compile(r"(?:[\w.-]+|\[[0-9A-Fa-f:.]+\])(?::(?P<port>[0-9]{1,5}))?")


def _topic_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,249}", name) or name in (".", ".."):
        raise ValueError("a topic's name is 1 to 249 ASCII letters, digits, dots, hyphens or underscores")
    return name


TopicName = Annotated[str, AfterValidator(_topic_name)]


class _Section(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class _Password(str):
    """Hides itself from `repr`, since kafka-python's admin client logs its whole configuration."""

    def __repr__(self) -> str:
        return "'**********'"


class TlsSettings(_Section):
    """The broker's certificate and host name are always verified, against `ca_file` or else the system's store."""

    enabled: bool | None = Field(None, description="By default, on when a file is named here or SASL is set.")
    ca_file: Path | None = None
    cert_file: Path | None = Field(None, description="The client's certificate, for brokers that ask for one.")
    key_file: Path | None = None
    key_password: SecretStr | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_switch(cls, given: Any) -> Any:
        return {"enabled": given} if isinstance(given, bool | str) else given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.key_file or self.key_password) and not self.cert_file:
            raise ValueError("key_file and key_password need cert_file")
        return self

    def context(self) -> ssl.SSLContext:
        """Reads the files, so that a wrong path is reported by name and not as a broker that never answers."""
        try:
            context = ssl.create_default_context(cafile=self.ca_file)
        except OSError as error:
            raise InputError(f"kafka.tls.ca_file: cannot load {self.ca_file}: {error.strerror}") from error
        if self.cert_file:
            # With no password at all, OpenSSL would prompt for one on the terminal.
            password = self.key_password.get_secret_value() if self.key_password else ""
            try:
                context.load_cert_chain(self.cert_file, self.key_file, password)
            except OSError as error:
                raise InputError(
                    f"kafka.tls.cert_file: cannot load {self.cert_file} with the key in "
                    f"{self.key_file or self.cert_file}; check both paths and key_password: {error.strerror}"
                ) from error
        return context


class SaslSettings(_Section):
    mechanism: Literal["SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN", "OAUTHBEARER", "AWS_MSK_IAM"] = "SCRAM-SHA-512"
    username: str | None = Field(None, min_length=1, description="With token_url, the client id.")
    password: SecretStr | None = Field(None, min_length=1, description="With token_url, the client secret.")
    token_url: str | None = Field(None, description="OAUTHBEARER: where tokens are issued.")
    token_ca_file: Path | None = Field(None, description="The authorities to trust for token_url.")
    scope: str | None = Field(None, description="What to ask token_url for.")
    token_file: Path | None = Field(None, description="OAUTHBEARER: a file whose token something else keeps fresh.")
    extensions: str | None = Field(
        None,
        pattern=r"^[A-Za-z]+=[!-+\--~]+(, *[A-Za-z]+=[!-+\--~]+)*$",
        description="OAUTHBEARER: name=value, or several with commas.",
    )

    @field_validator("mechanism", mode="before")
    @classmethod
    def _any_case(cls, given: Any) -> Any:
        return given.upper() if isinstance(given, str) else given

    @model_validator(mode="after")
    def _complete(self) -> Self:
        needed, optional = {"username", "password"}, set()
        if self.mechanism == "AWS_MSK_IAM":
            needed = set()
        elif self.mechanism == "OAUTHBEARER" and self.token_file:
            needed, optional = {"token_file"}, {"extensions"}
        elif self.mechanism == "OAUTHBEARER":
            needed, optional = needed | {"token_url"}, {"extensions", "scope", "token_ca_file"}
        given = {name for name, value in self if value is not None} - {"mechanism"}
        if missing := needed - given:
            other_way = ", or else token_file" if self.mechanism == "OAUTHBEARER" else ""
            raise ValueError(f"{' and '.join(sorted(missing))} must be set for {self.mechanism}{other_way}")
        if unused := given - needed - optional:
            raise ValueError(f"{' and '.join(sorted(unused))} would not be used by this {self.mechanism} login")
        if self.token_url:
            url = urlsplit(self.token_url)
            local = url.scheme == "http" and url.hostname in ("localhost", "127.0.0.1", "::1")
            if not (local or (url.scheme == "https" and url.hostname)) or url.username:
                raise ValueError("token_url must start with https://, and hold no login")
        return self

    def client_options(self) -> dict[str, Any]:
        options: dict[str, Any] = {"sasl_mechanism": self.mechanism}
        if self.mechanism in ("OAUTHBEARER", "AWS_MSK_IAM"):
            from streamsnip_connectors.kafka import logins

            if self.mechanism == "OAUTHBEARER":
                return options | {"sasl_oauth_token_provider": logins.token_provider(self)}
            logins.check_aws_credentials()
        elif self.password:
            options["sasl_plain_username"] = self.username
            options["sasl_plain_password"] = _Password(self.password.get_secret_value())
        return options


class Topics(_Section):
    input: TopicName = "streamsnip.input"
    snippets: TopicName = "streamsnip.snippets"
    current: TopicName = "streamsnip.current"
    events: TopicName = "streamsnip.events"
    dead_letters: TopicName = "streamsnip.dead-letters"
    state: TopicName = "streamsnip.state"
    sightings: TopicName = "streamsnip.sightings"
    jobs: TopicName = "streamsnip.jobs"
    results: TopicName = "streamsnip.results"

    @model_validator(mode="before")
    @classmethod
    def _named_after_snippets(cls, given: Any) -> Any:
        """Deployments that share a cluster, and have named only the older topics, must not share the newer ones."""
        if isinstance(given, dict) and isinstance(snippets := given.get("snippets"), str):
            stem = snippets.removesuffix(".snippets")
            return {role: f"{stem}.{role}" for role in ("current", "sightings")} | given
        return given

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        names = self.model_dump()
        name, uses = Counter(names.values()).most_common(1)[0]
        if uses > 1:
            roles = " and ".join(role for role in names if names[role] == name)
            raise ValueError(f"{roles} are both named {name}; each needs a topic of its own")
        return self


class Retention(_Section):
    """How long the topics that streamsnip creates keep what they hold."""

    input: Duration = 7 * _DAY
    snippets: Duration = 7 * _DAY
    events: Duration = 7 * _DAY
    dead_letters: Duration = 7 * _DAY
    results: Duration = 30 * _DAY
    deleted: Duration = 3600.0
    """How soon the state and the current summary of a closed window leave the brokers' disks."""

    @model_validator(mode="after")
    def _workable(self) -> Self:
        if self.results <= 7 * _DAY:
            raise ValueError("results must be more than 7d: they are the record of which requests of that age have run")
        if self.deleted < 6:
            raise ValueError("deleted must be at least 6s")
        return self


class KafkaSettings(_Section):
    bootstrap: str = Field("localhost:9092", description="host:port, or several with commas.")
    group: str = Field("streamsnip", min_length=1, description="Daemons in one group share the streams.")
    topics: Topics = Topics()
    partitions: int = Field(12, ge=1, le=10_000, description="Of the topics that streamsnip creates.")
    replication: int | None = Field(None, ge=1, le=32_767, description="By default 3, or fewer in a smaller cluster.")
    retention: Retention = Retention()
    tls: TlsSettings = TlsSettings()
    sasl: SaslSettings | None = None

    @field_validator("bootstrap", mode="before")
    @classmethod
    def _servers(cls, given: Any) -> str:
        listed = given if isinstance(given, list | tuple) else str(given or "").split(",")
        servers = [str(server).strip() for server in listed]
        matches = [_SERVER.fullmatch(server) for server in servers]
        if not matches or not all(m and not m[0].isdigit() and 0 < int(m["port"] or 9092) < 65536 for m in matches):
            raise ValueError("write host:port, like localhost:9092, or several with commas")
        return ",".join(servers)

    @model_validator(mode="after")
    def _password_stays_secret(self) -> Self:
        if self.sasl and not self.sasl.mechanism.startswith("SCRAM") and not self.uses_tls:
            raise ValueError(
                f"SASL {self.sasl.mechanism} without TLS would send its secret in the clear; use TLS or SCRAM"
            )
        return self

    @property
    def uses_tls(self) -> bool:
        if self.tls.enabled is None:
            return bool(self.tls.ca_file or self.tls.cert_file or self.sasl)
        return self.tls.enabled

    def client_options(self) -> dict[str, Any]:
        """The keyword arguments that kafka-python's consumer, producer and admin client all take."""
        options: dict[str, Any] = {
            "bootstrap_servers": self.bootstrap.split(","),
            "security_protocol": ("SASL_" if self.sasl else "") + ("SSL" if self.uses_tls else "PLAINTEXT"),
            # The default of 30 s would keep a client away long after a restarted broker is back.
            "reconnect_backoff_max_ms": 2_000,
        }
        if self.uses_tls:
            options["ssl_context"] = self.tls.context()
        return options | (self.sasl.client_options() if self.sasl else {})
