"""68% confidence intervals of metrics: a bootstrap, and closed forms where that fails."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from zcast.core.records import Records
from zcast.core.rng import make_rng
from zcast.core.types import Array
from zcast.pdf.grid import CREDIBLE_LEVELS

CONFIDENCE_LEVEL = CREDIBLE_LEVELS["68"]
BOOTSTRAP_PERCENTILES = (16, 84)


class _SampleStatistic(float):
    """A metric's value that also holds the number of objects from which it was computed."""

    sample_size: int

    def __new__(cls, value: float, sample_size: int) -> Self:
        statistic = super().__new__(cls, value)
        statistic.sample_size = sample_size
        return statistic


class Proportion(_SampleStatistic):
    """A fraction of `sample_size` objects. At 0 or 1, `score_samples` uses Wilson's interval."""


class KsDistance(_SampleStatistic):
    """A one-sample Kolmogorov-Smirnov statistic, which `score_samples` does not bootstrap."""


class QuadraticDistance(float):
    """n times a squared norm of an empirical CDF minus the uniform one. It is not bootstrapped.

    For a uniform sample, `null_percentile` is the statistic's 84th percentile, and
    `max_eigenvalue` the largest variance of the empirical process along one direction.
    """

    null_percentile: ClassVar[float]
    max_eigenvalue: ClassVar[float]


class CramerVonMisesDistance(QuadraticDistance):
    null_percentile = 0.276
    max_eigenvalue = 1 / np.pi**2


class AndersonDarlingDistance(QuadraticDistance):
    null_percentile = 1.58
    max_eigenvalue = 1 / 2


@dataclass(frozen=True, kw_only=True)
class Score:
    """One metric on one sample of `object_count` objects, with its 68% interval."""

    sample: str
    metric: str
    value: float
    low: float
    high: float
    object_count: int


def compute_proportion(is_counted: Array) -> Proportion:
    """Return the fraction of True in a boolean array; NaN if it is empty."""
    return Proportion(is_counted.mean() if len(is_counted) else np.nan, len(is_counted))


def compute_wilson_interval(proportion: Proportion) -> tuple[float, float]:
    """Return Wilson's 68% score interval, which has a width at 0 and at 1 too."""
    from scipy.stats import binomtest  # slow to import

    success_count = round(proportion * proportion.sample_size)
    test = binomtest(success_count, proportion.sample_size)
    low, high = test.proportion_ci(CONFIDENCE_LEVEL, "wilson")
    return float(low), float(high)


def compute_ks_interval(distance: KsDistance) -> tuple[float, float]:
    """Return an interval for the population's distance, which each limit misses at most 16%.

    Resampling adds noise to the empirical CDF, and noise raises a supremum, so the bootstrap's
    percentiles lie above the measured distance. Both limits here hold for any distribution.
    The measured distance exceeds the true one by at most the supremum of the empirical CDF's
    error, which follows Kolmogorov's distribution. It falls short by at most that error at one
    point, whose standard deviation is at most 0.5 / sqrt(n).
    """
    from scipy.stats import kstwo  # slow to import

    max_excess = kstwo.ppf((1 + CONFIDENCE_LEVEL) / 2, distance.sample_size)
    max_shortfall = 0.5 / np.sqrt(distance.sample_size)
    return max(float(distance - max_excess), 0.0), min(float(distance + max_shortfall), 1.0)


def compute_quadratic_interval(distance: QuadraticDistance) -> tuple[float, float]:
    """Return an interval for n times the population's squared distance from uniform.

    Resampling adds the noise a second time. By the triangle inequality, the measured norm exceeds
    the true one by at most the noise's norm, and falls short by at most one of its components.
    The noise is taken to be that of a uniform sample.
    """
    norm = math.sqrt(distance)
    low = max(norm - math.sqrt(distance.null_percentile), 0.0)
    return low**2, (norm + math.sqrt(distance.max_eigenvalue)) ** 2


def compute_interval(value: float, resampled_values: Array) -> tuple[float, float]:
    """Return the 68% interval of a metric, given its bootstrap values. It contains `value`."""
    if np.isnan(value):
        return value, value
    if isinstance(value, KsDistance):
        return compute_ks_interval(value)
    if isinstance(value, QuadraticDistance):
        return compute_quadratic_interval(value)
    finite_values = resampled_values[np.isfinite(resampled_values)]
    low = high = float(value)
    if len(finite_values):
        low, high = np.percentile(finite_values, BOOTSTRAP_PERCENTILES).tolist()
    if low == high and isinstance(value, Proportion):
        low, high = compute_wilson_interval(value)
    # In a small sample, the percentiles of a median or a ratio can both lie on one side.
    return min(low, float(value)), max(high, float(value))


def score_samples[R: Records](
    objects: R,
    samples: Mapping[str, Array],
    compute_metrics: Callable[[R], Mapping[str, float]],
    *,
    resamples: int,
    seed: int,
    compute_resampled_metrics: Callable[[R], Mapping[str, float]] | None = None,
) -> list[Score]:
    """Compute every metric, with its interval, on every sample that is not empty.

    Parameters
    ----------
    objects
        One row per object. Every array is resampled, so leave out those that no metric uses.
    samples
        A boolean mask over `objects`, by the sample's name.
    compute_metrics
        Returns values by name. A fraction should be a `Proportion`, from `compute_proportion`.
    resamples, seed
        The resamples depend only on these and on a sample's name and size, so models that are
        scored on the same objects share them.
    compute_resampled_metrics
        Replaces `compute_metrics` on the resamples, to skip those that need no bootstrap.
    """
    compute_resampled_metrics = compute_resampled_metrics or compute_metrics
    scores = []
    for sample_name, is_member in samples.items():
        sample = objects.select_rows(is_member)
        size = sample.row_count
        if not size:
            continue
        rng = make_rng(seed, "bootstrap", sample_name)
        resampled = [
            compute_resampled_metrics(sample.select_rows(rng.integers(size, size=size)))
            for _ in range(resamples)
        ]
        for metric, value in compute_metrics(sample).items():
            resampled_values = np.array([metrics.get(metric, np.nan) for metrics in resampled])
            low, high = compute_interval(value, resampled_values)
            scores.append(
                Score(
                    sample=sample_name,
                    metric=metric,
                    value=float(value),
                    low=float(low),
                    high=float(high),
                    object_count=size,
                )
            )
    return scores
