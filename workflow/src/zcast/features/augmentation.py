"""Random augmentation of a training batch, in any array namespace; see `arrays`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from zcast.core.types import Array
from zcast.data.observations import Photometry
from zcast.features.arrays import Namespace, RandomSource, Tensor, draw_indices, select_per_row
from zcast.features.colours import ColourScaling, compute_asinh_magnitudes

# The differences that count as much as 1 neper of brightness in mixup's distance.
MIXUP_COLOUR_SCALE = 0.2  # nepers
MIXUP_REDSHIFT_SCALE = 0.03  # in ln(1 + z)
MAX_DEGRADATION = 3  # times the errors; the training support flags anything noisier
DROPPED_BAND_COUNT = 1.5  # the mean, for an object that band dropout selects
# Without these log-normal widths, a network memorises objects by their brightness and errors.
BRIGHTNESS_JITTER = 0.2
ERROR_JITTER = 0.2
NEIGHBOUR_OFFSETS = (-4, -3, -2, 1, 2, 3)  # adjacent pairs, in order of label, without the object


def add_flux_noise(photometry: Photometry, rng: RandomSource, *, flux_noise: float) -> Photometry:
    """Add Gaussian noise of `flux_noise` times each flux's error."""
    sigma = flux_noise * photometry.flux_err
    return replace(
        photometry, flux=photometry.flux + sigma * rng.standard_normal(tuple(sigma.shape))
    )


def augment_photometry(
    photometry: Photometry,
    rng: RandomSource,
    xp: Namespace = np,
    *,
    flux_noise: float,
    band_dropout: float,
    degraded_fraction: float,
) -> Photometry:
    """Apply a log-normal gain, add Gaussian noise, and jitter the errors.

    Parameters
    ----------
    flux_noise
        The added noise, in units of each flux's error.
    band_dropout
        The probability that an object may lose bands, which become NaN.
    degraded_fraction
        The probability that an object is first degraded to up to `MAX_DEGRADATION` times its
        errors, as a shallower survey would observe it.
    """
    flux = photometry.flux
    flux_err = photometry.flux_err
    object_count, band_count = flux.shape
    shape = (object_count, band_count)
    if degraded_fraction:
        object_factor = 1 + (MAX_DEGRADATION - 1) * rng.random((object_count, 1))
        is_degraded = rng.random((object_count, 1)) < degraded_fraction
        exponent = xp.where(is_degraded, (1 + rng.random(shape)) / 2, 0.0)
        error_factor = xp.exp(exponent * xp.log(object_factor))
        sigma = xp.sqrt(xp.abs(error_factor * error_factor - 1)) * flux_err
        flux = flux + sigma * rng.standard_normal(shape)
        flux_err = error_factor * flux_err

    has_dropout = rng.random((object_count, 1)) < band_dropout
    is_dropped = has_dropout & (rng.random(shape) < DROPPED_BAND_COUNT / band_count)
    gain = xp.exp(BRIGHTNESS_JITTER * rng.standard_normal((object_count, 1)))
    gain = xp.where(is_dropped, np.nan, gain)
    return replace(
        photometry,
        flux=gain * (flux + flux_noise * flux_err * rng.standard_normal(shape)),
        flux_err=gain * flux_err * xp.exp(ERROR_JITTER * rng.standard_normal(shape)),
    )


def apply_mixup(
    photometry: Photometry,
    labels: Tensor,
    scaling: ColourScaling,
    rng: RandomSource,
    xp: Namespace = np,
    *,
    max_fraction: float,
    are_classes: bool,
) -> tuple[Photometry, Tensor]:
    """Move each object's fluxes and label towards those of its nearest neighbour in the batch.

    The fraction of the distance is uniform up to `max_fraction`. Averaging two objects also
    averages their noise, so new noise makes up the difference. If `are_classes`, objects with
    different `labels` are never mixed.
    """
    flux = photometry.flux
    object_count = flux.shape[0]
    brightness, colour = compute_asinh_magnitudes(flux, scaling, xp)
    label_coordinate = xp.log1p(labels)[:, None] / MIXUP_REDSHIFT_SCALE
    coordinates = xp.hstack([brightness, colour / MIXUP_COLOUR_SCALE, label_coordinate])
    neighbour = _find_nearest_neighbours(coordinates, xp)
    label_offset = xp.take(labels, neighbour, axis=0) - labels

    fraction = max_fraction * rng.random((object_count, 1))
    if are_classes:
        fraction = xp.where(xp.equal(label_offset[:, None], 0), fraction, 0.0)
    gain = xp.exp(brightness - xp.take(brightness, neighbour, axis=0))
    flux_offset = _replace_nan(gain * xp.take(flux, neighbour, axis=0) - flux, xp)
    sigma = xp.sqrt(2 * fraction * (1 - fraction)) * photometry.flux_err
    mixed_flux = flux + fraction * flux_offset + sigma * rng.standard_normal(tuple(flux.shape))
    return replace(photometry, flux=mixed_flux), labels + fraction[:, 0] * label_offset


