"""The CNN on light-curve images (Pasquet-Itam & Pasquet 2018, sect. 4 and Table A1).

Feature maps have shape (object_count, band, time, channel). The band-mixed branch is carried as one
more band, so a convolution in time shares its weights between the two branches. Layers are named as
in Table A1; docs/quasars.md gives the reading of its concatenations that is used here.
"""

from dataclasses import dataclass, replace
from typing import Annotated

import keras
import numpy as np
from keras import layers, ops
from pydantic import Field

from zcast.config.recipes import LightCurveCnnRecipe
from zcast.core.errors import InputError
from zcast.core.records import Records
from zcast.core.types import Array, Columns
from zcast.data.dataset import DatasetMetadata
from zcast.data.observations import LightCurves, Observations, Photometry
from zcast.features.arrays import Namespace, RandomSource, Tensor
from zcast.features.light_curve_images import ROW_COUNT, make_light_curve_images, shift_images
from zcast.features.variability import (
    VariabilityFeatures,
    compute_mean_magnitudes,
    compute_variability_features,
)
from zcast.models.architecture import Batch, Loss, Preprocessing, require_value
from zcast.models.keras.fused_layers import NormalizedActivation
from zcast.models.keras.posterior import KerasArchitecture
from zcast.models.keras.temporal_layers import BandMixing, TemporalConvolutions
from zcast.models.keras.weights import HEAD_NAME

BIN_WIDTH = 0.04  # in redshift
COLOUR_SCALE = 0.2  # mag
BRIGHTNESS_SCALE = 2.0  # mag
MIN_LABEL_BLUR = 1e-4  # narrow enough to put a label wholly in its own bin or class
BLOCK_SIZE = 256  # curves
LONG_KERNELS = (11, 21, 41)
SHORT_KERNELS = (5, 11, 21)


class LciPreprocessing(Preprocessing):
    """`output_count` counts the classes, or the redshift bins of `bin_width` from z = 0."""

    median_magnitudes: Annotated[list[float], Field(alias="typical")]
    first_mjd: Annotated[float, Field(alias="start")]
    output_count: Annotated[int, Field(alias="outputs")]
    bin_width: float | None = None


@dataclass(frozen=True, eq=False)
class CurveFeatures(Records):
    """Light curves, or the `images` that `densify_features` has drawn in their place."""

    curves: LightCurves | None = None
    images: Array | None = None

    def get_curves(self) -> LightCurves:
        return require_value(self.curves, "light curves")


