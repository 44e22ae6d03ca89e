from dataclasses import replace

import numpy as np
import pytest

from support import CAMERA, GALAXIES, convert_to_counts, make_acs_cutout, make_morphology
from zcast.core.units import convert_to_flux
from zcast.imaging.apertures import Aperture, measure_forced_photometry
from zcast.imaging.flags import StampFlag
from zcast.imaging.resampling import rebin_image
from zcast.surveys.csst.dataset import crop_or_pad
from zcast.surveys.csst.morphology import Morphology
from zcast.surveys.csst.observing import observe_galaxy
from zcast.surveys.csst.photometry import measure_galaxy

# Electrons per pixel, in the code of Zhou et al.
PAPER_BACKGROUND = [10.65, 7.84, 9.94, 10.59, 10.59, 9.56, 11.53]


def observe_flat_spectrum(morphology, magnitude, rng):
    return observe_galaxy(morphology, np.full(7, convert_to_flux(magnitude)), CAMERA, rng)


def test_background_noise_matches_the_paper(rng):
    cubes = [observe_flat_spectrum(make_morphology(rng), 22.7, rng)[0] for _ in range(60)]
    border = np.array(cubes)[:, :, np.r_[:8, 40:48]]
    np.testing.assert_allclose(border.std(axis=(0, 2, 3)), PAPER_BACKGROUND, rtol=0.02)


def test_point_source_has_survey_psf_and_expected_electrons(rng):
    y, x = np.indices((48, 48)) - 24
    image = np.exp(-(x**2 + y**2) / (2 * 0.8**2))
    star = Morphology(image, flux=image.sum(), noise=0, grain=0, psf_sigma=0.06, flags=0)
    cube, _ = observe_galaxy(star, np.full(7, 1e4), CAMERA, rng)
    # 1 uJy is 15.09 photons/s/m2 per unit of ln(wavelength); i integrates to 0.1288, for 300 s.
    assert cube[4].sum() == pytest.approx(1e4 * 15.09 * np.pi * 300 * 0.1288, rel=0.01)
    sigma = 0.075 * np.sqrt((cube[4] * x**2)[16:33, 16:33].sum() / cube[4].sum())
    assert 1 - np.exp(-((0.1755 / sigma) ** 2) / 2) == pytest.approx(0.8, abs=0.01)


def test_stamp_scaled_past_survey_noise_is_flagged(rng):
    morphology = make_morphology(rng, 23)
    assert not observe_flat_spectrum(morphology, 23.2, rng)[1] & StampFlag.NOISY
    assert observe_flat_spectrum(morphology, 21.5, rng)[1] & StampFlag.NOISY


@pytest.mark.slow
@pytest.mark.parametrize("magnitude", [20.5, 23.8])
def test_flux_errors_match_scatter_of_noise_realizations(rng, magnitude):
    """The ACS noise is redrawn too, and is near the maximum that a stamp may have."""
    aperture = Aperture(23.5, 23.5, 5.5, 4.0, 0.5)
    noiseless = make_morphology(rng, 10)
    scale = convert_to_counts(magnitude - 0.1) / noiseless.flux
    measurements = []
    for _ in range(3000):
        acs_noise, _ = rebin_image(make_acs_cutout(rng), 48, 2.5)
        morphology = replace(
            noiseless, image=scale * noiseless.image + acs_noise, flux=scale * noiseless.flux
        )
        cube, _ = observe_flat_spectrum(morphology, magnitude, rng)
        measurements.append(measure_forced_photometry(cube, aperture, CAMERA.background))
    scatter = np.std([each.flux for each in measurements], axis=0)
    error = np.mean([each.flux_err for each in measurements], axis=0)
    np.testing.assert_allclose(scatter / error, 1, atol=0.05)


@pytest.mark.slow
def test_colour_errors_hold_when_the_aperture_is_refitted(rng):
    """The aperture's own jitter scales all bands alike, so a flat spectrum stays flat."""
    morphology = make_morphology(rng, 21)
    cubes = (observe_flat_spectrum(morphology, 23.5, rng)[0] for _ in range(2000))
    measurements = [measure_galaxy(cube, CAMERA, GALAXIES.aperture) for cube in cubes]
    flux = np.array([each.flux for each in measurements])
    error = np.array([each.flux_err for each in measurements])
    standardized_difference = np.diff(flux) / np.hypot(error[:, 1:], error[:, :-1])
    np.testing.assert_allclose(standardized_difference.std(axis=0), 1, atol=0.05)


def test_pure_noise_is_measured_and_flagged(rng):
    cubes = CAMERA.background[:, None, None] * rng.standard_normal((200, 7, 24, 24))
    measurements = [measure_galaxy(cube, CAMERA, GALAXIES.aperture) for cube in cubes]
    assert 0.4 < np.mean([each.flux < 0 for each in measurements]) < 0.55
    assert np.mean([bool(each.flags & StampFlag.UNDETECTED) for each in measurements]) > 0.8
    assert all(min(each.aperture.a, each.aperture.b) >= 2 for each in measurements)
    assert all((each.flux_err > 0).all() for each in measurements)


@pytest.mark.parametrize("size", [16, 32, 50])
def test_crop_or_pad_keeps_the_centre(rng, size):
    cube = CAMERA.background[:, None, None] * rng.standard_normal((7, size, size))
    cube[:, size // 2, size // 2 - 3] = 0
    stamp = crop_or_pad(cube, 32, CAMERA.background, rng)
    assert stamp.shape == (32, 32, 7)
    assert not stamp[16, 13].any()
    np.testing.assert_allclose(stamp.std(axis=(0, 1)), CAMERA.background, rtol=0.08)
