"""A summary as a JSON file. Nothing in it is ever executed."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from streamsnip.basics.files import file_errors
from streamsnip.errors import InputError
from streamsnip.snippets.inputs.samples import MAX_MAGNITUDE
from streamsnip.snippets.results import Summary
from streamsnip.snippets.settings import MAX_K, check_settings

VERSION = 1
SCHEMA = f"streamsnip.saved-summary/{VERSION}"
"""A file that names no schema was printed by `find --json` before there was one, and reads as version 1."""
MOST_BYTES = 256 << 20


@dataclass(frozen=True)
class Origin:
    """What `find` adds about the recording. A summary saved from Python has none of it."""

    channel: str = "1"
    unit: str | None = None
    units: dict[str, str | None] = field(default_factory=dict)
    """Those of a joint summary's channels."""


def save_summary(summary: Summary, path: str | Path) -> None:
    write_fields(summary.to_dict(), path)


def write_fields(fields: Mapping[str, Any], path: str | Path) -> None:
    text = json.dumps({"schema": SCHEMA, **fields}, allow_nan=False)
    with file_errors("write", path):
        Path(path).write_text(text + "\n", "utf-8")


def load_summary(path: str | Path) -> Summary:
    """Read a summary that `Summary.save` or `streamsnip find --save` wrote, or that `find --json` printed."""
    return read_saved(path)[0]


def read_saved(path: str | Path) -> tuple[Summary, Origin]:
    from pydantic import BaseModel, ValidationError

    from streamsnip.basics.validation import problems_of

    class File(BaseModel, arbitrary_types_allowed=True, allow_inf_nan=False):
        summary: Summary
        origin: Origin

    with file_errors("read", path), Path(path).open("rb") as file:
        content = file.read(MOST_BYTES + 1)
    try:
        fields = _parsed(content)
        _check_schema(fields.get("schema", SCHEMA), path)
        saved = File.model_validate({"summary": fields, "origin": fields})
        _check(saved.summary)
    except ValidationError as error:
        problem = problems_of(error)[0]
        cause = problem._replace(path=problem.path[1:]).describe("the file")
    except _Damaged as error:
        cause = str(error)
    else:
        return saved.summary, saved.origin
    raise InputError(f"{path} is damaged, or is not a summary saved by streamsnip ({cause})")


class _Damaged(Exception):
    pass


def _parsed(content: bytes) -> dict[str, Any]:
    if len(content) > MOST_BYTES:
        raise _Damaged(f"it is larger than {MOST_BYTES >> 20} MiB")
    try:
        fields = json.loads(content, object_hook=_with_samples)
    except json.JSONDecodeError as error:
        raise _Damaged(f"it is not JSON from line {error.lineno}, column {error.colno}") from None
    except ValueError, RecursionError:
        raise _Damaged("it is not JSON") from None
    if not isinstance(fields, dict):
        raise _Damaged("it is not one JSON object")
    return fields


def _with_samples(fields: dict[str, Any]) -> dict[str, Any]:
    if isinstance(fields.get("values"), list):
        try:
            fields["values"] = np.array(fields["values"], np.float64)
        except TypeError, ValueError, OverflowError:
            raise _Damaged("values must be a list of numbers and nulls") from None
    return fields


def _check_schema(schema: Any, path: str | Path) -> None:
    named = re.fullmatch(r"(streamsnip\.[a-z.-]+)/(\d{1,9})", str(schema))
    if not named:
        raise _Damaged(f"schema must be {SCHEMA!r}")
    if not SCHEMA.startswith(f"{named[1]}/"):
        raise InputError(f"{path} holds {schema!r}, not a summary; save one with `streamsnip find --save`")
    if int(named[2]) > VERSION:
        raise InputError(f"{path} is {schema!r}, which is newer than this streamsnip; upgrade it")


def _check(summary: Summary) -> None:
    """What types cannot say, and the kernels and views rely on."""
    try:
        settings = check_settings(summary.length, 1, summary.sub_length, summary.search, summary.decimation)
    except InputError as error:
        raise _Damaged(str(error)) from None
    snippets, patterns, latest = len(summary.snippets), len(summary.patterns), summary.latest
    _require(settings.length == summary.length, "length must be a multiple of decimation")
    rates = [summary.rate, *(channel.rate for channel in summary.channels)]
    _require(all(rate is None or rate > 0 for rate in rates), "a rate must be above zero")
    _require(0 <= summary.start <= summary.stop < 2**63, "start and stop must be in order")
    _require(max(snippets, patterns) <= MAX_K, f"it has more than {MAX_K:,} snippets or patterns")
    _require(len(summary.areas) == snippets, "there must be an area for each snippet")

    used = {channel.name for channel in summary.channels if not channel.left_out}
    _require(used or not summary.channels, "all its channels are left out")
    for kind in ("snippets", "patterns"):
        for index, example in enumerate(getattr(summary, kind)):
            place = f"{kind}.{index}"
            _require(example.values.shape == (summary.length,), f"{place}.values must be {summary.length:,} samples")
            _require(0 <= example.coverage <= 1, f"{place}.coverage must be a share")
            _require(example.channels.keys() == used, f"{place}.channels must be the summary's")
            for look in (example, *example.channels.values()):
                usable = look.values.ndim == 1 and not (np.abs(look.values) > MAX_MAGNITUDE).any()
                _require(usable and not np.isnan(look.values).all(), f"{place}.values are no usable samples")
                _require(0 <= look.range <= 2 * MAX_MAGNITUDE, f"{place}.range is no range")

    spans = [*summary.other_spans, *(span for pattern in summary.patterns for span in pattern.spans)]
    spans += [(regime.start, regime.stop) for regime in summary.regimes]
    within = all(summary.start <= start <= stop <= summary.stop for start, stop in spans)
    _require(within, "a span or a regime is not between start and stop")
    named = [regime.snippet for regime in summary.regimes] + [snippet.variation_of for snippet in summary.snippets]
    named += [pattern.snippet for pattern in summary.patterns] + ([latest.snippet] if latest else [])
    _require(all(index is None or 0 <= index < snippets for index in named), "it names a snippet that it lacks")
    named = [latest.pattern, latest.usual] if latest else []
    _require(all(index is None or 0 <= index < patterns for index in named), "it names a pattern that it lacks")


def _require(holds: Any, problem: str) -> None:
    if not holds:
        raise _Damaged(problem)
