"""A job's reports, ready for the result topic."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from streamsnip.errors import InputError
from streamsnip.job_messages import (
    LARGEST_REPORT,
    FailureCause,
    JobAccepted,
    JobCancelled,
    JobFailure,
    JobPart,
    JobProgress,
    JobRequest,
    JobResult,
)
from streamsnip.shapelets.results import Shapelet, ShapeletResult

_LONGEST_DETAIL = 4_000
_ENVELOPE = 1_000


class Report(NamedTuple):
    job: str
    status: str
    value: bytes


def accepted(request: JobRequest) -> Report:
    return _report(JobAccepted, request.id, "accepted", request=request)


def progress(job: str, done: float, seconds_left: float | None) -> Report:
    return _report(JobProgress, job, f"progress/{done:.6f}", done=done, seconds_left=seconds_left)


def read(job: str, account: str) -> Report:
    return _report(JobProgress, job, "progress/read", done=0.0, seconds_left=None, read=account[:_LONGEST_DETAIL])


def failure(job: str, cause: FailureCause, detail: str) -> Report:
    return _report(JobFailure, job, "failure", cause=cause, detail=detail[:_LONGEST_DETAIL])


def cancelled(job: str) -> Report:
    return _report(JobCancelled, job, "cancelled")


def of_result(job: str, result: ShapeletResult, limit: int = LARGEST_REPORT) -> Iterator[Report]:
    """Any parts, then the result with the best shapelets; each of at most `limit` bytes."""
    pages = _pages(result, limit - _ENVELOPE - len(json.dumps(result.to_dict(shapelets=[]))))
    best, parts = next(pages), 0
    for parts, page in enumerate(pages, 1):
        yield _report(JobPart, job, f"part/{parts}", part=parts, shapelets=page)
    yield _report(JobResult, job, "result", result=replace(result, shapelets=best), parts=parts)


def _pages(result: ShapeletResult, room: int) -> Iterator[list[Shapelet]]:
    page: list[Shapelet] = []
    used = 0
    for shapelet in result.shapelets:
        size = (
            len(json.dumps(shapelet.to_dict())) + shapelet.length + 20
        )  # pydantic spells some floats a little longer.
        if size > room:
            raise InputError(f"a shapelet of {shapelet.length:,} points does not fit into a message; mine it locally")
        if used + size > room:
            yield page
            page, used = [], 0
        page.append(shapelet)
        used += size
    yield page


def _report(model: Any, job: str, name: str, **fields: Any) -> Report:
    message = model(id=f"{job}/{name}", job=job, **fields)
    return Report(job, message.status, message.to_bytes())
