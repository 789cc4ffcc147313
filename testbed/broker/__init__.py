"""A real Apache Kafka broker for tests, benchmarks and `make kafka`."""

from testbed.broker.base import Broker, BrokerUnavailable
from testbed.broker.choice import ENVIRONMENT_VARIABLE, any_broker
from testbed.broker.cluster import Cluster
from testbed.broker.local import LocalBroker, free_port
from testbed.broker.secure import SecureBroker

__all__ = [
    "ENVIRONMENT_VARIABLE",
    "Broker",
    "BrokerUnavailable",
    "Cluster",
    "LocalBroker",
    "SecureBroker",
    "any_broker",
    "free_port",
]
