"""Assign every catalogue galaxy to a split, before anything is borrowed or augmented."""

from pathlib import Path

from zcast.config.sections import SplitsConfig
from zcast.core.provenance import Provenance
from zcast.surveys.csst.catalog import read_catalog, split_galaxies, write_splits


def main(
    catalog: Path, output: Path, *, fractions: SplitsConfig, seed: int, provenance: Provenance
) -> None:
    galaxies = read_catalog(catalog)
    write_splits(output, galaxies.ids, split_galaxies(galaxies, fractions, seed=seed), provenance)
