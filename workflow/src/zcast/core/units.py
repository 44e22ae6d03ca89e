"""Photometric units. Flux densities are in microjansky throughout, and magnitudes are AB."""

import numpy as np
from numpy.typing import ArrayLike

from zcast.core.types import Array

ZERO_POINT = 23.9  # the AB magnitude of 1 microjansky


def convert_to_flux(magnitude: ArrayLike) -> Array:
    """Convert AB magnitudes to microjansky."""
    flux: Array = 10 ** (-0.4 * (np.asarray(magnitude) - ZERO_POINT))
    return flux


def convert_to_magnitude(flux: ArrayLike) -> Array:
    """Convert microjansky to AB magnitudes, with NaN where `flux` is not positive."""
    flux = np.asarray(flux)
    magnitude: Array = ZERO_POINT - 2.5 * np.log10(np.where(flux > 0, flux, np.nan))
    return magnitude


def convert_to_flux_error(flux: Array, magnitude_error: Array) -> Array:
    """Propagate `magnitude_error` to first order; the result has the unit of `flux`."""
    flux_error: Array = flux * magnitude_error * (0.4 * np.log(10))
    return flux_error
