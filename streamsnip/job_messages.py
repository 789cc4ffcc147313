"""The wire contract of mining jobs: orders on the job topic, and their reports on the result topic.

Every record's key is the job's id.
"""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, TypeAdapter

from streamsnip.messages import Message
from streamsnip.shapelets.parameters import Layout, Parameters
from streamsnip.shapelets.results import Shapelet, ShapeletResult

LARGEST_ORDER = 64_000
LARGEST_REPORT = 900_000
ENDINGS = ("result", "failure", "cancelled")

JobId = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._:-]{0,99}$")]
FailureCause = Literal["bad_request", "bad_input", "too_many_jobs", "time_limit", "memory_limit", "fault"]


class JobRequest(Message):
    """Asks for an archive to be mined. A misspelt field is refused, since ignoring it would change the result."""

    model_config = ConfigDict(extra="forbid")

    schema_: Literal["streamsnip.job-request/1"] = Field("streamsnip.job-request/1", alias="schema")
    id: JobId
    """A job runs once, however often its id is sent."""
    archive: Annotated[str, Field(min_length=1, max_length=4096)]
    """A file or folder under the daemon's jobs.root."""
    parameters: Parameters
    layout: Layout = Layout()


class JobCancellation(Message):
    """Stops a job that is waiting or running."""

    schema_: Literal["streamsnip.job-cancellation/1"] = Field("streamsnip.job-cancellation/1", alias="schema")
    id: JobId


class _Report(Message):
    schema_: Literal["streamsnip.job-report/1"] = Field("streamsnip.job-report/1", alias="schema")
    id: str
    """The same for a report that is sent again after a restart."""
    job: JobId


class JobAccepted(_Report):
    """The job waits its turn."""

    status: Literal["accepted"] = "accepted"
    request: JobRequest


class JobProgress(_Report):
    """The job is running. After a restart it begins again from 0."""

    status: Literal["progress"] = "progress"
    done: float
    """The share of the work that is done."""
    seconds_left: float | None
    """An estimate."""
    read: str | None = None
    """In one report of each run: a line that says how the archive was understood."""


class JobPart(_Report):
    """Shapelets that did not fit into the result's message. All parts come before it."""

    status: Literal["part"] = "part"
    part: int
    """From 1."""
    shapelets: list[Shapelet]


class JobResult(_Report):
    """The job is done."""

    status: Literal["result"] = "result"
    result: ShapeletResult
    """With the best shapelets. The list goes on in parts 1 to `parts`."""
    parts: int


class JobFailure(_Report):
    """The job ended with no result."""

    status: Literal["failure"] = "failure"
    cause: FailureCause
    detail: str


class JobCancelled(_Report):
    """The job was stopped on request."""

    status: Literal["cancelled"] = "cancelled"


JobOrder = JobRequest | JobCancellation
JobReport = Annotated[
    JobAccepted | JobProgress | JobPart | JobResult | JobFailure | JobCancelled, Field(discriminator="status")
]

read_report = TypeAdapter[JobReport](JobReport).validate_json
