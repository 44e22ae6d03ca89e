"""Summary features of light curves, for the classical models, in memory and as features.h5.

No feature counts epochs or measures their span: sampling depends on sky position, and so does
the class.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import light_curve
import numpy as np

from zcast.core.ids import find_row_indices
from zcast.core.provenance import Provenance
from zcast.core.records import Records
from zcast.core.types import Array
from zcast.data import store
from zcast.data.observations import LightCurves
from zcast.features.variability import compute_mean_magnitudes

type FeatureGroup = Literal["mean", "colour", "error", "amplitude", "variability"]

VARIABILITY_EXTRACTOR = light_curve.Extractor(
    light_curve.AndersonDarlingNormal(),
    light_curve.BeyondNStd(1.0),
    light_curve.Cusum(),
    light_curve.Eta(),
    light_curve.EtaE(),
    light_curve.InterPercentileRange(0.1),
    light_curve.Kurtosis(),
    light_curve.LinearFit(),
    light_curve.MagnitudePercentageRatio(),
    light_curve.MedianAbsoluteDeviation(),
    light_curve.MedianBufferRangePercentage(),
    light_curve.PercentAmplitude(),
    light_curve.ReducedChi2(),
    light_curve.Skew(),
    light_curve.StandardDeviation(),
    light_curve.StetsonK(),
)


@dataclass(frozen=True, eq=False)
class SummaryFeatures(Records):
    """One row per object. A feature is NaN where its band has too few points.

    Attributes
    ----------
    mean, error, amplitude
        By band, in magnitudes: the error-weighted mean, the mean error and the range.
    colour
        The difference in `mean` of each pair of adjacent bands, bluer minus redder.
    variability
        The outputs of `VARIABILITY_EXTRACTOR` for the first band, then for the next, and so on.
    """

    ids: Array
    mean: Array
    colour: Array
    error: Array
    amplitude: Array
    variability: Array

    def select_ids(self, ids: Array) -> Self:
        """Return the rows of `ids`, in that order."""
        return self.select_rows(find_row_indices(self.ids, ids))

    def stack_groups(self, groups: Sequence[FeatureGroup]) -> Array:
        """Return `groups` side by side, shape (object_count, feature_count)."""
        return np.hstack([getattr(self, group) for group in groups])


def compute_summary_features(ids: Array, curves: LightCurves) -> SummaryFeatures:
    """Compute the features of the objects `ids`, from their cleaned `curves`."""
    shape = (curves.row_count, len(curves.bands))
    error = np.full(shape, np.nan)
    amplitude = np.full(shape, np.nan)
    variability = np.full((*shape, len(VARIABILITY_EXTRACTOR.names)), np.nan)
    for row, band in np.ndindex(shape):
        is_in_band = curves.band[row] == band
        if not is_in_band.any():
            continue
        mjd = curves.mjd[row][is_in_band].astype(float)
        mag = curves.mag[row][is_in_band].astype(float)
        mag_err = curves.mag_err[row][is_in_band].astype(float)
        error[row, band] = mag_err.mean()
        amplitude[row, band] = np.ptp(mag)
        variability[row, band] = VARIABILITY_EXTRACTOR(
            mjd, mag, mag_err, sorted=True, fill_value=np.nan
        )
    variability[~np.isfinite(variability)] = np.nan
    mean = compute_mean_magnitudes(curves)
    return SummaryFeatures(
        ids=ids,
        mean=mean,
        colour=-np.diff(mean),
        error=error,
        amplitude=amplitude,
        variability=variability.reshape(curves.row_count, -1),
    )


def write_summary_features(path: Path, features: SummaryFeatures, provenance: Provenance) -> None:
    """Write `features` atomically to the HDF5 file `path`."""
    arrays = features.to_columns()
    arrays["id"] = arrays.pop("ids")
    store.write_store(path, "features", arrays, provenance)


def read_summary_features(path: Path) -> SummaryFeatures:
    """Read the file that `write_summary_features` wrote."""
    arrays = store.read_store(path, "features")
    return SummaryFeatures(ids=arrays.pop("id"), **arrays)
