"""The most arithmetic that a core can do, to hold the kernels against."""

import numpy as np

from benchmarks.figures import cpu_seconds
from streamsnip.jit.compiling import kernel, step
from streamsnip.jit.simd import LANES, fma, load, lowest

WIDE = LANES == 16
"""Whether the kernels use AVX-512. Without it, they are to be half as fast as the targets."""

_ROUNDS = 20_000_000


@step
def _four(sums: tuple, factor: object) -> tuple:
    return (
        fma(factor, factor, sums[0]),
        fma(factor, factor, sums[1]),
        fma(factor, factor, sums[2]),
        fma(factor, factor, sums[3]),
    )


@kernel
def _multiply_and_add(values: np.ndarray, rounds: int) -> float:
    factor = load(values, 0)
    first = (load(values, 1), load(values, 2), load(values, 3), load(values, 4))
    second = (load(values, 5), load(values, 6), load(values, 7), load(values, 8))
    third = (load(values, 9), load(values, 10), load(values, 11), load(values, 12))
    for _ in range(rounds):
        first, second, third = _four(first, factor), _four(second, factor), _four(third, factor)
    result = factor
    for sums in first + second + third:
        result = result + sums
    return lowest(result)


def float32_fmas_a_second() -> float:
    """Fused multiply-adds, counted by lane, from twelve independent chains in registers. float64 has half as many."""
    values = np.ones(2 * LANES + 12, np.float32)
    return 12 * LANES * _ROUNDS / cpu_seconds(lambda: _multiply_and_add(values, _ROUNDS), 3)
