"""Light curves for the class `other`, in runs without the variable-source catalogue's.

Each has a real star's colours and amplitudes. A real host object gives its position, cadence,
errors and r magnitude, so that none of those reveals the class. The type of variation is assumed.
"""

import logging
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import binned_statistic

from zcast.core.rng import make_rng
from zcast.core.types import Array
from zcast.data.observations import LightCurves
from zcast.features.variability import compute_mean_magnitudes
from zcast.readers.light_curves import clean_light_curve
from zcast.readers.stripe82_archive import SDSS_BANDS
from zcast.surveys.stripe82.provider_files import AMPLITUDE_BANDS, SourceCatalog, StarTable
from zcast.surveys.stripe82.variability_models import draw_stellar_variation

logger = logging.getLogger(__name__)

R_BAND = SDSS_BANDS.index("r")
# The column of `StarTable.amplitudes` for each of ugriz: u takes g's, and z takes i's.
AMPLITUDE_COLUMNS = [AMPLITUDE_BANDS.index(band) for band in "ggrii"]
MAGNITUDE_BIN_WIDTH = 0.5
MAGNITUDE_BIN_EDGES = np.arange(14, 25.1, MAGNITUDE_BIN_WIDTH)


@dataclass(frozen=True)
class ErrorModel:
    """One band's median log magnitude error, tabulated at increasing `magnitude`."""

    magnitude: Array
    log_error: Array

    def compute_log_ratio(self, magnitude: float, reference_magnitude: float) -> float:
        """Return the log of the typical error at `magnitude` over that at the reference."""
        magnitudes = [magnitude, reference_magnitude]
        log_error, reference_log_error = np.interp(magnitudes, self.magnitude, self.log_error)
        return float(log_error - reference_log_error)


def fit_error_models(curves: LightCurves) -> list[ErrorModel]:
    """Return an `ErrorModel` per band, whose error never decreases towards faint magnitudes."""
    points = curves.flatten_points()
    bin_centres = MAGNITUDE_BIN_EDGES[:-1] + MAGNITUDE_BIN_WIDTH / 2
    models = []
    for band in range(len(curves.bands)):
        band_points = points.select_rows(points.band == band)
        log_error = binned_statistic(
            band_points.mag, np.log(band_points.mag_err), "median", MAGNITUDE_BIN_EDGES
        ).statistic
        is_filled = np.isfinite(log_error)
        models.append(
            ErrorModel(bin_centres[is_filled], np.maximum.accumulate(log_error[is_filled]))
        )
    return models


def compute_offsets_from_r(colours: Array) -> Array:
    """Convert u-g, g-r, r-i and i-z to each band's magnitude minus r's, shape (star_count, 5)."""
    u_minus_band = np.pad(colours.cumsum(axis=1), ((0, 0), (1, 0)))
    return u_minus_band[:, [R_BAND]] - u_minus_band


def draw_star_curves(
    stars: StarTable, hosts: LightCurves, *, seed: int
) -> tuple[Array, LightCurves]:
    """Return each star's row in `hosts`, drawn from those with every band, and its raw curve.

    `hosts` must be dereddened, as the stars' colours are.
    """
    error_models = fit_error_models(hosts)
    host_magnitudes = compute_mean_magnitudes(hosts)
    eligible_rows = np.flatnonzero(np.isfinite(host_magnitudes).all(axis=1))
    offsets = compute_offsets_from_r(stars.colours)
    amplitudes = stars.amplitudes[:, AMPLITUDE_COLUMNS]

    host_rows = np.empty(stars.row_count, int)
    curves = []
    for row, star_id in enumerate(stars.ids):
        rng = make_rng(seed, "other", star_id)
        host_row = int(rng.choice(eligible_rows))
        host_rows[row] = host_row
        curve = hosts.get_curve(host_row)
        mean_magnitudes = host_magnitudes[host_row, R_BAND] + offsets[row]
        log_error_ratios = [
            model.compute_log_ratio(mean_magnitudes[band], host_magnitudes[host_row, band])
            for band, model in enumerate(error_models)
        ]
        mag_err = curve.mag_err * np.exp(log_error_ratios)[curve.band]
        variation = amplitudes[row, curve.band] * draw_stellar_variation(curve.mjd, rng)
        mag = rng.normal(mean_magnitudes[curve.band] + variation, mag_err)
        curves.append(replace(curve, mag=mag, mag_err=mag_err))
    return host_rows, LightCurves.from_curves(curves, hosts.bands)


def simulate_stars(stars: StarTable, hosts: SourceCatalog, *, seed: int) -> SourceCatalog:
    """Return `stars` at their hosts' positions, with light curves cleaned like the real ones."""
    host_rows, raw_curves = draw_star_curves(stars, hosts.light_curves, seed=seed)
    point_counts = Counter[str]()
    curves = [
        clean_light_curve(raw_curves.get_curve(row), point_counts) for row in range(stars.row_count)
    ]
    logger.info("%d simulated stars; points: %s", stars.row_count, dict(point_counts))
    return replace(
        hosts.select_rows(host_rows),
        ids=stars.ids,
        redshift=np.full(stars.row_count, np.nan),
        light_curves=LightCurves.from_curves(curves, raw_curves.bands),
    )
