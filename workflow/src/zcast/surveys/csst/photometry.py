"""Kron-aperture fluxes of the observed stamps. They depend on the pixels and nothing else."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from zcast.config.galaxies import ApertureConfig
from zcast.core.provenance import Provenance
from zcast.core.records import Records
from zcast.core.types import Array
from zcast.data.store import read_store, write_store
from zcast.imaging.apertures import (
    ForcedPhotometry,
    find_kron_aperture,
    measure_forced_photometry,
)
from zcast.surveys.csst.camera import Camera
from zcast.surveys.csst.observing import ObservedStamp


@dataclass(frozen=True, eq=False)
class MeasuredFluxes(Records):
    row: Array  # of the catalogue
    flux: Array  # (galaxy_count, band_count), microjansky
    flux_err: Array


@dataclass(frozen=True, eq=False)
class KronFluxes(MeasuredFluxes):
    aperture: Array  # (galaxy_count, 5): x, y, a, b and theta, as in Ellipse
    donor: Array
    flags: Array  # of the stamp and of the measurement


def measure_galaxy(cube: Array, camera: Camera, config: ApertureConfig) -> ForcedPhotometry:
    """Measure fluxes in microjansky on `cube`, in electrons of shape (band_count, size, size).

    One aperture is forced on every band. It is found on the stack of bands that maximizes the
    SNR of a flat spectrum.
    """
    weight = camera.gain / camera.background**2
    unit_noise_weight = weight / np.linalg.norm(weight * camera.background)
    stack = np.tensordot(unit_noise_weight, cube, axes=1)
    aperture = find_kron_aperture(
        stack, 1.0, multiplier=config.multiplier, min_radius=config.min_radius
    )
    electrons = measure_forced_photometry(cube, aperture, camera.background)
    return replace(
        electrons, flux=electrons.flux / camera.gain, flux_err=electrons.flux_err / camera.gain
    )


def measure_kron_fluxes(
    stamps: Iterable[ObservedStamp], camera: Camera, config: ApertureConfig
) -> KronFluxes:
    """Measure every one of `stamps`, holding one in memory at a time."""
    rows = []
    donors = []
    flags = []
    measurements = []
    for stamp in stamps:
        measurement = measure_galaxy(stamp.image, camera, config)
        rows.append(stamp.row)
        donors.append(stamp.donor)
        flags.append(stamp.flags | measurement.flags)
        measurements.append(measurement)
    apertures = [measurement.aperture for measurement in measurements]
    return KronFluxes(
        row=np.array(rows, int),
        flux=np.array([measurement.flux for measurement in measurements]),
        flux_err=np.array([measurement.flux_err for measurement in measurements]),
        aperture=np.array([(each.x, each.y, each.a, each.b, each.theta) for each in apertures]),
        donor=np.array(donors, int),
        flags=np.array(flags, int),
    )


def write_fluxes(path: Path, fluxes: MeasuredFluxes, provenance: Provenance) -> None:
    write_store(path, "fluxes", fluxes.to_columns(), provenance)


def read_fluxes[T: MeasuredFluxes](paths: Iterable[Path], fluxes_type: type[T]) -> T:
    """Read shards of fluxes, and join them into one `fluxes_type`."""
    shards = [fluxes_type(**read_store(path, "fluxes")) for path in paths]
    return fluxes_type.concatenate_rows(shards)
