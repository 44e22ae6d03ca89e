"""Light-curve images (Pasquet-Itam & Pasquet 2018, sect. 3.1)."""

import numpy as np

from zcast.core.errors import InputError
from zcast.core.types import Array
from zcast.data.observations import LightCurvePoints
from zcast.features.arrays import Namespace, RandomSource, Tensor, draw_indices, select_per_row

DAYS_PER_ROW = 2.0
ROW_COUNT = 1700
PADDING_ROWS = 15  # empty rows before the first night, and about as many after the last
ROW_SHIFTS = np.arange(-12, 13, 2)  # the 13 translations, which all stay within the padding
MAX_SPAN_DAYS = float((ROW_COUNT - PADDING_ROWS - ROW_SHIFTS.max()) * DAYS_PER_ROW)


def make_light_curve_images(
    points: LightCurvePoints, values: Array, *, object_count: int, band_count: int, first_mjd: float
) -> Array:
    """Return the mean of `values` in each time bin, and 0 in an empty one.

    Parameters
    ----------
    points, values
        The points of all objects, and the value to draw for each.
    first_mjd
        The survey's first night.

    Returns
    -------
    Array
        Shape (object_count, `ROW_COUNT`, band_count), in float32.
    """
    time_bin = ((points.mjd - first_mjd) // DAYS_PER_ROW).astype(int)
    row = time_bin + PADDING_ROWS
    if (is_outside := (row < 0) | (row >= ROW_COUNT)).any():
        raise InputError(
            f"light-curve images hold MJD {first_mjd:.0f} to {first_mjd + MAX_SPAN_DAYS:.0f}, and "
            f"a light curve has points outside that, at {points.mjd[is_outside][0]:.0f}; "
            "use epoch_net"
        )
    shape = (object_count, ROW_COUNT, band_count)
    cell = np.ravel_multi_index((points.object_index, row, points.band), shape)
    cell_count = int(np.prod(shape))
    mean = np.bincount(cell, values, cell_count) / np.bincount(cell, minlength=cell_count).clip(1)
    return mean.reshape(shape).astype(np.float32)


def shift_images(images: Tensor, rng: RandomSource, xp: Namespace = np) -> Tensor:
    """Translate each image in time by one of `ROW_SHIFTS`, at random, filling with empty rows."""
    max_shift = int(ROW_SHIFTS.max())
    choice = draw_indices(len(ROW_SHIFTS), (images.shape[0], 1), rng, xp)
    first_row = xp.take(xp.array(max_shift - ROW_SHIFTS, dtype="int32"), choice, axis=0)
    padded = xp.pad(images, ((0, 0), (max_shift, max_shift), (0, 0)))
    return select_per_row(padded, first_row + np.arange(ROW_COUNT, dtype=np.int32), xp)
