"""The daemon's Prometheus metrics. No label names a bed or a patient, and none grows with the streams."""

import time
from collections.abc import Iterable, Mapping
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, disable_created_metrics
from prometheus_client.core import CounterMetricFamily
from prometheus_client.registry import Collector

from streamsnip.messages import EventKind
from streamsnip.stream.partition.capacity import Capacity
from streamsnip.stream.records import Cause, Kind, Outbound

_DELAY_BUCKETS = (0.1, 0.25, 0.5, 1, 2, 3, 5, 10, 30, 60, 300, 1800)
_COMPUTE_BUCKETS = (0.001, 0.005, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60)


class _PassedOver(Collector):
    def __init__(self, counts: Mapping[str, int]) -> None:
        self._counts = counts

    def collect(self) -> list[CounterMetricFamily]:
        family = CounterMetricFamily("streamsnip_passed_over", "Input messages that hold no signal.", labels=["kind"])
        for kind, count in dict(self._counts).items():
            family.add_metric([kind], count)
        return [family]


class Metrics:
    """One instance's metrics, in a registry of their own. Any thread may update them."""

    def __init__(self) -> None:
        disable_created_metrics()  # They would double the series, and all say when the process started.
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.records = self._counter("input_records", "Records taken from the input topic.")
        self.aborts = self._counter("aborts", "Transactions that failed and were tried again.")
        self.partitions = self._gauge("partitions", "Input partitions that this instance owns.")
        self.recovering = self._gauge("recovering_partitions", "Owned partitions whose streams are being restored.")
        self.ready = self._gauge("ready", "1 while /readyz answers 200.")
        self.split = self._gauge("split_streams", "Streams whose bed arrives in another partition too.")
        self.topic_risks = self._gauge(
            "topic_risks", "Settings of the topics that could lose data or keep it too long."
        )
        self.compute = self._histogram("compute_seconds", "Wall time of one stream's work.", _COMPUTE_BUCKETS)
        self._delay = self._histogram(
            "summary_delay_seconds",
            "From the sending of the chunk that made a summary due to the summary's commit.",
            _DELAY_BUCKETS,
        )
        self._summaries = self._counter("summaries", "Summaries committed.")
        self._events = self._counter("events", "Events committed.", "kind")
        self._rejects = self._counter("rejects", "Input records dead-lettered.", "cause")
        self._lag = self._gauge("lag_records", "Input records that are waiting to be taken.", "partition")
        self._lagging: set[int] = set()
        # A series that first appears at 1 shows no increase, so an alert would miss the first of each kind.
        for kind in get_args(EventKind):
            self._events.labels(kind)
        for cause in Cause:
            self._rejects.labels(cause.value)

    def watch(self, capacity: Capacity) -> None:
        """Report the streams and their memory beside their limits. Call it once."""
        self._gauge("streams", "Live streams.").set_function(lambda: capacity.streams)
        self._gauge("streams_limit", "The limit on live streams.").set(capacity.limits.streams)
        self._gauge("window_bytes", "Memory reserved for windows.").set_function(lambda: capacity.memory)
        self._gauge("window_bytes_limit", "The limit on memory for windows.").set(capacity.limits.memory)

    def watch_passed_over(self, counts: Mapping[str, int]) -> None:
        """Report a decoder's count of the messages that hold no signal, by their kind."""
        self.registry.register(_PassedOver(counts))

    def published(self, outbound: Iterable[Outbound]) -> None:
        """Count records that have just been committed."""
        now = time.time()
        for record in outbound:
            if record.kind is Kind.SUMMARY:
                self._summaries.inc()
                if record.due > 0:
                    self._delay.observe(max(0.0, now - record.due / 1000))
            elif record.kind is Kind.EVENT:
                self._events.labels(record.label).inc()
            elif record.kind is Kind.DEAD_LETTER:
                self._rejects.labels(record.label).inc()

    def set_lag(self, lag: Mapping[int, int]) -> None:
        """The waiting records of every owned partition. Partitions that are left out are no longer reported."""
        for partition in self._lagging - lag.keys():
            self._lag.remove(partition)
        for partition, records in lag.items():
            self._lag.labels(partition).set(records)
        self._lagging = set(lag)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(name, meaning, labels, "streamsnip", registry=self.registry)

    def _gauge(self, name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(name, meaning, labels, "streamsnip", registry=self.registry)

    def _histogram(self, name: str, meaning: str, buckets: tuple[float, ...]) -> Histogram:
        return Histogram(name, meaning, namespace="streamsnip", buckets=buckets, registry=self.registry)
