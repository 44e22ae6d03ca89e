"""Morphologies from the ACS mosaic: the match to its source catalogue, and each tile's stamps."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from zcast.config.galaxies import SourceColumnsConfig, TileGridConfig
from zcast.core.provenance import Provenance
from zcast.core.records import Records, combine_cuts
from zcast.core.rng import make_rng
from zcast.core.types import Array
from zcast.data.store import read_store, write_store
from zcast.imaging.tiles import Tile, iter_cutouts
from zcast.readers.expressions import evaluate_cut, find_column_names
from zcast.readers.mock_catalog import MockCatalog
from zcast.readers.tables import read_columns
from zcast.surveys.csst.catalog import match_catalog
from zcast.surveys.csst.footprint import assign_tiles
from zcast.surveys.csst.morphology import ExtractionResult, StampExtractor

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class MosaicSources(Records):
    ra: Array  # degrees
    dec: Array
    semi_major: Array  # mosaic pixels


@dataclass(frozen=True, eq=False)
class SourceMatches(MosaicSources):
    """The sources that match a galaxy of the photometric catalogue."""

    row: Array  # of the catalogue
    ids: Array  # of the catalogue
    tile: Array  # the name of the tile that the galaxy is cut from


def read_mosaic_sources(path: Path, columns: SourceColumnsConfig) -> MosaicSources:
    """Read the sources that have a position and a size, and pass `columns.cuts`."""
    names = {columns.ra, columns.dec, columns.semi_major, *find_column_names(columns.cuts)}
    table = read_columns(path, numeric=sorted(names))
    sources = MosaicSources(table[columns.ra], table[columns.dec], table[columns.semi_major])
    is_measured = np.isfinite(sources.ra + sources.dec) & (sources.semi_major > 0)
    masks = {cut: evaluate_cut(cut, table) for cut in columns.cuts}
    return sources.select_rows(combine_cuts({"a position and a size": is_measured} | masks))


def match_sources(
    catalog: MockCatalog,
    sources: MosaicSources,
    grid: TileGridConfig,
    tiles: Sequence[str],
    *,
    radius: float,
) -> SourceMatches:
    """Match galaxies to `sources` within `radius` arcsec, and keep those on one of `tiles`."""
    rows, source_rows = match_catalog(catalog, sources.ra, sources.dec, radius=radius)
    logger.info("%d of %d galaxies have an ACS source", len(rows), catalog.row_count)
    sources = sources.select_rows(source_rows)
    matches = SourceMatches(
        **sources.to_columns(),
        row=rows,
        ids=catalog.ids[rows],
        tile=assign_tiles(grid, sources.ra, sources.dec),
    )
    is_on_tile = combine_cuts({"on one of the field's tiles": np.isin(matches.tile, tiles)})
    return matches.select_rows(is_on_tile)


def cut_morphologies(
    tile: Tile, matches: SourceMatches, extractor: StampExtractor, *, seed: int
) -> Iterator[ExtractionResult]:
    """Yield the morphology of each of `matches`, which all lie on `tile`."""
    tile_scale = tile.pixel_scale
    sizes = np.array([extractor.compute_size(axis * tile_scale) for axis in matches.semi_major])
    cutouts = iter_cutouts(tile, matches.ra, matches.dec, sizes * extractor.pixel_scale)
    for row, object_id, size, cutout in zip(matches.row, matches.ids, sizes, cutouts, strict=True):
        morphology = None
        if cutout is not None:
            rng = make_rng(seed, "morphology", object_id)
            morphology = extractor.extract_morphology(*cutout, size, tile_scale, rng)
        yield ExtractionResult(row, morphology)


def write_matches(path: Path, matches: SourceMatches, provenance: Provenance) -> None:
    columns = matches.to_columns()
    columns["id"] = columns.pop("ids")
    write_store(path, "matches", columns, provenance)


def read_matches(path: Path) -> SourceMatches:
    columns = read_store(path, "matches")
    return SourceMatches(ids=columns.pop("id"), **columns)
