import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import jsonschema
import pytest
import requests
from openapi_spec_validator import validate

from streamsnip.views.api import routes
from streamsnip.views.api.description import openapi
from streamsnip.views.dashboard.server import serve_dashboard
from streamsnip.views.dashboard.ward import Ward
from streamsnip.ward.history.memory import KeptMessages
from streamsnip_connectors.kafka.connection import KafkaUnavailable
from streamsnip_connectors.kafka.topics import ensure_topics
from testbed.broker.helpers import eventually
from testbed.night import HOUR, Stay, send_all
from testbed.programs import running, write_config
from testbed.summaries import HOSTILE
from tests.example_messages import event, patterned, summary

TOKEN = "sixteen-or-more-characters"
DESCRIPTION = openapi()
BED_PATHS = [path for path in DESCRIPTION["paths"] if "{source}" in path]


def ask(address, path, source="", status=200, token=TOKEN, headers=None, **query):
    """The answer, once it has been held to the description."""
    path = path if path.startswith("/") else f"/api/v1/beds/{{source}}/{path}"
    headers = {"Authorization": f"Bearer {token}"} | (headers or {})
    with requests.Session() as session:
        session.trust_env = False  # No proxy: the server is on loopback.
        url = address.rstrip("/") + path.format(source=quote(source, safe=""))
        response = session.get(url, params=query, headers=headers, timeout=120)
    assert response.status_code == status, response.text
    described = DESCRIPTION["paths"][path]["get"]["responses"][str(status)]["content"][response.headers["Content-Type"]]
    schema = described["schema"] | {"components": DESCRIPTION["components"]}
    jsonschema.validate(response.json(), schema, format_checker=jsonschema.FormatChecker())
    assert response.headers["Cache-Control"] == "no-store"
    return response.json()


class Site:
    def __init__(self):
        self.kept = KeptMessages()
        self.history = self.kept.history
        self.ward = Ward(lambda *arguments, **options: self.history(*arguments, **options))

    def add(self, *messages, ago=0):
        for message in messages:
            self.kept.add(message, sent_at := time.time() - ago)
            self.ward.add(message, sent_at)

    def ask(self, *arguments, **options):
        return ask(self.address, *arguments, **options)


@pytest.fixture
def site():
    site = Site()
    with serve_dashboard(site.ward, port=0, token=TOKEN) as site.address:
        yield site


def lasting(source="bed-1", channel="ABP", **fields):
    return patterned(source, channel, next_due=summary(minute=600).next_due, **fields)


def test_the_description_is_valid_openapi_and_is_served(site):
    validate(DESCRIPTION)
    served = requests.get(
        f"{site.address}api/v1/openapi.json", headers={"Authorization": f"Bearer {TOKEN}"}, timeout=60
    )
    assert served.json() == json.loads(json.dumps(DESCRIPTION))


def test_only_a_live_stream_has_a_verdict(site):
    site.add(patterned("late"), summary("old daemon"), ago=900)
    site.add(lasting("live"), lasting("silent"), event("silent"), lasting("split"), event("split", kind="split"))
    beds = site.ask("/api/v1/beds")["beds"]
    assert {bed["source"]: [(each["condition"], each["state"]) for each in bed["streams"]] for bed in beds} == {
        "late": [("late", None)],
        "live": [("live", "changed")],
        "old daemon": [("late", None)],
        "silent": [("silent", None)],
        "split": [("unsound", None)],
    }


@pytest.mark.parametrize("source", ["icu/4%2F?#+ é", HOSTILE])
def test_a_beds_summaries_events_and_history_under_any_name(site, source):
    change = event(source, minute=0.8, id="change", kind="change")
    site.add(lasting(source), change, lasting(source, "II"), lasting("another"), event("another"))
    streams = site.ask("summaries", source)["streams"]
    assert [each["summary"] for each in streams] == [json.loads(lasting(source, c).to_bytes()) for c in ("ABP", "II")]
    assert site.ask("events", source)["events"] == [json.loads(change.to_bytes())]
    (signal,) = site.ask("history", source, since="1h", channel="II")["signals"]
    assert (signal["channel"], [pattern["name"] for pattern in signal["patterns"]]) == ("II", ["A", "C"])


