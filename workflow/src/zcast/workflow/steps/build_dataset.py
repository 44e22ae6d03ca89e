"""Select galaxies by measured signal-to-noise ratio, and gather them into dataset.h5."""

from itertools import chain
from pathlib import Path

from zcast.core.provenance import Provenance
from zcast.core.types import DataKind
from zcast.data.dataset import write_dataset
from zcast.surveys.csst.catalog import read_catalog, read_splits
from zcast.surveys.csst.dataset import build_dataset
from zcast.surveys.csst.observing import read_camera, read_observed_stamps
from zcast.surveys.csst.photometry import KronFluxes, read_fluxes


def main(
    fluxes: list[Path],
    stamps: list[Path],
    catalog: Path,
    splits: Path,
    output: Path,
    *,
    stamp_size: int,
    min_snr: float,
    snr_bands: list[str],
    paper_depth_count: int,
    data_kind: DataKind,
    seed: int,
    provenance: Provenance,
) -> None:
    dataset = build_dataset(
        read_catalog(catalog),
        read_splits(splits),
        read_fluxes(fluxes, KronFluxes),
        chain.from_iterable(map(read_observed_stamps, stamps)),
        read_camera(stamps[0]),
        stamp_size=stamp_size,
        min_snr=min_snr,
        snr_bands=snr_bands,
        paper_depth_count=paper_depth_count,
        data_kind=data_kind,
        seed=seed,
    )
    write_dataset(output, dataset, provenance)
