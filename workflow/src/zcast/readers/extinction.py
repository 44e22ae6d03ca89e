"""Removing Galactic extinction from a user's fluxes, stamps and light curves."""

import logging
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from zcast.config.column_map import ColumnMap
from zcast.config.survey_layouts import SurveyLayout, load_built_in_layouts
from zcast.core.errors import InputError
from zcast.core.types import Array
from zcast.data.observations import LightCurves, Observations
from zcast.readers.column_names import BAND_EXTINCTION, get_band_stem

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ReddeningColumn:
    """A survey's column of one band's extinction or transmission, which stands in for E(B-V)."""

    name: str
    coefficient: float
    is_transmission: bool

    def compute_ebv(self, values: Array) -> Array:
        if self.is_transmission:
            values = -2.5 * np.log10(np.where(values > 0, values, np.nan))
        return values / self.coefficient


def find_reddening_column(layout: SurveyLayout, names: Collection[str]) -> ReddeningColumn | None:
    """Return the one of `names` that gives E(B-V), preferring the r band."""
    patterns = {layout.extinction_column: False, layout.transmission_column: True}
    for band in sorted(layout.extinction, key=lambda band: band != "r"):
        for pattern, is_transmission in patterns.items():
            if pattern and (name := pattern.replace("{band}", band)) in names:
                return ReddeningColumn(name, layout.extinction[band], is_transmission)
    return None


def find_extinction_coefficients(
    bands: Iterable[str],
    column_map: ColumnMap,
    model_coefficients: Mapping[str, float],
    layout: SurveyLayout | None,
) -> dict[str, float]:
    """Return the magnitudes per E(B-V) of each of `bands` that has a known value.

    It is the map's, else the model's, else the survey's, else a typical one. A band such as
    `u_lsst` names its own survey, and any other is taken to be from `layout`.
    """
    mapped = {band.lower(): value for band, value in column_map.extinction.items()}
    built_in = load_built_in_layouts()
    coefficients = {}
    typical_bands = []
    for band in bands:
        name = band.lower()
        stem = get_band_stem(name)
        survey = next((built_in[word] for word in name.split("_") if word in built_in), layout)
        survey_coefficients = survey.extinction if survey else {}
        options = (
            mapped.get(name),
            mapped.get(stem),
            model_coefficients.get(band),
            survey_coefficients.get(name),
            survey_coefficients.get(stem),
        )
        if values := [option for option in options if option is not None]:
            coefficients[band] = values[0]
        elif stem in BAND_EXTINCTION:
            coefficients[band] = BAND_EXTINCTION[stem]
            typical_bands.append(band)
    if typical_bands:
        message = "the extinction coefficients of band %s are typical ones, not the survey's own"
        logger.info(message, ", ".join(typical_bands))
    return coefficients


def validate_coefficients(bands: Iterable[str], coefficients: Mapping[str, float]) -> None:
    if unknown_bands := [band for band in bands if band not in coefficients]:
        raise InputError(
            f"the table has E(B-V), but band {', '.join(unknown_bands)} has no known extinction; "
            "give it under 'extinction' in `columns=`, or put 'ebv: null' there"
        )


def remove_extinction(
    observations: Observations,
    ebv: Array,
    coefficients: Mapping[str, float],
    dereddened_bands: Collection[str] = (),
) -> Observations:
    """Brighten each band by `ebv` times its coefficient. Where `ebv` is NaN, no data remain.

    The photometry of `dereddened_bands` is left as it is.
    """

    def compute_extinction(bands: Iterable[str]) -> Array:
        return np.outer(ebv, [coefficients[band] for band in bands])

    if photometry := observations.photometry:
        is_reddened = [band not in dereddened_bands for band in photometry.bands]
        gain = np.ones(photometry.flux.shape)
        extinction = compute_extinction(compress(photometry.bands, is_reddened))
        gain[:, is_reddened] = 10 ** (0.4 * extinction)
        flux = photometry.flux * gain
        flux_err = photometry.flux_err * gain
        photometry = replace(photometry, flux=flux, flux_err=flux_err)
    if stamps := observations.stamps:
        gain = 10 ** (0.4 * compute_extinction(stamps.bands)[:, None, None])
        stamps = replace(stamps.load_pixels(), pixels=(stamps.pixels * gain).astype(np.float32))
    if curves := observations.light_curves:
        curves = _brighten_light_curves(curves, compute_extinction(curves.bands))
    return replace(observations, photometry=photometry, stamps=stamps, light_curves=curves)


def _brighten_light_curves(curves: LightCurves, extinction: Array) -> LightCurves:
    corrected = []
    for row, band_extinction in enumerate(extinction):
        curve = curves.get_curve(row)
        mag = (curve.mag - band_extinction[curve.band]).astype(np.float32)
        corrected.append(replace(curve, mag=mag).select_rows(np.isfinite(mag)))
    return LightCurves.from_curves(corrected, curves.bands)