def test_a_discharged_patient_leaves_the_summaries_and_events(site):
    site.add(lasting(session="a"), event(id="1", kind="change", session="a"), ago=5)
    site.add(event(id="2", kind="window_closed", reason="discharged", session="a"))
    (stream,) = site.ask("summaries", "bed-1")["streams"]
    assert (stream["condition"], stream["summary"], stream["session"]) == ("ended", None, None)
    assert [each["id"] for each in site.ask("events", "bed-1")["events"]] == ["2"]


@pytest.mark.parametrize("path", DESCRIPTION["paths"])
def test_the_dashboards_access_rules_hold(site, path):
    site.add(lasting())
    assert "bed-1" not in str(site.ask(path, "bed-1", 401, token="wrong"))
    assert "bed-1" not in str(site.ask(path, "bed-1", 403, headers={"Host": "ward.invalid"}))


def test_bad_requests_name_their_cause(site):
    site.add(lasting())
    for path in BED_PATHS:
        assert "there is no bed 'bed-2'" in site.ask(path, "bed-2", 404)["error"]
    assert "there is no channel" in site.ask("history", "bed-1", 404, channel="II")["error"]
    assert "since must be" in site.ask("history", "bed-1", 400, since="12")["error"]
    assert "no parameter 'hours'" in site.ask("history", "bed-1", 400, hours=12)["error"]
    site.ask("history", "bed-1", 400, since=b"\xff")


@pytest.mark.parametrize(("method", "path", "status"), [("POST", "beds", 405), ("GET", "patients", 404)])
def test_it_is_read_only_and_has_no_other_address(site, method, path, status):
    headers = {"Authorization": f"Bearer {TOKEN}"}
    response = requests.request(method, f"{site.address}api/v1/{path}", headers=headers, timeout=60)
    assert (response.status_code, list(response.json())) == (status, ["error"])


def test_without_kafka_it_says_so_rather_than_give_half_a_ward(site):
    def away(*arguments):
        raise KafkaUnavailable("Kafka stopped answering")

    site.history, site.ward.problem = away, "Kafka is not answering"
    for path in DESCRIPTION["paths"]:
        assert "Kafka" in site.ask(path, "bed-1", 503)["error"]


def test_slow_histories_are_bounded_and_hold_up_nothing_else(site, monkeypatch):
    monkeypatch.setattr(routes, "MOST_HISTORIES", 1)
    site.add(lasting())
    began, go_on = threading.Event(), threading.Event()
    site.history = lambda *arguments: began.set() or (go_on.wait(120) and site.kept.history(*arguments))
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(site.ask, "history", "bed-1")
        try:
            assert began.wait(120)
            assert site.ask("/api/v1/beds")["beds"]
            assert "too many" in site.ask("history", "bed-1", 503)["error"]
        finally:
            go_on.set()
        assert slow.result() | {"signals": []} == site.ask("history", "bed-1") | {"signals": []}


def test_the_dashboard_command_serves_it_from_kafka(kafka_settings, tmp_path):
    ensure_topics(kafka_settings, ["snippets", "events", "current"])
    now = int(time.time())
    stay, busy = Stay(now - 8 * HOUR, [("sine", 2 * HOUR), ("saw", HOUR)], every=300), Stay(now, [], source="bed-5")
    news = [(now, busy.event("refused")), (now, summary("bed-6"))]
    send_all(kafka_settings, [*stay.live(), (stay.end + 60, stay.event("silent")), *news])
    with running(tmp_path, "dashboard", "--config", write_config(tmp_path, kafka_settings), "--port", 0) as dashboard:
        dashboard.wait_for("http://")
        address = dashboard.stdout.split()[-1]
        eventually(lambda: requests.get(f"{address}api/v1/beds", timeout=60).ok)
        (stream,) = ask(address, "summaries", "bed-4")["streams"]
        assert (stream["condition"], stream["since"]) == ("silent", stream["summary"]["window"]["end"])
        (signal,) = ask(address, "history", "bed-4")["signals"]
        assert [pattern["coverage"] for pattern in signal["patterns"]] == pytest.approx([2 / 3, 1 / 3])
