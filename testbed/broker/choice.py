"""Which broker the tests share: the one named in the environment, else a container, else Kafka's jars."""

import os
from contextlib import closing, contextmanager
from pathlib import Path

from testbed.broker.base import SINGLE_NODE, Broker, BrokerUnavailable
from testbed.broker.local import LocalBroker

ENVIRONMENT_VARIABLE = "KAFKA_TEST_BOOTSTRAP"
DOCKER_SOCKET = Path("/var/run/docker.sock")


@contextmanager
def any_broker():
    if bootstrap := os.environ.get(ENVIRONMENT_VARIABLE):
        broker = Broker(bootstrap)
        try:
            yield broker
        finally:
            broker.delete_topics()
    elif docker_runs():
        container = kafka_container()
        try:
            yield Broker(container.start(timeout=180).get_bootstrap_server())
        finally:
            container.stop()
    else:
        try:
            with LocalBroker() as broker:
                yield broker
        except BrokerUnavailable as error:
            raise BrokerUnavailable(f"{error}; or start Docker; or set {ENVIRONMENT_VARIABLE}=host:port") from error


def docker_runs():
    if not os.environ.get("DOCKER_HOST") and not DOCKER_SOCKET.exists():
        return False
    import docker

    try:
        with closing(docker.from_env(timeout=10)) as client:
            return client.ping()
    except docker.errors.DockerException, OSError:
        return False


def kafka_container():
    from testcontainers.community.kafka import KafkaContainer

    container = KafkaContainer().with_kraft()
    if container.get_docker_client().host() in ("localhost", "127.0.0.1"):
        container.ports[str(container.port)] = ("127.0.0.1", None)  # Docker's default is every interface.
    for key, value in SINGLE_NODE.items():
        container.with_env("KAFKA_" + key.upper().replace(".", "_"), str(value))
    return container
