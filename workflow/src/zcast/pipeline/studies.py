"""The studies' subsampled datasets, and the scores of a network that was trained on one."""

import logging
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree
from scipy.special import expit

from zcast.config.studies import MagnitudeLimit, StudyName, Subsampling
from zcast.core.ids import find_row_indices
from zcast.core.rng import make_rng
from zcast.core.types import Array
from zcast.core.units import convert_to_magnitude
from zcast.data.dataset import Dataset
from zcast.data.observations import Photometry
from zcast.data.splits import count_splits
from zcast.evaluation.intervals import Score
from zcast.evaluation.metric_records import MetricRecord
from zcast.evaluation.redshift_metrics import get_metric_estimate
from zcast.evaluation.residuals import Residuals
from zcast.evaluation.studies import make_study_samples, score_study_samples
from zcast.features.colours import compute_asinh_magnitudes, fit_colour_scaling
from zcast.surveys.csst.dataset import get_photometry

logger = logging.getLogger(__name__)

NEIGHBOUR_COUNT = 10


def compute_measured_magnitudes(photometry: Photometry, band: str) -> Array:
    """Return AB magnitudes in `band`. A galaxy without positive flux gets the faintest one."""
    magnitude = convert_to_magnitude(photometry.flux[:, photometry.bands.index(band)])
    return np.nan_to_num(magnitude, nan=np.nanmax(magnitude))


def compute_completeness(magnitude: Array, limit: MagnitudeLimit) -> Array:
    """Return each galaxy's probability of having a spectrum, a logistic function of magnitude."""
    return expit((np.quantile(magnitude, limit.quantile) - magnitude) / limit.width)


def draw_labelled_galaxies(magnitude: Array, subsampling: Subsampling, rng: Generator) -> Array:
    """Return the mask of galaxies that have a spectrum.

    With equal states of `rng`, a smaller `subsampling.percent` gives a subset of a larger one.
    """
    uniform = rng.random(len(magnitude))
    probability = np.full(len(magnitude), subsampling.percent / 100)
    if subsampling.limit is not None:
        probability *= compute_completeness(magnitude, subsampling.limit)
    if subsampling.shuffled:
        probability = rng.permutation(probability)
    return uniform < probability


def compute_neighbour_weights(photometry: Photometry, is_labelled: Array) -> Array:
    """Return, for each labelled galaxy, the number of all galaxies that it represents.

    Each galaxy divides a weight of 1 among the `NEIGHBOUR_COUNT` labelled ones nearest to it in
    brightness and colour. Unlike the inverse of the completeness, this needs no model of the
    selection and stays finite. No redshift is used.
    """
    scaling = fit_colour_scaling(photometry)
    coordinates = np.hstack(compute_asinh_magnitudes(photometry.flux, scaling))
    labelled_count = int(is_labelled.sum())
    neighbour_count = min(NEIGHBOUR_COUNT, labelled_count)
    _, neighbours = KDTree(coordinates[is_labelled]).query(coordinates, neighbour_count)
    return np.bincount(neighbours.ravel(), minlength=labelled_count) / neighbour_count


def subsample_dataset(
    dataset: Dataset, subsampling: Subsampling, *, band: str, seed: int
) -> Dataset:
    """Return every test galaxy of a mock `dataset`, and a subset of the other splits.

    Any magnitude limit applies to `band`. No test galaxy affects the subset or its weights.
    """
    if dataset.split is None:
        raise ValueError("dataset must have splits")
    is_kept = dataset.split == "test"
    candidate_rows = np.flatnonzero(~is_kept)
    photometry = get_photometry(dataset).select_rows(candidate_rows)
    magnitude = compute_measured_magnitudes(photometry, band)
    is_labelled = draw_labelled_galaxies(magnitude, subsampling, make_rng(seed, "thinning"))
    labelled_rows = candidate_rows[is_labelled]
    is_kept[labelled_rows] = True
    split_sizes = count_splits(dataset.split[is_kept])
    median_magnitude = np.median(magnitude[is_labelled])
    logger.info("galaxies: %s; median %s = %.2f", split_sizes, band, median_magnitude)

    if subsampling.reweighted:
        weights = compute_neighbour_weights(photometry, is_labelled)
        logger.info("effective sample size: %.0f", weights.sum() ** 2 / (weights @ weights))
        sample_weight = np.ones(dataset.row_count)
        sample_weight[labelled_rows] = weights
        dataset = replace(dataset, sample_weight=sample_weight)
    metadata = dataset.metadata.model_copy(update={"counts": {"splits": split_sizes}})
    return replace(dataset.select_rows(is_kept), metadata=metadata)


def score_study_model(
    dataset: Dataset,
    residuals: Residuals,
    *,
    study: StudyName,
    variant: str,
    model: str,
    estimate: str,
    band: str,
    resamples: int,
    seed: int,
) -> list[MetricRecord]:
    """Return one network's rows of a study's metrics.csv.

    Parameters
    ----------
    dataset, variant
        The dataset that the network was trained on, with its photometry, and its name in `study`.
    residuals
        The network's, on that dataset's test galaxies.
    model, estimate
        The network's name, and the point estimate that `residuals` were computed from.
    band
        The band whose measured magnitudes define the quartiles.
    resamples, seed
        Of the bootstrap.
    """
    if residuals.ids is None:
        raise ValueError("residuals must have ids")
    galaxies = dataset.select_rows(find_row_indices(dataset.ids, residuals.ids))
    samples = make_study_samples(
        study,
        is_at_paper_depth=galaxies.annotations["paper_depth"],
        snr=galaxies.annotations["snr"],
        magnitude=compute_measured_magnitudes(get_photometry(galaxies), band),
    )
    scores = score_study_samples(study, residuals, samples, resamples=resamples, seed=seed)
    training_count = int(np.sum(dataset.split == "train"))
    scores.append(
        Score(
            sample="test",
            metric="training_objects",
            value=training_count,
            low=training_count,
            high=training_count,
            object_count=residuals.row_count,
        )
    )
    return [
        MetricRecord.from_score(
            score,
            task=f"{study}/{variant}",
            model=model,
            estimate=get_metric_estimate(score.metric, estimate),
            data_kind=dataset.metadata.data_kind,
        )
        for score in scores
    ]
