import time

import pytest

from streamsnip.daemon.monitoring.health import Health, HttpSettings, serve_health
from streamsnip.daemon.monitoring.metrics import Metrics
from streamsnip.errors import StreamsnipError
from streamsnip.stream.records import Kind, Outbound
from testbed.programs import get


def test_liveness_follows_the_loop_and_readiness_also_recovery():
    now = [0.0]
    health = Health(60, lambda: now[0])
    with serve_health(HttpSettings(port=0), health, Metrics()) as port:
        assert (get(port, "/healthz"), get(port, "/readyz")) == ((200, "ok\n"), (503, "starting\n"))
        health.set_ready()
        assert get(port, "/readyz?verbose") == (200, "ok\n")
        assert "\nstreamsnip_ready 1.0\n" in get(port, "/metrics")[1]
        now[0] = 61
        assert get(port, "/healthz") == get(port, "/readyz") == (503, "stalled for 61 s\n")
        health.beat()
        health.set_unready("recovering")
        assert (get(port, "/healthz"), get(port, "/readyz")) == ((200, "ok\n"), (503, "recovering\n"))
        assert get(port, "/")[0] == 404


def test_a_port_in_use_is_explained_unless_http_is_off():
    with serve_health(HttpSettings(port=0), Health(), Metrics()) as port:
        with (
            pytest.raises(StreamsnipError, match=f"127.0.0.1:{port}.*http.port"),
            serve_health(HttpSettings(port=port), Health(), Metrics()),
        ):
            pass
        with serve_health(HttpSettings(port=port, enabled=False), Health(), Metrics()) as no_port:
            assert no_port is None


def test_delay_counts_from_the_chunk_that_made_a_summary_due():
    metrics = Metrics()
    metrics.published([Outbound(Kind.SUMMARY, b"", b"", due=int((time.time() - 400) * 1000))])
    value = metrics.registry.get_sample_value
    assert [value("streamsnip_summary_delay_seconds_bucket", {"le": le}) for le in ("300.0", "1800.0")] == [0, 1]


def test_the_lag_of_a_partition_that_moved_is_no_longer_reported():
    metrics = Metrics()
    metrics.set_lag({0: 5, 1: 7})
    metrics.set_lag({1: 2})
    assert [metrics.registry.get_sample_value("streamsnip_lag_records", {"partition": p}) for p in "01"] == [None, 2]
