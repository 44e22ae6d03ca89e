"""Fit each galaxy's SED at its redshift, and integrate the fit through the survey's bands."""

from pathlib import Path

from zcast.core.provenance import Provenance
from zcast.sed.curves import read_curves
from zcast.sed.library import read_library
from zcast.surveys.csst.catalog import read_catalog
from zcast.surveys.csst.seds import fit_seds, write_sed_fits


def main(
    catalog: Path,
    library: Path,
    catalog_passbands: list[Path],
    survey_passbands: list[Path],
    output: Path,
    *,
    reference_band_index: int,
    error_floor: float,
    magnitude_range: tuple[float, float],
    provenance: Provenance,
) -> None:
    fits = fit_seds(
        read_catalog(catalog),
        read_library(library),
        read_curves(catalog_passbands),
        read_curves(survey_passbands),
        reference_band_index=reference_band_index,
        error_floor=error_floor,
        magnitude_range=magnitude_range,
    )
    write_sed_fits(output, fits, provenance)
