"""A small stand-in for Stripe 82: quasars, pulsators and other variables in autumn seasons."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from zcast.core.records import Records, make_ragged_array
from zcast.core.types import Array
from zcast.surveys.stripe82.extinction import EXTINCTION_COEFFICIENTS
from zcast.surveys.stripe82.variability_models import (
    draw_damped_random_walk,
    draw_pulsation,
    draw_stellar_variation,
)

# A hidden quasar has no redshift in any table, and is listed among the DR14 quasars.
KIND_FRACTIONS = {
    "quasar": 0.6,
    "rr_lyrae": 0.08,
    "delta_scuti": 0.02,
    "star": 0.26,
    "hidden_quasar": 0.04,
}
BAND_WAVELENGTHS = np.array([3551.0, 4686.0, 6166.0, 7480.0, 8932.0])  # ugriz, in angstrom
BAND_DEPTHS = np.array([22.0, 23.0, 22.6, 22.2, 20.8])  # the magnitude whose error is 0.2
BAND_COUNT = len(BAND_WAVELENGTHS)
R_BAND = 2
BAND_DELAY_DAYS = 8e-4  # between consecutive bands of one visit
# Rest wavelength in angstrom: the brightening, in magnitudes, of a band centred on the line.
EMISSION_LINES = {1216: 0.7, 1549: 0.25, 1909: 0.12, 2798: 0.25, 4900: 0.2, 6563: 0.45}
NIGHTS_PER_SEASON = (2, 1, 1, 4, 5, 3, 3, 14, 14, 16)  # from 1998
SEASON_DAYS = 55
FIRST_MJD = 51075.0
INVALID_POINT_FRACTION = 0.003  # per type of invalid value
MJD, MAG, MAG_ERR = range(3)  # the last axis of `SyntheticVariables.visits`


@dataclass(frozen=True, eq=False)
class SyntheticVariables(Records):
    """The true properties and the raw visits of stand-in objects.

    `kind` is a key of `KIND_FRACTIONS`. Every object has a `redshift`, which only affects quasars.
    `magnitudes` (free of extinction) and `amplitudes` have shape (object_count, band_count). Each
    element of the ragged array `visits` has shape (visit_count, band_count, 3).
    """

    ids: Array
    kind: Array
    ra: Array
    dec: Array
    redshift: Array
    ebv: Array
    magnitudes: Array
    amplitudes: Array
    visits: Array


@dataclass(frozen=True)
class _SourceModel:
    """By band, the magnitude minus r's and the scale of the `variation` that all bands share."""

    colours: Array
    band_scales: Array
    variation: Array


def compute_quasar_colours(redshift: float) -> Array:
    """Return ugriz minus r for a blue continuum with broad lines, absorbed below Lyman-alpha."""
    rest_wavelength = BAND_WAVELENGTHS / (1 + redshift)
    emission = sum(
        strength * np.exp(-((np.log(rest_wavelength / line_wavelength) / 0.09) ** 2))
        for line_wavelength, strength in EMISSION_LINES.items()
    )
    absorption = 5 * np.log(1216 / rest_wavelength).clip(0)
    magnitudes = -0.5 * np.log(rest_wavelength) - emission + absorption
    return magnitudes - magnitudes[R_BAND]


def draw_variables(object_count: int, rng: Generator) -> SyntheticVariables:
    """Draw objects and their visits, which include the real files' codes for invalid points."""
    kind = rng.choice(list(KIND_FRACTIONS), object_count, p=list(KIND_FRACTIONS.values()))
    ra = rng.uniform(-50, 59, object_count)
    redshift = rng.gamma(5, 0.32, object_count).clip(0.1, 4.5)
    ebv = 0.05 + 0.03 * np.cos(ra / 20)
    r_magnitude = (20.6 - rng.exponential(0.9, object_count)).clip(15)

    magnitudes = np.empty((object_count, BAND_COUNT))
    amplitudes = np.empty((object_count, BAND_COUNT))
    visits = []
    for row in range(object_count):
        mjd = _draw_visit_times(rng)
        source = _draw_source_model(kind[row], redshift[row], mjd, rng)
        magnitudes[row] = r_magnitude[row] + source.colours
        amplitudes[row] = source.band_scales * np.ptp(source.variation)
        reddened = magnitudes[row] + ebv[row] * EXTINCTION_COEFFICIENTS
        true_mag = reddened + source.band_scales * source.variation[:, None]
        visits.append(_observe_visits(mjd, true_mag, rng))
    return SyntheticVariables(
        ids=rng.choice(7_000_000, object_count, replace=False) + 1,
        kind=kind,
        ra=ra % 360,
        dec=rng.uniform(-1.26, 1.26, object_count),
        redshift=redshift,
        ebv=ebv,
        magnitudes=magnitudes,
        amplitudes=amplitudes,
        visits=make_ragged_array(visits),
    )


def _draw_visit_times(rng: Generator) -> Array:
    nights = [
        365 * year + rng.choice(SEASON_DAYS, night_count, replace=False)
        for year, night_count in enumerate(NIGHTS_PER_SEASON)
    ]
    return FIRST_MJD + np.sort(np.concatenate(nights)) + rng.uniform(0.1, 0.5)


def _draw_source_model(kind: str, redshift: float, mjd: Array, rng: Generator) -> _SourceModel:
    colour_scatter = rng.normal(0, 0.04, BAND_COUNT)
    chromatic_scale = (BAND_WAVELENGTHS / BAND_WAVELENGTHS[R_BAND]) ** -0.8  # larger in the blue
    match kind:
        case "quasar" | "hidden_quasar":
            colours = compute_quasar_colours(redshift)
            variation = draw_damped_random_walk(mjd, 200 * (1 + redshift), rng)
            band_scales = rng.lognormal(-2, 0.3) * chromatic_scale
        case "star":
            g_minus_r = rng.uniform(0.1, 1.4)
            colours = g_minus_r * np.array([2.6, 1, 0, -0.5, -0.8]) + [0.5, 0, 0, 0, 0]
            band_scales = rng.lognormal(-1, 0.5) * np.sqrt(chromatic_scale)
            variation = draw_stellar_variation(mjd, rng)
        case _:
            is_rr_lyrae = kind == "rr_lyrae"
            colours = np.array([1.35, 0.2, 0, -0.05, -0.05])
            band_scales = (0.7 if is_rr_lyrae else 0.3) * chromatic_scale
            period = rng.uniform(0.3, 0.8) if is_rr_lyrae else 0.05
            variation = draw_pulsation(mjd, period, rng)
    return _SourceModel(colours + colour_scatter, band_scales, variation)


def _observe_visits(mjd: Array, true_mag: Array, rng: Generator) -> Array:
    """Add noise, invalid values and sometimes a repeated visit to `true_mag`, by visit and band."""
    mag_err = np.hypot(0.01, 0.2 * 10 ** (0.35 * (true_mag - BAND_DEPTHS))).clip(max=2.0)
    band_mjd = mjd[:, None] + BAND_DELAY_DAYS * np.arange(BAND_COUNT)
    visits = np.stack([band_mjd, rng.normal(true_mag, mag_err), mag_err], axis=-1)
    invalid_values = ((MAG, -99.99), (MAG, rng.uniform(99, 101)), (MAG_ERR, 99.999), (MJD, 0.003))
    for field, value in invalid_values:
        visits[rng.random(true_mag.shape) < INVALID_POINT_FRACTION, field] = value
    return np.vstack([visits, visits[-1:]]) if rng.random() < 0.1 else visits
