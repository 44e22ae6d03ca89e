"""Convolutions of light-curve feature maps, shape (object_count, band, time, channel).

A long kernel on few channels spends its time copying patches, not multiplying. So consecutive time
steps are folded into the channels, which turns it into a short, block-Toeplitz kernel on many
channels with the same result.
"""

import math
from collections.abc import Mapping

import keras
import numpy as np
from keras import ops

from zcast.core.types import Array
from zcast.features.arrays import Tensor
from zcast.models.keras.fused_layers import LayerGroup, Shape

MAX_FOLD = 25
# What copying a patch costs a CPU, in multiplications: per value, and per kernel element.
COPY_COST_PER_VALUE = 12
COPY_COST_PER_TAP = 430


class TemporalKernel(keras.Layer):
    """The weights of a convolution in time, with 'same' padding, for `TemporalConvolutions`."""

    def __init__(self, size: int, channel_count: int, name: str) -> None:
        super().__init__(name=name)
        self.size = size
        self.channel_count = channel_count

    def build(self, input_shape: Shape) -> None:
        shape = (self.size, 1, input_shape[-1], self.channel_count)
        self.kernel = self.add_weight(shape, "glorot_uniform", name="kernel")
        self.bias = self.add_weight((self.channel_count,), "zeros", name="bias")

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape[:-1], self.channel_count)


class TemporalConvolutions(LayerGroup):
    """Parallel convolutions in time as one, with their outputs joined along the channels.

    `kernel_sizes` are odd, and by layer name. Each kernel has `channel_count` outputs.
    """

    def __init__(self, kernel_sizes: Mapping[str, int], channel_count: int) -> None:
        kernels = [TemporalKernel(size, channel_count, name) for name, size in kernel_sizes.items()]
        super().__init__(kernels, f"{kernels[0].name}_group")
        self.max_size = max(kernel_sizes.values())
        self.output_count = channel_count * len(kernels)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape[:-1], self.output_count)

    def call(self, x: Tensor) -> Tensor:
        _, band_count, time_count, input_count = x.shape
        fold = choose_fold(time_count, self.max_size, input_count, self.output_count)
        if padding := -time_count % fold:
            x = ops.pad(x, ((0, 0), (0, 0), (0, padding), (0, 0)))
        folded = ops.reshape(x, (-1, band_count, x.shape[2] // fold, fold * input_count))
        bias = ops.concatenate([member.bias for member in self.members] * fold)
        outputs = ops.conv(folded, self._fold_kernels(fold), padding="same") + bias
        outputs = ops.reshape(outputs, (-1, *x.shape[1:3], self.output_count))
        # The gradient of a split is faster than that of a slice.
        return ops.split(outputs, [time_count], axis=2)[0] if padding else outputs

    def _fold_kernels(self, fold: int) -> Tensor:
        """Return the joint kernel, shape (1, tap_count, fold * inputs, fold * outputs)."""
        kernels = []
        for member in self.members:
            margin = (self.max_size - member.size) // 2
            kernels.append(ops.pad(member.kernel, ((margin, margin), (0, 0), (0, 0), (0, 0))))
        kernel = ops.reshape(ops.concatenate(kernels, -1), (self.max_size, -1))
        selection = ops.cast(_make_toeplitz_selection(self.max_size, fold), kernel.dtype)
        tap_count = _count_taps(self.max_size, fold)
        blocks = ops.matmul(selection, kernel)
        blocks = ops.reshape(blocks, (tap_count * fold, fold, -1, self.output_count))
        blocks = ops.transpose(blocks, (0, 2, 1, 3))
        return ops.reshape(blocks, (1, tap_count, -1, fold * self.output_count))


def choose_fold(time_count: int, size: int, input_count: int, output_count: int) -> int:
    """Return the number of time steps to fold into the channels for the least estimated cost."""

    def estimate_cost(fold: int) -> int:
        cost_per_value = fold * output_count + COPY_COST_PER_VALUE
        cost_per_tap = fold * input_count * cost_per_value + COPY_COST_PER_TAP
        cost = math.ceil(time_count / fold) * _count_taps(size, fold) * cost_per_tap
        is_padded = time_count % fold > 0
        return cost + is_padded * COPY_COST_PER_VALUE * time_count * (input_count + output_count)

    return min(range(1, MAX_FOLD + 1), key=estimate_cost)


def _count_taps(size: int, fold: int) -> int:
    return 2 * math.ceil(size // 2 / fold) + 1


def _make_toeplitz_selection(size: int, fold: int) -> Array:
    """Return the 0/1 matrix that selects a kernel element for each (input time, output time)."""
    tap_count = _count_taps(size, fold)
    input_time = np.arange(tap_count * fold) - tap_count // 2 * fold
    element = input_time[:, None] - np.arange(fold) + size // 2
    return (element.reshape(-1, 1) == np.arange(size)).astype(np.float32)


class BandMixing(keras.Layer):
    """A convolution across all the bands at each time, which leaves one band."""

    def __init__(self, channel_count: int, name: str) -> None:
        super().__init__(name=name)
        self.channel_count = channel_count

    def build(self, input_shape: Shape) -> None:
        shape = (1, input_shape[1], input_shape[-1], self.channel_count)
        self.kernel = self.add_weight(shape, "glorot_uniform", name="kernel")
        self.bias = self.add_weight((self.channel_count,), "zeros", name="bias")

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (input_shape[0], 1, input_shape[2], self.channel_count)

    def call(self, x: Tensor) -> Tensor:
        kernel = ops.reshape(self.kernel, (-1, self.channel_count))
        by_time = ops.reshape(ops.transpose(x, (0, 2, 1, 3)), (-1, kernel.shape[0]))
        outputs = ops.matmul(by_time, kernel) + self.bias
        return ops.reshape(outputs, (-1, 1, x.shape[2], self.channel_count))
