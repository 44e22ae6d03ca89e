"""The network for stamps: the ensemble, on matched-filter colours, colour gradients and shape."""

from dataclasses import dataclass, replace

import numpy as np

from zcast.core.records import Records
from zcast.core.types import Array
from zcast.data.dataset import DatasetMetadata
from zcast.data.observations import Observations, Photometry
from zcast.features.arrays import Namespace, RandomSource, Tensor
from zcast.features.colours import ColourScaling, append_catalog_bands
from zcast.features.flux_features import compute_flux_features
from zcast.features.matched_filter import measure_matched_photometry
from zcast.models.architecture import Batch, require_value
from zcast.models.ensembles.base import EnsembleArchitecture, EnsemblePreprocessing

MIN_GRADIENT_SNR = 10  # below this, a band's gradient is mostly noise and is damped


@dataclass(frozen=True, eq=False)
class StampFeatures(Records):
    """`morphology` has each band's relative gradient, and then `MatchedPhotometry.morphology`."""

    photometry: Photometry
    morphology: Array
    stamp_size: int


class StampNet(EnsembleArchitecture[StampFeatures]):
    @classmethod
    def extract_features(cls, observations: Observations) -> StampFeatures:
        blocks = observations.iter_loaded_blocks()
        return StampFeatures.concatenate_rows([cls._measure_block(block) for block in blocks])

    @staticmethod
    def _measure_block(observations: Observations) -> StampFeatures:
        stamps = require_value(observations.stamps, "stamps")
        matched = measure_matched_photometry(stamps.pixels)
        damped_square = matched.flux**2 + (MIN_GRADIENT_SNR * matched.flux_err) ** 2
        relative_gradient = matched.gradient * matched.flux / damped_square
        photometry = Photometry(matched.flux, matched.flux_err, stamps.bands, stamps.unit)
        return StampFeatures(
            photometry=append_catalog_bands(photometry, observations.photometry),
            morphology=np.hstack([relative_gradient, matched.morphology]),
            stamp_size=stamps.size,
        )

    @classmethod
    def measure_photometry(cls, features: StampFeatures) -> Photometry:
        return features.photometry

    @classmethod
    def tabulate_features(
        cls, features: StampFeatures, scaling: ColourScaling, xp: Namespace
    ) -> Tensor:
        flux_features = compute_flux_features(features.photometry, scaling, xp)
        return xp.hstack([flux_features, features.morphology])

    @classmethod
    def fit_preprocessing(
        cls, training: Batch[StampFeatures], metadata: DatasetMetadata
    ) -> EnsemblePreprocessing:
        preprocessing = super().fit_preprocessing(training, metadata)
        return preprocessing.model_copy(update={"stamp_size": training.features.stamp_size})

    def augment_batch(
        self, batch: Batch[StampFeatures], rng: RandomSource, xp: Namespace = np
    ) -> Batch[StampFeatures]:
        morphology = batch.features.morphology
        morphology_std = xp.array(self.preprocessing.feature_std[-morphology.shape[1] :])
        noise = morphology_std * rng.standard_normal(tuple(morphology.shape))
        photometry, labels = self.apply_mixup(batch.features.photometry, batch.labels, rng, xp)
        features = replace(
            batch.features,
            photometry=self.augment_photometry(photometry, rng, xp),
            morphology=morphology + self.recipe.feature_noise * noise,
        )
        return Batch(features, labels, batch.sample_weight)
