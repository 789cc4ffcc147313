"""`streamsnip dashboard` and `demo` as processes, with a real broker and real browsers."""

import re

import pytest
from playwright.sync_api import expect

from streamsnip_connectors.kafka.topics import ensure_topics
from testbed.broker.helpers import closed_address, send
from testbed.programs import running, write_config
from tests.example_messages import event, publish, summary
from tests.views.dashboard.beds import FALLEN, told

pytestmark = pytest.mark.browser


def address_of(dashboard):
    dashboard.wait_for("The dashboard is at")
    return re.search(r"http://\S+", dashboard.stdout).group()


def test_it_fills_from_the_topics_and_follows_them(page, kafka_settings, tmp_path):
    ensure_topics(kafka_settings, ["snippets", "events"])
    publish(kafka_settings, summary("old"), seconds_ago=300)
    publish(kafka_settings, summary("slow", next_due="2896-10-10T01:00:00Z"))
    send(kafka_settings, kafka_settings.topics.snippets, b"not a summary")
    with running(tmp_path, "dashboard", "--config", write_config(tmp_path, kafka_settings), "--port", 0) as dashboard:
        page.goto(address_of(dashboard))
        expect(page.locator(".tile .badge")).to_have_text(["Flat line", "Not updated"])
        expect(page.locator("#problem")).to_be_hidden()
        expect(page.locator("#unreadable")).to_contain_text(": 1")
        publish(kafka_settings, summary("old", minute=2, next_due="2896-10-10T01:00:00Z"), event("slow"))
        expect(page.locator(".tile .badge")).to_have_text(["Flat line", "No signal"])
        assert dashboard.stop() == 0


def test_a_beds_past_comes_from_the_snippet_topic(page, kafka_settings, tmp_path):
    ensure_topics(kafka_settings, ["snippets", "events", "current"])
    for runs, seconds_ago in (FALLEN, 3600), ((("A", 60, 120),), 0):
        publish(kafka_settings, told(runs=runs), seconds_ago=seconds_ago, current=True)
    with running(tmp_path, "dashboard", "--config", write_config(tmp_path, kafka_settings), "--port", 0) as dashboard:
        page.goto(address_of(dashboard) + "#source=bed-1&hours=4")
        expect(page.locator("#lanes .name")).to_have_text(["A", "B", "A"])


def test_the_demo_marks_its_dropout_at_its_default_speed(page, tmp_path):
    with running(tmp_path, "demo", "--beds", 3, "--port", 0) as demo:
        # The tile's badge lasts only seconds, which a busy browser can miss, so the silence is read from the terminal.
        demo.wait_for("bed-3 ECG: no chunk has come")
        page.goto(re.search(r"http://\S+", demo.stdout).group() + "#filter=bed-3")
        page.click(".tile")
        expect(page.locator("#events")).to_contain_text("ECG No signal for 3 min")
        expect(page.locator("#lanes .gap")).to_have_count(2)


def test_it_waits_for_the_topics(page, kafka_settings, tmp_path):
    with running(tmp_path, "dashboard", "--config", write_config(tmp_path, kafka_settings), "--port", 0) as dashboard:
        page.goto(address_of(dashboard))
        expect(page.locator("#problem")).to_contain_text(kafka_settings.topics.snippets)
        ensure_topics(kafka_settings, ["snippets", "events"])
        publish(kafka_settings, summary())
        expect(page.locator(".tile")).to_have_count(1)
        expect(page.locator("#problem")).to_be_hidden()


def test_it_starts_without_the_broker_and_says_so(page, tmp_path):
    with closed_address() as nobody, running(tmp_path, "dashboard", "--bootstrap", nobody, "--port", 0) as dashboard:
        page.goto(address_of(dashboard))
        expect(page.locator("#problem")).to_contain_text("Kafka is not answering")
        assert dashboard.stop() == 0


def test_it_refuses_another_address_without_a_token(tmp_path):
    with (
        closed_address() as nobody,
        running(tmp_path, "dashboard", "--bootstrap", nobody, "--host", "0.0.0.0", "--port", 0) as dashboard,
    ):
        dashboard.wait_for("needs a token")
        assert dashboard.process.wait(120) == 1
