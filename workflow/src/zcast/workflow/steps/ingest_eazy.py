"""Convert the spectra of EAZY runs to a photometric catalogue."""

from itertools import batched
from pathlib import Path

from zcast.config.galaxies import EAZY_SUFFIXES, CutsConfig
from zcast.core.provenance import Provenance
from zcast.sed.curves import read_curves
from zcast.sed.eazy import read_eazy_run
from zcast.sed.library import read_library
from zcast.surveys.csst.catalog import build_eazy_catalog, write_catalog


def main(
    runs: list[Path],
    library: Path,
    passbands: list[Path],
    output: Path,
    *,
    bands: list[str],
    cuts: CutsConfig,
    error_fraction: float,
    error_floor: float,
    provenance: Provenance,
) -> None:
    """`runs` holds each run's .coeff, .temp_sed and .zbin file in turn."""
    catalog = build_eazy_catalog(
        (read_eazy_run(*paths) for paths in batched(runs, len(EAZY_SUFFIXES), strict=True)),
        read_library(library),
        read_curves(passbands),
        cuts=cuts,
        error_fraction=error_fraction,
        error_floor=error_floor,
    )
    write_catalog(output, catalog, bands, provenance)
