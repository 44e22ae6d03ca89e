"""What the Bayesian networks of Zhou et al. (2022) share: dense blocks and the Gaussian output."""

from abc import abstractmethod
from dataclasses import dataclass

import keras
import numpy as np
from keras import layers, ops

from zcast.config.recipes import VariationalRecipe
from zcast.core.errors import InputError
from zcast.core.records import Records
from zcast.features.arrays import Tensor
from zcast.models.architecture import Loss, Preprocessing, Weights
from zcast.models.keras.flipout import DenseFlipout
from zcast.models.keras.fused_layers import NormalizedActivation
from zcast.models.keras.posterior import KerasArchitecture
from zcast.models.keras.weights import HEAD_NAME, fold_batch_norm, set_weights

MIN_SIGMA = 0.001

type Branch = tuple[dict[str, Tensor], Tensor]  # the inputs by name, and the last hidden layer


@dataclass(frozen=True)
class BlockBuilder:
    """Appends named layers to a graph. Prediction has no batch normalisation: it is folded in."""

    initial_scale: float
    has_batch_norm: bool

    def add_activation(self, x: Tensor, name: str) -> Tensor:
        """Append the batch normalisation and ReLU that follow the layer `name`."""
        relu = layers.ReLU(name=f"{name}_relu")
        return NormalizedActivation(name, relu)(x) if self.has_batch_norm else relu(x)

    def add_dense(self, x: Tensor, unit_count: int, name: str) -> Tensor:
        return DenseFlipout(unit_count, initial_scale=self.initial_scale, name=name)(x)

    def add_dense_block(self, x: Tensor, unit_count: int, name: str) -> Tensor:
        return self.add_activation(self.add_dense(x, unit_count, name), name)


class VariationalArchitecture[PreprocessingT: Preprocessing, FeaturesT: Records](
    KerasArchitecture[VariationalRecipe, PreprocessingT, FeaturesT]
):
    """A network whose outputs, shape (object_count, 2), are a redshift's mean and sigma."""

    @abstractmethod
    def build_hidden_layers(self, builder: BlockBuilder) -> Branch:
        """Return the whole network but its output layer."""

    def build_network(self, *, has_batch_norm: bool = True) -> keras.Model:
        builder = BlockBuilder(self.recipe.initial_scale, has_batch_norm)
        inputs, hidden = self.build_hidden_layers(builder)
        raw = builder.add_dense(hidden, 2, HEAD_NAME)
        sigma = MIN_SIGMA + ops.softplus(self.recipe.sigma_gain * raw[:, 1])
        return keras.Model(inputs, ops.stack([raw[:, 0], sigma], axis=1))

    def build_loss(self) -> Loss:
        return compute_gaussian_loss

    def load_network(self, weights: Weights) -> keras.Model:
        network = self.build_network(has_batch_norm=False)
        try:
            folded_weights = fold_batch_norm(weights)
        except KeyError as error:
            message = f"the saved weights do not fit this network: {error} is missing"
            raise InputError(message) from error
        set_weights(network, folded_weights)
        return network


def compute_gaussian_loss(redshift: Tensor, outputs: Tensor) -> Tensor:
    """Return each object's negative log-likelihood (Zhou et al. 2022, equation 5)."""
    mean = outputs[:, 0]
    sigma = outputs[:, 1]
    residual = (ops.reshape(redshift, (-1,)) - mean) / sigma
    return ops.square(residual) / 2 + ops.log(sigma) + float(np.log(2 * np.pi) / 2)
