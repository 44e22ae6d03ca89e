"""The classical models on the folds of the Stripe 82 sample, and the choice of their features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from zcast.core.records import Records, concatenate_columns
from zcast.core.types import Array, Columns, Split
from zcast.data.dataset import Dataset
from zcast.data.observations import Observations
from zcast.evaluation.intervals import score_samples
from zcast.features.summary_features import FeatureGroup, SummaryFeatures
from zcast.models.classical import (
    FEATURE_COMBINATIONS,
    predict_classes,
    predict_knn_means,
    predict_redshifts,
    score_feature_combinations,
)
from zcast.pdf.calibration import fit_calibration
from zcast.pdf.gaussian import GaussianMixture
from zcast.pdf.grid import make_redshift_grid
from zcast.pdf.predictions import Predictions
from zcast.surveys.stripe82.labels import CLASSES

# These models have no epoch to select, so they are fitted to the validation split too.
FITTED_SPLITS: tuple[Split, ...] = ("train", "validation")
PREDICTED_SPLITS: tuple[Split, ...] = ("calibration", "test")

# The rows of Table 1 of Pasquet-Itam & Pasquet 2018.
FEATURE_SETS: tuple[tuple[FeatureGroup, ...], ...] = (
    ("mean",),
    ("mean", "error"),
    ("mean", "colour", "error"),
    ("mean", "colour", "amplitude", "error"),
    ("colour", "error"),
    ("colour",),
)
MAX_NEIGHBOUR_COUNT = 20
GROUP_SEPARATOR = " + "


@dataclass(frozen=True)
class FoldOutputs:
    """A model's raw outputs for two splits, each of shape (object_count, draw_count, values)."""

    calibration: Array
    test: Array


@dataclass(frozen=True, eq=False)
class KnnErrors(Records):
    """Test objects' predicted minus true redshifts (NaN if unlabelled), with their fold's k."""

    ids: Array
    error: Array
    neighbour_count: Array
    paper_subset: Array


def run_forest_classifier(fold: Dataset, features: SummaryFeatures, *, seed: int) -> FoldOutputs:
    """Fit the random forest to a class `fold`, and return its class probabilities."""
    training = fold.select_splits(*FITTED_SPLITS)
    query = fold.select_splits(*PREDICTED_SPLITS)
    outputs = predict_classes(
        features.select_ids(training.ids),
        training.labels,
        features.select_ids(query.ids),
        class_count=len(CLASSES),
        seed=seed,
    )
    return _separate_splits(outputs, query)


def run_classical_regressor(
    model: str,
    fold: Dataset,
    features: SummaryFeatures,
    *,
    calibration_method: str,
    grid_step: float,
    seed: int,
    groups: Sequence[FeatureGroup] | None = None,
) -> Predictions:
    """Fit and calibrate `model` on a redshift `fold`, and return its test predictions.

    Parameters
    ----------
    model
        A key of `models.classical.REGRESSORS`.
    features
        The features of at least the fold's objects, in any order.
    calibration_method
        The `method` of `fit_calibration`.
    grid_step
        The redshift step of the PDFs' grid.
    groups
        The feature groups to fit; by default the model's own.
    """
    training = fold.select_splits(*FITTED_SPLITS)
    query = fold.select_splits(*PREDICTED_SPLITS)
    gaussians = predict_redshifts(
        model,
        features.select_ids(training.ids),
        training.labels,
        features.select_ids(query.ids),
        seed=seed,
        groups=groups,
    )
    outputs = _separate_splits(gaussians, query)
    assert fold.metadata.highest_redshift is not None
    grid = make_redshift_grid(fold.metadata.highest_redshift, grid_step)
    calibration = fit_calibration(
        calibration_method,
        _make_mixture(outputs.calibration),
        fold.select_splits("calibration").labels,
        grid[-1],
    )
    objects = Observations(ids=fold.select_splits("test").ids)
    return Predictions.from_distribution(objects, _make_mixture(outputs.test), grid, calibration)


