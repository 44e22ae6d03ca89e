"""From one ACS morphology and true fluxes to noisy stamps in every band (Zhou et al., sect. 2)."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator
from scipy import fft

from zcast.core.provenance import Provenance
from zcast.core.rng import make_rng
from zcast.core.types import Array
from zcast.data.store import read_metadata
from zcast.imaging.flags import StampFlag
from zcast.surveys.csst.camera import Camera
from zcast.surveys.csst.morphology import GalaxyMorphology, Morphology
from zcast.surveys.csst.stamp_files import Stamp, read_stamps, write_stamps

if TYPE_CHECKING:  # only annotations need it, and its imports would slow the start of each job
    from zcast.surveys.csst.seds import SedFits

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class ObservedStamp(Stamp):
    """`image` is in sky-subtracted electrons, shape (band_count, size, size)."""

    row: int  # of the catalogue
    donor: int
    flags: int


def apply_survey_psf(morphology: Morphology, camera: Camera) -> tuple[Array, Array]:
    """Return the image under the survey's PSF, and its noise power on the grid of `rfft2`."""
    size = len(morphology.image)
    frequency_y = fft.fftfreq(size)[:, None]
    frequency_x = fft.rfftfreq(size)
    kernel_variance = (
        max(camera.psf_sigma**2 - morphology.psf_sigma**2, 0.0) / camera.pixel_scale**2
    )
    transfer = np.exp(-2 * np.pi**2 * kernel_variance * (frequency_y**2 + frequency_x**2))
    power_y = 1 - 4 * morphology.grain * np.sin(np.pi * frequency_y) ** 2
    power_x = 1 - 4 * morphology.grain * np.sin(np.pi * frequency_x) ** 2
    noise_power = (morphology.noise * transfer) ** 2 * power_y * power_x
    return fft.irfft2(fft.rfft2(morphology.image) * transfer), noise_power


def observe_galaxy(
    morphology: Morphology, flux: Array, camera: Camera, rng: Generator
) -> tuple[Array, int]:
    """Return sky-subtracted electrons, shape (band_count, size, size), and the stamp's flags.

    `flux` has the galaxy's true flux in each band, in microjansky.
    """
    image, noise_power = apply_survey_psf(morphology, camera)
    scale = flux * camera.gain / morphology.flux
    signal = scale[:, None, None] * image
    shot_noise = np.sqrt(signal.clip(0)) * rng.standard_normal(signal.shape, np.float32)
    sky_noise, is_noisy = draw_missing_background(scale / camera.background, noise_power, rng)
    cube = signal + shot_noise + camera.background[:, None, None] * sky_noise
    flags = morphology.flags | (StampFlag.NOISY if is_noisy else 0)
    return cube.astype(np.float32), int(flags)


def draw_missing_background(
    amplitude: Array, noise_power: Array, rng: Generator
) -> tuple[Array, bool]:
    """Draw the noise that completes a stamp's own to white, unit noise, independent between bands.

    The stamp adds one noise pattern to each band, with that band's `amplitude`. The amplitudes
    are the true colours, so a network could infer them from the correlation of the bands' noise.
    We draw white noise and remove, along that one direction in colour space, exactly the power
    that the stamp supplies. Each pixel's added variance is then 1 - (amplitude x stamp noise)^2,
    as in the paper, and the correlations vanish too.

    Parameters
    ----------
    amplitude
        Shape (band_count,): the stamp's scale, over each band's background noise.
    noise_power
        The power spectrum of the stamp's noise, on the grid of `rfft2`.

    Returns
    -------
    noise
        Shape (band_count, size, size), in units of each band's background noise.
    is_noisy
        Whether the stamp supplies more than unit noise, which cannot be undone.
    """
    size = len(noise_power)
    white_noise = rng.standard_normal((len(amplitude), size, size), np.float32)
    norm = float(np.linalg.norm(amplitude))
    if norm == 0:
        return white_noise, False
    direction = amplitude / norm
    supplied_power = norm**2 * noise_power
    projection = fft.rfft2(np.tensordot(direction, white_noise, axes=1))
    correction = fft.irfft2(projection * (np.sqrt((1 - supplied_power).clip(0)) - 1))
    return white_noise + direction[:, None, None] * correction, bool(supplied_power.max() > 1)


def observe_galaxies(
    morphologies: Iterable[GalaxyMorphology], fits: SedFits, camera: Camera, *, seed: int
) -> Iterator[ObservedStamp]:
    """Yield the stamp of each galaxy that `fits` selects."""
    for morphology in morphologies:
        row = morphology.row
        if fits.selected[row]:
            rng = make_rng(seed, "noise", fits.ids[row])
            cube, flags = observe_galaxy(morphology, fits.flux[row], camera, rng)
            yield ObservedStamp(cube, row, morphology.donor, flags)


def write_observed_stamps(
    path: Path, stamps: Iterable[ObservedStamp], camera: Camera, provenance: Provenance
) -> None:
    count = write_stamps(path, "stamps", stamps, provenance, camera.to_json())
    logger.info("%d galaxies observed; background %s e-/pixel", count, camera.background.round(2))


def read_observed_stamps(path: Path) -> Iterator[ObservedStamp]:
    return read_stamps(path, "stamps", ObservedStamp)


def read_camera(path: Path) -> Camera:
    """Return the camera that observed a shard of stamps."""
    return Camera.from_json(read_metadata(path, "stamps"))
