"""`streamsnip dashboard` as a process, between a real broker and a real browser."""

import re

import pytest
from playwright.sync_api import expect

from streamsnip_connectors.kafka.topics import ensure_topics
from testbed.broker.helpers import closed_address, send
from testbed.programs import running, write_config
from tests.example_messages import event, publish, summary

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
        expect(page.locator(".tile .badge")).to_have_text(["Not live", "Flat line"])
        expect(page.locator("#problem")).to_be_hidden()
        expect(page.locator("#unreadable")).to_contain_text(": 1")
        publish(kafka_settings, summary("old", minute=2, next_due="2896-10-10T01:00:00Z"), event("slow"))
        expect(page.locator(".tile .badge")).to_have_text(["Flat line", "No signal"])
        assert dashboard.stop() == 0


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
