"""Logins that take more than a password: OAuth tokens, and the credentials of Amazon MSK's IAM."""

import logging
import threading
import time
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import quote_plus

from kafka.errors import KafkaConnectionError, SaslAuthenticationFailedError
from kafka.net.sasl.oauth import AbstractTokenProvider

from streamsnip.basics.extras import import_extra
from streamsnip.basics.files import file_errors
from streamsnip.errors import InputError

if TYPE_CHECKING:
    from streamsnip_connectors.kafka.settings import SaslSettings

log = logging.getLogger(__name__)

ANSWER_SECONDS = 5.0
UNSTATED_LIFETIME = 60.0
RENEW_AT = 0.5
"""The share of a token's life after which a new one is fetched. Brokers end a session when its token expires."""


class _Provider(AbstractTokenProvider):
    def __init__(self, sasl: SaslSettings) -> None:
        self._sasl = sasl

    def extensions(self) -> dict[str, str]:
        pairs = (pair.strip().partition("=") for pair in (self._sasl.extensions or "").split(",") if pair)
        return {name: value for name, _, value in pairs}


class TokenFile(_Provider):
    """Reads the file at every login, so that whatever renews the token need not restart anything."""

    def token(self) -> str:
        path = self._sasl.token_file
        assert path
        try:
            with file_errors("read kafka.sasl.token_file", path):
                token = path.read_text("utf-8-sig", "replace").strip()
        except InputError as error:
            raise SaslAuthenticationFailedError(str(error)) from None
        return _checked(token, f"kafka.sasl.token_file {path}")


class TokenEndpoint(_Provider):
    """OAuth's client credentials grant (RFC 6749, section 4.4)."""

    def __init__(self, sasl: SaslSettings) -> None:
        super().__init__(sasl)
        self._lock = threading.Lock()
        self._token, self._renew, self._expires = "", float("-inf"), float("-inf")

    def token(self) -> str:
        with self._lock:
            if (now := time.monotonic()) >= self._renew:
                try:
                    self._token, lifetime = self._fetch()
                    self._renew, self._expires = now + RENEW_AT * lifetime, now + lifetime
                except KafkaConnectionError as error:
                    if time.monotonic() >= self._expires:
                        raise
                    log.warning("cannot renew the token yet", extra={"error": error})
                    self._renew = min(time.monotonic() + ANSWER_SECONDS, self._expires)
            return self._token

    def _fetch(self) -> tuple[str, float]:
        import requests

        sasl = self._sasl
        secret = sasl.password.get_secret_value() if sasl.password else ""
        try:
            answer = requests.post(
                str(sasl.token_url),
                {"grant_type": "client_credentials", "scope": sasl.scope},
                auth=(quote_plus(sasl.username or ""), quote_plus(secret)),
                timeout=ANSWER_SECONDS,
                allow_redirects=False,
                verify=str(sasl.token_ca_file) if sasl.token_ca_file else True,
            )
        except requests.exceptions.SSLError:
            raise SaslAuthenticationFailedError(
                "the certificate of kafka.sasl.token_url is not trusted; check kafka.sasl.token_ca_file"
            ) from None
        except OSError as error:
            raise KafkaConnectionError(f"kafka.sasl.token_url does not answer ({type(error).__name__})") from None
        if answer.status_code != 200:
            passing = answer.status_code >= 500 or answer.status_code == 429
            error_type = KafkaConnectionError if passing else SaslAuthenticationFailedError
            raise error_type(f"kafka.sasl.token_url answered with status {answer.status_code}")
        try:
            grant = answer.json()
            token, lifetime = grant["access_token"], float(grant.get("expires_in") or UNSTATED_LIFETIME)
        except ValueError, TypeError, KeyError:
            token, lifetime = "", 0
        return _checked(token, "the answer of kafka.sasl.token_url"), lifetime


def _checked(token: object, place: str) -> str:
    if not (isinstance(token, str) and token.isascii() and token.isprintable() and len(token.split()) == 1):
        raise SaslAuthenticationFailedError(f"{place} holds no bearer token")
    return token


@cache
def token_provider(sasl: SaslSettings) -> AbstractTokenProvider:
    """A process's clients share one token."""
    return TokenFile(sasl) if sasl.token_file else TokenEndpoint(sasl)


def check_aws_credentials() -> None:
    """kafka-python would fail inside the handshake, which looks like a broker that does not answer."""
    session = import_extra("botocore.session", "msk").Session()
    try:
        region, credentials = session.get_config_variable("region"), session.get_credentials()
    except import_extra("botocore.exceptions", "msk").BotoCoreError as error:
        raise InputError(f"AWS_MSK_IAM: {error}") from None
    if not region:
        raise InputError("AWS_MSK_IAM needs the cluster's region: set AWS_DEFAULT_REGION")
    if not credentials:
        raise InputError(
            "AWS_MSK_IAM found no credentials: set AWS_PROFILE or AWS_ACCESS_KEY_ID, or give the machine a role"
        )