def _find_nearest_neighbours(coordinates: Tensor, xp: Namespace) -> Tensor:
    """Return the index of the other row that is nearest to each row of `coordinates`."""
    centred = coordinates - xp.mean(coordinates, axis=0)
    # These are the squared distances, less a constant in each row.
    distances = xp.sum(xp.square(centred), axis=1) - 2 * xp.matmul(centred, xp.transpose(centred))
    index = xp.arange(coordinates.shape[0], dtype="float32")
    distances = xp.where(xp.equal(index[:, None], index), np.inf, distances)
    # Under XLA, two plain reductions take a fraction of the time of `argmin`.
    is_nearest = distances <= xp.min(distances, axis=1, keepdims=True)
    return xp.array(xp.max(xp.where(is_nearest, index, 0.0), axis=1), dtype="int32")


def _replace_nan(values: Tensor, xp: Namespace) -> Tensor:
    return xp.where(xp.isnan(values), 0.0, values)


def sample_within_label_scatter(
    values: Tensor, labels: Tensor, rng: RandomSource, xp: Namespace = np
) -> Tensor:
    """Return, for each row of `values`, the difference of two others of nearly its label, / √2.

    Added as noise, it blurs what varies at one redshift and spares what distinguishes redshifts.
    The rows must be in random order, which breaks the ties between equal labels.
    """
    object_count = labels.shape[0]
    order = xp.argsort(labels)
    differences = _replace_nan(xp.diff(xp.take(values, order, axis=0), axis=0), xp) / 2**0.5
    choice = draw_indices(len(NEIGHBOUR_OFFSETS), (object_count,), rng, xp)
    pair_index = xp.argsort(order) + xp.take(xp.array(NEIGHBOUR_OFFSETS), choice, axis=0)
    signs = xp.where(rng.random((object_count, 1)) < 0.5, -1.0, 1.0)
    return xp.take(differences, xp.clip(pair_index, 0, object_count - 2), axis=0) * signs


def augment_stamps(
    pixels: Tensor,
    background: Sequence[float],
    rng: RandomSource,
    xp: Namespace = np,
    *,
    pixel_noise: float,
) -> Tensor:
    """Put each stamp in one of its eight rotations and flips, and add noise.

    The eight share one noise pattern, which a long training memorises unless some noise is new.

    Parameters
    ----------
    pixels
        Shape (object_count, size, size, band_count).
    background
        The sky noise per pixel in each band, in the unit of `pixels`.
    pixel_noise
        The added noise, in units of `background`.
    """
    object_count, size, _, band_count = pixels.shape
    pixel_index = np.arange(size**2).reshape(size, size)
    rotations = [np.rot90(pixel_index, turn_count) for turn_count in range(4)]
    orientations = np.reshape([*rotations, *(rotation[::-1] for rotation in rotations)], (8, -1))
    choice = draw_indices(len(orientations), (object_count,), rng, xp)
    source_index = xp.take(xp.array(orientations, dtype="int32"), choice, axis=0)
    values = select_per_row(xp.reshape(pixels, (object_count, -1, band_count)), source_index, xp)
    values = xp.reshape(values, (object_count, -1))
    if pixel_noise:
        # Uniform values are many times faster to draw, and a kernel's sum makes them Gaussian.
        width = tile_background(background, size) * np.float32(pixel_noise * 12**0.5)
        values = values + (rng.random(tuple(values.shape)) - 0.5) * width
    return xp.reshape(values, pixels.shape)


def tile_background(background: Sequence[float], size: int) -> Array:
    """Return the sky noise at each value of a flattened stamp; a short axis is slow on a CPU."""
    return np.tile(np.array(background, np.float32), size**2)
