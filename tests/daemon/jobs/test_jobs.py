"""Jobs on a real broker, through `streamsnip run` and `streamsnip mine`."""

import json
import signal
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import numpy as np
import psutil
import pytest
from click.testing import CliRunner

from streamsnip import mine_shapelets
from streamsnip.cli.main import main
from streamsnip.daemon.jobs import reports
from streamsnip.errors import StreamsnipError
from streamsnip.job_messages import LARGEST_REPORT, read_report
from streamsnip.messages import Chunk
from streamsnip_connectors.kafka.jobs import open_job_queue
from streamsnip_connectors.kafka.reader import Reader
from streamsnip_connectors.kafka.topics import ensure_topics
from testbed.broker.helpers import eventually, send, take
from testbed.programs import running, write_config
from tests.shapelets.cohorts import planted, write_rows

QUICK = "small.csv --length 6"
ENDLESS = "large.csv --length 4-400"  # Hours of work, in blocks of a fraction of a second.
PATIENCE = 240


class Site:
    """Topics, a root with archives, and the commands that use them."""

    def __init__(self, folder, kafka, **limits):
        self.folder, self.kafka, self.root = folder, kafka, folder / "root"
        self.root.mkdir()
        write_rows(self.root / "small.csv", *planted())
        write_rows(self.root / "large.csv", *planted(100, 100, 800, decimals=1))
        jobs = {"root": str(self.root), "threads": 1, **limits}
        self.config = write_config(folder, kafka, jobs=jobs, http={"enabled": False})
        ensure_topics(kafka)

    @contextmanager
    def daemon(self, name="daemon"):
        (self.folder / name).mkdir(exist_ok=True)
        with running(self.folder / name, "run", "--config", self.config) as daemon:
            yield daemon

    def mine(self, line, status=0):
        outcome = CliRunner().invoke(main, ["mine", *line.split(), "--config", str(self.config)])
        assert outcome.exit_code == status, outcome.output
        return outcome

    def wait(self, line, status=0):
        return self.mine(f"{line} --submit --json --timeout {PATIENCE}s", status)

    def records(self, job):
        with Reader(self.kafka, [self.kafka.topics.results], "beginning") as reader:
            return [record for record in reader.backlog() if record.key == job.encode()]

    def reports(self, job):
        return [read_report(record.value) for record in self.records(job)]

    def statuses(self, job):
        """Without progress."""
        return [report.status for report in self.reports(job) if report.status != "progress"]

    def until(self, job, check):
        with Reader(self.kafka, [self.kafka.topics.results], "beginning") as reader:

            def found():
                return [read_report(record.value) for record in reader.poll(0.2) if record.key == job.encode()]

            return eventually(lambda: next(filter(check, found()), None), PATIENCE)

    def until_running(self, job):
        self.until(job, lambda report: report.status == "progress")


def job_processes(daemon):
    return psutil.Process(daemon.process.pid).children()


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(scope="module")
def served(broker, tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("jobs"), broker.settings(), waiting=2)
    with site.daemon() as daemon:
        yield site, daemon


def test_a_job_gives_the_local_result_and_its_id_runs_once(served):
    site, _ = served
    expected = mine_shapelets(*planted(), 6).to_dict()
    assert json.loads(site.wait(f"{QUICK} --job-id once").stdout) == expected
    first = site.records("once")
    assert json.loads(site.wait(f"{QUICK} --job-id once").stdout) == expected
    assert "belongs to an earlier job with other settings" in site.wait(f"{QUICK} --alpha 0.01 --job-id once", 1).stderr
    site.wait(QUICK)  # Orders are taken in turn, so the repeats have now been seen.
    assert site.records("once") == first
    assert site.statuses("once") == ["accepted", "result"]
    assert "has already ended" in site.mine("--cancel once", 1).stderr
    assert "there is no job 'typo'" in site.mine("--cancel typo", 1).stderr


def test_a_result_larger_than_a_message_arrives_whole(served):
    site, _ = served
    series, labels = planted(30, 30, 100)
    series[:30] += 5
    write_rows(site.root / "plain.csv", series, labels)
    printed = site.wait("plain.csv --length 20 --job-id plain").stdout
    assert json.loads(printed) == mine_shapelets(series, labels, 20).to_dict()
    assert len(printed) > 3 * LARGEST_REPORT > 3 * max(len(record.value) for record in site.records("plain"))


