"""Random tensors from an integer hash of a seed, a draw count and each element's index.

The backends' Philox and Threefry generators take three quarters of the MLP's step under XLA on a
CPU, and half of its compilation. This hash is a few element-wise operations, and gives the same
values on every backend and device. It is meant for training noise only.
"""

import math

import keras
import numpy as np
from keras import ops

from zcast.features.arrays import Tensor
from zcast.models.keras.backend import fuse_operations, is_worth_fusing

GOLDEN_RATIO = 0x9E3779B9  # spreads consecutive integers over 32 bits
# The shifts and multipliers of the `triple32` hash (github.com/skeeto/hash-prospector).
HASH_ROUNDS = ((17, 0xED5AD4BB), (11, 0xAC4C1B51), (15, 0x31848BAB))
FRACTION_BITS = 23  # with one more for the offset of 1/2, these fill a float32


class CounterRandom:
    """A `RandomSource` whose only state is `generator`'s seed and count of draws.

    Every step makes the same number of draws, so the count follows from the step's index.
    """

    def __init__(self, generator: keras.random.SeedGenerator) -> None:
        self.generator = generator

    def random(self, size: tuple[int, ...], /) -> Tensor:
        """Return float32 values that are uniform in the open interval (0, 1)."""

        def hash_indices(key: Tensor) -> tuple[Tensor]:
            seed, count = ops.unstack(ops.cast(key, "uint32"))
            bits = ops.cast(ops.arange(math.prod(size)), "uint32") + count * np.uint32(GOLDEN_RATIO)
            for (shift, multiplier), word in zip(HASH_ROUNDS, (seed, count, seed), strict=True):
                bits = ((bits ^ _shift_right(bits, shift)) + word) * np.uint32(multiplier)
            fraction = ops.cast(
                ops.cast(_shift_right(bits, 32 - FRACTION_BITS), "int32"), "float32"
            )
            return (ops.reshape((fraction + 0.5) * 2.0**-FRACTION_BITS, size),)

        draw = fuse_operations(hash_indices) if is_worth_fusing(size) else hash_indices
        return draw(self.generator.next())[0]

    def standard_normal(self, size: tuple[int, ...], /) -> Tensor:
        return 2**0.5 * ops.erfinv(2 * self.random(size) - 1)


def _shift_right(bits: Tensor, count: int) -> Tensor:
    return ops.right_shift(bits, ops.array(count, dtype="uint32"))
