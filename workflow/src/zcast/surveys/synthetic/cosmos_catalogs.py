"""The sources of a stand-in COSMOS field, and their COSMOS2015 and ACS catalogues."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from zcast.config.column_map import CatalogMap
from zcast.config.galaxies import SizesConfig, TileGridConfig
from zcast.core.records import concatenate_columns, select_rows
from zcast.core.types import Array, Columns
from zcast.core.units import convert_to_flux
from zcast.sed.curves import Curve
from zcast.sed.library import SedLibrary
from zcast.sed.photometry import ForwardModel
from zcast.surveys.csst.borrowing import draw_half_light_radius
from zcast.surveys.synthetic.cosmos_images import (
    ACS_PIXEL_SCALE,
    TILE_OVERLAP,
    SersicSources,
    make_wcs,
)

STAR_FRACTION = 0.05
BLEND_FRACTION = 0.06  # sources that lie 1 to 2 arcsec from another
MAX_REDSHIFT = 3.5
FLUX_NOISE = 0.02  # microjansky, 1 sigma


@dataclass(frozen=True, eq=False)
class FieldSources(SersicSources):
    is_star: Array
    redshift: Array
    flux: Array  # (source_count, band_count), microjansky


def draw_sources(
    count: int,
    grid: TileGridConfig,
    library: SedLibrary,
    passbands: Sequence[Curve],
    rng: Generator,
) -> FieldSources:
    """Draw `count` galaxies and stars over `grid`. The last of `passbands` sets the magnitude."""
    magnitude = (24.8 - rng.exponential(1.3, count)).clip(19.5)
    mean_redshift = 0.85 + 0.15 * (magnitude - 23)
    redshift = (rng.gamma(4, 1 / 4, count) * mean_redshift).clip(0.05, MAX_REDSHIFT)
    model_weight = np.exp(-library.ebv / 0.08)
    model = rng.choice(len(model_weight), count, p=model_weight / model_weight.sum())
    model_flux = ForwardModel(library, passbands, MAX_REDSHIFT).compute_fluxes(redshift, model)

    extent = (3600 * grid.spacing * grid.columns, 3600 * grid.spacing * grid.rows)
    position = rng.uniform(-0.5, 0.5, (count, 2)) * extent
    blend_count = int(BLEND_FRACTION * count)
    offset = rng.uniform(1.0, 2.0, blend_count) * np.exp(2j * np.pi * rng.random(blend_count))
    host_position = position[count - blend_count :]
    position[:blend_count] = host_position + np.column_stack([offset.real, offset.imag])
    sizes = SizesConfig(radius=0.25, slope=-0.11, scatter=0.3)
    half_light = [draw_half_light_radius(value, sizes, rng) for value in magnitude]
    is_star = rng.random(count) < STAR_FRACTION
    return FieldSources(
        west=position[:, 0],
        north=position[:, 1],
        is_star=is_star,
        magnitude=magnitude,
        redshift=redshift,
        flux=model_flux / model_flux[:, -1:] * convert_to_flux(magnitude)[:, None],
        half_light=np.where(is_star, 0.01, half_light),
        sersic_index=np.where(library.template[model] < 8, 2.0, 1.0),
        axis_ratio=np.where(is_star, 1.0, rng.uniform(0.35, 1.0, count)),
        angle=rng.uniform(0, np.pi, count),
    )


def draw_cosmos2015_catalog(
    sources: FieldSources, grid: TileGridConfig, catalog_map: CatalogMap, rng: Generator
) -> Columns:
    """Return aperture fluxes behind Galactic dust, which `catalog_map` must undo.

    The table has COSMOS2015's codes for stars, X-ray sources, masked regions and missing values.
    """
    count = sources.row_count
    is_masked = rng.random(count) < 0.03
    is_x_ray = rng.random(count) < 0.01
    redshift = np.select(
        [is_masked, sources.is_star, is_x_ray], [-99.0, 0.0, 9.99], sources.redshift
    )
    redshift_error = rng.lognormal(np.log(0.025), 0.6, count) * (1 + sources.redshift)
    ra, dec = _draw_positions(sources, grid, 0.08, rng)
    table: Columns = {
        "NUMBER": np.arange(1, count + 1),
        "ALPHA_J2000": ra,
        "DELTA_J2000": dec,
        "PHOTOZ": redshift,
        "ZPDF_L68": np.where(is_masked, -99.0, redshift - redshift_error),
        "ZPDF_H68": np.where(is_masked, -99.0, redshift + redshift_error),
        "TYPE": np.select([sources.is_star, is_x_ray], [1, 2], 0),
        "FLAG_HJMCC": np.zeros(count, int),
        "FLAG_COSMOS": np.ones(count, int),
        "FLAG_PETER": is_masked.astype(int),
        "OFFSET": rng.normal(-0.15, 0.05, count),
        "EBV": rng.uniform(0.015, 0.022, count),
    }
    for band_index, band in enumerate(catalog_map.bands.values()):
        aperture_loss = 0.0 if band.total else -table["OFFSET"]
        dimming = aperture_loss + band.extinction * table["EBV"] - band.shift
        flux = sources.flux[:, band_index] * 10 ** (-0.4 * dimming)
        error = np.hypot(FLUX_NOISE, 0.01 * flux)
        is_missing = rng.random(count) < 0.02
        table[str(band.value)] = np.where(is_missing, -99.9, rng.normal(flux, error)).astype("f4")
        table[str(band.error)] = np.where(is_missing, -99.9, error).astype("f4")
    return table


def draw_acs_catalog(sources: FieldSources, grid: TileGridConfig, rng: Generator) -> Columns:
    """Sources in an overlap of tiles are listed twice; a few have no size, or are spurious."""
    count = sources.row_count
    ra, dec = _draw_positions(sources, grid, 0.01, rng)
    semi_major = np.hypot(0.85 * sources.half_light, 0.05) / ACS_PIXEL_SCALE
    table: Columns = {
        "ra": ra,
        "dec": dec,
        "mag_auto": sources.magnitude,
        "a_image": np.where(rng.random(count) < 0.01, np.nan, semi_major),
        "b_image": semi_major * sources.axis_ratio,
        "mu_class": np.select([sources.is_star, rng.random(count) < 0.01], [2, 3], 1),
        "clean": (rng.random(count) > 0.02).astype(int),
        "unique": np.ones(count, int),
    }
    spacing = 3600 * grid.spacing
    grid_position = np.array(
        [sources.west / spacing + grid.columns / 2, sources.north / spacing + grid.rows / 2]
    )
    edge_distance = spacing * np.abs(grid_position - grid_position.round()).min(axis=0)
    duplicates = select_rows(table, edge_distance < TILE_OVERLAP * ACS_PIXEL_SCALE / 2)
    duplicates["unique"] = np.zeros_like(duplicates["unique"])
    table = concatenate_columns([table, duplicates])
    return {"number": np.arange(1, len(table["ra"]) + 1)} | table


def _draw_positions(
    sources: SersicSources, grid: TileGridConfig, error: float, rng: Generator
) -> tuple[Array, Array]:
    """Return right ascensions and declinations with a Gaussian `error`, in arcsec per axis."""
    x = rng.normal(sources.west, error) / ACS_PIXEL_SCALE
    y = rng.normal(sources.north, error) / ACS_PIXEL_SCALE
    return make_wcs(grid).pixel_to_world_values(x, y)
