"""The network for light curves: the ensemble, on mean colours and on how each band varies."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from zcast.core.records import Records
from zcast.core.types import Array
from zcast.data.observations import LightCurvePoints, Observations, Photometry
from zcast.features.arrays import Namespace, RandomSource, Tensor, draw_indices, select_per_row
from zcast.features.augmentation import sample_within_label_scatter
from zcast.features.colours import ColourScaling, append_catalog_bands, compute_asinh_magnitudes
from zcast.features.flux_features import compute_flux_features
from zcast.features.variability import (
    VariabilityFeatures,
    compute_variability_features,
    subsample_visits,
)
from zcast.models.architecture import Batch, require_value
from zcast.models.ensembles.base import EnsembleArchitecture

VARIANT_COUNT = 16  # of each training curve: itself, and copies with visits dropped
BLOCK_SIZE = 64  # curves
COLOUR_NOISE_FRACTION = 0.5  # of the recipe's `diversity`


@dataclass(frozen=True, eq=False)
class EpochFeatures(Records):
    """Mean fluxes and `VariabilityFeatures.variability`.

    Only training objects have `variants`: float32 arrays of shape (object_count, `VARIANT_COUNT`,
    column_count), whose fluxes include a table's bands.
    """

    photometry: Photometry
    variability: Array
    variants: VariabilityFeatures | None = None


def _summarise_points(points: LightCurvePoints, block: Observations) -> EpochFeatures:
    """Return the features of `points`, which are all or some of the points of `block`."""
    bands = require_value(block.light_curves, "light curves").bands
    summary = compute_variability_features(points, block.row_count, len(bands))
    photometry = Photometry(summary.flux, summary.flux_err, bands)
    return EpochFeatures(append_catalog_bands(photometry, block.photometry), summary.variability)


def _flatten_points(block: Observations) -> LightCurvePoints:
    return require_value(block.light_curves, "light curves").flatten_points()


def _stack_variants(arrays: list[Array]) -> Array:
    return np.stack(arrays, axis=1, dtype=np.float32)


class EpochNet(EnsembleArchitecture[EpochFeatures]):
    @classmethod
    def extract_features(cls, observations: Observations) -> EpochFeatures:
        blocks = observations.iter_blocks(BLOCK_SIZE)
        return EpochFeatures.concatenate_rows(
            [_summarise_points(_flatten_points(block), block) for block in blocks]
        )

    @classmethod
    def extract_training_features(cls, observations: Observations, rng: Generator) -> EpochFeatures:
        parts = []
        for block in observations.iter_blocks(BLOCK_SIZE):
            points = _flatten_points(block)
            subsamples = [subsample_visits(points, rng) for _ in range(VARIANT_COUNT - 1)]
            summaries = [_summarise_points(variant, block) for variant in (points, *subsamples)]
            variants = VariabilityFeatures(
                flux=_stack_variants([summary.photometry.flux for summary in summaries]),
                flux_err=_stack_variants([summary.photometry.flux_err for summary in summaries]),
                variability=_stack_variants([summary.variability for summary in summaries]),
            )
            parts.append(replace(summaries[0], variants=variants))
        return EpochFeatures.concatenate_rows(parts)

    @classmethod
    def measure_photometry(cls, features: EpochFeatures) -> Photometry:
        return features.photometry

    @classmethod
    def tabulate_features(
        cls, features: EpochFeatures, scaling: ColourScaling, xp: Namespace
    ) -> Tensor:
        flux_features = compute_flux_features(features.photometry, scaling, xp)
        return xp.hstack([flux_features, features.variability])

    def augment_batch(
        self, batch: Batch[EpochFeatures], rng: RandomSource, xp: Namespace = np
    ) -> Batch[EpochFeatures]:
        variants = require_value(batch.features.variants, "subsampled light curves")
        index = draw_indices(VARIANT_COUNT, (batch.labels.shape[0], 1), rng, xp)
        flux, flux_err, variability = (
            select_per_row(values, index, xp)[:, 0]
            for values in (variants.flux, variants.flux_err, variants.variability)
        )

        noise = self.recipe.feature_noise
        _, colour = compute_asinh_magnitudes(flux, self.preprocessing, xp)
        colour_scatter = sample_within_label_scatter(colour, batch.labels, rng, xp)
        flux = flux * xp.exp(COLOUR_NOISE_FRACTION * noise * colour_scatter)
        variability_scatter = sample_within_label_scatter(variability, batch.labels, rng, xp)

        photometry = Photometry(flux, flux_err, batch.features.photometry.bands)
        features = EpochFeatures(
            self.augment_photometry(photometry, rng, xp), variability + noise * variability_scatter
        )
        return replace(batch, features=features)
