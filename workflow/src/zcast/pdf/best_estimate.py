"""The point estimate of least expected loss (Tanaka et al. 2018, arXiv:1704.05988).

The loss of an estimate is 1 - 1 / (1 + (d / `LOSS_WIDTH`)**2), with d = (estimate - z) / (1 + z).
Its expectation is smooth, so it is evaluated at few candidates and interpolated between them.
"""

from functools import lru_cache

import numpy as np
from numpy.polynomial import polynomial

from zcast.core.types import Array
from zcast.pdf.grid import GriddedPdfs, compute_cell_edges

LOSS_WIDTH = 0.15
CANDIDATE_STEP = 0.025  # in ln(1 + z); the result is then within 0.001 (1 + z) of the minimum
QUARTIC_FIT = np.linalg.inv(polynomial.polyvander(np.arange(-2, 3), 4))
NEWTON_STEP_COUNT = 2


@lru_cache(maxsize=4)
def _make_gain_matrix(grid_step: float, point_count: int) -> Array:
    """Return the matrix that maps densities to 1 minus the expected loss of each candidate.

    Candidate i is at ln(1 + z) = (i - 2) * `CANDIDATE_STEP`; two at each end are off the grid.
    """
    grid = grid_step * np.arange(point_count)
    steps = np.arange(-2, np.ceil(np.log1p(grid[-1]) / CANDIDATE_STEP) + 3)
    scaled_error = np.exp(CANDIDATE_STEP * steps) / (1 + grid[:, None]) - 1
    return np.diff(compute_cell_edges(grid))[:, None] / (1 + (scaled_error / LOSS_WIDTH) ** 2)


def _locate_best_estimates(gain: Array, z_max: float) -> Array:
    """Return the redshift of each row's maximum, from a quartic through five candidates."""
    index = gain[:, 2:-2].argmax(axis=1)
    values = np.take_along_axis(gain, index[:, None] + np.arange(5), axis=1).astype(float)
    # The reciprocal of a narrow PDF's gain is nearly a parabola.
    coefficients = np.einsum("ij,kj->ik", QUARTIC_FIT, 1 / values)
    slope = polynomial.polyder(coefficients)
    curvature = polynomial.polyder(slope)
    offset = np.zeros(len(gain))
    for _ in range(NEWTON_STEP_COUNT):
        denominator = np.maximum(polynomial.polyval(offset, curvature, tensor=False), 1e-12)
        offset -= polynomial.polyval(offset, slope, tensor=False) / denominator
        offset = offset.clip(-1, 1)
    return np.expm1(CANDIDATE_STEP * (index + offset)).clip(0, z_max)


def compute_best_estimates(pdfs: GriddedPdfs) -> Array:
    """Return the redshift that minimises the expected loss under each PDF."""
    gain = pdfs.density @ _make_gain_matrix(float(pdfs.grid[1]), len(pdfs.grid))
    return _locate_best_estimates(gain, pdfs.grid[-1])
