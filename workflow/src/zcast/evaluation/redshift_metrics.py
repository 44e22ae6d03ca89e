"""Metrics of redshift predictions. docs/scores.md defines each."""

import numpy as np

from zcast.core.types import Array
from zcast.evaluation.intervals import (
    AndersonDarlingDistance,
    CramerVonMisesDistance,
    KsDistance,
    compute_proportion,
)
from zcast.evaluation.residuals import PdfResiduals, Residuals
from zcast.pdf.grid import CREDIBLE_LEVELS

PDF_METRICS = (
    "mean_sigma",
    "coverage68",
    "coverage95",
    "cde_loss",
    "crps",
    "draw_accuracy",
    "pit_ks",
    "pit_cvm",
    "pit_ad",
    "pit_outliers",
)
MEAN_METRICS = ("rms", "mean_bias")
ACCURACY_LIMITS = (0.1, 0.2, 0.3)  # on |error| / (1 + z)
SIGMA_PER_MAD = 1.48  # of a normal distribution, rounded as in Brammer et al. (2008)
IQR_PER_SIGMA = 1.349  # of a normal distribution
MIN_RAIL_OUTLIER_THRESHOLD = 0.06
PIT_OUTLIER_LIMIT = 1e-4  # from 0 and from 1, as in qp
ANDERSON_DARLING_LIMIT = 0.01  # one PIT of 0 or 1 would make the full integral infinite


def get_metric_estimate(metric: str, point_estimate: str) -> str:
    """Return what `metric` is computed from, for a model that is scored by `point_estimate`."""
    if metric in PDF_METRICS:
        return "pdf"
    return "mean" if metric in MEAN_METRICS and point_estimate != "point" else point_estimate


def compute_mean_bias(residuals: Residuals) -> float:
    """Return the stacked PDFs' mean minus the true mean, over 1 + the true mean."""
    return float(residuals.mean_error.mean() / (1 + residuals.redshift.mean()))


def compute_redshift_metrics(residuals: Residuals) -> dict[str, float]:
    """Return the metrics of the point estimates, and those of the PDFs if there are any."""
    metrics = compute_bootstrap_metrics(residuals)
    if residuals.has_pdfs:
        pit = residuals.pdf.pit
        metrics["pit_ks"] = compute_ks_distance(pit)
        metrics["pit_cvm"] = compute_cramer_von_mises(pit)
        metrics["pit_ad"] = compute_anderson_darling(pit)
        metrics["pit_outliers"] = compute_proportion(np.minimum(pit, 1 - pit) < PIT_OUTLIER_LIMIT)
    return metrics


def compute_bootstrap_metrics(residuals: Residuals) -> dict[str, float]:
    """Return every metric but those of the PIT, whose intervals need no resamples."""
    metrics = compute_point_metrics(residuals)
    return metrics | compute_pdf_metrics(residuals.pdf) if residuals.has_pdfs else metrics


def compute_point_metrics(residuals: Residuals) -> dict[str, float]:
    scaled_error = residuals.scaled_error
    absolute_error = np.abs(scaled_error)
    deviation = np.abs(residuals.error - np.median(residuals.error)) / (1 + residuals.redshift)
    lower_quartile, upper_quartile = np.percentile(scaled_error, [25, 75])
    three_sigma = 3 * (upper_quartile - lower_quartile) / IQR_PER_SIGMA
    rail_threshold = max(MIN_RAIL_OUTLIER_THRESHOLD, three_sigma)
    return {
        "nmad": float(SIGMA_PER_MAD * np.median(deviation)),
        "outliers": compute_proportion(residuals.is_outlier),
        "outliers_rail": compute_proportion(absolute_error > rail_threshold),
        "bias": float(np.median(scaled_error)),
        "mean_bias": compute_mean_bias(residuals),
        "mae": float(absolute_error.mean()),
        **{
            f"within_{limit}": compute_proportion(absolute_error < limit)
            for limit in ACCURACY_LIMITS
        },
        "rms": float(np.sqrt(np.mean(residuals.mean_error**2))),
    }


def compute_pdf_metrics(residuals: PdfResiduals) -> dict[str, float]:
    return {
        "mean_sigma": float(residuals.sigma.mean()),
        **{
            f"coverage{interval}": compute_proportion(residuals.is_covered(interval))
            for interval in CREDIBLE_LEVELS
        },
        "cde_loss": float(residuals.cde.mean()),
        "crps": float(residuals.crps.mean()),
        "draw_accuracy": float(residuals.draw_accuracy.mean()),
    }


def compute_ks_distance(pit: Array) -> KsDistance:
    """Return the Kolmogorov-Smirnov distance of `pit` from the uniform distribution on [0, 1]."""
    from scipy.stats import ks_1samp  # slow to import

    # The p-value is not used, so the quickest method for it serves.
    result = ks_1samp(pit, lambda values: values, method="asymp")
    return KsDistance(result.statistic, len(pit))


def compute_cramer_von_mises(pit: Array) -> CramerVonMisesDistance:
    """Return n times the integral of (F(u) - u)**2, where F is the empirical CDF of `pit`."""
    expected = (np.arange(len(pit)) + 0.5) / len(pit)
    return CramerVonMisesDistance(1 / (12 * len(pit)) + np.sum((np.sort(pit) - expected) ** 2))


def compute_anderson_darling(
    pit: Array, limit: float = ANDERSON_DARLING_LIMIT
) -> AndersonDarlingDistance:
    """Return n times the integral of (F(u) - u)**2 / (u (1 - u)) from `limit` to 1 - `limit`."""
    steps = np.concatenate([[0], np.sort(pit), [1]]).clip(limit, 1 - limit)
    cdf = np.arange(len(pit) + 1) / len(pit)  # between consecutive steps
    integral = cdf**2 @ np.diff(np.log(steps)) - (1 - cdf) ** 2 @ np.diff(np.log1p(-steps))
    return AndersonDarlingDistance(len(pit) * (integral - (1 - 2 * limit)))