class LciCnn(KerasArchitecture[LightCurveCnnRecipe, LciPreprocessing, CurveFeatures]):
    preprocessing_type = LciPreprocessing
    is_convolutional = True

    @classmethod
    def extract_features(cls, observations: Observations) -> CurveFeatures:
        return CurveFeatures(require_value(observations.light_curves, "light curves"))

    @classmethod
    def measure_photometry(cls, features: CurveFeatures) -> Photometry:
        bands = features.get_curves().bands
        summary = VariabilityFeatures.concatenate_rows(
            [
                compute_variability_features(block.flatten_points(), block.row_count, len(bands))
                for block in features.get_curves().iter_blocks(BLOCK_SIZE)
            ]
        )
        return Photometry(summary.flux, summary.flux_err, bands)

    @classmethod
    def fit_preprocessing(
        cls, training: Batch[CurveFeatures], metadata: DatasetMetadata
    ) -> LciPreprocessing:
        curves = training.features.get_curves()
        magnitudes = compute_mean_magnitudes(curves)
        if not (is_measured := np.isfinite(magnitudes).any(axis=0)).all():
            band = curves.bands[is_measured.argmin()]
            raise InputError(f"band {band} has no points in any training object; leave it out")
        if metadata.target == "class":
            output_count = len(require_value(metadata.classes, "class names"))
        else:
            highest_redshift = require_value(metadata.highest_redshift, "the highest redshift")
            output_count = int(highest_redshift / BIN_WIDTH) + 1
        return LciPreprocessing(
            median_magnitudes=np.nanmedian(magnitudes, axis=0).tolist(),
            first_mjd=require_value(metadata.first_mjd, "the first MJD"),
            output_count=output_count,
            bin_width=None if metadata.target == "class" else BIN_WIDTH,
        )

    def densify_features(self, features: CurveFeatures) -> CurveFeatures:
        if features.curves is None:
            return features
        blocks = features.curves.iter_blocks(BLOCK_SIZE)
        return CurveFeatures(images=np.concatenate([self._draw_images(block) for block in blocks]))

    def augment_batch(
        self, batch: Batch[CurveFeatures], rng: RandomSource, xp: Namespace = np
    ) -> Batch[CurveFeatures]:
        images = self.densify_features(batch.features).images
        return replace(batch, features=CurveFeatures(images=shift_images(images, rng, xp)))

    def encode_inputs(self, features: CurveFeatures, xp: Namespace = np) -> Columns:
        return {"image": require_value(self.densify_features(features).images, "images")}

    def _draw_images(self, curves: LightCurves) -> Array:
        """Draw magnitudes relative to the median object's, with the overall brightness damped.

        Colours carry most of the signal, and would be small differences between large numbers.
        """
        median_magnitudes = np.array(self.preprocessing.median_magnitudes)
        points = curves.flatten_points()
        band_offsets = compute_mean_magnitudes(curves) - median_magnitudes
        object_brightness = np.ma.median(np.ma.masked_invalid(band_offsets), axis=1).data
        brightness = object_brightness[points.object_index]
        colour = points.mag - median_magnitudes[points.band] - brightness
        return make_light_curve_images(
            points,
            np.arcsinh(colour / COLOUR_SCALE) + brightness / BRIGHTNESS_SCALE,
            object_count=curves.row_count,
            band_count=len(median_magnitudes),
            first_mjd=self.preprocessing.first_mjd,
        )

    def build_loss(self) -> Loss:
        """Return the cross-entropy. `label_blur` spreads a redshift over its neighbouring bins."""
        bin_width = self.preprocessing.bin_width
        output_count = self.preprocessing.output_count
        blur = max(self.recipe.label_blur if bin_width else 0.0, MIN_LABEL_BLUR)

        def compute_cross_entropy(labels: Tensor, probability: Tensor) -> Tensor:
            index = ops.arange(output_count, dtype="float32")
            centres = (index + 0.5) * bin_width if bin_width else index
            distance = centres - ops.reshape(labels, (-1, 1))
            expected = ops.softmax(-ops.square(distance / blur) / 2)
            return -ops.sum(expected * ops.log(probability + 1e-12), axis=1)

        return compute_cross_entropy

    def build_network(self) -> keras.Model:
        band_count = len(self.preprocessing.median_magnitudes)
        image = keras.Input((ROW_COUNT, band_count), name="image")
        x = self._add_convolutions(image)
        for name in ("FC1", "FC2"):
            x = _add_activation(layers.Dense(self._scale_width(1024), name=name)(x), name)
            x = layers.Dropout(self.recipe.dropout)(x)
        head = layers.Dense(self.preprocessing.output_count, activation="softmax", name=HEAD_NAME)
        return keras.Model({"image": image}, head(x))

    def _add_convolutions(self, image: Tensor) -> Tensor:
        """Append Table A1 up to its dense layers. The image enters at five time resolutions."""
        convolve = self._add_temporal_convolutions
        fine = convolve(pool_nonzero_pixels(image, 5, 2), 1, LONG_KERNELS, 16)
        coarse = convolve(pool_nonzero_pixels(image, 11, 2), 4, LONG_KERNELS, 16)
        x = _append_mixed_band(_join_channels(fine, coarse), 1)
        x = _halve_time(convolve(x, 7, (11, 21), 24))

        side = convolve(pool_nonzero_pixels(image, 21, 4), 9, SHORT_KERNELS, 16)
        side = convolve(side, 12, (11, 21), 24)
        x = _join_channels(x, _append_mixed_band(side, 2))
        x = _halve_time(convolve(x, 14, (11,), 96), padding="valid")
        x = _halve_time(convolve(x, 15, (11,), 48))

        side = convolve(pool_nonzero_pixels(image, 41, 16), 16, SHORT_KERNELS, 16)
        side = convolve(side, 19, (11,), 48)
        x = _join_channels(x, _append_mixed_band(side, 3))
        x = _halve_time(convolve(x, 20, (11,), 128))

        side = convolve(pool_nonzero_pixels(image, 61, 32), 21, SHORT_KERNELS, 16)
        side = convolve(side, 24, (11,), 64)
        mixed, by_band = ops.split(x, [1], axis=1)
        by_band = convolve(_join_channels(by_band, side), 25, (11, 21), 64)
        x = _join_channels(mixed, _mix_bands(by_band, 4, self._scale_width(64)))
        return layers.Flatten()(convolve(x, 27, (5, 11, 21, 41), 48))

    def _add_temporal_convolutions(
        self, x: Tensor, first_number: int, kernel_sizes: tuple[int, ...], channel_count: int
    ) -> Tensor:
        """Append the layer TC<first_number> and its successors in parallel, one per kernel size."""
        sizes = {f"TC{number}": size for number, size in enumerate(kernel_sizes, first_number)}
        convolutions = TemporalConvolutions(sizes, self._scale_width(channel_count))
        is_first_layer = x.shape[-1] == 1
        return _add_activation(convolutions(x), f"TC{first_number}", tanh=is_first_layer)

    def _scale_width(self, full_width: int) -> int:
        return max(round(full_width * self.recipe.width), 1)


def pool_nonzero_pixels(image: Tensor, size: int, stride: int) -> Tensor:
    """Average-pool in time, ignoring empty pixels, and return feature maps with one channel."""
    is_filled = ops.cast(ops.not_equal(image, 0), "float32")
    pooled = ops.average_pool(ops.concatenate([image, is_filled], -1), size, stride, padding="same")
    total, filled_fraction = ops.split(ops.transpose(pooled, (0, 2, 1)), 2, axis=1)
    mean = (total / ops.maximum(filled_fraction, 1e-6))[:, :, : ROW_COUNT // stride]
    return ops.expand_dims(mean, -1)


def _add_activation(x: Tensor, name: str, *, tanh: bool = False) -> Tensor:
    if tanh:
        return NormalizedActivation(name, layers.Activation("tanh", name=f"{name}_tanh"))(x)
    shared_axes = list(range(1, len(x.shape) - 1)) or None
    prelu = layers.PReLU(shared_axes=shared_axes, name=f"{name}_prelu")
    return NormalizedActivation(name, prelu)(x)


def _mix_bands(x: Tensor, number: int, channel_count: int) -> Tensor:
    """Append the layer MC<number>, which reduces all the bands to one."""
    layer = BandMixing(channel_count, name=f"MC{number}")
    return _add_activation(layer(x), layer.name)


def _append_mixed_band(x: Tensor, number: int) -> Tensor:
    """Return `x` with the output of MC<number> as a further band, at index 0."""
    return ops.concatenate([_mix_bands(x, number, x.shape[-1]), x], 1)


def _halve_time(x: Tensor, padding: str = "same") -> Tensor:
    return layers.MaxPooling2D((1, 3), (1, 2), padding=padding)(x)


def _join_channels(*feature_maps: Tensor) -> Tensor:
    return ops.concatenate(feature_maps, -1)
