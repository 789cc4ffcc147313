import json
import re
from itertools import groupby

from click.testing import CliRunner

from streamsnip.cli.main import main
from testbed.programs import get, running


def test_coverage_follows_what_happens_in_the_beds():
    arguments = ["demo", "--duration", "6m", "--speed", "max", "--beds", "3", "--no-dashboard"]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == 0

    def shares(stream):
        rows = re.findall(f"^{stream} .*", result.stdout, re.MULTILINE)
        return [[float(share) for share in re.findall(r"[A-Z] [▁-█ ]+?([\d.]+)%", row)] for row in rows]

    assert shares("bed-1 ABP")[0] == [100]
    assert abs(shares("bed-1 ECG")[-1][1] - 100 * 140 / 360) < 4
    assert abs(shares("bed-2 ABP")[-1][1] - 100 * 80 / 360) < 4
    assert "50% missing" in result.stdout
    marked = ["CHANGED" in row for row in re.findall("^bed-1 ECG .*%.*", result.stdout, re.MULTILINE)]
    assert [state for state, _ in groupby(marked)] == [False, True, False]


def test_the_dashboard_shows_the_beds_and_a_signal_ends_it_cleanly(tmp_path):
    with running(tmp_path, "demo", "--beds", 1, "--port", 0) as demo:
        demo.wait_for("bed-1 ABP")
        port = int(re.search(r"Dashboard: http://127\.0\.0\.1:(\d+)/", demo.stdout)[1])
        assert "bed-1" in json.dumps(json.loads(get(port, "/api/v1/beds/bed-1/history")[1]))
        assert demo.stop() == 0
        assert "Stopped" in demo.stdout
        assert "Traceback" not in demo.stderr