def search_features(
    model: str, fold: Dataset, features: SummaryFeatures, *, seed: int
) -> pd.DataFrame:
    """Rank every combination of feature groups for `model`, within a redshift fold's fitted splits.

    Returns
    -------
    pd.DataFrame
        The rows of feature_search.csv, with the lowest `absolute_error` first.
    """
    training = fold.select_splits(*FITTED_SPLITS)
    errors = score_feature_combinations(
        model, features.select_ids(training.ids), training.labels, seed=seed
    )
    names = [GROUP_SEPARATOR.join(groups) for groups in FEATURE_COMBINATIONS]
    search = pd.DataFrame({"model": model, "features": names, "absolute_error": errors})
    return search.sort_values("absolute_error", kind="stable", ignore_index=True)


def get_best_groups(search: pd.DataFrame) -> tuple[FeatureGroup, ...]:
    """Return the feature groups in the first row of a result of `search_features`."""
    return tuple(search["features"].iloc[0].split(GROUP_SEPARATOR))


def _separate_splits(outputs: Array, query: Dataset) -> FoldOutputs:
    return FoldOutputs(outputs[query.split == "calibration"], outputs[query.split == "test"])


def _make_mixture(outputs: Array) -> GaussianMixture:
    return GaussianMixture(loc=outputs[..., 0], scale=outputs[..., 1])


def compute_knn_errors(
    fold: Dataset, features: SummaryFeatures, groups: Sequence[FeatureGroup]
) -> KnnErrors:
    """Test the kNN on `groups`, with the k that has the lowest mean absolute validation error."""
    training = fold.select_splits("train")
    training_features = features.select_ids(training.ids)

    def compute_errors_by_k(query: Dataset) -> Array:
        query_features = features.select_ids(query.ids)
        estimates = predict_knn_means(
            training_features, training.labels, query_features, groups, MAX_NEIGHBOUR_COUNT
        )
        return estimates - query.labels[:, None]

    validation_errors = compute_errors_by_k(fold.select_splits("validation"))
    best_index = np.abs(validation_errors).mean(axis=0).argmin()
    test = fold.select_splits("test")
    return KnnErrors(
        ids=test.ids,
        error=compute_errors_by_k(test)[:, best_index],
        neighbour_count=np.full(test.row_count, best_index + 1),
        paper_subset=test.annotations["paper_subset"],
    )


def compare_feature_sets(
    folds: Sequence[Dataset], features: SummaryFeatures, *, resamples: int, seed: int
) -> Columns:
    """Score the kNN with each of `FEATURE_SETS`, on the quasars of the paper's catalogue.

    Returns
    -------
    Columns
        The arrays of feature_study.h5. Each set has two rows: the mean `absolute` and the mean
        `squared` redshift error over all redshift `folds`, with intervals from `resamples`
        bootstrap resamples. `neighbours` is the median k.
    """
    tables = []
    for groups in FEATURE_SETS:
        by_fold = [compute_knn_errors(fold, features, groups) for fold in folds]
        errors = KnnErrors.concatenate_rows(by_fold)
        errors = errors.select_rows(np.unique(errors.ids, return_index=True)[1])
        samples = {"paper_subset": errors.paper_subset & np.isfinite(errors.error)}
        scores = score_samples(errors, samples, _compute_means, resamples=resamples, seed=seed)
        table = {
            "features": np.full(len(scores), GROUP_SEPARATOR.join(groups)),
            "neighbours": np.full(len(scores), int(np.median(errors.neighbour_count))),
            "n": np.array([score.object_count for score in scores]),
        }
        for name in ("sample", "metric", "value", "low", "high"):
            table[name] = np.array([getattr(score, name) for score in scores])
        tables.append(table)
    return concatenate_columns(tables)


def _compute_means(errors: KnnErrors) -> dict[str, float]:
    return {"absolute": np.abs(errors.error).mean(), "squared": np.mean(errors.error**2)}
