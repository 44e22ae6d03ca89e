"""Matched-filter photometry: one weight map per galaxy, fitted to its pixels, for every band.

A colour is then that of the light under the map, whatever the galaxy's shape in each band.
Every result is invariant under a quarter turn or a flip of the stamp.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter

from zcast.core.records import Records
from zcast.core.types import Array

BLOCK_PIXEL_COUNT = 2**17  # keeps a block of stamps in the CPU's cache
INITIAL_SIGMA = 2.5  # pixels, of the first weight map
MOMENT_ITERATIONS = 5
PRIOR_SNR = 2  # the weight of the first map's moments in the fit of the ellipse
MIN_VARIANCE = 0.7  # square pixels, along either pixel axis
MAX_CORRELATION = 0.95
SCALE_LENGTH = 0.75  # of the exponential disc, in units of the ellipse's axes
RESIDUAL_AMPLITUDE = 0.3  # a galaxy's expected deviation from its disc, as a fraction of the peak
MIN_COVERAGE = 0.5  # the fraction of the squared weights that must have data


@dataclass(frozen=True, eq=False)
class MatchedPhotometry(Records):
    """Measurements under each galaxy's weight map.

    `flux`, its `flux_err` from the sky, and `gradient`, the excess of light in the outskirts, have
    shape (object_count, band_count) and the pixels' unit. They are NaN for a band without data.
    The four columns of `morphology` are the two log axes, the lumpiness and the concentration.
    """

    flux: Array
    flux_err: Array
    gradient: Array
    morphology: Array


@np.errstate(invalid="ignore", divide="ignore")
def measure_matched_photometry(pixels: Array) -> MatchedPhotometry:
    """Measure stamps of shape (object_count, y, x, band_count), in which NaN marks no data."""
    block_size = max(BLOCK_PIXEL_COUNT // (pixels.shape[1] * pixels.shape[2]), 1)
    blocks = np.split(np.moveaxis(pixels, 3, 1), range(block_size, len(pixels), block_size))
    return MatchedPhotometry.concatenate_rows(
        [_measure_block(np.ascontiguousarray(block, np.float32)) for block in blocks]
    )


@np.errstate(invalid="ignore", divide="ignore")
def estimate_sky_noise(cubes: Array) -> Array:
    """Return the noise per pixel, shape (object_count, band_count); NaN for a band without data.

    `cubes` has shape (object_count, band_count, y, x). The estimate is a clipped mean of mixed
    second differences, to which smooth light contributes little.
    """
    row_difference = cubes[:, :, 2:] - cubes[:, :, :-2]
    difference = np.abs(row_difference[..., 2:] - row_difference[..., :-2])
    difference = difference.reshape(*cubes.shape[:2], -1)
    is_valid = (difference > 0) & (difference < np.inf)
    difference[~is_valid] = 0
    valid_count = is_valid.sum(axis=-1, keepdims=True, dtype=np.float32)
    clipped = np.minimum(difference, 3 * difference.sum(axis=-1, keepdims=True) / valid_count)
    return clipped.sum(axis=-1) / valid_count[..., 0] * (np.pi / 8) ** 0.5


def _measure_block(cubes: Array) -> MatchedPhotometry:
    object_count, band_count, *image_shape = cubes.shape
    noise = estimate_sky_noise(cubes)
    pixels = (cubes / noise[..., None, None]).reshape(object_count, band_count, -1)
    has_data = np.isfinite(pixels)
    pixels[~has_data] = 0
    y, x = (axis.ravel() - axis.mean() for axis in np.indices(image_shape, np.float32))

    initial_weight = np.exp(-(x * x + y * y) / (2 * INITIAL_SIGMA**2))
    squared_radius, axes = _fit_ellipse(_coadd_bands(pixels, initial_weight), x, y)
    radius = np.sqrt(squared_radius + 1)  # the PSF rounds the disc's centre
    disc = _normalize_rows(np.exp(-radius / SCALE_LENGTH))
    coadd = _coadd_bands(pixels, disc)
    snr = _dot_rows(coadd, disc).clip(1)

    # A Wiener filter adds what the disc misses, where that is above the noise.
    residual = (coadd - snr * disc).reshape(object_count, *image_shape)
    residual = gaussian_filter(residual, 1, axes=(1, 2), truncate=3).reshape(object_count, -1)
    signal_variance = (RESIDUAL_AMPLITUDE * snr) ** 2 * disc * disc.max(axis=1, keepdims=True)
    noise_variance = 1 / (4 * np.pi)  # of unit white noise after that smoothing
    filtered_residual = residual * signal_variance / (signal_variance + noise_variance)
    weight = _normalize_rows(snr * disc + filtered_residual)
    radial_weight = _normalize_rows(disc * radius - weight * _dot_rows(disc * radius, weight))

    coverage = (has_data @ weight[..., None] ** 2)[..., 0]
    coverage[coverage < MIN_COVERAGE] = np.nan
    weighted_sums = pixels @ np.stack([weight, radial_weight], axis=-1)
    flux_scale = noise * disc.sum(axis=1, keepdims=True)
    lumpiness = np.log(1.001 - _dot_rows(weight, disc))
    concentration = _dot_rows(coadd, radial_weight) / snr
    return MatchedPhotometry(
        flux=flux_scale * weighted_sums[..., 0] / coverage,
        flux_err=flux_scale / np.sqrt(coverage),
        gradient=flux_scale * weighted_sums[..., 1] / coverage,
        morphology=np.hstack([np.log(axes), lumpiness, concentration]),
    )


def _coadd_bands(pixels: Array, weight: Array) -> Array:
    """Return the unit-noise sum of the bands that has the highest SNR under the map `weight`."""
    band_snr = (pixels @ weight[..., None])[..., 0].clip(1e-6)
    return (_normalize_rows(band_snr)[:, None] @ pixels)[:, 0]


def _fit_ellipse(image: Array, x: Array, y: Array) -> tuple[Array, Array]:
    """Fit adaptive moments (Bernstein & Jarvis 2002) to flattened images.

    Return each pixel's squared elliptical radius, and the two axes in pixels.
    """
    monomials = np.stack([np.ones_like(x), x, y, x * x, y * y, x * y])
    prior = np.array([PRIOR_SNR, 0, 0, INITIAL_SIGMA**2, INITIAL_SIGMA**2, 0], np.float32)
    centre_x, centre_y, cov_xy = np.zeros((3, len(image)), np.float32)
    cov_xx, cov_yy = np.full((2, len(image)), INITIAL_SIGMA**2, np.float32)
    for _ in range(MOMENT_ITERATIONS):
        determinant = cov_xx * cov_yy - cov_xy**2
        inverse_xx, inverse_yy, inverse_xy = np.array([cov_yy, cov_xx, -cov_xy]) / determinant
        linear_x = inverse_xx * centre_x + inverse_xy * centre_y
        linear_y = inverse_yy * centre_y + inverse_xy * centre_x
        constant = linear_x * centre_x + linear_y * centre_y
        coefficients = np.column_stack(
            [constant, -2 * linear_x, -2 * linear_y, inverse_xx, inverse_yy, 2 * inverse_xy]
        )
        squared_radius = (coefficients @ monomials).clip(0)
        weight = np.exp(-squared_radius.clip(max=60) / 2)

        moments = (image * _normalize_rows(weight)) @ monomials.T
        total = moments[:, 0].clip(0) + PRIOR_SNR
        mean_x, mean_y, mean_xx, mean_yy, mean_xy = (moments + prior)[:, 1:].T / total
        centre_x, centre_y = np.clip([mean_x, mean_y], -2 * INITIAL_SIGMA, 2 * INITIAL_SIGMA)
        # A matched Gaussian weight halves the second moments.
        variances = [2 * (mean_xx - mean_x**2), 2 * (mean_yy - mean_y**2)]
        cov_xx, cov_yy = np.clip(variances, MIN_VARIANCE, len(x) / 4)
        max_covariance = MAX_CORRELATION * np.sqrt(cov_xx * cov_yy)
        cov_xy = (2 * (mean_xy - mean_x * mean_y)).clip(-max_covariance, max_covariance)

    mean_variance = (cov_xx + cov_yy) / 2
    anisotropy = np.hypot((cov_xx - cov_yy) / 2, cov_xy)
    eigenvalues = np.column_stack([mean_variance + anisotropy, mean_variance - anisotropy])
    return squared_radius, np.sqrt(eigenvalues)


def _dot_rows(left: Array, right: Array) -> Array:
    return np.vecdot(left, right)[:, None]


def _normalize_rows(rows: Array) -> Array:
    return rows / np.sqrt(_dot_rows(rows, rows))
