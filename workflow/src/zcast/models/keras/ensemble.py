"""The perceptron ensemble as Keras trains it: all members in one batched product per layer."""

import keras
from keras import ops

from zcast.features.arrays import Tensor
from zcast.models.perceptrons import LAYER_NAME, PerceptronEnsemble

KERNEL_GAIN = 0.7  # a kernel's initial standard deviation is this over sqrt(input size)
BIAS_STD = 0.3


class Members(keras.layers.Layer):
    """The whole ensemble as one layer."""

    def __init__(self, ensemble: PerceptronEnsemble) -> None:
        super().__init__(name=LAYER_NAME)
        self.apply_layers = ensemble.apply_layers
        self.member_weights = []
        for index, (name, shape) in enumerate(ensemble.get_weight_shapes().items()):
            is_kernel = index % 2 == 0
            std = KERNEL_GAIN / shape[1] ** 0.5 if is_kernel else BIAS_STD
            initializer = keras.initializers.RandomNormal(stddev=std)
            weight_name = name.removeprefix(f"{LAYER_NAME}/")
            self.member_weights.append(self.add_weight(shape, initializer, name=weight_name))

    def call(self, features: Tensor) -> Tensor:
        return self.apply_layers(features, list(self.member_weights), ops)


def build_ensemble_network(ensemble: PerceptronEnsemble) -> keras.Model:
    """Return `ensemble` with random weights, as a model whose input is named `features`."""
    features = keras.Input(ensemble.layer_sizes[:1], name="features")
    return keras.Model({"features": features}, Members(ensemble)(features))


def compute_class_loss(class_index: Tensor, probability: Tensor) -> Tensor:
    """Return each member's negative log-likelihood, shape (object_count, member_count)."""
    class_index = ops.cast(ops.reshape(class_index, (-1, 1)), "int32")
    one_hot = ops.one_hot(class_index, probability.shape[-1])
    return -ops.log(ops.sum(one_hot * probability, axis=-1) + 1e-12)


def compute_mixture_loss(redshift: Tensor, outputs: Tensor) -> Tensor:
    """Return each member's negative log density in redshift, shape (object_count, member_count)."""
    weights, loc, scale = ops.split(outputs, 3, axis=-1)
    log1p_redshift = ops.log1p(ops.reshape(redshift, (-1, 1, 1)))
    residual = ops.abs(log1p_redshift - loc) / scale
    log_density = ops.log(weights / scale + 1e-20) - residual - 2 * ops.softplus(-residual)
    # Subtracting ln(1 + z) is the Jacobian from ln(1 + z) to z.
    return -ops.logsumexp(log_density - log1p_redshift, axis=-1)
