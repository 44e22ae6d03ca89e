import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from sample_predictions import GRID
from zcast.pdf.calibration import fit_width_scale
from zcast.pdf.flags import PredictionFlag
from zcast.pdf.gaussian import GaussianMixture
from zcast.pdf.tabulation import tabulate_distribution


def make_gaussians(mean, sigma):
    return GaussianMixture(*(np.reshape(x, (-1, 1)) for x in np.broadcast_arrays(mean, sigma)))


def test_gaussian_summary_has_closed_form():
    pdfs, _, _ = tabulate_distribution(make_gaussians(1.0, 0.1), GRID)
    expected = dict.fromkeys(["z_mode", "z_median", "z_mean"], 1.0) | {"z_std": 0.1}
    expected |= {"z_low68": 0.9, "z_high68": 1.1, "z_low95": 0.8, "z_high95": 1.2}
    expected |= {"odds": 2 * stats.norm.cdf(1.2) - 1}
    summary = {name: values[0] for name, values in pdfs.compute_summary().items()}
    assert summary == pytest.approx(expected, abs=3e-4)


def test_gaussian_is_truncated_at_zero():
    distribution = make_gaussians(0.1, 0.2)
    truncated = stats.truncnorm(-0.5, np.inf, 0.1, 0.2)
    pdfs, columns, _ = tabulate_distribution(distribution, GRID)
    redshift = np.array([0.3])
    assert columns["z_mean"][0] == pytest.approx(truncated.mean(), abs=1e-4)
    assert pdfs.cdf(redshift)[0] == pytest.approx(truncated.cdf(0.3), abs=1e-4)
    assert distribution.compute_pit(redshift, 4.0)[0] == pytest.approx(truncated.cdf(0.3), abs=1e-4)


@given(st.floats(-50, 50) | st.just(np.nan), st.floats(1e-3, 100))
def test_pdf_is_normalized_and_flagged_off_grid(mean, sigma):
    pdfs, _, flags = tabulate_distribution(make_gaussians(mean, sigma), GRID)
    assert (pdfs.density >= 0).all()
    assert np.trapezoid(pdfs.density[0], GRID) == pytest.approx(1, 1e-5)
    assert all(np.isfinite(values[0]) for values in pdfs.compute_summary().values())
    assert flags[0] or 0 <= mean <= GRID[-1]
    assert np.isfinite(mean) or flags[0] & PredictionFlag.FLAT


def test_model_and_data_variances_add_and_scale_together(rng):
    distribution = GaussianMixture(rng.normal(2, 0.03, (3, 400)), rng.uniform(0.03, 0.05, (3, 400)))
    _, columns, _ = tabulate_distribution(distribution.scale_widths(2.0), GRID)
    np.testing.assert_allclose(columns["sigma_model"], 0.06, 0.1)
    np.testing.assert_allclose(columns["sigma_data"], 0.081, 0.1)
    total_sigma = np.hypot(columns["sigma_model"], columns["sigma_data"])
    np.testing.assert_allclose(columns["z_std"], total_sigma, 1e-3)


@pytest.mark.parametrize("factor", [0.5, 1.0, 2.5])
def test_width_scale_is_recovered(rng, factor):
    sigma = rng.uniform(0.02, 0.1, 5000)
    distribution = make_gaussians(2.0, sigma / factor)
    assert fit_width_scale(distribution, rng.normal(2.0, sigma), 4.0) == pytest.approx(factor, 0.04)
