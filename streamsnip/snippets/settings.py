"""The settings of a search, checked, and the sizes that follow from them."""

import math
from dataclasses import dataclass
from datetime import timedelta
from numbers import Real
from typing import Any, NamedTuple

from streamsnip.basics.arguments import one_of, whole_number
from streamsnip.basics.durations import parse_duration
from streamsnip.errors import InputError

SEARCHES = ("auto", "exhaustive", "screened")
MIN_SUB_LENGTH = 3  # two samples always normalise to the same rise or fall
MAX_LENGTH = 20_000  # after decimation; a thread's working memory grows with its square
MAX_K = 1_000
MOST_AUTO_SNIPPETS = 6
ANALYSIS_RATE = 125.0
_FEWEST_DECIMATED_SAMPLES = 100

Length = int | str | timedelta
"""A number of samples, or a duration like "4s"."""


class Geometry(NamedTuple):
    """The sizes that the kernels work with, in samples after decimation."""

    length: int
    sub_length: int
    width: int
    """The sub-windows in a stretch of `length` samples."""
    rank: int
    """Which of the `2 * width` nearest-neighbour distances is the MPdist, ascending from zero."""
    normalize: bool = True
    """Whether sub-windows are z-normalised before they are compared."""


@dataclass(frozen=True)
class SearchSettings:
    geometry: Geometry
    k: int | None
    """None lets the signal decide."""
    search: str
    decimation: int
    refine: bool = False
    complexity: bool = False

    @property
    def most_snippets(self) -> int:
        return self.k or MOST_AUTO_SNIPPETS

    @property
    def length(self) -> int:
        """The snippet length in native samples."""
        return self.geometry.length * self.decimation


def check_settings(
    length: Length,
    k: int | str = 3,
    sub_length: Length | None = None,
    search: str = "auto",
    decimation: int | str = 1,
    refine: bool = False,
    complexity: bool = False,
    *,
    rate: float | None = None,
    normalize: bool = True,
) -> SearchSettings:
    """Settings from a user's arguments, whose lengths are native samples or, given a `rate`, durations."""
    search = one_of("search", search, SEARCHES)
    count = None if plain_auto(k) == "auto" else whole_number("k", k, 1, MAX_K)
    samples = whole_number("length", in_samples("length", length, rate), 1)
    if plain_auto(decimation) == "auto":
        decimation = decimation_for(rate, samples) if rate else 1
    factor = whole_number("decimation", decimation, 1)
    geometry = _geometry(samples, in_samples("sub_length", sub_length, rate), factor, bool(normalize))
    return SearchSettings(geometry, count, search, factor, refine, complexity)


def checked_rate(rate: Any) -> float | None:
    if rate is not None and not (isinstance(rate, Real) and 0 < float(rate) < math.inf):
        raise InputError(f"rate must be a positive number of samples a second, not {rate!r}")
    return None if rate is None else float(rate)


def in_samples(name: str, length: Any, rate: float | None) -> Any:
    """The argument `name` as it is, unless it is a duration."""
    if not isinstance(length, str | timedelta):
        return length
    seconds = parse_duration(length) if isinstance(length, str) else length.total_seconds()
    if rate is None:
        raise InputError(f"{name}={length!r} needs the sampling rate: pass rate=")
    return round(seconds * rate)


def plain_auto(value: Any) -> Any:
    """`value`, but "auto" in whatever letter case it came."""
    return "auto" if isinstance(value, str) and value.strip().lower() == "auto" else value


def decimation_for(rate: float, length: int) -> int:
    """The factor that brings a fast channel near 125 Hz, as far as a snippet of `length` samples keeps its shape."""
    return max(1, min(round(rate / ANALYSIS_RATE), length // _FEWEST_DECIMATED_SAMPLES))


def _geometry(native_length: int, native_sub_length: int | None, decimation: int, normalize: bool) -> Geometry:
    after = f" after decimation by {decimation}" if decimation > 1 else ""
    length = round(whole_number("length", native_length, 1) / decimation)
    if length > MAX_LENGTH:
        raise InputError(f"length is {length:,} samples{after}, and the limit is {MAX_LENGTH:,}: decimate the signal")
    if native_sub_length is None:
        sub_length = math.ceil(length / 2)
        if sub_length < MIN_SUB_LENGTH:
            raise InputError(f"length must be at least {2 * MIN_SUB_LENGTH - 1} samples{after}, not {length}")
    else:
        sub_length = round(whole_number("sub_length", native_sub_length, 1) / decimation)
        if not MIN_SUB_LENGTH <= sub_length <= length:
            raise InputError(
                f"sub_length must be between {MIN_SUB_LENGTH} samples and the length ({length}){after}, "
                f"not {sub_length}"
            )
    width = length - sub_length + 1
    return Geometry(length, sub_length, width, min(math.ceil(0.05 * (2 * length)), 2 * width - 1), normalize)
