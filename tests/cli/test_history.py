import time

import pytest
from click.testing import CliRunner

from streamsnip.cli.main import main
from streamsnip_connectors.client import BedHistory
from streamsnip_connectors.kafka.topics import ensure_topics
from testbed.night import HOUR, Stay, moment, send_all
from testbed.programs import write_config
from tests.ward.stays import closed


@pytest.fixture
def history(kafka_settings, tmp_path):
    ensure_topics(kafka_settings, ["snippets", "events", "current"])
    config = str(write_config(tmp_path, kafka_settings))
    return lambda *options: CliRunner().invoke(main, ["history", "--config", config, *options])


def test_a_shift_in_the_terminal_as_json_and_as_a_page(kafka_settings, history, tmp_path):
    now = int(time.time())
    before = Stay(now - 8 * HOUR, [("spikes", HOUR)], session="earlier", every=300)
    stay = Stay(now - 5 * HOUR, [("sine", HOUR), ("saw", 1800), (None, 900), ("sine", 3 * HOUR + 900)], every=300)
    change = stay.opened + HOUR + 12, stay.change(stay.opened + HOUR, ("A", "sine"), ("B", "saw"))
    send_all(kafka_settings, [*closed(before, "discharged"), *stay.live(), change])

    result = history("bed-4", "--since", "12h", "--report", str(tmp_path / "night.html"))
    assert result.exit_code == 0, result.output
    present, earlier = result.stdout.split("\n\n\n")
    assert earlier.startswith("bed-4 ABP (session earlier), an earlier stay\n")
    shares = {line.split()[0]: word for line in present.splitlines() for word in line.split() if word.endswith("%")}
    assert shares == {"A": "85%", "B": "10%", "·": "5%"}
    assert f"B at {moment(stay.opened + HOUR):%H:%M:%S} for 30 min\n" in present
    assert "from pattern A to B" in present
    page = (tmp_path / "night.html").read_text()
    assert all(words in page for words in ("(session earlier)", "(session a)", "from pattern A to B"))

    (signal,) = BedHistory.model_validate_json(history("bed-4", "--since", "2h", "--json").stdout).signals
    assert [pattern.name for pattern in signal.patterns] == ["A"]


def test_what_cannot_be_shown_is_explained(kafka_settings, history, tmp_path):
    send_all(kafka_settings, Stay(int(time.time()) - 20 * HOUR, [("sine", 600)]).live())
    assert "there is no bed 'bed-5'; there are: 'bed-4'" in history("bed-5").stderr
    assert "since must be how long ago" in history("bed-4", "--since", "12").stderr
    assert history("bed-4").stderr.startswith("Nothing to show")
    refused = history("bed-4", "--report", str(tmp_path / "night.html"))
    assert (refused.exit_code, (tmp_path / "night.html").exists()) == (1, False)
