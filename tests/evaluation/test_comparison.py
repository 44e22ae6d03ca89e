"""The paired comparison's statistics, against closed forms and simulation."""

import numpy as np
import pytest
from scipy import stats

from zcast.evaluation.comparison import compare_matches, compute_p_value, select_verdict
from zcast.evaluation.intervals import score_samples
from zcast.evaluation.residuals import Residuals


def make_residuals(error):
    return Residuals(redshift=np.zeros(len(error)), error=error, mean_error=error)


def compute_mean_error(residuals):
    return {"mae": residuals.error.mean()}


def compare_errors(baseline, variant, resamples=200, seed=0):
    """`baseline` and `variant` have shape (seed_count, object_count)."""
    sides = ([make_residuals(error) for error in side] for side in (baseline, variant))
    return compare_matches(
        *sides, compute_mean_error, sample="test", resamples=resamples, seed=seed
    )[0]


def test_interval_and_p_value_are_those_of_the_paired_t_test(rng):
    baseline = rng.normal(0, 1, 2000)
    variant = baseline + rng.normal(0.003, 0.1, 2000)
    result = compare_errors([baseline], [variant], resamples=3000)
    assert result.difference == pytest.approx(np.mean(variant - baseline))
    # Unpaired resamples would give an interval 14 times as wide.
    assert (result.high - result.low) / 2 == pytest.approx(stats.sem(variant - baseline), 0.06)
    expected_p_value = stats.ttest_rel(variant, baseline).pvalue
    assert stats.norm.isf(result.p_value / 2) == pytest.approx(
        stats.norm.isf(expected_p_value / 2), 0.05
    )
    assert np.isnan([result.seed_error, result.baseline_scatter]).all()


def test_resamples_are_those_of_the_scores(rng):
    error = rng.normal(size=50)
    (score,) = score_samples(
        make_residuals(error),
        {"test": np.ones(50, bool)},
        compute_mean_error,
        resamples=200,
        seed=0,
    )
    result = compare_errors([np.zeros(50)], [error])
    assert (result.low, result.high) == pytest.approx((score.low, score.high))


def test_identical_sides_do_not_differ(rng):
    errors = rng.normal(size=(3, 50))
    result = compare_errors(errors, errors)
    assert (result.difference, result.low, result.high, result.seed_error) == (0, 0, 0, 0)
    assert (result.p_value, result.verdict) == (1, "unclear")
    assert result.baseline_scatter == pytest.approx(errors.mean(axis=1).std(ddof=1))


def test_rounding_error_gets_no_verdict(rng):
    errors = rng.uniform(size=(1, 50))
    assert compare_errors(errors, errors + 1e-10).verdict == "unclear"


def test_seed_error_alone_gives_the_paired_t_test_over_seeds(rng):
    baseline, variant = rng.normal(size=(2, 4, 1))
    result = compare_errors(baseline * np.ones(20), variant * np.ones(20))
    assert result.seed_count == 4
    assert result.variant_value == pytest.approx(variant.mean())
    assert result.variant_scatter == pytest.approx(variant.std(ddof=1))
    assert result.seed_error == pytest.approx(stats.sem((variant - baseline).ravel()))
    assert result.p_value == pytest.approx(stats.ttest_rel(variant, baseline).pvalue[0])


@pytest.mark.slow
def test_interval_covers_the_truth_as_often_as_the_standard_error(rng):
    """Both intervals see the same samples, which removes most of the simulation's noise."""
    baselines = rng.normal(size=(200, 200))
    differences = rng.exponential(0.1, baselines.shape)
    results = [
        compare_errors([baseline], [baseline + difference], resamples=500, seed=seed)
        for seed, (baseline, difference) in enumerate(zip(baselines, differences, strict=True))
    ]
    coverage = np.mean([result.low < 0.1 < result.high for result in results])
    expected = np.mean(np.abs(differences.mean(axis=1) - 0.1) < stats.sem(differences, axis=1))
    assert coverage == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize(
    ("seed_count", "seed_scatter", "max_rate"),
    [(3, 0, 0.06), (3, 1, 0.06), (3, 5, 0.085), (5, 5, 0.065), (10, 5, 0.06)],
)
def test_false_positive_rate_is_near_the_significance_level(
    rng, seed_count, seed_scatter, max_rate
):
    differences = rng.normal(size=(8000, 1)) + rng.normal(0, seed_scatter, (8000, seed_count))
    seed_errors = stats.sem(differences, axis=1)
    p_values = [
        compute_p_value(difference, 1.0, seed_error, seed_count)
        for difference, seed_error in zip(differences.mean(axis=1), seed_errors, strict=True)
    ]
    rate = np.mean(np.less(p_values, 0.05))
    assert 0.03 < rate < max_rate


@pytest.mark.parametrize(
    ("metric", "p_value", "expected"),
    [
        ("nmad", 0.01, "worse"),
        ("precision_at_0.90_star", 0.01, "better"),
        ("accuracy", 0.06, "unclear"),
        ("recall", np.nan, "unclear"),
        ("coverage68", 0.01, ""),
    ],
)
def test_verdict_on_an_increase_follows_the_metric(metric, p_value, expected):
    assert select_verdict(metric, 0.1, p_value) == expected
