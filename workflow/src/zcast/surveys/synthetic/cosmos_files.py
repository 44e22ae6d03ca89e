"""A stand-in for each file that the galaxy rules would download, in the survey's own format."""

import gzip
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from astropy.io import fits
from astropy.table import Table
from astropy.wcs import WCS
from numpy.random import Generator

from zcast.config.column_map import CatalogMap
from zcast.config.galaxies import LibraryConfig, MosaicConfig
from zcast.core.files import write_atomically
from zcast.core.types import Array, Columns
from zcast.sed.curves import write_curve
from zcast.sed.library import SedLibrary, build_library
from zcast.surveys.csst.footprint import format_tile_name
from zcast.surveys.synthetic.cosmos_catalogs import (
    draw_acs_catalog,
    draw_cosmos2015_catalog,
    draw_sources,
)
from zcast.surveys.synthetic.cosmos_curves import (
    make_dust_law,
    make_igm_transmission,
    make_passband,
    make_template,
)
from zcast.surveys.synthetic.cosmos_images import draw_tile


def simulate_passbands(directory: Path, names: Iterable[str]) -> None:
    """Write each of the passband files `names` below `directory`."""
    for name in names:
        write_curve(directory / name, make_passband(name))


def simulate_library(
    directory: Path, config: LibraryConfig, *, ebv: Sequence[float], lyman_alpha_escape: float
) -> SedLibrary:
    """Write the files that `config` names below `directory`, and return their library."""
    templates = [make_template(index) for index in np.linspace(0, 1, len(config.templates))]
    dust_laws = [make_dust_law(index) for index in range(len(config.dust))]
    igm = [make_igm_transmission(config.igm.step * index) for index in range(config.igm.count)]
    names = [*config.templates, *config.dust_files, *config.igm_files]
    for name, curve in zip(names, [*templates, *dust_laws, *igm], strict=True):
        write_curve(directory / name, curve)
    return build_library(
        templates,
        dust_laws,
        igm,
        dust_template_ranges=config.dust_template_ranges,
        ebv=ebv,
        igm_step=config.igm.step,
        lyman_alpha_escape=lyman_alpha_escape,
    )


def simulate_field(
    directory: Path,
    library: SedLibrary,
    catalog_map: CatalogMap,
    mosaic: MosaicConfig,
    rng: Generator,
    *,
    galaxies_per_tile: int,
    psf_fwhm: float,
    noise_correlation: float,
) -> None:
    """Write the photometric catalogue, the ACS source catalogue and every tile below `directory`.

    `psf_fwhm`, in arcsec, and `noise_correlation` are those of ACS.
    """
    grid = mosaic.grid
    passband_names = [*(band.curve for band in catalog_map.bands.values()), "F814W"]
    passbands = [make_passband(name) for name in passband_names]
    source_count = galaxies_per_tile * grid.columns * grid.rows
    sources = draw_sources(source_count, grid, library, passbands, rng)
    catalog = draw_cosmos2015_catalog(sources, grid, catalog_map, rng)
    write_table(directory / catalog_map.files[0], catalog)
    write_table(directory / mosaic.sources, draw_acs_catalog(sources, grid, rng))
    for row, column in np.ndindex(grid.rows, grid.columns):
        image, weight, wcs = draw_tile(
            sources, grid, column, row, rng, psf_fwhm=psf_fwhm, noise_correlation=noise_correlation
        )
        tile = format_tile_name(grid, column, row)
        write_image(directory / mosaic.science.format(tile=tile), image, wcs)
        write_image(directory / mosaic.weight.format(tile=tile), weight, wcs)


def write_image(path: Path, image: Array, wcs: WCS) -> None:
    """Write a single-precision FITS image, gzipped if `path` ends in .gz."""
    _write_fits(path, fits.HDUList([fits.PrimaryHDU(image.astype(np.float32), wcs.to_header())]))


def write_table(path: Path, columns: Columns) -> None:
    """Write IPAC text if `path` ends in .tbl, and otherwise FITS."""
    if path.suffix == ".tbl":
        masked = {name: np.ma.masked_invalid(values) for name, values in columns.items()}
        with write_atomically(path) as temporary_path:
            Table(masked).write(temporary_path, format="ascii.ipac")
    else:
        _write_fits(path, fits.HDUList([fits.PrimaryHDU(), fits.table_to_hdu(Table(columns))]))


def _write_fits(path: Path, hdus: fits.HDUList) -> None:
    buffer = io.BytesIO()
    hdus.writeto(buffer)
    content = buffer.getvalue()
    if path.suffix == ".gz":
        content = gzip.compress(content, 1, mtime=0)  # without a timestamp, to be reproducible
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(content)
