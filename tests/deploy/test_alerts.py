"""The alert rules, against the daemon's real metrics and in Prometheus's own rule engine."""

import re
from pathlib import Path

import yaml

from streamsnip.daemon.monitoring.metrics import Metrics
from streamsnip.stream.partition.capacity import Capacity
from streamsnip.stream.settings import Limits
from streamsnip_connectors.listener.metrics import ListenerMetrics
from testbed.programs import output_of, program

ROOT = Path(__file__).parents[2]
ALERTS = ROOT / "deploy" / "alerts.yaml"
RULES = yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]

# In promtool's notation, "a+bxn" starts at a and grows by b in each of n minutes.
STEADY, GROWING = "0x30", "0+600x30"
DELAY = 'streamsnip_summary_delay_seconds_bucket{le="%s"}'
HEALTHY = {
    "streamsnip_ready{}": "1x30",
    "process_start_time_seconds{}": "1x30",
    "streamsnip_input_records_total{}": GROWING,
    "streamsnip_summaries_total{}": GROWING,
    **{DELAY % bound: GROWING for bound in ("5.0", "10.0", "+Inf")},
    'streamsnip_lag_records{partition="0"}': "90000-2000x30",
    'streamsnip_rejects_total{cause="malformed"}': "0x20 1x10",
    'streamsnip_rejects_total{cause="memory_limit"}': STEADY,
    'streamsnip_events_total{kind="change"}': GROWING,
    'streamsnip_events_total{kind="fault"}': STEADY,
    "streamsnip_aborts_total{}": "0x20 1x10",
    "streamsnip_streams{}": "50x30",
    "streamsnip_streams_limit{}": "100x30",
    "streamsnip_window_bytes{}": "50x30",
    "streamsnip_window_bytes_limit{}": "100x30",
    "streamsnip_split_streams{}": "0x10 1 0x19",
    "streamsnip_topic_risks{}": STEADY,
    "streamsnip_listen_ready{}": "1x30",
    'streamsnip_listen_messages_total{outcome="passed_over"}': GROWING,
    'streamsnip_listen_messages_total{outcome="failed"}': "0x26 1x4",
    "streamsnip_listen_refused_connections_total{}": "0x26 1x4",
}
TROUBLES = {
    "StreamsnipAbsent": {"streamsnip_ready{}": "1x10 stale"},
    "StreamsnipNotReady": {"streamsnip_ready{}": "1x20 0x10"},
    "StreamsnipRestarting": {"process_start_time_seconds{}": GROWING},
    "StreamsnipNoInput": {"streamsnip_input_records_total{}": STEADY},
    "StreamsnipNoSummaries": {"streamsnip_summaries_total{}": STEADY},
    "StreamsnipSummariesLate": {DELAY % "5.0": "0+580x30"},
    "StreamsnipFallingBehind": {'streamsnip_lag_records{partition="0"}': GROWING},
    "StreamsnipRejectingInput": {'streamsnip_rejects_total{cause="malformed"}': "0+6x30"},
    "StreamsnipRefusingStreams": {'streamsnip_rejects_total{cause="memory_limit"}': "0x27 1x3"},
    "StreamsnipNearItsLimits": {"streamsnip_window_bytes{}": "95x30"},
    "StreamsnipStreamInTrouble": {'streamsnip_events_total{kind="fault"}': "0x20 1x10"},
    "StreamsnipTransactionsFailing": {"streamsnip_aborts_total{}": "0+1x30"},
    "StreamsnipBedInTwoPartitions": {"streamsnip_split_streams{}": "0x27 1x3"},
    "StreamsnipTopicAtRisk": {"streamsnip_topic_risks{}": "1x30"},
    "StreamsnipListenerNotReady": {"streamsnip_listen_ready{}": "1x25 0x5"},
    "StreamsnipListenerNotStoring": {'streamsnip_listen_messages_total{outcome="failed"}': GROWING},
    "StreamsnipListenerRefusing": {"streamsnip_listen_refused_connections_total{}": GROWING},
}


def real_metrics():
    metrics = Metrics()
    metrics.watch(Capacity(Limits()))
    metrics.watch_passed_over({"alarm": 1})
    metrics.set_lag({0: 0})
    return list(metrics.registry.collect())


def test_every_rule_names_real_metrics_and_labels():
    families = [*real_metrics(), *ListenerMetrics().registry.collect()]
    samples = [sample for family in families for sample in family.samples]
    for rule in RULES:
        used = re.findall(r'(streamsnip_\w+)(?:\{(\w+)=~?"([^"]*)"\})?', rule["expr"])
        assert used, rule["alert"]
        for name, label, values in used:
            for value in values.split("|"):
                assert any(s.name == name and s.labels.get(label, "") == value for s in samples), (name, value)


def test_the_manual_lists_every_metric_and_alert():
    manual = (ROOT / "docs" / "operations.md").read_text()
    names = [family.name for family in real_metrics() if family.name.startswith("streamsnip_")]
    assert [name for name in names + [rule["alert"] for rule in RULES] if name not in manual] == []


def test_each_alert_fires_on_its_trouble_alone_and_none_on_a_healthy_daemon(tmp_path):
    assert TROUBLES.keys() == {rule["alert"] for rule in RULES}

    def case(series, firing):
        labelled = {name.replace("{", '{job="j",instance="i",'): values for name, values in series.items()}
        check = {
            "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
            "eval_time": "30m",
            "exp_samples": [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in firing],
        }
        inputs = [{"series": name, "values": values} for name, values in labelled.items()]
        return {"interval": "1m", "input_series": inputs, "promql_expr_test": [check]}

    cases = [case(HEALTHY, []), *(case(HEALTHY | trouble, [name]) for name, trouble in TROUBLES.items())]
    (tmp_path / "cases.yaml").write_text(yaml.safe_dump({"rule_files": [str(ALERTS)], "tests": cases}))
    assert "SUCCESS" in output_of(program("promtool", "Prometheus"), "test", "rules", tmp_path / "cases.yaml")
