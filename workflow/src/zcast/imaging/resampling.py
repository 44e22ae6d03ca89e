"""Flux-conserving resampling to another pixel scale."""

import numpy as np

from zcast.core.types import Array


def rebin_image(image: Array, size: int, pixel_ratio: float) -> tuple[Array, Array]:
    """Sum `image` into `size` x `size` pixels, each `pixel_ratio` wide, about the same centre.

    Flux is divided by overlapping area, and so conserved: from 0.03" to 0.075" this equals
    splitting each pixel 2 x 2 and summing 5 x 5.

    Returns
    -------
    image
        The sums. NaN pixels, and whatever lies outside the input, add nothing.
    coverage
        The fraction of each new pixel that had data.
    """
    row_overlaps = _compute_overlaps(image.shape[0], size, pixel_ratio)
    column_overlaps = _compute_overlaps(image.shape[1], size, pixel_ratio)
    is_finite = np.isfinite(image)
    sums = row_overlaps @ np.where(is_finite, image, 0) @ column_overlaps.T
    coverage = row_overlaps @ is_finite @ column_overlaps.T / pixel_ratio**2
    return sums, coverage


def _compute_overlaps(input_size: int, output_size: int, pixel_ratio: float) -> Array:
    """Return the fraction of each input pixel in each output pixel, shape (output, input)."""
    edges = input_size / 2 + pixel_ratio * (np.arange(output_size + 1) - output_size / 2)
    return np.diff(np.clip(edges[:, None] - np.arange(input_size), 0, 1), axis=0)
