"""Types for code that runs both in NumPy and, inside a compiled train step, in `keras.ops`.

Such a function takes the array namespace as `xp`. It calls only what both namespaces have, assigns
to no element, and lets no shape depend on a value.
"""

from types import ModuleType
from typing import Any, Protocol

import numpy as np

type Tensor = Any  # of the Keras backend, or a NumPy array
type Namespace = ModuleType  # `numpy` or `keras.ops`


class RandomSource(Protocol):
    """The two methods of NumPy's `Generator` that the trainer's stateless generator also has."""

    def random(self, size: tuple[int, ...], /) -> Tensor:
        """Return values that are uniform in [0, 1)."""

    def standard_normal(self, size: tuple[int, ...], /) -> Tensor:
        """Return Gaussian values with mean 0 and standard deviation 1."""


def draw_indices(count: int, size: tuple[int, ...], rng: RandomSource, xp: Namespace) -> Tensor:
    """Return uniform integers in [0, count)."""
    return xp.array(count * rng.random(size), dtype="int32")


def select_per_row(values: Tensor, index: Tensor, xp: Namespace) -> Tensor:
    """Return `values[i, index[i]]` for every row i; `index` has shape (row_count, count)."""
    row_count, column_count, *cell_shape = values.shape
    row_offset = column_count * np.arange(row_count, dtype=np.int32)[:, None]
    return xp.take(xp.reshape(values, (-1, *cell_shape)), index + row_offset, axis=0)
