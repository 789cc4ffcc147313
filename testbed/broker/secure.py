"""A local broker that also has TLS listeners, SCRAM users, OAuth logins and access control."""

import shutil
import subprocess

from kafka import admin

from testbed.broker.base import BrokerUnavailable
from testbed.broker.helpers import eventually
from testbed.broker.local import LocalBroker, free_port

PASSWORDS = {"admin": "admin-s3cret-phrase", "limited": "limited-s3cret-phrase"}


def make_certificate(folder, name):
    """A self-signed certificate for the host name `localhost` only. Returns its path and its key's."""
    if not shutil.which("openssl"):
        raise BrokerUnavailable("the TLS tests make their certificates with openssl: install it")
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    subject = ["-subj", f"/CN={name}", "-addext", "subjectAltName=DNS:localhost"]
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", *subject]
    subprocess.run([*command, "-out", certificate, "-keyout", key], check=True, capture_output=True)
    return certificate, key


class SecureBroker(LocalBroker):
    """`admin`, the client certificate and the plain listener may do anything; `limited` only what an ACL grants."""

    def __init__(self):
        super().__init__()
        self.ports |= {"SSL": free_port(), "SASL_SSL": free_port()}

    def tls_settings(self, **overrides):
        """For the listener that asks for a client certificate."""
        tls = {"ca_file": self.ca_file, "cert_file": self.client_cert_file, "key_file": self.client_key_file}
        return self.settings(**{"bootstrap": f"localhost:{self.ports['SSL']}", "tls": tls} | overrides)

    def scram_settings(self, username="admin", **overrides):
        """For the listener that asks for a password, over TLS."""
        defaults = {
            "bootstrap": f"localhost:{self.ports['SASL_SSL']}",
            "tls": {"ca_file": self.ca_file},
            "sasl": {"username": username, "password": PASSWORDS[username]},
        }
        return self.settings(**defaults | overrides)

    def allow(self, username, resource_type, prefix, *operations):
        """Grant operations on the topics, groups or transactional ids whose names start with `prefix`."""
        pattern = admin.ResourcePattern(
            admin.ResourceType[resource_type], prefix, admin.ACLResourcePatternType.PREFIXED
        )
        rules = [
            admin.ACL(f"User:{username}", "*", admin.ACLOperation[operation], admin.ACLPermissionType.ALLOW, pattern)
            for operation in operations
        ]
        with admin.KafkaAdminClient(bootstrap_servers=self.bootstrap) as client:
            assert not client.create_acls(rules)["failed"]
            # The controller answers before the broker has applied them.
            names = admin.ResourcePatternFilter(pattern.resource_type, prefix, pattern.pattern_type)
            ours = admin.ACLFilter(None, None, admin.ACLOperation.ANY, admin.ACLPermissionType.ANY, names)
            eventually(lambda: {acl.operation.name for acl in client.describe_acls(ours)[0]} >= set(operations))

    def _format(self):
        self.ca_file, self.key_file = make_certificate(self.folder, "broker")
        self.client_cert_file, self.client_key_file = make_certificate(self.folder, "client")
        (self.folder / "broker.pem").write_text(self.key_file.read_text() + self.ca_file.read_text())
        mechanisms = ("SCRAM-SHA-256", "SCRAM-SHA-512")
        tls_listeners = [f"{name}://localhost:{self.ports[name]}" for name in ("SSL", "SASL_SSL")]
        self.properties |= {
            "advertised.listeners": ",".join([f"PLAINTEXT://{self.bootstrap}", *tls_listeners]),
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": "broker.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.client_cert_file.name,
            "listener.name.ssl.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": ",".join([*mechanisms, "OAUTHBEARER"]),
            "listener.name.sasl_ssl.oauthbearer.sasl.jaas.config": (
                "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required "
                'unsecuredLoginStringClaim_sub="broker";'
            ),
            # So that the broker ends a session when its token expires.
            "listener.name.sasl_ssl.oauthbearer.connections.max.reauth.ms": 3_600_000,
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:ANONYMOUS;User:admin;User:CN=client",
        }
        users = []
        for mechanism in mechanisms:
            login = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
            self.properties[f"listener.name.sasl_ssl.{mechanism.lower()}.sasl.jaas.config"] = login
            for name, password in PASSWORDS.items():
                users += ["--add-scram", f"{mechanism}=[name={name},password={password}]"]
        super()._format(*users)
