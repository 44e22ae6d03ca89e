"""The ensemble of perceptrons that the ensemble networks share, for any array library.

Each member is one draw from the posterior of the weights (Lakshminarayanan et al. 2017,
arXiv:1612.01474). It gives a mixture of logistic distributions in ln(1 + z), or class
probabilities. The forward pass takes `keras.ops` or NumPy, so prediction needs no TensorFlow.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from zcast.core.types import Array
from zcast.features.arrays import Namespace, Tensor
from zcast.models.architecture import Weights

LAYER_NAME = "members"
MIN_SCALE = 3e-4  # of a component in ln(1 + z), about the precision of a spectroscopic redshift
BLOCK_SIZE = 64  # objects; keeps every member's hidden layer in the CPU's cache


@dataclass(frozen=True)
class RedshiftScaling:
    """The mean and standard deviation of ln(1 + z) in the training split."""

    mean: float
    std: float


@dataclass(frozen=True)
class PerceptronEnsemble:
    """The ensemble's structure, without its weights.

    `layer_sizes` runs from the features to the outputs. A classifier has no `redshift_scaling`.
    """

    member_count: int
    layer_sizes: tuple[int, ...]
    redshift_scaling: RedshiftScaling | None

    def get_weight_shapes(self) -> dict[str, tuple[int, ...]]:
        """Return the shape of each layer's kernel and then its bias, by their stored names."""
        shapes: dict[str, tuple[int, ...]] = {}
        for index, (input_size, output_size) in enumerate(pairwise(self.layer_sizes)):
            shapes[f"{LAYER_NAME}/kernel_{index}"] = (self.member_count, input_size, output_size)
            shapes[f"{LAYER_NAME}/bias_{index}"] = (self.member_count, 1, output_size)
        return shapes

    def apply_layers(self, x: Tensor, weights: Sequence[Tensor], xp: Namespace) -> Tensor:
        """Run every member on the features `x`, shape (object_count, feature_count).

        Parameters
        ----------
        weights
            In the order of `get_weight_shapes`.
        xp
            `keras.ops` or `numpy`.

        Returns
        -------
        Tensor
            Shape (object_count, member_count, output_count): the class probabilities, or the
            components' weights, then their locations, then their scales.
        """
        *hidden_layers, (head_kernel, head_bias) = zip(weights[::2], weights[1::2], strict=True)
        for kernel, bias in hidden_layers:
            x = xp.matmul(x, kernel) + bias
            x = x * (1 + xp.tanh(x))
        x = xp.transpose(xp.matmul(x, head_kernel) + head_bias, (1, 0, 2))
        if (scaling := self.redshift_scaling) is None:
            return _compute_softmax(x, xp)

        logits, raw_loc, raw_scale = xp.split(x, 3, axis=-1)
        loc = scaling.mean + scaling.std * raw_loc
        scale = MIN_SCALE + scaling.std * xp.exp(xp.minimum(raw_scale - 1, 2))
        return xp.concatenate([_compute_softmax(logits, xp), loc, scale], axis=-1)

    def compute_outputs(self, features: Array, weights: Weights) -> Array:
        """Run `apply_layers` in NumPy with trained `weights`, and return float32.

        BLAS rounds a row according to its index in the batch. Computing in float64 and rounding to
        float32 hides that, so that not even the mode of a flat-topped PDF depends on the row order.
        """
        arrays = [weights[name].astype(float) for name in self.get_weight_shapes()]
        blocks = np.split(features.astype(float), range(BLOCK_SIZE, len(features), BLOCK_SIZE))
        outputs = [self.apply_layers(block, arrays, np) for block in blocks]
        return np.concatenate(outputs, dtype=np.float32)


def _compute_softmax(logits: Tensor, xp: Namespace) -> Tensor:
    odds = xp.exp(logits - xp.max(logits, axis=-1, keepdims=True))
    return odds / xp.sum(odds, axis=-1, keepdims=True)
