"""The minimum of each row over a sweep's last `width` columns, at a cost that does not grow with the width.

The newer columns are *running*: only their minimum so far is needed. The older ones are *settled*: each needs the
minimum from itself to the last of them. Before the settled ones are used up, all are settled anew (van Herk, 1992).

Columns arrive in groups. A group's minimum is taken while it is still in registers, and stands in the place of its
first column. Both passes read only that, which matters as the ring is too large for the fastest cache.
"""

from typing import Any, NamedTuple

import numpy as np

from streamsnip.jit.compiling import step
from streamsnip.jit.simd import LANES, aligned, load, minimum, store
from streamsnip.snippets.kernels.cells import INFINITY, lesser, reset
from streamsnip.snippets.kernels.sweep import column_size
from streamsnip.snippets.settings import Geometry

GROUP = 4
"""The most columns that arrive at once."""


class ColumnQueue(NamedTuple):
    """The ring has `GROUP - 1` places more than the width, since a group is stored before its columns are used."""

    ring: np.ndarray
    """A column for each place, then room for a group that runs over the end, then a column of infinities."""
    running: np.ndarray
    """The minima of the running columns before the newest group."""
    first: np.ndarray
    """The newest group's first column."""
    starts_group: np.ndarray
    next_group: np.ndarray
    """For each settled place, the place at which the next settled group starts, or that of the infinities."""


def new_queue(geometry: Geometry) -> ColumnQueue:
    places = geometry.width + GROUP - 1
    columns = aligned((2 + places + GROUP, column_size(geometry)), np.int32, INFINITY)
    return ColumnQueue(columns[2:], columns[0], columns[1], np.zeros(places, np.bool_), np.zeros(places, np.int64))


@step
def wrapped(queue: ColumnQueue, place: int) -> int:
    return place - len(queue.next_group) if place >= len(queue.next_group) else place


@step
def put_group(queue: ColumnQueue, group: int, slot: int, columns: tuple) -> None:
    """One vector of each column of the group that starts at the place `group`. When all are in, call `open_group`."""
    size, least = len(queue.first), columns[0]
    store(queue.first, slot, least)
    for member in range(1, len(columns)):
        least = minimum(least, columns[member])
        store(queue.ring, (group + member) * size + slot, columns[member])
    store(queue.ring, group * size + slot, least)


@step
def open_group(queue: ColumnQueue, group: int, count: int) -> None:
    size = len(queue.first)
    for member in range(count):
        queue.starts_group[np.uint64(wrapped(queue, group + member))] = member == 0
    end = len(queue.next_group) * size
    for at in range(end, (group + count) * size, LANES):
        store(queue.ring, at - end, load(queue.ring, at))


@step
def close_group(queue: ColumnQueue, group: int) -> None:
    size = len(queue.first)
    lesser(queue.running, 0, queue.ring, group * size, queue.running, 0, size)


@step
def settle(queue: ColumnQueue, place: int, count: int) -> None:
    """Settle the `count` columns before `place`, and leave none running."""
    ring, size, later = queue.ring, len(queue.first), len(queue.ring) - 1
    for _ in range(count):
        place = (place or len(queue.next_group)) - 1
        queue.next_group[np.uint64(place)] = later
        if queue.starts_group[np.uint64(place)]:
            lesser(ring, place * size, ring, later * size, ring, place * size, size)
            later = place
    reset(queue.running)


@step
def row_minima(queue: ColumnQueue, group: int, member: int, any_settled: bool, out: np.ndarray) -> None:
    """Over the `width` columns that end with that member of the open group."""
    ring, size, infinities = queue.ring, len(out), len(queue.ring) - 1
    # Always as many loads, some of them repeats, since the processor could not predict a branch.
    old = (infinities, infinities, infinities, infinities)
    if any_settled:
        oldest = wrapped(queue, wrapped(queue, group + member + 1) + GROUP - 1)
        second = _next_in_group(queue, oldest)
        old = (oldest, second, _next_in_group(queue, second), queue.next_group[np.uint64(oldest)])
    # The last member completes the group, whose minimum is in its first place.
    new = (group + member % (GROUP - 1), group + 1) if member else (infinities, infinities)
    for slot in range(0, size, LANES):
        settled = minimum(_lesser_of(ring, old[:2], size, slot), _lesser_of(ring, old[2:], size, slot))
        running = minimum(load(queue.running, slot), load(queue.first, slot))
        store(out, slot, minimum(settled, minimum(running, _lesser_of(ring, new, size, slot))))


@step
def _next_in_group(queue: ColumnQueue, place: int) -> int:
    """`place` itself if it is its group's last."""
    following = wrapped(queue, place + 1)
    return place if queue.starts_group[np.uint64(following)] else following


@step
def _lesser_of(ring: np.ndarray, places: tuple, size: int, slot: int) -> Any:
    return minimum(load(ring, places[0] * size + slot), load(ring, places[1] * size + slot))
