"""The one rule that cleans light curves, whatever their source."""

from collections import Counter

import numpy as np

from zcast.data.observations import LightCurve

MIN_MJD = 50_000  # October 1995; archives write smaller times for visits that did not happen
MAX_MAGNITUDE = 50
MAX_MAGNITUDE_ERROR = 1


def clean_light_curve(curve: LightCurve, counts: Counter[str]) -> LightCurve:
    """Drop bad points, merge repeated ones, and sort by time and then band.

    A rule that differed between sources would let the file format reveal the class.

    Parameters
    ----------
    curve
        One object's points, in any order.
    counts
        Incremented by the number of points dropped for each reason, `repeated` and `kept`.

    Returns
    -------
    The curve with float64 times, int8 bands, and float32 magnitudes and errors.
    """
    checks = {
        "bad time": np.isfinite(curve.mjd) & (curve.mjd > MIN_MJD),
        "bad magnitude": (curve.mag > 0) & (curve.mag < MAX_MAGNITUDE),
        "bad error": (curve.mag_err > 0) & (curve.mag_err <= MAX_MAGNITUDE_ERROR),
    }
    is_good = np.ones(len(curve.mjd), bool)
    for fault, passes_check in checks.items():
        counts[fault] += int((is_good & ~passes_check).sum())
        is_good &= passes_check

    # Complex numbers sort by their real part and then their imaginary part.
    keys = curve.mjd[is_good] + 1j * curve.band[is_good]
    points, point_index = np.unique(keys, return_inverse=True)
    counts["repeated"] += len(keys) - len(points)
    counts["kept"] += len(points)

    # Repeats are one exposure measured twice, so averaging them does not reduce the error.
    repeat_counts = np.bincount(point_index)
    mag = np.bincount(point_index, curve.mag[is_good]) / repeat_counts
    mag_err = np.bincount(point_index, curve.mag_err[is_good]) / repeat_counts
    return LightCurve(
        mjd=points.real.copy(),
        band=points.imag.astype(np.int8),
        mag=mag.astype(np.float32),
        mag_err=mag_err.astype(np.float32),
    )
