"""The catalogue from which the mock takes its SEDs, read through its map (docs/catalogs.md)."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from zcast.config.column_map import CatalogMap
from zcast.core.errors import InputError, prefix_input_errors
from zcast.core.records import Records, combine_cuts
from zcast.core.types import Array
from zcast.readers.bands import convert_band, resolve_band
from zcast.readers.expressions import evaluate_cut, evaluate_expression, find_column_names
from zcast.readers.measurements import mask_sentinels
from zcast.readers.tables import open_table

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False, kw_only=True)
class MockCatalog(Records):
    """Total fluxes in microjansky, free of Galactic extinction, shape (object_count, band_count).

    `flux` and `flux_err` are NaN where a band is missing. `ra` and `dec` are in degrees.
    """

    ids: Array
    redshift: Array
    flux: Array
    flux_err: Array
    ra: Array | None = None
    dec: Array | None = None
    split: Array | None = None


def read_mock_catalog(paths: Sequence[Path], catalog_map: CatalogMap) -> MockCatalog:
    """Read the rows of `paths` that pass the map's cuts, with bands in the map's order."""
    catalog = MockCatalog.concatenate_rows([_read_file(path, catalog_map) for path in paths])
    ids, counts = np.unique(catalog.ids, return_counts=True)
    if (counts > 1).any():
        raise InputError(
            f"{', '.join(map(str, paths))}: id {ids[counts > 1][0]} occurs more than once; "
            "remove the repeats or map a unique column to 'id'"
        )
    return catalog


def _read_file(path: Path, catalog_map: CatalogMap) -> MockCatalog:
    assert catalog_map.id and catalog_map.redshift, "an EAZY run is not a table"
    term_names = find_column_names(filter(None, (catalog_map.offset, catalog_map.ebv)))
    numeric = {*filter(None, (catalog_map.redshift, catalog_map.ra, catalog_map.dec))}
    numeric |= term_names | find_column_names(catalog_map.cuts)
    for band_columns in catalog_map.bands.values():
        numeric |= {name.lower() for name in (band_columns.value, band_columns.error) if name}
    identifiers = [name for name in (catalog_map.id, catalog_map.split) if name]
    table = open_table(path, {name.lower() for name in (*numeric, *identifiers)}.__contains__)
    columns = table.read_columns(numeric=sorted(numeric), identifiers=identifiers)

    with prefix_input_errors(path):
        terms = {name: mask_sentinels(columns[name], catalog_map.missing) for name in term_names}
        offset = evaluate_expression(catalog_map.offset, terms) if catalog_map.offset else 0.0
        ebv = evaluate_expression(catalog_map.ebv, terms) if catalog_map.ebv else 0.0
        measurements = []
        for name, band_columns in catalog_map.bands.items():
            measurement = convert_band(
                resolve_band(band_columns, table.units, catalog_map.unit),
                columns,
                catalog_map.missing,
                extinction=band_columns.extinction * ebv,
                offset=0.0 if band_columns.total else offset,
            )
            missing_count = np.isnan(measurement[0]).sum()
            logger.info("%s: band %s is missing in %d rows", path.name, name, missing_count)
            measurements.append(measurement)
        cuts = {cut: evaluate_cut(cut, columns) for cut in catalog_map.cuts}

    flux, flux_err = np.stack(measurements, axis=-1)
    catalog = MockCatalog(
        ids=columns[catalog_map.id],
        redshift=mask_sentinels(
            columns[catalog_map.redshift], catalog_map.missing, include_defaults=False
        ),
        flux=flux,
        flux_err=flux_err,
        ra=columns[catalog_map.ra] if catalog_map.ra else None,
        dec=columns[catalog_map.dec] if catalog_map.dec else None,
        split=columns[catalog_map.split] if catalog_map.split else None,
    )
    is_corrected = np.isfinite(np.zeros(catalog.row_count) + offset + ebv)
    return catalog.select_rows(combine_cuts({"a known offset and E(B-V)": is_corrected, **cuts}))
