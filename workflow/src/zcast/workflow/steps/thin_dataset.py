"""Keep every test galaxy, and a subset of the training, validation and calibration galaxies."""

from pathlib import Path

from zcast.config.studies import Subsampling
from zcast.core.provenance import Provenance
from zcast.data.dataset import read_dataset, write_dataset
from zcast.pipeline.studies import subsample_dataset


def main(
    dataset: Path,
    output: Path,
    *,
    subsampling: Subsampling,
    band: str,
    seed: int,
    provenance: Provenance,
) -> None:
    galaxies = subsample_dataset(read_dataset(dataset), subsampling, band=band, seed=seed)
    write_dataset(output, galaxies, provenance)
