from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from support import CAMERA, GALAXIES, LIBRARY, PASSBANDS, make_morphology
from zcast.sed.photometry import ForwardModel
from zcast.surveys.csst.ideal import Population, compute_posterior
from zcast.surveys.csst.observing import observe_galaxy
from zcast.surveys.csst.optimal_photometry import measure_optimal_flux
from zcast.surveys.csst.photometry import measure_galaxy

pytestmark = pytest.mark.slow


def test_optimal_fluxes_have_correct_errors_and_beat_the_aperture(rng):
    galaxy = make_morphology(rng, 20.5)
    cubes = [observe_galaxy(galaxy, np.full(7, 2.0), CAMERA, rng)[0] for _ in range(300)]
    flux, flux_err = np.stack([measure_optimal_flux(cube, galaxy, CAMERA) for cube in cubes], 1)
    assert np.mean(flux.std(axis=0) / flux_err.mean(axis=0)) == pytest.approx(1, abs=0.05)
    aperture = measure_galaxy(cubes[0], CAMERA, GALAXIES.aperture)
    assert flux[0, 3] / flux_err[0, 3] > aperture.flux[3] / aperture.flux_err[3]


def test_posterior_is_calibrated_and_excludes_the_galaxy_itself(rng):
    forward_model = ForwardModel(LIBRARY, PASSBANDS, 2)
    grid = np.arange(0.005, 2, 0.01)
    redshift = rng.uniform(0.02, 1.98, 3000)
    model = rng.integers(len(LIBRARY.spectra), size=3000)
    flux = forward_model.compute_fluxes(redshift, model)
    flux = flux / flux[:, 4:5] + rng.normal(0, 0.1, flux.shape)
    population = Population(np.arange(3000), model, redshift, flux, np.full(flux.shape, 0.1))
    targets = population.select_rows(slice(600))
    probability = compute_posterior(forward_model, CAMERA, grid, population, targets)
    fraction_below = ((targets.redshift[:, None] - grid) / 0.01 + 0.5).clip(0, 1)
    assert stats.kstest(np.sum(probability * fraction_below, axis=1), "uniform").pvalue > 0.01

    moved = replace(population, redshift=np.r_[1.9 - redshift[0] / 2, redshift[1:]])
    moved_probability = compute_posterior(forward_model, CAMERA, grid, moved, targets)
    np.testing.assert_allclose(moved_probability[0], probability[0], atol=1e-5)
    assert np.abs(moved_probability[1:] - probability[1:]).max() > 1e-3
