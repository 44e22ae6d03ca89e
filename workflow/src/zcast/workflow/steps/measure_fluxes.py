"""Measure Kron-aperture fluxes on one shard of stamps. This step reads pixels and nothing else."""

from pathlib import Path

from zcast.config.galaxies import ApertureConfig
from zcast.core.provenance import Provenance
from zcast.surveys.csst.observing import read_camera, read_observed_stamps
from zcast.surveys.csst.photometry import measure_kron_fluxes, write_fluxes


def main(stamps: Path, output: Path, *, aperture: ApertureConfig, provenance: Provenance) -> None:
    fluxes = measure_kron_fluxes(read_observed_stamps(stamps), read_camera(stamps), aperture)
    write_fluxes(output, fluxes, provenance)
