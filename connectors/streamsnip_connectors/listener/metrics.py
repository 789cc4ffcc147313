"""The listener's Prometheus metrics. No label names a sender, a bed or a patient."""

from typing import Literal, get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, disable_created_metrics

Outcome = Literal["stored", "passed_over", "rejected", "failed"]

_ACK_BUCKETS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)


class ListenerMetrics:
    def __init__(self) -> None:
        disable_created_metrics()
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        name = "streamsnip_listen_{}".format
        self.ready = Gauge(name("ready"), "1 while /readyz answers 200.", registry=registry)
        self.connections = Gauge(name("connections"), "Open connections.", registry=registry)
        self.refused = Counter(
            name("refused_connections"), "Connections beyond the limit, or that failed TLS.", registry=registry
        )
        self.ack_seconds = Histogram(
            name("ack_seconds"), "From a message's arrival to its answer.", buckets=_ACK_BUCKETS, registry=registry
        )
        messages = Counter(name("messages"), "Messages, by what became of them.", ["outcome"], registry=registry)
        self.messages = {outcome: messages.labels(outcome) for outcome in get_args(Outcome)}
