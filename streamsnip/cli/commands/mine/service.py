"""Wires the job service to Kafka, for `streamsnip run`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from streamsnip.daemon.jobs.service import JobService
from streamsnip.daemon.jobs.settings import JobSettings
from streamsnip.errors import InputError
from streamsnip_connectors.kafka.jobs import open_job_queue
from streamsnip_connectors.kafka.settings import KafkaSettings

JOB_COMMAND = (
    sys.executable,
    "-P",
    "-m",
    "streamsnip.cli.commands.mine.job",
)  # -P: import nothing from the working folder.


@contextmanager
def serving_jobs(kafka: KafkaSettings, settings: JobSettings) -> Iterator[None]:
    """Takes jobs, on a thread of its own, if the settings name a root."""
    if settings.root is None:
        yield
        return
    if not settings.root.is_dir():
        raise InputError(f"jobs.root: {settings.root} is not a folder")
    service = JobService(settings, settings.root, partial(open_job_queue, kafka), JOB_COMMAND)
    service.start()
    try:
        yield
    finally:
        service.stop()
