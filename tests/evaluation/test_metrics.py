import numpy as np
import pytest
from scipy import stats

from sample_predictions import GRID, make_gaussian_pdfs
from zcast.core.errors import InputError
from zcast.evaluation.class_metrics import (
    Classifications,
    compute_class_metrics,
    compute_precision_at_recall,
    compute_selection_metrics,
    find_recall_threshold,
)
from zcast.evaluation.intervals import (
    Proportion,
    compute_interval,
    compute_ks_interval,
    score_samples,
)
from zcast.evaluation.redshift_metrics import compute_ks_distance, compute_redshift_metrics
from zcast.evaluation.residuals import Residuals
from zcast.pdf.grid import GriddedPdfs


def score_all(objects, compute_metrics, resamples=50):
    samples = {"all": np.ones(objects.row_count, bool), "empty": np.zeros(objects.row_count, bool)}
    scores = score_samples(objects, samples, compute_metrics, resamples=resamples, seed=0)
    assert {score.sample for score in scores} == {"all"}
    return {score.metric: score for score in scores}


@pytest.mark.slow
def test_metrics_of_calibrated_gaussians_have_closed_forms(rng):
    redshift = np.ones(20_000)
    sigma = 0.15
    pdfs = make_gaussian_pdfs(rng.normal(redshift, sigma), sigma)
    residuals = Residuals.from_pdfs(pdfs, redshift, "mean")
    expected = {
        "nmad": sigma / 2,
        "mae": sigma / 2 * np.sqrt(2 / np.pi),
        "rms": sigma,
        "mean_sigma": sigma,
        "within_0.1": 2 * stats.norm.cdf(0.2 / sigma) - 1,
        "coverage68": 0.6827,
        "coverage95": 0.9545,
        "cde_loss": -1 / (2 * sigma * np.sqrt(np.pi)),
        "crps": sigma / np.sqrt(np.pi),
        "draw_accuracy": 2 * stats.norm.cdf(0.3 / (np.sqrt(2) * sigma)) - 1,
    }
    metrics = compute_redshift_metrics(residuals)
    assert {name: metrics[name] for name in expected} == pytest.approx(expected, rel=0.02)
    assert metrics["outliers"] == pytest.approx(0.0455, abs=0.003)
    assert metrics["outliers_rail"] == pytest.approx(0.0027, abs=0.003)
    midpoints = (np.arange(20_000) + 0.5) / 20_000
    ks_distance = np.abs(np.sort(residuals.pdf.pit) - midpoints).max() + 0.5 / 20_000
    assert metrics["pit_ks"] == pytest.approx(ks_distance)


def test_flat_pdf_has_uniform_pit_and_poor_proper_scores(rng):
    pdfs = GriddedPdfs(GRID, np.full((2000, len(GRID)), 0.25))
    metrics = compute_redshift_metrics(Residuals.from_pdfs(pdfs, rng.uniform(0, 4, 2000), "median"))
    assert metrics["pit_ks"] < 0.03
    assert [metrics["cde_loss"], metrics["crps"]] == pytest.approx([-0.25, 4 / 6], rel=0.03)


def test_bootstrap_interval_of_proportion_is_binomial():
    pdfs = make_gaussian_pdfs(np.where(np.arange(1000) < 100, 2.0, 1.0), 0.1)
    residuals = Residuals.from_pdfs(pdfs, np.ones(1000), "mean")
    score = score_all(residuals, compute_redshift_metrics, resamples=500)["outliers"]
    assert (score.value, score.object_count) == (0.1, 1000)
    assert score.high - score.low == pytest.approx(2 * np.sqrt(0.09 / 1000), rel=0.15)


def test_proportion_of_zero_or_one_has_wilson_interval():
    residuals = Residuals.from_pdfs(make_gaussian_pdfs(np.ones(99), 0.1), np.ones(99), "mean")
    scores = score_all(residuals, compute_redshift_metrics)
    for metric in ("outliers", "outliers_rail"):
        assert (scores[metric].low, scores[metric].high) == pytest.approx((0, 0.01), rel=1e-3)
    for metric in ("within_0.1", "coverage68", "coverage95"):
        assert (scores[metric].low, scores[metric].high) == pytest.approx((0.99, 1), rel=1e-5)


