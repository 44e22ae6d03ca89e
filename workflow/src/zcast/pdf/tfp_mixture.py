"""The Bayesian networks' predictive distribution. The only importer of TensorFlow Probability."""

import numpy as np
import tensorflow as tf
from tensorflow_probability import distributions

from zcast.core.types import Array


class NormalMixture(distributions.MixtureSameFamily):  # type: ignore[misc]
    """A mixture of normal distributions, with the parameters of `MixtureSameFamily`."""

    def _cdf(self, x: tf.Tensor) -> tf.Tensor:
        # The inherited CDF sums each component's log CDF, which is several times slower.
        components = self.components_distribution
        standardized = (components.loc - x[..., None]) / (np.sqrt(2) * components.scale)
        weights = self.mixture_distribution.probs_parameter()
        return tf.reduce_sum(weights / 2 * tf.math.erfc(standardized), axis=-1)


def make_normal_mixture(loc: Array, scale: Array) -> NormalMixture:
    """Return the equally weighted mixture over the last axis of `loc` and `scale`."""
    weights = np.full_like(loc, 1 / loc.shape[-1])
    return NormalMixture(distributions.Categorical(probs=weights), distributions.Normal(loc, scale))
