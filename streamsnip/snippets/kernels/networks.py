"""Batcher's sorting networks over tuples of vectors. Each lane is a list of its own, and nothing branches."""

from collections.abc import Iterator
from typing import Any

from numba.core import cgutils
from numba.extending import intrinsic

from streamsnip.jit.simd import extreme


@intrinsic
def ascending(typing: Any, vectors: Any) -> Any:
    """Their number must be a power of two."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _exchanged(context, builder, vectors, cgutils.unpack_tuple(builder, args[0]), _sort(vectors.count))

    return vectors(vectors), generate


@intrinsic
def merge_least(typing: Any, kept: Any, more: Any) -> Any:
    """The least of two ascending tuples, as many as `kept` has: a power of two, and no fewer than `more` has."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        least, others = (list(cgutils.unpack_tuple(builder, argument)) for argument in args)
        for index, other in enumerate(others, start=1):
            least[-index] = extreme(builder, kept.dtype.dtype, "<", least[-index], other)
        return _exchanged(context, builder, kept, least, _sort_rise_and_fall(kept.count))

    return kept(kept, more), generate


def _exchanged(context: Any, builder: Any, kind: Any, values: Any, network: Iterator[tuple[int, int]]) -> Any:
    vectors = list(values)
    for low, high in network:
        pair = vectors[low], vectors[high]
        vectors[low], vectors[high] = (extreme(builder, kind.dtype.dtype, way, *pair) for way in "<>")
    return context.make_tuple(builder, kind, vectors)


def _halvings(size: int) -> list[int]:
    return [size >> level for level in range(1, size.bit_length())]


def _sort(size: int) -> Iterator[tuple[int, int]]:
    """The odd-even merge sort."""
    for block in reversed(_halvings(2 * size)):
        for reach in _halvings(block):
            for first in range(reach % (block // 2), size - reach, 2 * reach):
                yield from (
                    (low, low + reach) for low in range(first, first + reach) if low // block == (low + reach) // block
                )


def _sort_rise_and_fall(size: int) -> Iterator[tuple[int, int]]:
    """The bitonic merge."""
    return ((low, low + reach) for reach in _halvings(size) for low in range(size) if not low & reach)
