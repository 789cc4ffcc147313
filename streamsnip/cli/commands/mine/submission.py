"""The side of `streamsnip mine` that talks to the daemon."""

import secrets
import threading

import click
from pydantic import ValidationError

from streamsnip.cli.options.progress import progress_bar
from streamsnip.errors import InputError, StreamsnipError
from streamsnip.job_messages import JobProgress, JobReport, JobRequest
from streamsnip.shapelets.parameters import Layout, Parameters
from streamsnip.shapelets.results import ShapeletResult
from streamsnip.views.common.wording import printable
from streamsnip_connectors.kafka.jobs_client import JobClient
from streamsnip_connectors.kafka.settings import KafkaSettings

_PATIENCE_SECONDS = 20
_UNANSWERED = "No daemon has taken the job yet. Is `streamsnip run` running, with jobs.root set?"


def submit_job(
    kafka: KafkaSettings, job: str | None, archive: str, parameters: Parameters, layout: Layout
) -> JobRequest:
    try:
        request = JobRequest(id=job or secrets.token_hex(8), archive=archive, parameters=parameters, layout=layout)
    except ValidationError as error:
        if error.errors()[0]["loc"] != ("id",):
            raise InputError("ARCHIVE must be a path of 1 to 4,096 characters") from None
        raise InputError("--job-id takes up to 100 letters, digits and . _ : -, with a letter or digit first") from None
    JobClient(kafka).submit(request)
    return request


def wait_for_job(kafka: KafkaSettings, request: JobRequest, timeout: float | None) -> tuple[ShapeletResult, str | None]:
    """The result, and the line that says how the daemon read the archive."""
    account = None
    hint = threading.Timer(_PATIENCE_SECONDS, click.echo, [_UNANSWERED], {"err": True})
    hint.start()
    try:
        with progress_bar("Mining") as progress:

            def show(report: JobReport) -> None:
                nonlocal account
                hint.cancel()
                if isinstance(report, JobProgress):
                    if report.read and report.read != account:
                        account = report.read
                        click.echo(printable(report.read), err=True)
                    progress(report.done, 1)

            return JobClient(kafka).wait(request, timeout, show), account
    except StreamsnipError as error:
        raise click.ClickException(printable(str(error))) from error  # A failure's words come from the topic.
    finally:
        hint.cancel()


def cancel_job(kafka: KafkaSettings, job: str) -> None:
    JobClient(kafka).cancel(job)
    click.echo(f"Asked the daemon to cancel job {printable(job)}.")
