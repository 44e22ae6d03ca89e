"""Match the photometric catalogue to the ACS source catalogue, and assign each galaxy a tile."""

from pathlib import Path

from zcast.config.galaxies import SourceColumnsConfig, TileGridConfig
from zcast.core.provenance import Provenance
from zcast.surveys.csst.catalog import read_catalog
from zcast.surveys.csst.mosaic import match_sources, read_mosaic_sources, write_matches


def main(
    catalog: Path,
    sources: Path,
    output: Path,
    *,
    columns: SourceColumnsConfig,
    grid: TileGridConfig,
    tiles: list[str],
    radius: float,
    provenance: Provenance,
) -> None:
    matches = match_sources(
        read_catalog(catalog), read_mosaic_sources(sources, columns), grid, tiles, radius=radius
    )
    write_matches(output, matches, provenance)