def test_class_proportion_uses_its_own_denominator():
    class_index = np.repeat([0, 1], [9, 90])
    objects = Classifications(
        classes=("quasar", "pulsator", "other"),
        probability=np.eye(3)[class_index],
        class_index=class_index,
        is_selected=class_index == 0,
    )
    scores = score_all(objects, compute_class_metrics)
    scores |= score_all(objects, compute_selection_metrics)
    expected_low = dict.fromkeys(("recall_quasar", "precision", "precision_at_0.90"), 0.9)
    expected_low |= {"accuracy": 0.99, "pulsator_recall": 90 / 91}
    assert {name: scores[name].low for name in expected_low} == pytest.approx(expected_low, 1e-4)
    assert np.isnan([scores["recall_other"].low, scores["precision_at_0.90_other"].value]).all()


def test_bootstrap_interval_with_width_is_kept():
    assert compute_interval(Proportion(0.5, 10), np.linspace(0, 1, 101)) == (0.16, 0.84)


@pytest.mark.parametrize("object_count", [1, 2, 5, 12, 300])
def test_every_interval_contains_its_value(rng, object_count):
    redshift = rng.uniform(0.5, 2, object_count)
    pdfs = make_gaussian_pdfs(rng.normal(redshift, 0.1), 0.1)
    scores = score_all(Residuals.from_pdfs(pdfs, redshift, "median"), compute_redshift_metrics)
    assert all(score.low <= score.value <= score.high for score in scores.values())


@pytest.mark.slow
@pytest.mark.parametrize("object_count", [30, 1000])
@pytest.mark.parametrize("bias", [0, 0.05, 0.2, 1])
def test_ks_interval_covers_population_distance(rng, object_count, bias):
    """Unit Gaussian PDFs that are offset by `bias` have the distance 2 Phi(bias / 2) - 1."""
    true_distance = 2 * stats.norm.cdf(bias / 2) - 1
    pits = stats.norm.cdf(rng.normal(bias, 1, (300, object_count)))
    low, high = np.transpose([compute_ks_interval(compute_ks_distance(pit)) for pit in pits])
    assert np.mean(low > true_distance) < 0.21
    assert np.mean(high < true_distance) < 0.21
    assert 0.68 < np.mean((low <= true_distance) & (true_distance <= high)) < 0.98
    assert (high - low).max() < 1.7 / np.sqrt(object_count)


@pytest.mark.parametrize("recall", [0.07, 0.5, 0.9, 0.97, 1.0])
def test_precision_at_recall_selects_ties(rng, recall):
    from sklearn.metrics import precision_recall_curve

    is_quasar = np.arange(1000) < 300
    probability = rng.normal(is_quasar, 0.6).round(1)
    _, recalls, thresholds = precision_recall_curve(is_quasar, probability)
    threshold = find_recall_threshold(probability[is_quasar], recall)
    assert threshold == thresholds[np.flatnonzero(recalls >= recall)[-1]]
    precision = compute_precision_at_recall(probability, is_quasar, recall)
    assert precision == is_quasar[probability >= threshold].mean()


def test_exact_recall_is_reached_in_float32():
    probability = np.linspace(1, 0, 12, dtype="f4")
    is_quasar = ~np.isin(np.arange(12), [9, 10])
    assert compute_precision_at_recall(probability, is_quasar, 0.9) == 1


def test_threshold_needs_a_member():
    with pytest.raises(InputError, match="no quasar"):
        find_recall_threshold(np.zeros(0), 0.9)


def test_selection_metrics_match_worked_example():
    probability = [[0.9, 0, 0.1], [0.3, 0, 0.7], [0.1, 0.9, 0], [0.6, 0.4, 0], [0.2, 0, 0.8]]
    metrics = compute_selection_metrics(
        Classifications(
            classes=("quasar", "pulsator", "other"),
            probability=np.array(probability),
            class_index=np.array([0, 0, 1, 1, 2]),
            is_selected=np.array([1, 0, 0, 1, 0], bool),
        )
    )
    expected = {"base_rate": 0.4, "precision_at_0.97": 2 / 3, "accuracy": 0.6}
    expected |= {"precision": 0.5, "recall": 0.5, "pulsator_recall": 0.5}
    assert {name: metrics[name] for name in expected} == expected
