import numpy as np
import pytest

from network_support import make_photometry
from zcast.core.errors import InputError
from zcast.features.colours import compute_asinh_magnitudes, fit_colour_scaling
from zcast.features.training_support import compare_with_support, fit_training_support


def test_missing_band_is_predicted_from_other_bands(rng):
    flux = np.exp(rng.normal(5, 1, (2000, 1)) + rng.normal(0, 0.5, (2000, 1)) * np.arange(4))
    scaling = fit_colour_scaling(make_photometry(flux, 1e-3))
    _, expected = compute_asinh_magnitudes(flux, scaling)
    _, imputed = compute_asinh_magnitudes(flux * [1, np.nan, 1, 1], scaling)
    np.testing.assert_allclose(imputed, expected, atol=0.01)


def test_band_without_measurements_is_named():
    flux = np.tile([1.0, np.nan, 2.0], (5, 1))
    with pytest.raises(InputError, match="band b1 has no measurement"):
        fit_colour_scaling(make_photometry(flux, 0.1 * flux))


@pytest.mark.parametrize(
    ("flux_factor", "error_factor", "expected_fraction"),
    [(1, 1, 0), (1000, 1, 1), ([1, 30, 1], 1, 1), (1, 10, 1)],
    ids=["unchanged", "brightness", "colour", "noise"],
)
def test_support_excludes_unlike_objects(rng, flux_factor, error_factor, expected_fraction):
    flux = np.exp(rng.normal(5, 0.5, (4000, 1)) + rng.normal(0, 0.1, (4000, 3)))
    support = fit_training_support(make_photometry(flux[:2000], 0.1))
    query = make_photometry(flux[2000:] * flux_factor, 0.1 * error_factor)
    _, is_outside = compare_with_support(query, support)
    assert is_outside.mean() == pytest.approx(expected_fraction, abs=0.02)


def test_delta_mag_is_in_magnitudes(rng):
    flux = rng.lognormal(8, 0.5, (200, 3))
    support = fit_training_support(make_photometry(flux, 0.1))
    delta_mag, _ = compare_with_support(make_photometry(flux / 10, 0.1), support)
    assert delta_mag.mean() == pytest.approx(2.5, abs=1e-3)
