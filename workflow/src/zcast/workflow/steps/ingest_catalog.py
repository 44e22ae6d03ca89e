"""Read a photometric catalogue through its column map, and apply the area and quality cuts."""

from pathlib import Path

from zcast.config.column_map import CatalogMap
from zcast.config.galaxies import CutsConfig
from zcast.core.provenance import Provenance
from zcast.readers.mock_catalog import read_mock_catalog
from zcast.surveys.csst.catalog import select_galaxies, write_catalog


def main(
    tables: list[Path],
    output: Path,
    *,
    catalog_map: CatalogMap,
    cuts: CutsConfig,
    provenance: Provenance,
) -> None:
    catalog = select_galaxies(read_mock_catalog(tables, catalog_map), cuts)
    write_catalog(output, catalog, catalog_map.bands, provenance)
