"""Equally weighted Gaussian mixtures: of the classical models, and of the Bayesian networks."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self, override

import numpy as np
from scipy.special import ndtr

from zcast.core.records import Records
from zcast.core.types import Array
from zcast.pdf.distributions import RedshiftDistribution

if TYPE_CHECKING:
    from zcast.pdf.tfp_mixture import NormalMixture

CHUNK_VALUE_COUNT = 2**21  # bounds the temporary arrays


@dataclass(frozen=True, eq=False)
class GaussianMixture(Records, RedshiftDistribution):
    """An equally weighted mixture in z. Arrays have shape (object_count, draw_count)."""

    loc: Array
    scale: Array

    @override
    def compute_moments(self) -> tuple[Array, Array]:
        return self.loc, self.scale

    @override
    def scale_widths(self, factor: float) -> Self:
        """Scale the whole mixture about its mean, which preserves its shape."""
        mean = self.loc.mean(axis=1, keepdims=True)
        return replace(self, loc=mean + factor * (self.loc - mean), scale=factor * self.scale)

    @override
    def cdf(self, redshift: Array) -> Array:
        object_count, draw_count = self.loc.shape
        point_count = redshift.shape[1]
        redshift = np.broadcast_to(redshift, (object_count, point_count)).astype(float, copy=False)
        cdf = np.empty(redshift.shape)
        chunk_size = max(CHUNK_VALUE_COUNT // (point_count * draw_count), 1)
        for start in range(0, object_count, chunk_size):
            rows = slice(start, start + chunk_size)
            cdf[rows] = self.select_rows(rows)._compute_chunk_cdf(redshift[rows])
        return cdf

    def _compute_chunk_cdf(self, redshift: Array) -> Array:
        standardized = (redshift[:, None] - self.loc[..., None]) / self.scale[..., None]
        return np.mean(ndtr(standardized), axis=1)


@dataclass(frozen=True, eq=False)
class PosteriorPredictive(GaussianMixture):
    """One Gaussian per draw of a Bayesian network's weights (Zhou et al. 2022, eq. 2).

    TensorFlow Probability evaluates it. Holding, scaling or storing it loads no TensorFlow.
    """

    def to_tfp(self) -> "NormalMixture":
        """Return a `MixtureSameFamily` in float64, with one batch member per object."""
        from zcast.pdf.tfp_mixture import make_normal_mixture  # TensorFlow takes seconds to load

        return make_normal_mixture(self.loc.astype(float), self.scale.astype(float))

    @override
    def _compute_chunk_cdf(self, redshift: Array) -> Array:
        return np.transpose(self.to_tfp().cdf(redshift.T).numpy())
