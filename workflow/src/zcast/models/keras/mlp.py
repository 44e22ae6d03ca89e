"""The Bayesian multilayer perceptron on fluxes (Zhou et al. 2022, sect. 3.2.1 and Table 1)."""

from collections.abc import Sequence
from dataclasses import replace

import keras
import numpy as np

from zcast.core.types import Columns
from zcast.data.dataset import DatasetMetadata
from zcast.data.observations import Observations, Photometry
from zcast.features.arrays import Namespace, RandomSource, Tensor
from zcast.features.augmentation import add_flux_noise
from zcast.models.architecture import Batch, Preprocessing, require_value
from zcast.models.keras.variational import BlockBuilder, Branch, VariationalArchitecture

UNIT_COUNT = 40
LAYER_PREFIX = "flux_"
LAST_BLOCK = "flux_last"
EPSILON = 1e-4  # keeps logarithms and ratios finite


class MlpPreprocessing(Preprocessing):
    """Each band's 5-sigma limit, and the statistics of `compute_mlp_features`."""

    flux_limit: list[float]
    feature_mean: list[float]
    feature_std: list[float]


def compute_signed_log(values: Tensor, xp: Namespace = np) -> Tensor:
    """Return the paper's equation 6, kept finite at zero and infinity."""
    signed_log = xp.sign(values) * xp.log10(xp.clip(xp.abs(values), EPSILON, 1 / EPSILON))
    return xp.where(xp.isnan(values), np.nan, signed_log)  # not every backend propagates NaN


def compute_mlp_features(
    photometry: Photometry, flux_limit: Sequence[float], xp: Namespace = np
) -> Tensor:
    """Return the signed logs of flux / limit, of adjacent bands' ratios and of error / flux."""
    flux = xp.where(xp.equal(photometry.flux, 0), EPSILON * photometry.flux_err, photometry.flux)
    ratios = flux[:, :-1] / flux[:, 1:]
    table = xp.hstack([flux / xp.array(flux_limit), ratios, photometry.flux_err / flux])
    return compute_signed_log(table, xp)


def fit_flux_preprocessing(photometry: Photometry, metadata: DatasetMetadata) -> MlpPreprocessing:
    flux_limit = list(require_value(metadata.flux_limit, "each band's flux limit"))
    features = compute_mlp_features(photometry, flux_limit)
    return MlpPreprocessing(
        flux_limit=flux_limit,
        feature_mean=np.nanmean(features, axis=0).tolist(),
        feature_std=np.nanstd(features, axis=0).clip(EPSILON).tolist(),
    )


def encode_fluxes(
    photometry: Photometry, preprocessing: MlpPreprocessing, xp: Namespace
) -> Columns:
    """Standardise the features. Those of a missing band take their training means."""
    features = compute_mlp_features(photometry, preprocessing.flux_limit, xp)
    standardized = (features - xp.array(preprocessing.feature_mean)) / xp.array(
        preprocessing.feature_std
    )
    return {
        "fluxes": xp.array(xp.where(xp.isnan(standardized), 0.0, standardized), dtype="float32")
    }


def build_flux_branch(preprocessing: MlpPreprocessing, builder: BlockBuilder) -> Branch:
    fluxes = keras.Input((len(preprocessing.feature_mean),), name="fluxes")
    x = keras.layers.ReLU()(builder.add_dense(fluxes, UNIT_COUNT, "flux_1"))
    for name in ("flux_2", "flux_3", "flux_4", "flux_5", LAST_BLOCK):
        x = builder.add_dense_block(x, UNIT_COUNT, name)
    return {"fluxes": fluxes}, x


class Mlp(VariationalArchitecture[MlpPreprocessing, Photometry]):
    preprocessing_type = MlpPreprocessing

    @classmethod
    def extract_features(cls, observations: Observations) -> Photometry:
        return require_value(observations.photometry, "photometry")

    @classmethod
    def measure_photometry(cls, features: Photometry) -> Photometry:
        return features

    @classmethod
    def fit_preprocessing(
        cls, training: Batch[Photometry], metadata: DatasetMetadata
    ) -> MlpPreprocessing:
        return fit_flux_preprocessing(training.features, metadata)

    def augment_batch(
        self, batch: Batch[Photometry], rng: RandomSource, xp: Namespace = np
    ) -> Batch[Photometry]:
        photometry = add_flux_noise(batch.features, rng, flux_noise=self.recipe.flux_noise)
        return replace(batch, features=photometry)

    def encode_inputs(self, features: Photometry, xp: Namespace = np) -> Columns:
        return encode_fluxes(features, self.preprocessing, xp)

    def build_hidden_layers(self, builder: BlockBuilder) -> Branch:
        return build_flux_branch(self.preprocessing, builder)
