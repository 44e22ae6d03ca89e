"""The photometric catalogue that supplies the mock's galaxies: its cuts, splits and files."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from zcast.config.galaxies import CutsConfig
from zcast.config.sections import SplitsConfig
from zcast.core.errors import InputError
from zcast.core.provenance import Provenance
from zcast.core.records import combine_cuts
from zcast.core.sky import compute_unit_vectors, match_positions
from zcast.core.types import Array
from zcast.data.splits import assign_splits, find_split_keys, parse_splits
from zcast.data.store import read_store, write_store
from zcast.readers.mock_catalog import MockCatalog
from zcast.sed.curves import Curve
from zcast.sed.eazy import EazyRun, compute_eazy_fluxes
from zcast.sed.library import SedLibrary
from zcast.surveys.csst.footprint import is_in_field


def select_galaxies(catalog: MockCatalog, cuts: CutsConfig) -> MockCatalog:
    """Return the galaxies of `catalog` that can be fitted and lie in the field."""
    z_min, z_max = cuts.redshift_range
    is_in_range = (catalog.redshift > z_min) & (catalog.redshift < z_max)
    band_count = np.isfinite(catalog.flux).sum(axis=1)
    masks = {
        f"a redshift within [{z_min:g}, {z_max:g}]": is_in_range,
        f"at least {cuts.min_bands} bands": band_count >= cuts.min_bands,
    }
    if catalog.ra is not None and catalog.dec is not None:
        masks["a position"] = np.isfinite(catalog.ra + catalog.dec)
    if cuts.field is not None:
        masks["inside the field"] = is_in_field(*_get_positions(catalog), cuts.field)
    is_selected = combine_cuts(masks)
    if not is_selected.any():
        raise InputError("no galaxy of the catalogue passes the cuts; the log counts each")
    return catalog.select_rows(is_selected)


def build_eazy_catalog(
    runs: Iterable[EazyRun],
    library: SedLibrary,
    passbands: Sequence[Curve],
    *,
    cuts: CutsConfig,
    error_fraction: float,
    error_floor: float,
) -> MockCatalog:
    """Return the synthetic photometry of those galaxies of EAZY `runs` that pass `cuts`.

    Ids are `<run name>:<row>`, counted from 1. Each error is `error_fraction` of the flux and
    `error_floor` microjansky in quadrature. `library` supplies only the IGM.
    """
    parts = []
    for run in runs:
        flux = compute_eazy_fluxes(run, library, passbands, z_max=cuts.redshift_range[1])
        part = MockCatalog(
            ids=np.array([f"{run.name}:{row + 1}" for row in range(len(flux))]),
            redshift=run.redshift,
            flux=flux,
            flux_err=np.hypot(error_fraction * flux, error_floor),
        )
        parts.append(part)
    return select_galaxies(MockCatalog.concatenate_rows(parts), cuts)


def split_galaxies(catalog: MockCatalog, fractions: SplitsConfig, *, seed: int) -> Array:
    """Return each galaxy's split: the catalogue's own, or else one drawn by `assign_splits`."""
    if catalog.split is not None:
        return parse_splits(catalog.split)
    keys = find_split_keys(catalog.ids, catalog.ra, catalog.dec)
    return assign_splits(keys, seed=seed, **fractions.model_dump())


def match_catalog(
    catalog: MockCatalog, ra: Array, dec: Array, *, radius: float
) -> tuple[Array, Array]:
    """Return the rows of `catalog`, and of the imaged sources at `ra` and `dec`, that match.

    A pair matches if it is mutually nearest within `radius` arcsec.
    """
    rows, source_rows = match_positions(
        compute_unit_vectors(*_get_positions(catalog)), compute_unit_vectors(ra, dec), radius=radius
    )
    if not len(rows):
        raise InputError(f"no catalogue galaxy lies within {radius} arcsec of an imaged source")
    return rows, source_rows


def _get_positions(catalog: MockCatalog) -> tuple[Array, Array]:
    if catalog.ra is None or catalog.dec is None:
        raise InputError("the catalogue has no positions; map ra and dec, or borrow morphologies")
    return catalog.ra, catalog.dec


def write_catalog(
    path: Path, catalog: MockCatalog, bands: Iterable[str], provenance: Provenance
) -> None:
    columns = catalog.to_columns()
    columns["id"] = columns.pop("ids")
    write_store(path, "catalog", columns, provenance, {"bands": list(bands)})


def read_catalog(path: Path) -> MockCatalog:
    columns = read_store(path, "catalog")
    return MockCatalog(ids=columns.pop("id"), **columns)


def write_splits(path: Path, ids: Array, splits: Array, provenance: Provenance) -> None:
    write_store(path, "splits", {"id": ids, "split": splits}, provenance)


def read_splits(path: Path) -> Array:
    """Return the split of each row of the catalogue."""
    return read_store(path, "splits", ["split"])["split"]
