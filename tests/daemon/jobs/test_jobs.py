"""Jobs on a real broker, through `streamsnip run` and `streamsnip mine`."""

import json
from datetime import UTC, datetime, timedelta

import numpy as np
import psutil
import pytest

from streamsnip import mine_shapelets
from streamsnip.job_messages import LARGEST_REPORT
from streamsnip.messages import Chunk
from streamsnip_connectors.kafka.reader import Reader
from testbed.broker.helpers import send, take
from tests.daemon.jobs.sites import ENDLESS, QUICK, Site, is_gone, job_processes
from tests.shapelets.cohorts import planted, write_rows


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
