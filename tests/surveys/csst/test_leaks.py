"""Nothing that a network sees may depend on the truth except through the galaxy's own light.

Each test first shows that it detects the leak, in a simpler mock that has it.
"""

from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from sklearn.model_selection import cross_val_score
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from support import CAMERA, GALAXIES, convert_to_counts, make_acs_cutout, make_morphology
from zcast.core.units import convert_to_flux
from zcast.imaging.resampling import rebin_image
from zcast.surveys.csst.observing import observe_galaxy
from zcast.surveys.csst.photometry import measure_galaxy


def score_colour_regression(cubes, colour):
    """Return R squared of a network that infers `colour` from the bands' noise covariance."""
    smoothed = gaussian_filter(np.array(cubes) / CAMERA.background[:, None, None], (0, 0, 2, 2))
    features = np.einsum("nayx,nbyx->nab", smoothed, smoothed)[:, *np.triu_indices(7)]
    network = MLPRegressor(
        hidden_layer_sizes=[16], alpha=10.0, learning_rate_init=0.01, random_state=0
    )
    return cross_val_score(make_pipeline(StandardScaler(), network), features, colour, cv=3).mean()


@pytest.mark.slow
def test_empty_stamps_do_not_reveal_colour(rng):
    morphology = make_morphology(rng)
    colour = rng.uniform(-1, 1, 600)
    cubes = []
    leaky_cubes = []
    for slope in colour:
        flux = 0.85 * convert_to_flux(22.5) * np.exp(slope * np.linspace(-0.8, 0.8, 7))
        acs_noise, _ = rebin_image(make_acs_cutout(rng, size=240), 96, 2.5)
        empty = replace(morphology, image=acs_noise, flux=convert_to_counts(22.5))
        cube, flags = observe_galaxy(empty, flux, CAMERA, rng)
        assert not flags
        cubes.append(cube)
        # The simpler mock adds each band's missing variance pixel by pixel.
        scale = flux * CAMERA.gain / empty.flux
        scaled_noise = scale[:, None, None] * gaussian_filter(empty.image, 1.19)
        missing_sigma = np.sqrt(CAMERA.background**2 - scaled_noise.var(axis=(1, 2)))
        added_noise = missing_sigma[:, None, None] * rng.standard_normal(scaled_noise.shape)
        leaky_cubes.append(scaled_noise + added_noise)
    assert score_colour_regression(leaky_cubes, colour) > 0.4
    assert score_colour_regression(cubes, colour) < 0.02


def test_errors_reveal_no_more_than_measured_fluxes(rng):
    morphology = make_morphology(rng, 21)
    true_flux = convert_to_flux(23.5) * rng.lognormal(0, 0.3, (400, 7))
    cubes = (observe_galaxy(morphology, flux, CAMERA, rng)[0] for flux in true_flux)
    measurements = [measure_galaxy(cube, CAMERA, GALAXIES.aperture) for cube in cubes]
    electrons = CAMERA.gain * [each.flux for each in measurements]
    error = CAMERA.gain * [each.flux_err for each in measurements]
    area = (error[:, 4] ** 2 - electrons[:, 4]) / CAMERA.background[4] ** 2
    sky_variance = area[:, None] * CAMERA.background**2

    def compute_excess_variance(error):
        """Return the mean deviation from what the fluxes and one aperture area imply."""
        return np.abs(error**2 - sky_variance - electrons.clip(0)).mean()

    enclosed_fraction = electrons[:, 4:5] / true_flux[:, 4:5] / CAMERA.gain[4]
    leaky_error = np.sqrt(sky_variance + enclosed_fraction * true_flux * CAMERA.gain)
    assert compute_excess_variance(leaky_error) > 10
    assert compute_excess_variance(error) < 1e-6
