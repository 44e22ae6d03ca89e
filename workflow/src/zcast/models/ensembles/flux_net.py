"""The network for catalogues: the ensemble, on colours, brightness and errors."""

import numpy as np

from zcast.data.observations import Observations, Photometry
from zcast.features.arrays import Namespace, RandomSource, Tensor
from zcast.features.colours import ColourScaling
from zcast.features.flux_features import compute_flux_features
from zcast.models.architecture import Batch, require_value
from zcast.models.ensembles.base import EnsembleArchitecture


class FluxNet(EnsembleArchitecture[Photometry]):
    @classmethod
    def extract_features(cls, observations: Observations) -> Photometry:
        return require_value(observations.photometry, "photometry")

    @classmethod
    def measure_photometry(cls, features: Photometry) -> Photometry:
        return features

    @classmethod
    def tabulate_features(
        cls, features: Photometry, scaling: ColourScaling, xp: Namespace
    ) -> Tensor:
        return compute_flux_features(features, scaling, xp)

    def augment_batch(
        self, batch: Batch[Photometry], rng: RandomSource, xp: Namespace = np
    ) -> Batch[Photometry]:
        photometry, labels = self.apply_mixup(batch.features, batch.labels, rng, xp)
        return Batch(self.augment_photometry(photometry, rng, xp), labels, batch.sample_weight)
