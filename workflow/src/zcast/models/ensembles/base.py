"""The base class of the ensemble networks: standardised features into a `PerceptronEnsemble`."""

from abc import abstractmethod
from typing import Annotated

import numpy as np
from pydantic import Field

from zcast.config.recipes import EnsembleRecipe
from zcast.core.records import Records
from zcast.core.types import Columns
from zcast.data.dataset import DatasetMetadata
from zcast.data.observations import Photometry
from zcast.features.arrays import Namespace, RandomSource, Tensor
from zcast.features.augmentation import apply_mixup, augment_photometry
from zcast.features.colours import ColourScaling, fit_colour_scaling
from zcast.models.architecture import (
    Architecture,
    Batch,
    Loss,
    Network,
    Predictor,
    Preprocessing,
    Weights,
    require_value,
    validate_weight_shapes,
)
from zcast.models.perceptrons import PerceptronEnsemble, RedshiftScaling

LINEAR_RANGE_SIGMAS = 5.0  # beyond this, an encoded feature grows only logarithmically
MIN_FEATURE_STD = 0.05
REDSHIFT_STD_OFFSET = 0.01  # keeps the scale of ln(1 + z) positive


class EnsemblePreprocessing(Preprocessing, ColourScaling):
    """The features' statistics, with either `class_count` or the statistics of ln(1 + z)."""

    feature_mean: list[float]
    feature_std: list[float]
    class_count: Annotated[int | None, Field(alias="classes")] = None
    log1p_redshift_mean: Annotated[float | None, Field(alias="centre")] = None
    log1p_redshift_std: Annotated[float | None, Field(alias="spread")] = None
    stamp_size: int | None = None  # pixels, if the features were measured on stamps


class EnsembleArchitecture[FeaturesT: Records](
    Architecture[EnsembleRecipe, EnsemblePreprocessing, FeaturesT]
):
    """A subclass extracts, tabulates and augments its features, and inherits the rest."""

    preprocessing_type = EnsemblePreprocessing

    @classmethod
    @abstractmethod
    def tabulate_features(
        cls, features: FeaturesT, scaling: ColourScaling, xp: Namespace
    ) -> Tensor:
        """Return shape (object_count, feature_count), with NaN for what was not measured."""

    @classmethod
    def fit_preprocessing(
        cls, training: Batch[FeaturesT], metadata: DatasetMetadata
    ) -> EnsemblePreprocessing:
        scaling = fit_colour_scaling(cls.measure_photometry(training.features))
        table = np.ma.masked_invalid(cls.tabulate_features(training.features, scaling, np))
        class_count = log1p_redshift_mean = log1p_redshift_std = None
        if metadata.target == "class":
            class_count = len(require_value(metadata.classes, "class names"))
        else:
            log1p_redshift = np.log1p(training.labels)
            log1p_redshift_mean = float(log1p_redshift.mean())
            log1p_redshift_std = float(log1p_redshift.std() + REDSHIFT_STD_OFFSET)
        return EnsemblePreprocessing(
            **dict(scaling),
            feature_mean=table.mean(axis=0).filled(0).tolist(),
            feature_std=table.std(axis=0).filled(1).clip(MIN_FEATURE_STD).tolist(),
            class_count=class_count,
            log1p_redshift_mean=log1p_redshift_mean,
            log1p_redshift_std=log1p_redshift_std,
        )

    def encode_inputs(self, features: FeaturesT, xp: Namespace = np) -> Columns:
        """Standardise the features and compress their tails; a missing one takes its mean."""
        table = xp.array(self.tabulate_features(features, self.preprocessing, xp), dtype="float32")
        mean = np.array(self.preprocessing.feature_mean, np.float32)
        std = np.array(self.preprocessing.feature_std, np.float32)
        scaled = (table - mean) / (std * np.float32(LINEAR_RANGE_SIGMAS))
        scaled = xp.where(xp.isfinite(scaled), scaled, 0.0)
        return {"features": LINEAR_RANGE_SIGMAS * xp.arcsinh(scaled)}

    def build_network(self) -> Network:
        from zcast.models.keras.ensemble import build_ensemble_network  # only training needs Keras

        return build_ensemble_network(self._describe_ensemble())

    def build_loss(self) -> Loss:
        from zcast.models.keras.ensemble import compute_class_loss, compute_mixture_loss

        return compute_class_loss if self.preprocessing.class_count else compute_mixture_loss

    def build_predictor(self, weights: Weights, *, draw_count: int, seed: int) -> Predictor:
        ensemble = self._describe_ensemble()
        validate_weight_shapes(weights, ensemble.get_weight_shapes())
        return lambda inputs: ensemble.compute_outputs(inputs["features"], weights)

    def apply_mixup(
        self, photometry: Photometry, labels: Tensor, rng: RandomSource, xp: Namespace
    ) -> tuple[Photometry, Tensor]:
        """Call `augmentation.apply_mixup` with the recipe's settings."""
        return apply_mixup(
            photometry,
            labels,
            self.preprocessing,
            rng,
            xp,
            max_fraction=self.recipe.max_mixup_fraction,
            are_classes=self.preprocessing.class_count is not None,
        )

    def augment_photometry(
        self, photometry: Photometry, rng: RandomSource, xp: Namespace
    ) -> Photometry:
        """Call `augmentation.augment_photometry` with the recipe's settings."""
        return augment_photometry(
            photometry,
            rng,
            xp,
            flux_noise=self.recipe.flux_noise,
            band_dropout=self.recipe.band_dropout,
            degraded_fraction=self.recipe.degraded_fraction,
        )

    def _describe_ensemble(self) -> PerceptronEnsemble:
        preprocessing = self.preprocessing
        mean = preprocessing.log1p_redshift_mean
        std = preprocessing.log1p_redshift_std
        hidden_sizes = [self.recipe.unit_count] * self.recipe.layer_count
        output_count = preprocessing.class_count or 3 * self.recipe.component_count
        return PerceptronEnsemble(
            member_count=self.recipe.member_count,
            layer_sizes=(len(preprocessing.feature_mean), *hidden_sizes, output_count),
            redshift_scaling=None if mean is None or std is None else RedshiftScaling(mean, std),
        )
