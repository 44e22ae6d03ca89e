"""Kron-aperture photometry with SEP.

The Kron radius is the light-weighted mean radius, in units of the second-moment ellipse's axes.
Source Extractor's KRON_RADIUS is 2.5 times this. NaN marks a pixel without data.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import sep

from zcast.core.types import Array
from zcast.imaging.flags import StampFlag
from zcast.imaging.segmentation import DETECTION_KERNEL, Ellipse, find_central_segment

KRON_EXTENT = 6.0  # ellipse radii over which the mean radius is taken, as in Source Extractor
DETECTION_THRESHOLD = 0.7  # pixel sigmas; 2.6 sigma in white noise once smoothed
SEARCH_RADIUS = 4  # pixels from the stamp's centre within which the source must be detected


@dataclass(frozen=True)
class Aperture(Ellipse):
    flags: int = 0


class ApertureSum(NamedTuple):
    total: float
    pixel_count: float
    flags: int


@dataclass(frozen=True, eq=False)
class ForcedPhotometry:
    """One object's fluxes and 1-sigma errors, one per band, all in the same `aperture`."""

    flux: Array
    flux_err: Array
    aperture: Aperture
    flags: int


def scale_to_kron_aperture(
    image: Array, ellipse: Ellipse, *, multiplier: float, min_radius: float
) -> Aperture:
    """Scale `ellipse` to `multiplier` Kron radii, with no semi-axis below `min_radius` pixels."""
    data, mask = _prepare_for_sep(image)
    kron_radius, _ = sep.kron_radius(data, *_make_sep_arguments(ellipse), KRON_EXTENT, mask=mask)
    # Noise can push the mean radius below zero, or beyond the region that it was taken over.
    scale = multiplier * min(np.nan_to_num(kron_radius[0]), KRON_EXTENT)
    a = max(scale * ellipse.a, min_radius)
    b = max(scale * ellipse.b, min_radius)
    flags = StampFlag.MIN_RADIUS if scale * ellipse.b < min_radius else 0
    return Aperture(ellipse.x, ellipse.y, a, b, ellipse.theta, int(flags))


def find_kron_aperture(
    image: Array, noise: float, *, multiplier: float, min_radius: float
) -> Aperture:
    """Return the Kron aperture of the central source, or a flagged circle if there is none.

    Parameters
    ----------
    image
        A sky-subtracted stamp without neighbours.
    noise
        The standard deviation per pixel, in the unit of `image`.
    multiplier, min_radius
        As for `scale_to_kron_aperture`.
    """
    data, mask = _prepare_for_sep(image)
    sources, segments = sep.extract(
        data,
        DETECTION_THRESHOLD * noise,
        mask=mask,
        filter_kernel=DETECTION_KERNEL,
        deblend_nthresh=1,
        deblend_cont=1.0,
        clean=False,
        segmentation_map=True,
    )
    if label := find_central_segment(segments, SEARCH_RADIUS):
        ellipse = Ellipse.from_detection(sources[label - 1])
        if ellipse.a >= ellipse.b > 0:
            return scale_to_kron_aperture(
                image, ellipse, multiplier=multiplier, min_radius=min_radius
            )
    y, x = ((size - 1) / 2 for size in image.shape)
    return Aperture(x, y, min_radius, min_radius, 0.0, int(StampFlag.UNDETECTED))


def sum_aperture(image: Array, aperture: Ellipse) -> ApertureSum:
    """Sum the finite pixels whose centres lie inside `aperture`.

    Pixels count whole or not at all, which makes the variance exactly their number times one
    pixel's.
    """
    data, mask = _prepare_for_sep(image)
    total, unit_error, sep_flags = sep.sum_ellipse(
        data, *_make_sep_arguments(aperture), err=1.0, mask=mask, subpix=1
    )
    flags = StampFlag.TRUNCATED if sep_flags[0] else 0
    return ApertureSum(float(total[0]), float(unit_error[0]) ** 2, int(flags))


def measure_forced_photometry(
    cube: Array, aperture: Aperture, background: Array
) -> ForcedPhotometry:
    """Measure every band of `cube` in one `aperture`, in electrons.

    The shot noise comes from the measured flux. Taken from the true flux, it would reveal the
    noiseless colours to a network.

    Parameters
    ----------
    cube
        Sky-subtracted electrons, shape (band_count, height, width).
    background
        The sky noise in electrons per pixel, shape (band_count,).
    """
    sums = [sum_aperture(image, aperture) for image in cube]
    flux, pixel_count, flags = map(np.array, zip(*sums, strict=True))
    flux_err = np.sqrt(pixel_count * background**2 + flux.clip(0))
    return ForcedPhotometry(flux, flux_err, aperture, aperture.flags | int(flags.max()))


def _prepare_for_sep(image: Array) -> tuple[Array, Array | None]:
    """Return data and a mask: SEP takes only contiguous, native-endian, finite arrays."""
    data = np.ascontiguousarray(image, np.float32)
    is_missing = ~np.isfinite(data)
    if not is_missing.any():
        return data, None
    return np.where(is_missing, 0, data), is_missing


def _make_sep_arguments(ellipse: Ellipse) -> tuple[list[float], ...]:
    return [ellipse.x], [ellipse.y], [ellipse.a], [ellipse.b], [ellipse.theta]
