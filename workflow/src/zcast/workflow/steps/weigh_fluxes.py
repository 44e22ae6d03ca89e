"""Measure one shard's fluxes, weighted by each galaxy's true profile. No network sees them."""

from pathlib import Path

from zcast.core.provenance import Provenance
from zcast.surveys.csst.morphology import read_morphologies
from zcast.surveys.csst.observing import read_camera, read_observed_stamps
from zcast.surveys.csst.optimal_photometry import measure_optimal_fluxes
from zcast.surveys.csst.photometry import write_fluxes


def main(stamps: Path, morphologies: Path, output: Path, *, provenance: Provenance) -> None:
    fluxes = measure_optimal_fluxes(
        read_observed_stamps(stamps), read_morphologies(morphologies), read_camera(stamps)
    )
    write_fluxes(output, fluxes, provenance)
