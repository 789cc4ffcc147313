"""A place where jobs are run, and a look at their processes."""

from contextlib import contextmanager

import psutil
from click.testing import CliRunner

from streamsnip.cli.main import main
from streamsnip.job_messages import read_report
from streamsnip_connectors.kafka.reader import Reader
from streamsnip_connectors.kafka.topics import ensure_topics
from testbed.broker.helpers import eventually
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
