"""Fixtures that give tests a real broker. Without one they skip, except in CI, where they fail."""

import os
from contextlib import ExitStack

import pytest

from testbed.broker import BrokerUnavailable, Cluster, LocalBroker, SecureBroker, any_broker
from testbed.broker.jars import OLDEST_VERSION


def unavailable(reason):
    """Skip for want of a program; in CI, which is meant to have them all, fail."""
    if os.environ.get("CI", "").lower() not in ("", "0", "false"):
        pytest.fail(f"CI must run this test, but {reason}", pytrace=False)
    pytest.skip(reason)


def _running(broker):
    with ExitStack() as stack:
        try:
            started = stack.enter_context(broker)
        except BrokerUnavailable as error:
            reason = str(error)
        else:
            yield started
            return
    unavailable(reason)


@pytest.fixture(scope="session")
def broker():
    """The broker that all tests of a process share. Do not stop it."""
    yield from _running(any_broker())


@pytest.fixture
def kafka_settings(broker):
    """Settings for the shared broker, with this test's own group and topic names."""
    return broker.settings()


@pytest.fixture(scope="module")
def _spare_broker():
    yield from _running(LocalBroker())


@pytest.fixture
def private_broker(_spare_broker):
    """A broker that this test may kill, freeze or restart, and whose files it may read."""
    if _spare_broker.process.poll() is not None:
        _spare_broker.start()
    yield _spare_broker
    _spare_broker.thaw()


@pytest.fixture(scope="module")
def _three_nodes():
    yield from _running(Cluster())


@pytest.fixture
def cluster(_three_nodes):
    """Three nodes, all in sync, that this test may kill, freeze or restart."""
    _three_nodes.heal()
    return _three_nodes


@pytest.fixture
def oldest_broker():
    """The oldest Kafka that the docs name."""
    yield from _running(LocalBroker(version=OLDEST_VERSION))


@pytest.fixture(scope="module")
def secure_broker():
    yield from _running(SecureBroker())


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"broker", "private_broker", "secure_broker", "cluster", "oldest_broker"} & set(
            getattr(item, "fixturenames", ())
        ):
            item.add_marker(pytest.mark.kafka)