def test_summaries_go_on_during_a_job_until_it_is_cancelled(served):
    site, daemon = served
    assert site.mine(f"{ENDLESS} --submit --job-id long").stdout == "long\n"
    site.mine(f"{QUICK} --submit --job-id behind")
    assert "2 jobs are unfinished" in site.wait(QUICK, 1).stderr
    progress = site.until("long", lambda report: report.status == "progress" and report.done > 0)
    assert progress.seconds_left > 0
    (job,) = job_processes(daemon)
    assert job.nice() > psutil.Process(daemon.process.pid).nice()

    start, values = datetime(2027, 1, 2, tzinfo=UTC), np.sin(np.arange(500)).tolist()
    chunks = [
        Chunk(source="bed", channel="ABP", start=start + timedelta(seconds=10 * number), rate=50, values=values)
        for number in range(13)
    ]
    with Reader(site.kafka, [site.kafka.topics.snippets], "beginning") as summaries:
        send(site.kafka, site.kafka.topics.input, *(chunk.to_bytes() for chunk in chunks), key=b"bed")
        take(summaries, 3)
    assert "has not ended in time" in site.mine(f"{ENDLESS} --submit --job-id long --timeout 1s", 1).stderr

    site.mine("--cancel behind")
    site.mine("--cancel long")
    assert "job long was cancelled" in site.wait(f"{ENDLESS} --job-id long", 1).stderr
    assert is_gone(job)
    assert [report.status for report in site.reports("behind")] == ["accepted", "cancelled"]


def test_nothing_outside_the_root_is_read(served):
    site, _ = served
    outside = write_rows(site.folder / "outside.csv", *planted())
    (site.root / "link.csv").symlink_to(outside)
    for name in ("../outside.csv", outside, "link.csv"):
        assert "under the daemon's jobs.root" in site.wait(f"{name} --length 6", 1).stderr


def test_a_link_made_while_the_job_waits_is_not_followed(served):
    site, _ = served
    swapped = write_rows(site.root / "swapped.csv", *planted())
    site.mine(f"{ENDLESS} --submit --job-id ahead")
    site.mine("swapped.csv --length 6 --submit --job-id swapped")
    site.until("swapped", lambda report: report.status == "accepted")
    swapped.rename(site.folder / "moved.csv")
    swapped.symlink_to(site.folder / "moved.csv")
    site.mine("--cancel ahead")
    assert "under the daemon's jobs.root" in site.wait("swapped.csv --length 6 --job-id swapped", 1).stderr


def test_failures_name_their_cause_and_keep_samples_out_of_the_log(served):
    site, daemon = served
    (site.root / "bad.csv").write_text("1,2,3\n0,4,5\n0,4,secret\n")
    assert "failed: bad.csv, line 3: 'secret' is not a number" in site.wait("bad.csv --length 2", 1).stderr
    send(site.kafka, site.kafka.topics.jobs, b"secret", b'{"id": "typed", "archive": "small.csv"}')
    assert site.until("typed", bool).detail == "parameters: Field required"
    assert "secret" not in daemon.stderr


def test_a_killed_job_is_reported(served):
    site, daemon = served
    site.mine(f"{ENDLESS} --submit --job-id killed")
    site.until_running("killed")
    (job,) = job_processes(daemon)
    job.kill()
    assert "was killed by signal 9" in site.wait(f"{ENDLESS} --job-id killed", 1).stderr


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


def test_a_job_takes_folders_strata_and_the_other_settings(served):
    site, _ = served
    (series, labels), folder = planted(30, 30), site.root / "study"
    folder.mkdir()
    for row, values in enumerate(series):
        np.save(folder / f"r{row}.npy", values)
    rows = "".join(f"r{row},{label},{row % 2}\n" for row, label in enumerate(labels))
    (site.root / "outcomes.csv").write_text(f"file,label,site\n{rows}")
    line = "study --labels outcomes.csv --length 6 --strata site --distance centred --holdout 0.2"
    outcome = site.wait(line)
    names, strata = [f"r{row}" for row in range(60)], np.arange(60) % 2
    expected = mine_shapelets(series, labels, 6, names=names, strata=strata, distance="centred", holdout=0.2)
    assert json.loads(outcome.stdout) == expected.to_dict()
    assert "Read study, 60 recordings listed in outcomes.csv" in outcome.stderr

    assert "under the daemon's jobs.root" in site.wait("study --labels ../config.yaml --length 6", 1).stderr
    (folder / "r0.npy").rename(site.folder / "r0.npy")
    (folder / "r0.npy").symlink_to(site.folder / "r0.npy")
    assert "r0.npy is a link out of" in site.wait(line, 1).stderr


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
