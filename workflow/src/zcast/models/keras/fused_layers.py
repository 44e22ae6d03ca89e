"""Groups of layers that are computed together, and stored and listed one by one."""

from collections.abc import Iterable, Sequence

import keras
from keras import layers, ops

from zcast.features.arrays import Tensor
from zcast.models.keras.backend import fuse_operations, is_worth_fusing

BATCH_NORM_MOMENTUM = 0.95  # Keras's 0.99 lags behind the weights when an epoch has few steps

type Shape = tuple[int, ...]


class LayerGroup(keras.Layer):
    """A layer whose weights belong to its named `members`."""

    def __init__(self, members: Sequence[keras.Layer], name: str) -> None:
        super().__init__(name=name)
        self.members = list(members)

    def build(self, input_shape: Shape) -> None:
        for member in self.members:
            member.build(input_shape)

    def get_member_shapes(self) -> list[Shape]:
        """Return the output shape of each member."""
        return [member.compute_output_shape(self.input.shape) for member in self.members]


def list_named_layers(network_layers: Iterable[keras.Layer]) -> list[keras.Layer]:
    """Return `network_layers` with each group replaced by its members."""
    return [
        member
        for layer in network_layers
        for member in (layer.members if isinstance(layer, LayerGroup) else [layer])
    ]


class NormalizedActivation(LayerGroup):
    """The batch normalisation `<layer_name>_norm` and then `activation`, fused in training.

    Unfused, the two make about 30 passes over a feature map, and take longer on a CPU than a narrow
    convolution does.
    """

    def __init__(self, layer_name: str, activation: keras.Layer) -> None:
        norm = layers.BatchNormalization(momentum=BATCH_NORM_MOMENTUM, name=f"{layer_name}_norm")
        super().__init__([norm, activation], f"{layer_name}_activation")

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        norm, activation = self.members
        if not (training and self.trainable):
            return activation(norm(x, training=False))

        transform = self._transform_batch
        if is_worth_fusing(x.shape):
            transform = fuse_operations(transform)
        weights = [weight.value for weight in (norm.gamma, norm.beta, *activation.weights)]
        outputs, *moments = transform(x, *weights)
        for average, value in zip((norm.moving_mean, norm.moving_variance), moments, strict=True):
            average.assign(norm.momentum * average + (1 - norm.momentum) * value)
        return outputs

    def _transform_batch(
        self, x: Tensor, gamma: Tensor, beta: Tensor, *activation_weights: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return the activations, and the batch's mean and variance in each channel."""
        norm, activation = self.members
        values = ops.reshape(ops.cast(x, "float32"), (-1, x.shape[-1]))
        mean = ops.mean(values, axis=0)
        # The variance is stationary in the mean, so this leaves its gradient exact.
        variance = ops.mean(ops.square(values - ops.stop_gradient(mean)), axis=0)
        scale = gamma * ops.rsqrt(variance + norm.epsilon)
        normalized = ops.reshape(values * scale + (beta - mean * scale), (-1, *x.shape[1:]))
        with keras.StatelessScope(list(zip(activation.weights, activation_weights, strict=True))):
            outputs = activation.call(ops.cast(normalized, x.dtype))
        return outputs, mean, variance
