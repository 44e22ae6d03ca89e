"""Layers with a Gaussian posterior on every kernel weight (Wen et al. 2018, arXiv:1803.04386).

The prior is N(0, 1), and biases are point values. In training, Flipout gives each example its own
perturbation of the kernel. Otherwise a layer applies `loc` alone: `posterior` sets that to a whole
draw, so that no prediction depends on its index in a batch.
"""

import keras
import numpy as np
from keras import ops

from zcast.features.arrays import Tensor
from zcast.models.keras.counter_random import CounterRandom


class Flipout(keras.layers.Layer):
    """A subclass supplies the kernel's spatial shape, `window`, and the linear map."""

    window: tuple[int, ...] = ()
    strides = 1

    def __init__(self, units: int, *, initial_scale: float, name: str) -> None:
        super().__init__(name=name)
        self.units = units
        self.initial_scale = initial_scale
        self.seed = keras.random.SeedGenerator()

    def apply_kernel(self, inputs: Tensor, kernel: Tensor) -> Tensor:
        raise NotImplementedError

    def compute_output_shape(self, input_shape: tuple[int, ...]) -> tuple[int, ...]:
        sides = [-(-side // self.strides) for side in input_shape[1:-1]]
        return (input_shape[0], *sides, self.units)

    def build(self, input_shape: tuple[int, ...]) -> None:
        shape = (*self.window, input_shape[-1], self.units)
        raw_scale = keras.initializers.Constant(float(np.log(np.expm1(self.initial_scale))))
        self.loc = self.add_weight(name="loc", shape=shape, initializer="glorot_uniform")
        self.raw_scale = self.add_weight(name="raw_scale", shape=shape, initializer=raw_scale)
        self.bias = self.add_weight(name="bias", shape=(self.units,), initializer="zeros")

    @property
    def scale(self) -> Tensor:
        return ops.softplus(self.raw_scale)

    def compute_kl_divergence(self) -> Tensor:
        """Return the posterior's divergence from the prior, in nats."""
        scale = self.scale
        return ops.sum((ops.square(scale) + ops.square(self.loc) - 1) / 2 - ops.log(scale))

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        outputs = self.apply_kernel(inputs, self.loc) + self.bias
        if not training:
            return outputs
        rng = CounterRandom(self.seed)
        noise = rng.standard_normal(tuple(self.loc.shape))
        perturbation = self.scale * ops.cast(noise, self.compute_dtype)
        input_signs = self._draw_signs(inputs, rng)
        output_signs = self._draw_signs(outputs, rng)
        return outputs + self.apply_kernel(inputs * input_signs, perturbation) * output_signs

    def _draw_signs(self, x: Tensor, rng: CounterRandom) -> Tensor:
        """Return -1 or 1 for each example and channel of `x`."""
        shape = (x.shape[0], *(1 for _ in self.window), x.shape[-1])
        return ops.cast(ops.where(rng.random(shape) < 0.5, -1.0, 1.0), self.compute_dtype)


class DenseFlipout(Flipout):
    """A fully connected layer."""

    def apply_kernel(self, inputs: Tensor, kernel: Tensor) -> Tensor:
        return ops.matmul(inputs, kernel)


class ConvFlipout(Flipout):
    """A convolution with a square kernel of side `size` and 'same' padding."""

    def __init__(
        self, units: int, size: int, *, strides: int, initial_scale: float, name: str
    ) -> None:
        super().__init__(units, initial_scale=initial_scale, name=name)
        self.window = (size, size)
        self.strides = strides

    def apply_kernel(self, inputs: Tensor, kernel: Tensor) -> Tensor:
        return ops.conv(inputs, kernel, self.strides, padding="same")


def list_flipout_layers(network: keras.Model) -> list[Flipout]:
    return [layer for layer in network.layers if isinstance(layer, Flipout)]
