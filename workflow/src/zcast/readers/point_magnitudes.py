"""The magnitudes of light-curve points, from columns of magnitudes or of fluxes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from zcast.config.column_map import BandColumns, LightCurveColumns, PointRole
from zcast.core.errors import InputError
from zcast.core.types import Array, Columns
from zcast.core.units import convert_to_flux, convert_to_magnitude
from zcast.readers.bands import Band, compute_magnitude_errors, convert_band, resolve_band
from zcast.readers.column_names import find_columns
from zcast.readers.hints import format_map
from zcast.readers.measurements import is_magnitude_unit, mask_sentinels

SNANA_FLUX_NAME = "fluxcal"
SNANA_ZERO_POINT = 27.5
ZERO_POINT_SPELLINGS = ("zp zpt zero_point zeropoint",)


@dataclass(frozen=True)
class PointPhotometry:
    """The columns of the points' values and errors, and any column of zero points."""

    band: Band
    zero_point_column: str | None = None

    @property
    def column_names(self) -> set[str]:
        return {self.band.value, self.band.error, *filter(None, [self.zero_point_column])}

    def find_non_positive_fluxes(self, columns: Columns, missing: Sequence[float]) -> Array:
        """Return the mask of measurements that have no magnitude."""
        if is_magnitude_unit(self.band.unit):
            return np.zeros(len(columns[self.band.value]), bool)
        is_non_positive: Array = convert_band(self.band, columns, missing)[0] <= 0
        return is_non_positive

    def compute_magnitudes(self, columns: Columns, missing: Sequence[float]) -> Array:
        """Return AB magnitudes and their errors, shape (2, point_count); NaN if there is none."""
        if is_magnitude_unit(self.band.unit):
            mag = mask_sentinels(columns[self.band.value], missing, include_defaults=False)
            return np.stack([mag, compute_magnitude_errors(self.band, columns, missing)])
        flux, flux_err = convert_band(self.band, columns, missing)
        mag_err = flux_err / np.where(flux > 0, flux, np.nan) / (0.4 * np.log(10))
        if self.zero_point_column:
            flux = flux * convert_to_flux(mask_sentinels(columns[self.zero_point_column], missing))
        return np.stack([convert_to_magnitude(flux), mag_err])


def resolve_point_photometry(
    roles: Mapping[PointRole, str], units: Mapping[str, str], settings: LightCurveColumns
) -> PointPhotometry:
    """Settle the units of `mag` and `mag_err`, or if `roles` lacks those of `flux` and `flux_err`.

    A flux's unit is the map's, else the file's, else that of SNANA if it has SNANA's name.
    """
    if "mag" in roles:
        band = resolve_band(BandColumns(value=roles["mag"], error=roles["mag_err"]), units, None)
        if not is_magnitude_unit(band.unit):
            hint = format_map(light_curves={"flux": band.value, "flux_err": band.error})
            raise InputError(
                f"column '{band.value}' holds {band.unit or 'fluxes'}, not AB magnitudes; name it "
                f"as a flux in `columns=`, as in the map {hint}"
            )
        return PointPhotometry(band)

    name = roles["flux"]
    zero_point = settings.zero_point
    columns = BandColumns(value=name, error=roles["flux_err"])
    if isinstance(zero_point, str):
        return PointPhotometry(resolve_band(columns, units, "uJy"), zero_point.lower())
    unit = settings.unit or units.get(name)
    if zero_point is None and not unit and name == SNANA_FLUX_NAME:
        zero_point = SNANA_ZERO_POINT
    if zero_point is not None:
        unit = f"{convert_to_flux(zero_point)} uJy"
    if not unit or is_magnitude_unit(unit):
        zero_point_columns = find_columns(units, ZERO_POINT_SPELLINGS)
        keys = {"zero_point": zero_point_columns[0]} if zero_point_columns else {"unit": "nJy"}
        raise InputError(
            f"column '{name}' holds fluxes of no declared unit; give their 'unit', or their AB "
            f"'zero_point' as a number or a column, as in the map {format_map(light_curves=keys)}"
        )
    return PointPhotometry(resolve_band(columns, units, unit))
