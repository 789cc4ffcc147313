"""Two ways to keep distances small: in 16 bits for the screen, and without their repeats for a whole profile."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from streamsnip.jit.compiling import lean_kernel
from streamsnip.snippets.settings import Geometry

_MOST_TICKS = np.iinfo(np.uint16).max


def tick_type(geometry: Geometry) -> Any:
    return np.uint16 if geometry.normalize else np.float64


def in_ticks(distances: np.ndarray, geometry: Geometry) -> np.ndarray:
    """In the screen's unit, 65,535 of which make the greatest distance. One that has no bound stays as it is."""
    if not geometry.normalize:
        return distances
    ticks = distances * np.float32(_MOST_TICKS / (2 * geometry.sub_length**0.5))
    return np.minimum(np.rint(ticks), _MOST_TICKS).astype(np.uint16)


@dataclass(frozen=True)
class Packed:
    """A profile stays level for as long as the same cell has the rank, so most of its values repeat the one before."""

    changes: np.ndarray
    """A bit for each value."""
    values: np.ndarray
    count: int
    dropped: int = 0

    @property
    def nbytes(self) -> int:
        return self.changes.nbytes + self.values.nbytes

    def __len__(self) -> int:
        return self.count - self.dropped

    def __getitem__(self, rest: slice) -> Packed:
        return replace(self, dropped=self.dropped + rest.start)


def packed(profile: np.ndarray | Packed) -> np.ndarray | Packed:
    """The profile in its smaller form."""
    if isinstance(profile, Packed):
        return profile
    changes = np.ones(len(profile), np.bool_)
    np.not_equal(profile[1:], profile[:-1], out=changes[1:])
    smaller = Packed(np.packbits(changes), np.empty(np.count_nonzero(changes), profile.dtype), len(profile))
    if smaller.nbytes >= profile.nbytes:
        return profile
    _keep_changes(profile, changes, smaller.values)
    return smaller


def unpack(profile: np.ndarray | Packed, out: np.ndarray) -> None:
    if isinstance(profile, Packed):
        changes = np.unpackbits(profile.changes, count=profile.count).view(np.bool_)
        passed = int(np.count_nonzero(changes[: profile.dropped]))
        _repeat(profile.values, passed - 1, changes[profile.dropped :], out)
    else:
        out[:] = profile


@lean_kernel
def _keep_changes(profile: np.ndarray, changes: np.ndarray, out: np.ndarray) -> None:
    place = -1
    for at in range(len(profile)):  # no branch, since the processor could not predict it
        place += changes[at]
        out[np.uint64(place)] = profile[at]


@lean_kernel
def _repeat(values: np.ndarray, place: int, changes: np.ndarray, out: np.ndarray) -> None:
    for at in range(len(out)):
        place += changes[at]
        out[at] = values[np.uint64(place)]
