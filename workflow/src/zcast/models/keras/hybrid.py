"""The MLP and the CNN joined at their last hidden layers (Zhou et al. 2022, sect. 3.2.3)."""

from dataclasses import dataclass, replace

import keras
import numpy as np

from zcast.core.records import Records
from zcast.core.types import Columns
from zcast.data.dataset import DatasetMetadata
from zcast.data.observations import Observations, Photometry, Stamps
from zcast.features.arrays import Namespace, RandomSource
from zcast.features.augmentation import add_flux_noise, augment_stamps
from zcast.models.architecture import Batch, require_value
from zcast.models.keras.cnn import (
    CnnPreprocessing,
    build_stamp_branch,
    encode_stamps,
    fit_stamp_preprocessing,
)
from zcast.models.keras.mlp import (
    MlpPreprocessing,
    build_flux_branch,
    encode_fluxes,
    fit_flux_preprocessing,
)
from zcast.models.keras.variational import BlockBuilder, Branch, VariationalArchitecture

JOINT_BLOCK_COUNT = 6
JOINT_UNIT_COUNT = 80


class HybridPreprocessing(CnnPreprocessing, MlpPreprocessing):
    """That of both branches."""


@dataclass(frozen=True, eq=False)
class HybridFeatures(Records):
    photometry: Photometry
    stamps: Stamps


class Hybrid(VariationalArchitecture[HybridPreprocessing, HybridFeatures]):
    preprocessing_type = HybridPreprocessing
    is_convolutional = True

    @classmethod
    def extract_features(cls, observations: Observations) -> HybridFeatures:
        return HybridFeatures(
            require_value(observations.photometry, "photometry"),
            require_value(observations.stamps, "stamps").load_pixels(),
        )

    @classmethod
    def measure_photometry(cls, features: HybridFeatures) -> Photometry:
        return features.photometry

    @classmethod
    def fit_preprocessing(
        cls, training: Batch[HybridFeatures], metadata: DatasetMetadata
    ) -> HybridPreprocessing:
        return HybridPreprocessing(
            **dict(fit_flux_preprocessing(training.features.photometry, metadata)),
            **dict(fit_stamp_preprocessing(training.features.stamps, metadata)),
        )

    def augment_batch(
        self, batch: Batch[HybridFeatures], rng: RandomSource, xp: Namespace = np
    ) -> Batch[HybridFeatures]:
        recipe = self.recipe
        stamps = batch.features.stamps
        photometry = add_flux_noise(batch.features.photometry, rng, flux_noise=recipe.flux_noise)
        pixels = augment_stamps(
            stamps.pixels, self.preprocessing.background, rng, xp, pixel_noise=recipe.pixel_noise
        )
        return replace(batch, features=HybridFeatures(photometry, replace(stamps, pixels=pixels)))

    def encode_inputs(self, features: HybridFeatures, xp: Namespace = np) -> Columns:
        fluxes = encode_fluxes(features.photometry, self.preprocessing, xp)
        return fluxes | encode_stamps(features.stamps, self.preprocessing, xp)

    def build_hidden_layers(self, builder: BlockBuilder) -> Branch:
        flux_inputs, flux_hidden = build_flux_branch(self.preprocessing, builder)
        stamp_inputs, stamp_hidden = build_stamp_branch(self.preprocessing, builder)
        x = keras.layers.Concatenate()([flux_hidden, stamp_hidden])
        for depth in range(1, JOINT_BLOCK_COUNT + 1):
            x = builder.add_dense_block(x, JOINT_UNIT_COUNT, f"joint_{depth}")
        return flux_inputs | stamp_inputs, x
