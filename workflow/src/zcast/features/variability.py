"""A light curve, as a set of points at any times in any bands, reduced to features by band.

The model is mag = mean + response * common(t) + noise. An emission line dilutes its band's
response and lags behind the continuum, which distinguishes redshifts that have the same colours.
Points are sorted by object, and then by time.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from zcast.core.records import Records
from zcast.core.types import Array
from zcast.core.units import convert_to_flux, convert_to_flux_error
from zcast.data.observations import LightCurvePoints, LightCurves

# In mag. Quoted errors fall below the calibration's, and would let one visit dominate a mean.
MAGNITUDE_ERROR_FLOOR = 0.02

# Half-widths in days. They are not round, so that no cadence puts points on a window's edge.
VISIT = 0.0401
WEEK = 3.5003
MONTH = 17.5003
SEASON = 150.5003
YEARS = 580.5003
WINDOWS = (VISIT, WEEK, MONTH, SEASON, YEARS)

OTHER_NIGHT_WEIGHT = 0.01  # relative to the same visit; it matters if bands are not simultaneous
COMMON_PRIOR_PRECISION = 10  # about 0 mag
RESPONSE_PRIOR_PRECISION = 4  # about 1
SLOPE_PRIOR_PRECISION = 25  # about 0
OUTLIER_SIGMAS = 3.0  # beyond this, a point loses weight
FIT_ITERATIONS = 2
MIN_KEPT_FRACTION = 0.35  # of a subsampled curve's visits

type Window = tuple[Array, Array]  # for each point, the start and stop indices of its neighbours


@dataclass(frozen=True, eq=False)
class VariabilityFeatures(Records):
    """Features of light curves, with NaN for what could not be measured.

    `flux` and `flux_err`, shape (object_count, band_count), are each band's mean in microjansky.
    `variability` has 7 columns per band and then 9 for the whole curve (docs/networks.md).
    """

    flux: Array
    flux_err: Array
    variability: Array


@dataclass(frozen=True)
class _Grouping:
    """Sums over the points of each group: a band of an object, or a whole object."""

    index: Array
    group_count: int

    def compute_sum(self, values: Array) -> Array:
        return np.bincount(self.index, values, self.group_count)

    def compute_mean(self, values: Array, weight: Array) -> Array:
        return self.compute_sum(weight * values) / self.compute_sum(weight)


@dataclass(frozen=True)
class _ModelFit:
    """The fit: `mean`, `response` and its precision by band; the other fields by point."""

    mean: Array
    response: Array
    response_precision: Array
    common: Array
    residual: Array
    weight: Array


def compute_mean_magnitudes(curves: LightCurves) -> Array:
    """Return error-weighted means, shape (object_count, band_count); NaN for an empty band."""
    points = curves.flatten_points()
    band_count = len(curves.bands)
    bands = _Grouping(points.object_index * band_count + points.band, curves.row_count * band_count)
    weight = 1 / (points.mag_err**2 + MAGNITUDE_ERROR_FLOOR**2)
    total_weight = bands.compute_sum(weight)
    mean = bands.compute_sum(weight * points.mag) / np.where(total_weight > 0, total_weight, np.nan)
    return mean.reshape(-1, band_count)


def subsample_visits(points: LightCurvePoints, rng: Generator) -> LightCurvePoints:
    """Keep a random fraction of each object's visits, always including its first."""
    object_index = points.object_index
    is_first_point = np.diff(object_index, prepend=-1) > 0
    starts_visit = is_first_point | (np.diff(points.mjd, prepend=0) > VISIT)
    visit_index = np.cumsum(starts_visit) - 1
    visit_draw = rng.random(len(object_index))
    visit_draw[visit_index[is_first_point]] = 0
    kept_fraction = rng.uniform(MIN_KEPT_FRACTION, 1, object_index.max(initial=0) + 1)
    return points.select_rows(visit_draw[visit_index] < kept_fraction[object_index])


