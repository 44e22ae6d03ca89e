import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from sample_predictions import GRID, make_gaussian_pdfs, make_logistic
from zcast.core.errors import InputError
from zcast.pdf.calibration import (
    RELIABILITY_LEVELS,
    Calibration,
    compute_beta_curve,
    fit_calibration,
)
from zcast.pdf.distributions import HistogramDistribution, LogisticMixture
from zcast.pdf.grid import GriddedPdfs, make_redshift_grid
from zcast.pdf.tabulation import tabulate_distribution


def test_grid_size_is_limited():
    with pytest.raises(InputError, match="limit is 20000"):
        make_redshift_grid(18, 0.0005)


def test_quantiles_invert_cdf(rng):
    pdfs = GriddedPdfs(GRID, rng.random((20, len(GRID))) ** 8)
    levels = np.array([0.01, 0.5, 0.9])
    for level, redshift in zip(levels, pdfs.compute_quantiles(levels).T, strict=True):
        np.testing.assert_allclose(pdfs.cdf(redshift), level)


def test_quantile_form_preserves_summary():
    pdfs = make_gaussian_pdfs([0.7, 2.0], 0.1)
    restored = pdfs.to_quantiles().to_grid().compute_summary()
    for name in ("z_median", "z_mean", "z_low68", "z_high95"):
        np.testing.assert_allclose(restored[name], pdfs.compute_summary()[name], atol=3e-3)


def test_logistic_mixture_cdf_matches_scipy(rng):
    weights = rng.dirichlet(np.ones(4), (5, 3))
    loc = rng.uniform(0.1, 1.2, weights.shape)
    scale = rng.uniform(0.01, 0.3, weights.shape)
    redshift = rng.uniform(0.1, 3, 5)
    component_cdf = stats.logistic(loc, scale).cdf(np.log1p(redshift)[:, None, None])
    cdf = LogisticMixture(weights, loc, scale).cdf(redshift[:, None])[:, 0]
    np.testing.assert_allclose(cdf, (weights * component_cdf).sum(axis=-1).mean(axis=1))


@given(st.floats(0.3, 2.5), st.floats(0.004, 0.02))
def test_logistic_summary_has_closed_form(redshift, scale):
    _, columns, _ = tabulate_distribution(make_logistic(np.array([redshift]), scale), GRID)
    expected = np.expm1(stats.logistic(np.log1p(redshift), scale).ppf([0.15865, 0.5, 0.84135]))
    quantiles = [columns[name][0] for name in ("z_low68", "z_median", "z_high68")]
    np.testing.assert_allclose(quantiles, expected, atol=1e-3)
    assert columns["sigma_data"][0] == pytest.approx(columns["z_std"][0], rel=0.03)


def test_histogram_widens_without_moving_peaks():
    centres = 0.04 * (np.arange(100) + 0.5)
    density = stats.norm.pdf(centres, 1.0, 0.1) + stats.norm.pdf(centres, 3.0, 0.1)
    histogram = HistogramDistribution(density[None, None] / density.sum(), 0.04)
    cdf = histogram.scale_widths(2.0).cdf(np.array([[-1, 1.0, 1.2, 2.0, 3.0, 9]]))
    np.testing.assert_allclose(cdf, [[0, 0.25, 0.4207, 0.5, 0.75, 1]], atol=1e-3)
    _, columns, _ = tabulate_distribution(histogram, GRID)
    assert (columns["z_mean"][0], columns["sigma_model"][0]) == pytest.approx((2, 0), abs=1e-4)
    assert columns["z_std"] == pytest.approx(columns["sigma_data"], rel=1e-3)


def test_beta_curve_is_equation_7():
    levels = RELIABILITY_LEVELS
    expected = 1 / (1 + 1 / (np.exp(0.3) * levels**1.2 / (1 - levels) ** 0.7))
    np.testing.assert_allclose(compute_beta_curve(1.2, 0.7, 0.3), expected)


@pytest.mark.parametrize(("bias", "width_ratio"), [(0, 1), (0, 1.5), (0, 0.7), (0.7, 1)])
def test_pit_calibration_corrects_width_and_bias(rng, bias, width_ratio):
    median = rng.uniform(0.5, 2, 12000)
    redshift = np.expm1(np.log1p(median) + 0.02 * rng.logistic(bias, width_ratio, len(median)))

    def compute_held_out_distance(calibration):
        pdfs, _, _ = tabulate_distribution(make_logistic(median[8000:]), GRID, calibration)
        return stats.kstest(pdfs.cdf(redshift[8000:]), "uniform").statistic

    calibration = fit_calibration("pit", make_logistic(median[:8000]), redshift[:8000], GRID[-1])
    assert compute_held_out_distance(calibration) < 0.03
    assert compute_held_out_distance(None) > 0.06 or (bias, width_ratio) == (0, 1)


@pytest.mark.parametrize("method", ["none", "beta", "pit"])
def test_calibration_json_has_documented_keys(rng, method):
    redshift = rng.uniform(0.5, 2, 30)
    calibration = fit_calibration(method, make_logistic(redshift + 0.02), redshift, GRID[-1])
    expected_keys = ["method", "scale", "objects", *(["pit"] if method == "pit" else [])]
    assert list(calibration.model_dump()) == expected_keys
    assert Calibration.model_validate_json(calibration.model_dump_json()) == calibration
