"""Cut one mosaic tile's galaxies, replace their neighbours with noise, and resample them."""

from pathlib import Path

from zcast.config.galaxies import StampsConfig
from zcast.core.provenance import Provenance
from zcast.imaging.tiles import read_tile
from zcast.surveys.csst.morphology import StampExtractor, write_morphologies
from zcast.surveys.csst.mosaic import cut_morphologies, read_matches


def main(
    matches: Path,
    science: Path,
    weight: Path,
    output: Path,
    *,
    shard: str,
    stamps: StampsConfig,
    pixel_scale: float,
    seed: int,
    provenance: Provenance,
) -> None:
    """`shard` is the tile's name."""
    galaxies = read_matches(matches)
    results = cut_morphologies(
        read_tile(science, weight),
        galaxies.select_rows(galaxies.tile == shard),
        StampExtractor(stamps, pixel_scale),
        seed=seed,
    )
    write_morphologies(output, results, provenance)
