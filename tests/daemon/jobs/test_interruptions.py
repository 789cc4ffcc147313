"""Jobs that meet a limit, a restart or a takeover, each with daemons of its own."""

import json
import signal

import pytest

from streamsnip import mine_shapelets
from streamsnip.daemon.jobs import reports
from streamsnip.errors import StreamsnipError
from streamsnip_connectors.kafka.jobs import open_job_queue
from streamsnip_connectors.kafka.reader import Reader
from testbed.broker.helpers import eventually, take
from testbed.programs import running, write_config
from tests.daemon.jobs.sites import ENDLESS, PATIENCE, QUICK, Site, is_gone, job_processes
from tests.shapelets.cohorts import planted, write_rows


@pytest.mark.parametrize(("limit", "value"), [("time_limit", "2s"), ("memory_limit", "70MB")])
def test_limits(kafka_settings, tmp_path, limit, value):
    site = Site(tmp_path, kafka_settings, **{limit: value})
    with site.daemon() as daemon:
        assert f"(jobs.{limit})" in site.wait(f"{ENDLESS} --job-id greedy", 1).stderr
        assert site.reports("greedy")[-1].cause == limit
        assert job_processes(daemon) == []
        assert daemon.stop() == 0


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_a_job_survives_a_restart_and_an_ended_one_is_not_run_again(kafka_settings, tmp_path, ending):
    site = Site(tmp_path, kafka_settings)
    for line in (f"{ENDLESS} --job-id survivor", f"{QUICK} --job-id dropped"):
        site.mine(f"{line} --submit")  # Before any daemon runs.
    with site.daemon("first") as daemon:
        site.until_running("survivor")
        site.mine("--cancel dropped")
        site.until("dropped", lambda report: report.status == "cancelled")
        (job,) = job_processes(daemon)
        job.terminate()  # As systemd does, to all of a service's processes.
        site.wait("absent.csv --length 6", 1)
        getattr(daemon.process, ending)()
        daemon.process.wait(PATIENCE)
        eventually(lambda: is_gone(job))
    assert site.statuses("survivor") == ["accepted"]

    write_rows(site.root / "large.csv", *planted(points=8))  # So that the second attempt ends.
    with site.daemon("second"):
        printed = site.wait(f"{ENDLESS} --job-id survivor").stdout
        site.wait(QUICK)
    assert json.loads(printed) == mine_shapelets(*planted(points=8), range(4, 401)).to_dict()
    assert site.statuses("survivor") == ["accepted", "accepted", "result"]
    assert site.statuses("dropped") == ["accepted", "cancelled"]


def test_a_second_daemon_leaves_the_running_job_alone_and_takes_over_later(kafka_settings, tmp_path):
    from kafka import KafkaAdminClient

    from streamsnip_connectors.kafka.connection import connect

    site, group = Site(tmp_path, kafka_settings), f"{kafka_settings.group}.jobs"
    site.mine(f"{ENDLESS} --submit --job-id shared")
    with site.daemon("first") as first, connect(KafkaAdminClient, kafka_settings) as admin:
        site.until_running("shared")
        jobs = job_processes(first)
        with site.daemon("second") as second:

            def both_have_joined():
                described = admin.describe_groups([group])[group]
                return described["group_state"] == "Stable" and len(described["members"]) == 2

            eventually(both_have_joined, PATIENCE)
            site.wait("absent.csv --length 6", 1)
            assert (job_processes(first), job_processes(second)) == (jobs, [])
            assert first.stop() == 0
            eventually(lambda: job_processes(second), PATIENCE)


def test_a_daemon_that_wakes_after_a_takeover_adds_no_second_ending(kafka_settings, tmp_path):
    site = Site(tmp_path, kafka_settings)
    site.mine(f"{ENDLESS} --submit --job-id stalled")
    with site.daemon("first") as first:
        site.until_running("stalled")
        (job,) = job_processes(first)
        first.process.send_signal(signal.SIGSTOP)
        try:
            job.kill()  # So that it has a failure to report as soon as it wakes.
            write_rows(site.root / "large.csv", *planted(points=8))
            with site.daemon("second"):
                site.wait(f"{ENDLESS} --job-id stalled")
                first.process.send_signal(signal.SIGCONT)
                eventually(lambda: "jobs are interrupted" in first.stderr, PATIENCE)
        finally:
            first.process.send_signal(signal.SIGCONT)
    assert site.statuses("stalled") == ["accepted", "accepted", "result"]


def test_a_daemon_that_was_replaced_cannot_end_the_job_again(kafka_settings):
    with open_job_queue(kafka_settings) as stalled, open_job_queue(kafka_settings) as successor:
        assert stalled.take_over() == set()
        stalled.publish(*reports.cancelled("earlier"))
        assert successor.take_over() == {"earlier"}
        successor.publish(*reports.cancelled("job"))
        with pytest.raises(StreamsnipError, match="cannot write to"):
            stalled.publish(*reports.cancelled("job"))
    with Reader(kafka_settings, [kafka_settings.topics.results], "beginning") as reader:
        assert [record.key for record in reader.backlog()] == [b"earlier", b"job"]


def test_an_ending_in_flight_at_a_restart_is_settled_before_the_job_runs_again(kafka_settings):
    topic = kafka_settings.topics.results
    with open_job_queue(kafka_settings) as killed, open_job_queue(kafka_settings) as restarted:
        killed.take_over()
        killed._producer.begin_transaction()
        killed._producer.send(topic, b"first", b"job", [("status", b"cancelled")]).get(PATIENCE)
        assert restarted.take_over() == set()
        restarted.publish("job", "cancelled", b"second")
    with Reader(kafka_settings, [topic], "beginning") as reader:
        assert [record.value for record in take(reader, 1)] == [b"second"]


def test_jobs_go_on_after_a_broker_restart(private_broker, tmp_path):
    site = Site(tmp_path, private_broker.settings())
    with site.daemon():
        site.mine(f"{ENDLESS} --submit --job-id long")
        site.until_running("long")
        private_broker.restart()
        site.mine("--cancel long")
        assert json.loads(site.wait(QUICK).stdout) == mine_shapelets(*planted(), 6).to_dict()
        assert site.statuses("long")[-1] == "cancelled"


def test_a_root_that_is_no_folder_stops_the_daemon_at_once(kafka_settings, tmp_path):
    config = write_config(tmp_path, kafka_settings, jobs={"root": str(tmp_path / "absent")}, http={"enabled": False})
    with running(tmp_path, "run", "--config", config) as daemon:
        assert daemon.process.wait(PATIENCE) == 1
        assert "absent is not a folder" in daemon.stderr
