"""Bit tricks for compiled loops."""

import numpy as np

from tempoloom.models.compiled import step


@step
def quick_log2(value: float) -> np.float32:
    """The base-2 logarithm, exact at powers of two and straight between them."""
    return np.float32(np.float32(value).view(np.int32) - (127 << 23)) * np.float32(2.0**-23)


@step
def count_bits(bits: int) -> int:
    count = 0
    while bits:  # LLVM knows this loop, and emits one instruction
        bits &= bits - 1
        count += 1
    return count


@step
def lowest_bit(bits: int) -> int:
    return count_bits(~bits & (bits - 1))


@step
def highest_bit(bits: int) -> int:
    for power in range(6):
        bits |= bits >> (1 << power)
    return count_bits(bits) - 1
