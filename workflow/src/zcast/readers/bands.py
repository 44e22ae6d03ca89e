"""One band's columns and units, and their conversion to fluxes. Both column maps use this."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from zcast.config.column_map import BandColumns
from zcast.core.errors import InputError
from zcast.core.types import Array, Columns
from zcast.core.units import convert_to_flux
from zcast.readers.measurements import (
    MAGNITUDE_RANGE,
    ErrorKind,
    convert_measurements,
    is_magnitude_unit,
    mask_sentinels,
)

INVERSE_VARIANCE_PATTERN = re.compile(r"ivar|inv(erse)?[\W_]?var")
VARIANCE_PATTERN = re.compile(r"(^|[\W_]|flux|mag)var(iance)?($|[\W_])")
INVERSE_SQUARE_PATTERN = re.compile(r"^1\s*/.*[a-z)]\W*2\)?$|^[a-z]+[\s^*(]*-2\)?$", re.IGNORECASE)
POWER_PATTERN = re.compile(r"^1\s*/\s*|[\s^*(]*-?2\)?$")  # as in 1/nJy^2 and nJy-2
NON_ERROR_PATTERN = re.compile(r"(^|[\W_]|flux|mag)(snr?|s2n|weight|wt)($|[\W_])")
MIN_VALIDATED_COUNT = 10  # values; fewer say too little about their unit
MAX_IMPLAUSIBLE_FRACTION = 0.2
DETECTION_LIMIT_SIGMA = 5


@dataclass(frozen=True)
class Band:
    """A band whose columns, in lower case, and units are settled.

    `unit` is empty for fluxes of no declared unit, and `error_unit` where it follows from `unit`.
    `shift` is added to the magnitude. `error` is empty if there is a `constant_error`, in the unit
    of the values. With a `detection_limit`, a 5 sigma AB magnitude, a blank is a non-detection.
    """

    value: str
    error: str
    unit: str
    error_unit: str = ""
    error_kind: ErrorKind = "sigma"
    shift: float = 0.0
    constant_error: float | None = None
    detection_limit: float | None = None
    is_dereddened: bool = False

    @property
    def column_names(self) -> list[str]:
        return [name for name in (self.value, self.error) if name]

    def describe_columns(self) -> str:
        notes = [self.unit or "no declared unit"]
        if self.error_kind != "sigma":
            notes.append(f"{self.error} is read as {self.error_kind.replace('_', ' ')}")
        if self.error_unit:
            notes.append(f"{self.error} is in {self.error_unit}")
        if self.is_dereddened:
            notes.append("already dereddened")
        if self.detection_limit:
            notes.append(f"blanks are non-detections below {self.detection_limit:g} mag")
        error = self.error or f"an error of {self.constant_error}"
        return f"{self.value}, {error} ({'; '.join(notes)})"


def resolve_band(columns: BandColumns, units: Mapping[str, str], mapped_unit: str | None) -> Band:
    """Settle the units of `columns`, which must name `value`.

    The values' unit is the band's own, else `mapped_unit`, else the one that the table declares in
    `units`. Failing those, a column named as a flux has none, unless its errors are inverse
    variances as in SDSS and the Legacy Surveys, whose fluxes are in nanomaggies.
    """
    assert columns.value
    value = columns.value.lower()
    error = (columns.error or "").lower()
    declared_unit = units.get(value, "")
    declared_error_unit = units.get(error, "") if error else ""
    error_kind = _infer_error_kind(error, columns.error_unit or declared_error_unit)
    unit = columns.unit or mapped_unit or declared_unit
    if not unit and "flux" not in value:
        unit = "AB"
    if not unit and "ivar" in error:
        unit = "nanomaggy"
    # A map that corrects the unit declared for the values corrects the same unit for the errors.
    base_error_unit = POWER_PATTERN.sub("", declared_error_unit)
    is_same_unit = declared_unit in (declared_error_unit, base_error_unit or None)
    error_unit = columns.error_unit or ("" if is_same_unit else declared_error_unit)
    if error_unit and not unit:
        raise InputError(
            f"column '{error}' is in {error_unit}, but '{value}' declares no unit; "
            "give its 'unit' in `columns=`"
        )
    return Band(value, error, unit, error_unit, error_kind, columns.shift)


def _infer_error_kind(name: str, unit: str) -> ErrorKind:
    if INVERSE_VARIANCE_PATTERN.search(name) or INVERSE_SQUARE_PATTERN.search(unit):
        return "inverse_variance"
    if VARIANCE_PATTERN.search(name):
        return "variance"
    if "err" not in name and NON_ERROR_PATTERN.search(name):
        raise InputError(
            f"column '{name}' is named like a weight or a signal-to-noise ratio, not an error; "
            "name a column of errors, or rename it to end in _err or _ivar if it holds those"
        )
    return "sigma"


def convert_band(
    band: Band,
    columns: Columns,
    missing: Sequence[float],
    *,
    extinction: Array | float = 0.0,
    offset: Array | float = 0.0,
) -> Array:
    """Return flux and error in microjansky, shape (2, row_count), with NaN where not observed.

    The result's magnitude is value + `band.shift` + `offset` - `extinction`. `missing` holds
    further codes for no value.
    """
    values = columns[band.value]
    measurements = convert_measurements(
        values,
        columns[band.error] if band.error else np.full(len(values), band.constant_error),
        band.unit,
        band.error_unit,
        missing,
        error_kind=band.error_kind,
    )
    measurements = measurements * 10 ** (0.4 * (extinction - band.shift - offset))
    if band.detection_limit is not None:
        is_undetected = ~np.isfinite(values)
        if is_magnitude_unit(band.unit):
            is_undetected |= (values >= MAGNITUDE_RANGE[1]) & np.isnan(measurements[0])
        measurements[0, is_undetected] = 0
        limiting_flux = convert_to_flux(band.detection_limit)
        measurements[1, is_undetected] = limiting_flux / DETECTION_LIMIT_SIGMA
    return measurements


def compute_magnitude_errors(band: Band, columns: Columns, missing: Sequence[float]) -> Array:
    """Return the 1-sigma errors, in magnitudes, of a band whose values are magnitudes."""
    if band.error_kind == "sigma" and is_magnitude_unit(band.error_unit or band.unit):
        return mask_sentinels(columns[band.error], missing, include_defaults=False)
    flux, flux_err = convert_band(band, columns, missing)
    return flux_err / np.where(flux > 0, flux, np.nan) / (0.4 * np.log(10))


def validate_magnitudes(band: Band, columns: Columns, missing: Sequence[float]) -> None:
    """Refuse a band that is taken to be in magnitudes, but whose values are implausible as such."""
    if not is_magnitude_unit(band.unit):
        return
    values = mask_sentinels(columns[band.value], missing)
    values = values[np.isfinite(values) & (values != 0)]
    if len(values) < MIN_VALIDATED_COUNT:
        return
    is_code = (values <= -50) | ((values >= 90) & (values <= 101))
    is_implausible = ((values < 3) | (values > MAGNITUDE_RANGE[1])) & ~is_code
    if is_implausible.mean() > MAX_IMPLAUSIBLE_FRACTION:
        raise InputError(
            f"column '{band.value}' does not hold AB magnitudes (its median is "
            f"{np.median(values):.3g}); give its unit in `columns=`, as in 'unit: uJy'"
        )
