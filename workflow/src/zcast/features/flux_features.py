"""The features that the ensemble networks take from fluxes."""

import numpy as np

from zcast.data.observations import Photometry
from zcast.features.arrays import Namespace, Tensor
from zcast.features.colours import ColourScaling, compute_asinh_magnitudes

MISSING_BAND_INDICATOR = 0.2


def compute_flux_features(
    photometry: Photometry, scaling: ColourScaling, xp: Namespace = np
) -> Tensor:
    """Return an array of shape (object_count, 4 * band_count).

    Its columns are the brightness, each band's offset from it, the colours of adjacent bands, the
    log errors (NaN for a missing band), and an indicator of each missing band.
    """
    brightness, colour = compute_asinh_magnitudes(photometry.flux, scaling, xp)
    log_error = xp.log(photometry.flux_err / xp.array(scaling.softening))
    indicator = xp.where(xp.isnan(log_error), MISSING_BAND_INDICATOR, 0.0)
    return xp.hstack([brightness, colour, xp.diff(colour), log_error, indicator])
