"""From a model's redshift distributions to calibrated PDFs on a grid, and catalogue columns."""

import numpy as np

from zcast.core.types import Array, Columns
from zcast.pdf.best_estimate import compute_best_estimates
from zcast.pdf.calibration import Calibration
from zcast.pdf.distributions import MIN_GRID_PROBABILITY, RedshiftDistribution
from zcast.pdf.flags import PredictionFlag
from zcast.pdf.grid import GriddedPdfs, compute_cell_edges


def tabulate_distribution(
    distribution: RedshiftDistribution, grid: Array, calibration: Calibration | None = None
) -> tuple[GriddedPdfs, Columns, Array]:
    """Calibrate `distribution`, truncate it to `grid` and normalise it.

    Each grid point holds the mean density of its cell, so no narrow peak falls between points.

    Returns
    -------
    pdfs
        Flat for an object with almost no probability on the grid.
    columns
        The catalogue's columns from `z_mode` to `z_best`.
    flags
        `OFF_GRID` and `FLAT`.
    """
    if calibration is not None:
        distribution = distribution.scale_widths(calibration.scale)
    edges = compute_cell_edges(grid)
    cumulative = distribution.cdf(edges[None])
    grid_probability = cumulative[:, -1] - cumulative[:, 0]
    is_usable = grid_probability > MIN_GRID_PROBABILITY
    normalization = np.where(is_usable, grid_probability, 1)
    cumulative = (cumulative - cumulative[:, :1]) / normalization[:, None]
    if calibration is not None and calibration.pit is not None:
        cumulative = np.interp(cumulative, *calibration.pit)
    cumulative[~is_usable] = edges / edges[-1]
    pdfs = GriddedPdfs.from_cumulative(grid, cumulative)

    draw_mean, draw_sigma = distribution.compute_moments()
    columns = pdfs.compute_summary()
    odds = columns.pop("odds")  # it follows the two sigmas in the documented order
    columns["sigma_model"] = draw_mean.std(axis=1)
    columns["sigma_data"] = np.sqrt(np.mean(draw_sigma**2, axis=1))
    columns["odds"] = odds
    columns["z_best"] = compute_best_estimates(pdfs)

    flags = PredictionFlag.OFF_GRID.value * (grid_probability < 0.5)
    flags |= PredictionFlag.FLAT.value * ~is_usable
    return pdfs, columns, flags
