"""Conversion of a band's magnitudes or fluxes, with their errors and sentinels, to microjansky."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np

from zcast.core.errors import InputError
from zcast.core.types import Array
from zcast.core.units import convert_to_flux, convert_to_flux_error

type ErrorKind = Literal["sigma", "variance", "inverse_variance"]

SENTINELS = (-9999.0, -999.0, -99.99, -99.9, -99.0, 99.0, 99.9, 99.99, 99.999)
MAGNITUDE_RANGE = (0.0, 50.0)  # a magnitude outside it is a sentinel
LIMITING_MAGNITUDE_RANGE = (15.0, 40.0)  # beside a sentinel, such an error is the 1-sigma limit
ERROR_EXPONENTS = {"sigma": 1, "variance": 2, "inverse_variance": -2}
MAGNITUDE_UNITS = ("ab", "mag", "mags", "abmag", "magab")


def is_magnitude_unit(unit: str) -> bool:
    """Return whether `unit` is a spelling of AB magnitudes."""
    return re.sub(r"[\W_]", "", unit.lower()) in MAGNITUDE_UNITS


def mask_sentinels(
    values: Array, sentinels: Sequence[float] = (), *, include_defaults: bool = True
) -> Array:
    """Return `values` with NaN in place of `sentinels` and, by default, of `SENTINELS`."""
    is_sentinel = np.zeros(len(values), bool)
    for sentinel in (*sentinels, *(SENTINELS if include_defaults else ())):
        # The tolerance matches a sentinel that was stored in single precision.
        is_sentinel |= np.abs(values - sentinel) <= 1e-6 * abs(sentinel)
    return np.where(is_sentinel, np.nan, values)


def convert_measurements(
    value: Array,
    error: Array,
    unit: str,
    error_unit: str = "",
    sentinels: Sequence[float] = (),
    *,
    error_kind: ErrorKind = "sigma",
) -> Array:
    """Convert one band's columns to flux and flux error in microjansky.

    Negative fluxes are measurements. So is a magnitude of 99 whose error is the band's limiting
    magnitude, as BPZ and RAIL write a non-detection: its flux is zero.

    Parameters
    ----------
    value, error
        The band's columns, shape (row_count,).
    unit
        The unit of `value`: AB magnitudes or a flux density. If empty, nothing is converted.
    error_unit
        The unit of `error`, such as "uJy", "mmag" or, for an inverse variance, "1/nanomaggy^2".
        If empty, it follows from `unit`.
    sentinels
        Codes for a missing value, in addition to `SENTINELS`.
    error_kind
        What `error` holds. An inverse variance of 0 means not observed.

    Returns
    -------
    Flux and its standard deviation, shape (2, row_count), both NaN where there is no measurement.
    """
    is_magnitude = is_magnitude_unit(unit)
    error_scale = _compute_error_scale(unit, error_unit, error_kind)
    # 99 is a plausible flux error, inverse variance or error in mmag.
    has_default_sentinels = is_magnitude and error_scale == 1 and error_kind != "inverse_variance"
    error = mask_sentinels(error, sentinels, include_defaults=has_default_sentinels)
    if error_kind != "sigma":
        error = np.where(error > 0, error, np.nan) ** (1 / ERROR_EXPONENTS[error_kind])
    if is_magnitude:
        measurements = _convert_magnitudes(value, error * error_scale, sentinels)
    else:
        flux = mask_sentinels(value, sentinels) * _compute_flux_scale(unit)
        measurements = np.stack([flux, error * error_scale])
    is_measured = np.isfinite(measurements).all(axis=0) & (measurements[1] > 0)
    return np.where(is_measured, measurements, np.nan)


def _convert_magnitudes(magnitude: Array, error: Array, sentinels: Sequence[float]) -> Array:
    min_magnitude, max_magnitude = MAGNITUDE_RANGE
    min_limit, max_limit = LIMITING_MAGNITUDE_RANGE
    is_non_detection = (magnitude >= max_magnitude) & (error > min_limit) & (error < max_limit)
    magnitude = mask_sentinels(magnitude, sentinels, include_defaults=False)
    is_in_range = (magnitude > min_magnitude) & (magnitude < max_magnitude)
    flux = convert_to_flux(np.where(is_in_range, magnitude, np.nan))
    flux_error = convert_to_flux_error(flux, error)
    flux[is_non_detection] = 0
    flux_error[is_non_detection] = convert_to_flux(error[is_non_detection])
    return np.stack([flux, flux_error])


def _compute_flux_scale(unit: str) -> float:
    """Return `unit` in microjansky, or 1 for an undeclared unit."""
    if unit in ("", "uJy"):
        return 1.0
    scale = _convert_unit(unit, "uJy")
    if scale is None:
        raise InputError(
            f"the unit {unit!r} is neither 'AB' nor a flux density such as 'uJy'; "
            "give the right one as 'unit' in the column map"
        )
    return scale


def _compute_error_scale(unit: str, error_unit: str, error_kind: ErrorKind) -> float:
    """Return the factor that takes a standard deviation to magnitudes or microjansky."""
    is_magnitude = is_magnitude_unit(unit)
    value_scale = 1.0 if is_magnitude else _compute_flux_scale(unit)
    if not unit or error_unit in ("", unit) or (is_magnitude and is_magnitude_unit(error_unit)):
        return value_scale
    target_unit = "mag" if is_magnitude else "uJy"
    # A variance column is labelled either with its own unit or with that of its values.
    for exponent in (ERROR_EXPONENTS[error_kind], 1):
        if (scale := _convert_unit(error_unit, target_unit, exponent)) is not None:
            return float(scale ** (1 / exponent))
    raise InputError(
        f"the error unit {error_unit!r} does not fit a {error_kind.replace('_', ' ')} of values "
        f"in {unit!r}; give the band's 'error_unit' in the column map"
    )


def _convert_unit(unit: str, target_unit: str, exponent: int = 1) -> float | None:
    """Return `unit` as a multiple of `target_unit ** exponent`, or None if it is not one."""
    from astropy import units

    # Astropy's own nanomaggy has no zero point, so it does not convert to jansky.
    nanomaggy = units.def_unit("sdss_nmgy", 3.631 * units.uJy)
    spelling = re.sub(r"(?i)nano-?magg(ies|y)|nmgy", nanomaggy.name, unit)
    spelling = re.sub(r"(?i)micro-?(jy|jansky)|mujy", "uJy", spelling)
    spelling = re.sub(r"(?i)milli-?mags?", "mmag", spelling)
    try:
        with units.add_enabled_units([nanomaggy]):
            return float(units.Unit(spelling).to(units.Unit(target_unit) ** exponent))
    except ValueError:
        return None
