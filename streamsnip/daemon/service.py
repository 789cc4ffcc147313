"""The loop as a service: it runs until it is told to stop, and keeps health, metrics and the log up to date."""

import logging
import threading
import time
from collections.abc import Sequence

from streamsnip.daemon.loop import Loop
from streamsnip.daemon.monitoring.health import Health
from streamsnip.daemon.monitoring.metrics import Metrics
from streamsnip.stream.records import Kind, Outbound
from streamsnip.stream.transport import GroupStatus

log = logging.getLogger(__name__)

REPORT_SECONDS = 0.25
_TROUBLE = ("unusable_settings", "refused", "fault", "split")


def serve(
    loop: Loop, group: GroupStatus, health: Health, metrics: Metrics, stop: threading.Event, stop_timeout: float
) -> None:
    reported, counted = 0.0, 0
    while not stop.is_set():
        loop.turn()
        health.beat()
        if time.monotonic() - reported >= REPORT_SECONDS:
            metrics.records.inc(loop.received - counted)
            reported, counted = time.monotonic(), loop.received
            _report(loop, group, health, metrics)
    health.set_unready("stopping")
    if not loop.drain(stop_timeout):
        log.warning("some work was not published in time; the partitions' next owner will repeat it")


def note_published(metrics: Metrics, outbound: Sequence[Outbound]) -> None:
    """Count and log records that have been committed, so that work which is repeated is told once."""
    metrics.published(outbound)
    for record in outbound:
        if record.kind is Kind.DEAD_LETTER:
            place = {name: int(value) for name, value in record.headers if name in ("partition", "offset")}
            log.warning("dead-lettered a message", extra={"cause": record.label, "detail": record.detail, **place})
        elif record.kind is Kind.EVENT:
            stream = (record.key or b"").decode(errors="replace")
            level = logging.WARNING if record.label in _TROUBLE else logging.DEBUG
            log.log(
                level, "published an event", extra={"kind": record.label, "stream": stream, "detail": record.detail}
            )


def _report(loop: Loop, group: GroupStatus, health: Health, metrics: Metrics) -> None:
    metrics.partitions.set(group.owned)
    metrics.recovering.set(group.recovering)
    metrics.topic_risks.set(group.topic_risks)
    metrics.split.set(sum(queue.whereabouts.split for queue in loop.queues.values()))
    metrics.set_lag({number: lag + loop.queues[number].waiting_records for number, lag in group.lag.items()})
    if reason := group.waiting_for:
        health.set_unready(reason)
    else:
        health.set_ready()
