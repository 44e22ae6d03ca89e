"""Join one shard of galaxies to their own GalSim-format stamps, by position."""

from pathlib import Path

from zcast.config.galaxies import StampsConfig
from zcast.core.provenance import Provenance
from zcast.surveys.csst.catalog import read_catalog
from zcast.surveys.csst.galsim import join_morphologies, read_stamp_index
from zcast.surveys.csst.morphology import StampExtractor, write_morphologies


def main(
    catalog: Path,
    output: Path,
    *,
    stamp_catalogs: list[Path],
    shard: int,
    shard_count: int,
    radius: float,
    stamps: StampsConfig,
    pixel_scale: float,
    seed: int,
    provenance: Provenance,
) -> None:
    results = join_morphologies(
        read_catalog(catalog),
        read_stamp_index(stamp_catalogs),
        StampExtractor(stamps, pixel_scale),
        radius=radius,
        shard=shard,
        shard_count=shard_count,
        seed=seed,
    )
    write_morphologies(output, results, provenance)