@np.errstate(invalid="ignore", divide="ignore")
def compute_variability_features(
    points: LightCurvePoints, object_count: int, band_count: int
) -> VariabilityFeatures:
    """Fit the module's model to the `points` of `object_count` objects, and summarise the fit."""
    mag = points.mag.astype(float)
    bands = _Grouping(points.object_index * band_count + points.band, object_count * band_count)
    objects = _Grouping(points.object_index, object_count)
    windows = _find_windows(points)
    fit = _fit_model(points, bands, objects, windows)
    weight = fit.weight
    common = fit.common

    # The common variation smoothed in each window, and over the years before a point's season.
    earlier_window = (windows[YEARS][0], windows[SEASON][0])
    all_windows = [*windows.values(), earlier_window]
    contains_point = np.array([[1]] * len(WINDOWS) + [[0]])
    signal_sum, weight_sum = (
        _sum_windows(values, all_windows) - contains_point * values
        for values in (weight * common, weight)
    )
    *smoothed, earlier = signal_sum / (weight_sum + COMMON_PRIOR_PRECISION)
    has_earlier_points = earlier_window[1] > earlier_window[0]

    def fit_residual_slope(predictor: Array) -> Array:
        precision = bands.compute_sum(weight * predictor**2) + SLOPE_PRIOR_PRECISION
        return bands.compute_sum(weight * predictor * fit.residual) / precision

    def compute_rms(values: Array) -> Array:
        return np.sqrt(objects.compute_mean(values**2, weight))

    amplitude = compute_rms(common) + MAGNITUDE_ERROR_FLOOR / 10
    point_count = bands.compute_sum(np.ones(len(mag)))
    total_weight = bands.compute_sum(weight)
    band_variance = bands.compute_mean((mag - fit.mean[bands.index]) ** 2, weight)
    band_features = [
        fit.response,
        np.log(fit.response_precision),
        fit_residual_slope(common - smoothed[WINDOWS.index(SEASON)]),
        fit_residual_slope((earlier - common) * has_earlier_points),
        np.log(band_variance / amplitude.repeat(band_count) ** 2 + 1e-3),
        np.log(bands.compute_sum(weight * fit.residual**2) / point_count + 0.05),
        np.log(point_count / total_weight),
    ]
    band_columns = np.where(point_count > 0, band_features, np.nan)

    scale_components = np.diff([common, *smoothed], axis=0, append=0)
    standardized = common / amplitude[objects.index]
    object_columns = [
        np.log(amplitude),
        *(np.log(compute_rms(component) / amplitude + 0.01) for component in scale_components),
        objects.compute_mean(np.tanh(standardized), weight),  # skew
        objects.compute_mean(np.abs(standardized), weight),  # peakedness
    ]

    flux = convert_to_flux(fit.mean)
    flux_err = convert_to_flux_error(flux, np.sqrt(1 / total_weight + MAGNITUDE_ERROR_FLOOR**2))
    return VariabilityFeatures(
        flux.reshape(object_count, band_count),
        flux_err.reshape(object_count, band_count),
        np.column_stack([*band_columns.reshape(-1, object_count, band_count), *object_columns]),
    )


def _find_windows(points: LightCurvePoints) -> dict[float, Window]:
    # Objects are laid end to end in time, further apart than any window.
    time = points.mjd + points.object_index * (points.mjd.max(initial=0) + 2 * YEARS)
    return {
        width: (np.searchsorted(time, time - width), np.searchsorted(time, time + width))
        for width in WINDOWS
    }


def _sum_windows(values: Array, windows: list[Window]) -> Array:
    """Return the sum of `values` in each point's window, shape (window_count, point_count)."""
    cumulative = np.concatenate([[0], np.cumsum(values)])
    return np.array([cumulative[stop] - cumulative[start] for start, stop in windows])


def _fit_model(
    points: LightCurvePoints, bands: _Grouping, objects: _Grouping, windows: dict[float, Window]
) -> _ModelFit:
    """Fit the means, responses and common variation in turn, down-weighting outliers."""

    def sum_neighbours(values: Array) -> Array:
        # The point itself is left out, since its own noise would pass for a response.
        sums = _sum_windows(values, [windows[VISIT], windows[MONTH]]) - values
        return [1, OTHER_NIGHT_WEIGHT] @ sums

    mag = points.mag.astype(float)
    variance = points.mag_err.astype(float) ** 2 + MAGNITUDE_ERROR_FLOOR**2
    band_index = bands.index
    weight = 1 / variance
    response: Array = np.ones(bands.group_count)
    mean = bands.compute_mean(mag, weight)
    for _ in range(FIT_ITERATIONS):
        deviation = mag - mean[band_index]
        precision = sum_neighbours(weight * response[band_index] ** 2) + COMMON_PRIOR_PRECISION
        common = sum_neighbours(weight * response[band_index] * deviation) / precision
        common -= objects.compute_mean(common, weight)[objects.index]

        centred = common - bands.compute_mean(common, weight)[band_index]
        response_precision = bands.compute_sum(weight * centred**2) + RESPONSE_PRIOR_PRECISION
        covariance = bands.compute_sum(weight * centred * deviation)
        response = (covariance + RESPONSE_PRIOR_PRECISION) / response_precision

        detrended = mag - response[band_index] * common
        expected_variance = variance + response[band_index] ** 2 / precision
        residual = detrended - bands.compute_mean(detrended, weight)[band_index]
        chi_squared = residual**2 / expected_variance
        weight = 1 / (variance * np.maximum(chi_squared / OUTLIER_SIGMAS**2, 1))
        mean = bands.compute_mean(detrended, weight)
    residual = detrended - mean[band_index]
    return _ModelFit(mean, response, response_precision, common, residual, weight)
