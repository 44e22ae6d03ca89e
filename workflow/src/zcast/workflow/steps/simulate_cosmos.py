"""Write a small stand-in for each file that the galaxy rules would download."""

from pathlib import Path

from zcast.config.column_map import CatalogMap
from zcast.config.galaxies import LibraryConfig, MosaicConfig
from zcast.core.provenance import Provenance, write_provenance
from zcast.core.rng import make_rng
from zcast.surveys.synthetic.cosmos_files import (
    simulate_field,
    simulate_library,
    simulate_passbands,
)


def main(
    *,
    directory: Path,
    catalog_map: CatalogMap,
    passband_names: list[str],
    library: LibraryConfig,
    ebv: list[float],
    lyman_alpha_escape: float,
    mosaic: MosaicConfig,
    galaxies_per_tile: int,
    psf_fwhm: float,
    noise_correlation: float,
    seed: int,
    provenance: Provenance,
) -> None:
    """Each file is written below `directory`, under the name that the settings give it."""
    write_provenance(directory / "cosmos", provenance)
    simulate_passbands(directory, passband_names)
    simulate_field(
        directory,
        simulate_library(directory, library, ebv=ebv, lyman_alpha_escape=lyman_alpha_escape),
        catalog_map,
        mosaic,
        make_rng(seed, "field"),
        galaxies_per_tile=galaxies_per_tile,
        psf_fwhm=psf_fwhm,
        noise_correlation=noise_correlation,
    )
