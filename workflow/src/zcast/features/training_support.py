"""The brightness, colours and noise that a model was trained on, and which objects lie beyond."""

from typing import Annotated

import numpy as np
from pydantic import Field

from zcast.core.types import Array
from zcast.data.observations import Photometry
from zcast.features.colours import ColourScaling, compute_asinh_magnitudes, fit_colour_scaling

PERCENTILES = (0.1, 99.9)
MAGNITUDES_PER_NEPER = 2.5 / np.log(10)
NOISE_MARGIN = np.log(3)  # errors may differ by this much from the training set's at a brightness
COLOUR_MARGIN_SIGMAS = 3


class TrainingSupport(ColourScaling):
    """`training_range` in model.json. Each range holds the lower and upper `PERCENTILES`.

    `noise_trend` is the quadratic in `delta_mag` that fits the mean log error, highest power
    first, and `noise_range` is that of the residuals from it.
    """

    delta_mag_range: Annotated[tuple[float, float], Field(alias="delta_mag")]
    colour_range: Annotated[tuple[list[float], list[float]], Field(alias="colour")]
    noise_range: Annotated[tuple[float, float], Field(alias="noise")]
    noise_trend: list[float]


def _compute_coordinates(
    photometry: Photometry, scaling: ColourScaling
) -> tuple[Array, Array, Array]:
    """Return `delta_mag`, the colours of adjacent bands and the mean log error."""
    brightness, colour = compute_asinh_magnitudes(photometry.flux, scaling)
    log_error = np.log(photometry.flux_err / scaling.softening)
    mean_log_error = np.nansum(log_error, axis=1) / np.isfinite(log_error).sum(axis=1).clip(1)
    return -MAGNITUDES_PER_NEPER * brightness[:, 0], np.diff(colour), mean_log_error


def fit_training_support(photometry: Photometry) -> TrainingSupport:
    """Return the support of the training objects' `photometry`, in any one unit per band."""
    scaling = fit_colour_scaling(photometry)
    delta_mag, colour, noise = _compute_coordinates(photometry, scaling)
    noise_trend = np.linalg.lstsq(np.vander(delta_mag, 3), noise)[0]
    noise_residual = noise - np.polyval(noise_trend, delta_mag)
    return TrainingSupport(
        **dict(scaling),
        delta_mag_range=np.percentile(delta_mag, PERCENTILES).tolist(),
        colour_range=np.percentile(colour, PERCENTILES, axis=0).tolist(),
        noise_range=np.percentile(noise_residual, PERCENTILES).tolist(),
        noise_trend=noise_trend.tolist(),
    )


def compute_delta_mag(photometry: Photometry, support: TrainingSupport) -> Array:
    """Return how many magnitudes fainter each object is than the training set's mean."""
    return _compute_coordinates(photometry, support)[0]


def compare_with_support(photometry: Photometry, support: TrainingSupport) -> tuple[Array, Array]:
    """Return each object's `delta_mag`, and the mask of objects outside `support`."""
    delta_mag, colour, noise = _compute_coordinates(photometry, support)
    band_error = photometry.flux_err / np.hypot(photometry.flux, support.softening)
    colour_margin = COLOUR_MARGIN_SIGMAS * np.hypot(band_error[:, 1:], band_error[:, :-1])
    noise_residual = noise - np.polyval(support.noise_trend, delta_mag)

    is_outside = _is_outside(delta_mag, support.delta_mag_range, 0)
    is_outside |= _is_outside(colour, support.colour_range, colour_margin).any(axis=1)
    is_outside |= _is_outside(noise_residual, support.noise_range, NOISE_MARGIN)
    return delta_mag, is_outside


def _is_outside(
    values: Array,
    limits: tuple[float, float] | tuple[list[float], list[float]],
    margin: Array | float,
) -> Array:
    return (values + margin < limits[0]) | (values - margin > limits[1])
