"""Numeric light-curve times as MJD. The supported scales lie in disjoint ranges of values."""

import logging
import re

import numpy as np

from zcast.core.errors import InputError
from zcast.core.types import Array
from zcast.readers.light_curves import MIN_MJD
from zcast.readers.measurements import mask_sentinels

logger = logging.getLogger(__name__)

MAX_MJD = 88_069  # the year 2100
# Times of unknown origin are put beyond MAX_MJD, so that lci_cnn, whose images are tied to dates,
# refuses to mix them with real dates. The other networks use only differences of times.
UNKNOWN_ORIGIN_MJD = 200_000
NO_TIME_CODES = (-9999.0, -999.0, -99.99, -99.9, -99.0)
YEAR_RANGE = (1900, 2100)
SECONDS_PER_DAY = 86_400
UNIX_EPOCH_MJD = 40_587
JD_EPOCH_MJD = -2_400_000.5
TICKS_PER_DAY = {
    "d|days?|[mhb]?jd": 1,
    "h|hr|hours?": 24,
    "min|minutes?": 24 * 60,
    "s|sec|secs|seconds?": SECONDS_PER_DAY,
    "ms": SECONDS_PER_DAY * 10**3,
    "us": SECONDS_PER_DAY * 10**6,
    "ns": SECONDS_PER_DAY * 10**9,
}


def convert_to_mjd(times: Array, unit: str, name: str, origin: float | None = None) -> Array:
    """Convert the column `name` from MJD, JD or Unix time, which its values tell apart.

    A declared `unit` fixes the length of a tick; without one, Unix time is in seconds. Times
    before `MIN_MJD` in days are left for the cleaning rule, and any other time that does not fall
    between 1995 and 2100 is refused.

    With an `origin`, an MJD or a JD, the times count from it in `unit` or else in days. Without
    one, they count from an unknown origin if none exceeds `MIN_MJD` and the column is not `mjd`.
    """
    patterns = (pattern for pattern in TICKS_PER_DAY if re.fullmatch(pattern, unit.lower()))
    ticks_per_day = TICKS_PER_DAY.get(next(patterns, ""))
    if origin is not None:
        days = mask_sentinels(times, NO_TIME_CODES, include_defaults=False) / (ticks_per_day or 1)
        return convert_to_mjd(days + origin, "d", f"{name} + time_origin")
    if name != "mjd" and np.isfinite(times).any() and not (times > MIN_MJD).any():
        return _convert_relative_times(times, ticks_per_day, unit, name)
    scales = {}
    if ticks_per_day in (None, 1):
        scales["MJD"] = times
        scales["JD"] = times + JD_EPOCH_MJD
    if ticks_per_day != 1:
        days = times / (ticks_per_day or SECONDS_PER_DAY)
        scales["Unix time"] = days + UNIX_EPOCH_MJD
        if ticks_per_day:
            scales[f"MJD in {unit}"] = days

    mjd = np.full(len(times), np.nan)
    for scale, converted in scales.items():
        is_in_range = (converted > MIN_MJD) & (converted < MAX_MJD)
        mjd[is_in_range] = converted[is_in_range]
        if scale != "MJD" and is_in_range.any():
            logger.info("%d times in column %s are read as %s", is_in_range.sum(), name, scale)

    is_unknown = np.isnan(mjd) & np.isfinite(times) & (times > MIN_MJD)
    if is_unknown.any():
        declared = f" {unit}" if unit else ""
        raise InputError(
            f"the time {times[is_unknown][0]:.10g}{declared} in column '{name}' is not an MJD, a "
            "JD or a Unix time between 1995 and 2100; convert the column to MJD, or list the value "
            "under 'missing' in `columns=` if it is a code for no time"
        )
    return mjd


def _convert_relative_times(times: Array, ticks_per_day: int | None, unit: str, name: str) -> Array:
    times = mask_sentinels(times, NO_TIME_CODES, include_defaults=False)
    values = times[np.isfinite(times)]
    could_be_years = ((values > YEAR_RANGE[0]) & (values < YEAR_RANGE[1])).all()
    could_be_phases = (np.abs(values) <= 1).all()
    if not ticks_per_day and (unit or could_be_years or could_be_phases):
        raise InputError(
            f"the times in column '{name}' may be years or phases, not days; convert them to MJD, "
            "or if they are days, give the MJD of time 0 as 'time_origin' under 'light_curves' in "
            "`columns=`"
        )
    logger.warning(
        "the times in column %s are not dates, and are read as %s from an unknown origin; lci_cnn "
        "needs that origin as 'time_origin' under 'light_curves' in `columns=`",
        name,
        unit or "days",
    )
    return UNKNOWN_ORIGIN_MJD + times / (ticks_per_day or 1)
