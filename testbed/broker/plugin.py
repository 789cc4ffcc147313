"""Fixtures that give tests a real broker. Without one they skip, except in CI, where they fail."""

import os
from contextlib import ExitStack

import pytest

from testbed.broker import BrokerUnavailable, LocalBroker, SecureBroker, any_broker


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
    """The broker that all tests share. Do not stop it."""
    yield from _running(any_broker())


@pytest.fixture
def kafka_settings(broker):
    """Settings for the shared broker, with this test's own group and topic names."""
    return broker.settings()


@pytest.fixture
def private_broker():
    """A broker for this test alone, to kill, freeze or restart."""
    yield from _running(LocalBroker())


@pytest.fixture(scope="session")
def secure_broker():
    yield from _running(SecureBroker())


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"broker", "private_broker", "secure_broker"} & set(getattr(item, "fixturenames", ())):
            item.add_marker(pytest.mark.kafka)
