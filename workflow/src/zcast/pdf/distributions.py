"""The redshift distributions that a model's raw outputs describe, before any grid."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self, override

import numpy as np
from scipy.special import softmax

from zcast.core.types import Array

MIN_GRID_PROBABILITY = 1e-4  # with less on the grid, rounding error determines a PDF's shape
MAX_LOG1P_REDSHIFT = 3.0  # a component of negligible weight may lie beyond any real redshift
CHUNK_VALUE_COUNT = 2**17  # keeps the temporary arrays in the CPU's cache


class RedshiftDistribution(ABC):
    """One distribution per object: the mean over draws of the weights, or ensemble members."""

    @abstractmethod
    def compute_moments(self) -> tuple[Array, Array]:
        """Return each draw's mean and standard deviation, shape (object_count, draw_count)."""

    @abstractmethod
    def scale_widths(self, factor: float) -> Self:
        """Return the distribution with every peak `factor` times as wide."""

    @abstractmethod
    def cdf(self, redshift: Array) -> Array:
        """Return the CDF, shape (object_count, point_count).

        `redshift` has that shape, or (1, point_count) for the same redshifts in every object.
        """

    def compute_pit(self, redshift: Array, z_max: float) -> Array:
        """Return each object's CDF at its own `redshift`, after truncation to [0, `z_max`]."""
        limits = np.column_stack(np.broadcast_arrays(0.0, redshift.clip(0, z_max), z_max))
        cdf_at_zero, cdf_at_redshift, cdf_at_max = self.cdf(limits).T
        grid_probability = cdf_at_max - cdf_at_zero
        return np.divide(
            cdf_at_redshift - cdf_at_zero,
            grid_probability,
            out=limits[:, 1] / z_max,  # the PIT of the flat PDF that such an object is given
            where=grid_probability > MIN_GRID_PROBABILITY,
        )


@dataclass(frozen=True, eq=False)
class LogisticMixture(RedshiftDistribution):
    """A mixture of logistic distributions in ln(1 + z) from each member of an ensemble.

    Arrays have shape (object_count, member_count, component_count), and `weights` sums to 1
    along the last axis.
    """

    weights: Array
    loc: Array
    scale: Array

    @override
    def compute_moments(self) -> tuple[Array, Array]:
        """The moments in z are to first order in `scale`."""
        one_plus_z = np.exp(self.loc.clip(0, MAX_LOG1P_REDSHIFT))
        mean = np.vecdot(self.weights, one_plus_z)
        component_variance = (np.pi * one_plus_z * self.scale) ** 2 / 3
        mean_squared_deviation = (one_plus_z - mean[..., None]) ** 2 + component_variance
        return mean - 1, np.sqrt(np.vecdot(self.weights, mean_squared_deviation))

    @override
    def scale_widths(self, factor: float) -> Self:
        return replace(self, scale=factor * self.scale)

    @override
    def cdf(self, redshift: Array) -> Array:
        # The logistic CDF is (1 + tanh(x / 2)) / 2, and tanh is NumPy's fastest sigmoid.
        # x / 2 is linear in ln(1 + z), so one matrix product gives it for every component.
        object_count, member_count, component_count = self.weights.shape
        term_count = member_count * component_count
        point_count = redshift.shape[1]
        weights = self.weights.reshape(object_count, 1, term_count) / (2 * member_count)
        coefficients = np.stack([np.ones_like(self.loc), -self.loc], -1)
        coefficients = coefficients / (2 * self.scale[..., None])
        coefficients = coefficients.reshape(object_count, term_count, 2)
        points = np.ones((len(redshift), 2, point_count), coefficients.dtype)
        points[:, 0] = np.log1p(redshift)
        points = np.broadcast_to(points, (object_count, 2, point_count))
        cdf = np.empty((object_count, 1, point_count), coefficients.dtype)
        chunk_size = max(CHUNK_VALUE_COUNT // (term_count * point_count), 1)
        for start in range(0, object_count, chunk_size):
            rows = slice(start, start + chunk_size)
            standardized = coefficients[rows] @ points[rows]
            np.matmul(weights[rows], np.tanh(standardized, out=standardized), out=cdf[rows])
        return cdf[:, 0] + 0.5


@dataclass(frozen=True, eq=False)
class HistogramDistribution(RedshiftDistribution):
    """A probability per redshift bin, shape (object_count, draw_count, bin_count).

    The first bin starts at z = 0, and the density is uniform within each.
    """

    probability: Array
    bin_width: float

    @override
    def compute_moments(self) -> tuple[Array, Array]:
        centres = self.bin_width * (np.arange(self.probability.shape[-1]) + 0.5)
        mean = self.probability @ centres
        variance = np.sum(self.probability * (centres - mean[..., None]) ** 2, axis=-1)
        return mean, np.sqrt(variance + self.bin_width**2 / 12)

    @override
    def scale_widths(self, factor: float) -> Self:
        """The power 1 / `factor`**2 widens a Gaussian peak by `factor`, and moves no peak."""
        log_probability = np.log(self.probability.astype(float) + 1e-38)
        return replace(self, probability=softmax(log_probability / factor**2, -1))

    @override
    def cdf(self, redshift: Array) -> Array:
        probability = self.probability.mean(axis=1)
        bin_count = probability.shape[1]
        position = np.clip(redshift / self.bin_width, 0, bin_count)
        index = np.minimum(position.astype(int), bin_count - 1)
        remainder = (index + 1 - position) * np.take_along_axis(probability, index, axis=1)
        return np.take_along_axis(probability.cumsum(axis=1), index, axis=1) - remainder
