"""Reads the job topic's records."""

from dataclasses import dataclass

from pydantic import BaseModel, ValidationError

from streamsnip.basics.validation import problems_of
from streamsnip.job_messages import LARGEST_ORDER, JobCancellation, JobId, JobOrder, JobRequest

_PROBLEMS_LISTED = 5


@dataclass(frozen=True)
class BadOrder:
    """`id` is the order's own, or made from its offset where it has no usable one."""

    id: str
    problem: str


class _Envelope(BaseModel):
    id: JobId


def read_order(value: bytes | None, offset: int) -> JobOrder | BadOrder:
    if len(value or b"") > LARGEST_ORDER:
        return BadOrder(f"unreadable-{offset}", f"an order may have at most {LARGEST_ORDER:,} bytes")
    try:
        job = _Envelope.model_validate_json(value or b"").id
    except ValidationError as error:
        return BadOrder(f"unreadable-{offset}", _describe(error))
    try:
        cancellation = JobCancellation.model_validate_json(value or b"")
        if "schema_" in cancellation.model_fields_set:
            return cancellation
    except ValidationError:
        pass
    try:
        return JobRequest.model_validate_json(value or b"")
    except ValidationError as error:
        return BadOrder(job, _describe(error))


def _describe(error: ValidationError) -> str:
    return "; ".join(problem.describe("the order") for problem in problems_of(error)[:_PROBLEMS_LISTED])
