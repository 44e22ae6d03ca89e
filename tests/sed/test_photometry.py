from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import LIBRARY, PASSBANDS
from zcast.core.errors import InputError
from zcast.sed.curves import Curve
from zcast.sed.library import WAVELENGTH
from zcast.sed.photometry import ForwardModel, fit_templates


@pytest.fixture(scope="module")
def forward_model():
    return ForwardModel(LIBRARY, PASSBANDS, 4.0)


def test_power_law_through_top_hat_matches_closed_form():
    library = replace(LIBRARY, spectra=WAVELENGTH[None] ** 2, igm=np.ones_like(LIBRARY.igm))
    top_hat = Curve(np.array([4000.0, 5000.0]), np.ones(2))
    redshift = np.array([0.0, 0.4567, 3.21])
    flux = ForwardModel(library, [top_hat], 4.0).compute_fluxes(redshift, np.zeros(3, int))
    expected = (5000**2 - 4000**2) / 2 / np.log(1.25) / (1 + redshift) ** 2
    np.testing.assert_allclose(flux[:, 0], expected, 1e-4)


@given(redshift=st.floats(0, 4), model=st.integers(0, 11))
def test_table_matches_direct_integration(forward_model, redshift, model):
    wavelength, spectrum = LIBRARY.compute_observed_spectrum(model, redshift)
    weights = [np.interp(wavelength, *passband, left=0, right=0) for passband in PASSBANDS]
    expected = np.array([np.average(spectrum, weights=weight) for weight in weights])
    flux = forward_model.compute_fluxes(np.array([redshift]), np.array([model]))[0]
    np.testing.assert_allclose(flux, expected, rtol=2e-3, atol=1e-5 * expected.max())


def test_redshift_beyond_the_igm_tables_is_refused():
    with pytest.raises(InputError, match=r"end at z = 4\.9"):
        ForwardModel(LIBRARY, PASSBANDS, 6.0)


def test_fit_recovers_models_and_scales_with_missing_bands(forward_model, rng):
    redshift = rng.uniform(0.1, 1.5, 600)
    model = rng.integers(len(LIBRARY.spectra), size=600)
    scale = rng.lognormal(0, 2, 600)
    flux = scale[:, None] * forward_model.compute_fluxes(redshift, model)
    flux[np.arange(600), rng.integers(7, size=600)] = np.nan
    fits = fit_templates(forward_model, redshift, flux, 0.01 * flux + 1e-9, error_floor=0.02)
    np.testing.assert_array_equal(fits.model, model)
    np.testing.assert_allclose(fits.scale, scale, 1e-4)
    assert set(fits.bands_used) == {6}


def test_negative_fluxes_get_zero_scale(forward_model):
    ones = np.ones((1, 7))
    fits = fit_templates(forward_model, np.ones(1), -ones, ones, error_floor=0.0)
    assert (fits.scale[0], fits.chi2[0]) == (0, 7)
