"""Fluxes weighted by each galaxy's true profile: the limit of photometry. No network sees them."""

from collections.abc import Iterable

import numpy as np
from scipy.ndimage import gaussian_filter

from zcast.core.types import Array
from zcast.surveys.csst.camera import Camera
from zcast.surveys.csst.morphology import GalaxyMorphology, Morphology
from zcast.surveys.csst.observing import ObservedStamp, apply_survey_psf
from zcast.surveys.csst.photometry import MeasuredFluxes

PROFILE_SMOOTHING = 1.5  # pixels
PROFILE_THRESHOLD = 3  # sigmas of the smoothed ACS noise, below which a profile is set to zero


def measure_optimal_flux(
    cube: Array, morphology: Morphology, camera: Camera
) -> tuple[Array, Array]:
    """Return each band's flux and error in microjansky, weighted by the galaxy's true profile.

    Outside the galaxy the profile is set to zero: using the ACS noise there would be a leak.
    """
    profile, _ = apply_survey_psf(morphology, camera)
    smoothed = gaussian_filter(profile, PROFILE_SMOOTHING)
    threshold = PROFILE_THRESHOLD * morphology.noise / (2 * np.sqrt(np.pi) * PROFILE_SMOOTHING)
    is_inside = smoothed >= min(threshold, smoothed.max())
    profile = profile[is_inside] / profile[is_inside].sum()
    weight = profile / (profile @ profile)
    electrons = cube[:, is_inside] @ weight
    shot_variance = electrons.clip(0) * (weight**2 @ profile.clip(0))
    error = np.sqrt(camera.background**2 * (weight @ weight) + shot_variance)
    return electrons / camera.gain, error / camera.gain


def measure_optimal_fluxes(
    stamps: Iterable[ObservedStamp], morphologies: Iterable[GalaxyMorphology], camera: Camera
) -> MeasuredFluxes:
    """Measure one shard, whose `stamps` are a subsequence of its `morphologies`."""
    remaining_morphologies = iter(morphologies)
    rows = []
    fluxes = []
    errors = []
    for stamp in stamps:
        morphology = next(each for each in remaining_morphologies if each.row == stamp.row)
        flux, flux_err = measure_optimal_flux(stamp.image, morphology, camera)
        rows.append(stamp.row)
        fluxes.append(flux)
        errors.append(flux_err)
    return MeasuredFluxes(np.array(rows, int), np.array(fluxes), np.array(errors))
