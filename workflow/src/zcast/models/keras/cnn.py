"""The Bayesian inception network on stamps (Zhou et al. 2022, sect. 3.2.2 and Table 2)."""

from dataclasses import replace

import keras
import numpy as np
from keras import layers, ops

from zcast.core.types import Columns
from zcast.data.dataset import DatasetMetadata
from zcast.data.observations import Observations, Photometry, Stamps
from zcast.features.arrays import Namespace, RandomSource, Tensor
from zcast.features.augmentation import augment_stamps, tile_background
from zcast.features.matched_filter import measure_matched_photometry
from zcast.models.architecture import Batch, Preprocessing, require_value
from zcast.models.keras.flipout import ConvFlipout
from zcast.models.keras.variational import BlockBuilder, Branch, VariationalArchitecture

DENSE_UNIT_COUNT = 40
LAYER_PREFIX = "stamp_"
LAST_BLOCK = "stamp_last"


class CnnPreprocessing(Preprocessing):
    """Each band's sky noise per pixel, and the stamps' side in pixels."""

    background: list[float]
    stamp_size: int


class Pointwise(layers.Conv2D):
    """A 1 x 1 convolution as the equivalent matrix product, which trains faster on a CPU."""

    def call(self, x: Tensor) -> Tensor:
        if self.strides != (1, 1):
            x = ops.max_pool(x, 1, self.strides)  # faster than a strided slice
        flat = ops.matmul(ops.reshape(x, (-1, x.shape[-1])), self.kernel[0, 0]) + self.bias
        return ops.reshape(flat, (-1, *x.shape[1:3], self.filters))


def fit_stamp_preprocessing(stamps: Stamps, metadata: DatasetMetadata) -> CnnPreprocessing:
    background = require_value(metadata.background, "each band's sky noise")
    return CnnPreprocessing(background=list(background), stamp_size=stamps.size)


def encode_stamps(stamps: Stamps, preprocessing: CnnPreprocessing, xp: Namespace) -> Columns:
    """Express pixels in units of the sky noise, and divide each stamp by its root mean square.

    One factor for a whole stamp keeps the colours linear and bright galaxies in range, and the
    noise level still shows the brightness. The paper does not say how it scales pixels.
    """
    background = tile_background(preprocessing.background, preprocessing.stamp_size)
    pixels = xp.reshape(stamps.pixels, (-1, len(background))) / background
    pixels = xp.where(xp.isfinite(pixels), pixels, 0.0)
    rms = xp.sqrt(xp.mean(xp.square(pixels), axis=1, keepdims=True))
    return {"stamps": xp.reshape(pixels / xp.maximum(rms, 1.0), stamps.pixels.shape)}


def _add_inception_block(x: Tensor, builder: BlockBuilder, name: str) -> Tensor:
    """Append four branches that each halve the size, with 72 channels in total."""

    def add_pointwise(x: Tensor, channel_count: int, strides: int, suffix: str) -> Tensor:
        layer = Pointwise(channel_count, 1, strides=strides, name=f"{name}_{suffix}")
        return builder.add_activation(layer(x), layer.name)

    def add_spatial(x: Tensor, channel_count: int, size: int) -> Tensor:
        suffix = f"{size}x{size}"
        # Layers take their seeds in order of creation, so this order determines the weights.
        layer = ConvFlipout(
            channel_count,
            size,
            strides=2,
            initial_scale=builder.initial_scale,
            name=f"{name}_{suffix}",
        )
        bottleneck = add_pointwise(x, channel_count // 2, 1, f"{suffix}_in")
        return builder.add_activation(layer(bottleneck), layer.name)

    pooled = layers.MaxPooling2D(3, strides=2, padding="same")(x)
    branches = [
        add_pointwise(x, 16, 2, "1x1"),
        add_spatial(x, 32, 3),
        add_spatial(x, 16, 5),
        add_pointwise(pooled, 8, 1, "pool"),
    ]
    return layers.Concatenate()(branches)


def build_stamp_branch(preprocessing: CnnPreprocessing, builder: BlockBuilder) -> Branch:
    size = preprocessing.stamp_size
    stamps = keras.Input((size, size, len(preprocessing.background)), name="stamps")
    x = ConvFlipout(32, 3, strides=2, initial_scale=builder.initial_scale, name="stamp_0")(stamps)
    x = layers.LeakyReLU()(x)
    for name in ("stamp_1", "stamp_2", "stamp_3"):
        x = _add_inception_block(x, builder, name)
    x = layers.GlobalAveragePooling2D()(x)
    return {"stamps": stamps}, builder.add_dense_block(x, DENSE_UNIT_COUNT, LAST_BLOCK)


class Cnn(VariationalArchitecture[CnnPreprocessing, Stamps]):
    preprocessing_type = CnnPreprocessing
    is_convolutional = True

    @classmethod
    def extract_features(cls, observations: Observations) -> Stamps:
        return require_value(observations.stamps, "stamps").load_pixels()

    @classmethod
    def measure_photometry(cls, features: Stamps) -> Photometry:
        matched = measure_matched_photometry(features.pixels)
        return Photometry(matched.flux, matched.flux_err, features.bands, features.unit)

    @classmethod
    def fit_preprocessing(
        cls, training: Batch[Stamps], metadata: DatasetMetadata
    ) -> CnnPreprocessing:
        return fit_stamp_preprocessing(training.features, metadata)

    def augment_batch(
        self, batch: Batch[Stamps], rng: RandomSource, xp: Namespace = np
    ) -> Batch[Stamps]:
        stamps = batch.features
        pixels = augment_stamps(
            stamps.pixels,
            self.preprocessing.background,
            rng,
            xp,
            pixel_noise=self.recipe.pixel_noise,
        )
        return replace(batch, features=replace(stamps, pixels=pixels))

    def encode_inputs(self, features: Stamps, xp: Namespace = np) -> Columns:
        return encode_stamps(features, self.preprocessing, xp)

    def build_hidden_layers(self, builder: BlockBuilder) -> Branch:
        return build_stamp_branch(self.preprocessing, builder)
