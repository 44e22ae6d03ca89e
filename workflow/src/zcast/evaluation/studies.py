"""The samples and metrics of the studies. docs/studies.md defines them."""

from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from zcast.config.studies import StudyName
from zcast.core.types import Array
from zcast.evaluation.intervals import Proportion, Score, compute_proportion, score_samples
from zcast.evaluation.redshift_metrics import compute_bootstrap_metrics
from zcast.evaluation.residuals import Residuals
from zcast.evaluation.samples import Samples, split_into_quartiles
from zcast.pdf.flags import PredictionFlag, has_flag

STUDY_METRICS = ("nmad", "outliers", "mean_sigma", "coverage68", "coverage95", "mean_bias")
SNR_EDGES = (0, 3, 5, 7, 10, 15, 20, np.inf)
MIN_SAMPLE_SIZE = 10


def make_study_samples(
    study: StudyName, *, is_at_paper_depth: Array, snr: Array, magnitude: Array
) -> Samples:
    """Return the samples of `study` that have at least `MIN_SAMPLE_SIZE` test galaxies.

    Each array has one value per test galaxy; `snr` and `magnitude` are as measured.
    """
    samples = {"test": np.ones(len(snr), bool), "paper_depth": is_at_paper_depth}
    if study == "snr":
        samples |= {f"snr_{low}": (snr > low) & (snr <= high) for low, high in pairwise(SNR_EDGES)}
    if study == "bright":
        samples |= split_into_quartiles("magnitude", magnitude)
    return {name: mask for name, mask in samples.items() if mask.sum() >= MIN_SAMPLE_SIZE}


def score_study_samples(
    study: StudyName, residuals: Residuals, samples: Samples, *, resamples: int, seed: int
) -> list[Score]:
    """Return the metrics of `study`, with their intervals, on each of `samples` of `residuals`."""
    return score_samples(
        replace(residuals, ids=None, annotations={}),
        samples,
        partial(_compute_study_metrics, study),
        resamples=resamples,
        seed=seed,
    )


def _compute_study_metrics(study: StudyName, residuals: Residuals) -> dict[str, float]:
    redshift_metrics = compute_bootstrap_metrics(residuals)
    metrics = {name: redshift_metrics[name] for name in STUDY_METRICS}
    if study == "bright":
        metrics |= compute_detection_metrics(residuals)
    return metrics


def compute_detection_metrics(residuals: Residuals) -> dict[str, float]:
    """Return how well the flag `OUT_OF_RANGE`, `sigma_model` and `odds` detect the outliers."""
    if residuals.flags is None or residuals.sigma_model is None or residuals.odds is None:
        raise ValueError("residuals must have flags, sigma_model and odds")
    is_outlier = residuals.is_outlier
    is_flagged = has_flag(residuals.flags, PredictionFlag.OUT_OF_RANGE)
    return {
        "flagged": compute_proportion(is_flagged),
        "flag_recall": compute_proportion(is_flagged[is_outlier]),
        "flag_precision": compute_proportion(is_outlier[is_flagged]),
        "auc_sigma_model": compute_roc_auc(residuals.sigma_model, is_outlier),
        "auc_odds": compute_roc_auc(-residuals.odds, is_outlier),
    }


def compute_roc_auc(score: Array, is_positive: Array) -> Proportion:
    """Return the probability that a positive has a higher `score` than a negative.

    A tie counts as a half, and the result is NaN if either class is empty. Its sample size is
    that of the smaller class, which bounds its variance.
    """
    from sklearn.metrics import roc_auc_score  # slow to import

    sample_size = int(min(is_positive.sum(), (~is_positive).sum()))
    return Proportion(roc_auc_score(is_positive, score) if sample_size else np.nan, sample_size)
