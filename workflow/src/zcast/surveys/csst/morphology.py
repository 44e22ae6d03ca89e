"""A galaxy's ACS image on the survey's pixel grid, with a description of its noise."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from zcast.config.galaxies import StampsConfig
from zcast.core.provenance import Provenance
from zcast.core.types import Array
from zcast.imaging.apertures import find_kron_aperture, sum_aperture
from zcast.imaging.resampling import rebin_image
from zcast.imaging.segmentation import isolate_source
from zcast.surveys.csst.stamp_files import Stamp, read_stamps, write_stamps

logger = logging.getLogger(__name__)

FWHM_PER_SIGMA = 2 * np.sqrt(2 * np.log(2))
MIN_APERTURE_RADIUS = 2.0  # survey pixels, for the aperture that sets the flux scale
NO_DONOR = -1  # the donor of a galaxy that has its own image


@dataclass(frozen=True, eq=False)
class Morphology(Stamp):
    """`image` is in counts/s: square, of even size, and without gaps.

    Along each axis, its noise has the power spectrum `noise`^2 (1 - 4 `grain` sin^2(pi f)).
    """

    flux: float  # counts/s within the scaling aperture
    noise: float  # the white noise per pixel that would give large apertures the same error
    grain: float
    psf_sigma: float  # arcsec
    flags: int


@dataclass(frozen=True, eq=False)
class GalaxyMorphology(Morphology):
    """A morphology as a shard stores it."""

    row: int  # of the catalogue
    donor: int  # the donor's number, or NO_DONOR


class ExtractionResult(NamedTuple):
    row: int  # of the catalogue
    morphology: Morphology | None  # None without data, or without a source at the centre
    donor: int = NO_DONOR


@dataclass(frozen=True)
class StampExtractor:
    """Converts ACS cut-outs to morphologies with `pixel_scale` arcsec per pixel.

    Throughout, `pixel_ratio` is the number of ACS pixels across one survey pixel.
    """

    config: StampsConfig
    pixel_scale: float

    def compute_size(self, semi_major: float) -> int:
        """Return the even stamp width, in survey pixels, for a semi-major axis in arcsec."""
        width = self.config.semi_major_axes * semi_major / self.pixel_scale
        return 2 * int(np.ceil(np.clip(width, *self.config.size_range) / 2))

    def compute_binned_noise(self, noise: Array | float, pixel_ratio: Array | float) -> Array:
        """Return `Morphology.noise` for an ACS image with `noise` per pixel."""
        return np.asarray(noise * pixel_ratio * (1 + 2 * self.config.noise_correlation))

    def extract_morphology(
        self, cutout: Array, noise: float, size: int | None, cutout_scale: float, rng: Generator
    ) -> Morphology | None:
        """Remove the neighbours from a centred cut-out and resample it. None if it is empty.

        Parameters
        ----------
        cutout, noise
            The sky-subtracted ACS image and its noise per pixel, in counts/s.
        size
            The stamp's width in survey pixels; None to derive it from the measured ellipse.
        cutout_scale
            Arcsec per pixel of `cutout`.
        """
        source = isolate_source(cutout, noise)
        if source is None:
            return None
        pixel_ratio = self.pixel_scale / cutout_scale
        size = size or self.compute_size(source.ellipse.a * cutout_scale)
        image, coverage = rebin_image(source.image, size, pixel_ratio)
        return self.complete_morphology(
            image, coverage, rng, noise=noise, pixel_ratio=pixel_ratio, flags=source.flags
        )

    def complete_morphology(
        self,
        image: Array,
        coverage: Array,
        rng: Generator,
        *,
        noise: float,
        pixel_ratio: float,
        flags: int,
        zoom: float = 1.0,
    ) -> Morphology | None:
        """Fill the gaps of a resampled image with noise, and measure its flux.

        Return None if that flux is not positive.

        Parameters
        ----------
        image, coverage
            The result of `rebin_image`.
        noise
            Per ACS pixel, before resampling.
        zoom
            The factor by which the galaxy, and with it the ACS PSF, was enlarged.
        """
        binned_noise = float(self.compute_binned_noise(noise, pixel_ratio))
        missing_noise = binned_noise * np.sqrt((1 - coverage).clip(0))
        image = image + missing_noise * rng.standard_normal(image.shape)
        aperture = find_kron_aperture(
            image, binned_noise, multiplier=self.config.kron_radii, min_radius=MIN_APERTURE_RADIUS
        )
        flux = sum_aperture(image, aperture).total
        if not flux > 0:
            return None
        return Morphology(
            image=image,
            flux=flux,
            noise=binned_noise,
            grain=self.config.noise_correlation * noise / binned_noise,
            psf_sigma=zoom * self.config.psf_fwhm / FWHM_PER_SIGMA,
            flags=flags,
        )


def write_morphologies(
    path: Path, results: Iterable[ExtractionResult], provenance: Provenance
) -> None:
    """Write one shard. Galaxies without a morphology are counted in the log."""
    failure_count = 0

    def iter_stamps() -> Iterator[GalaxyMorphology]:
        nonlocal failure_count
        for row, morphology, donor in results:
            if morphology is None:
                failure_count += 1
            else:
                yield GalaxyMorphology(**vars(morphology), row=row, donor=donor)

    stamp_count = write_stamps(path, "morphologies", iter_stamps(), provenance)
    logger.info(
        "%d stamps kept; %d had no data or no source at the centre", stamp_count, failure_count
    )


def read_morphologies(path: Path) -> Iterator[GalaxyMorphology]:
    return read_stamps(path, "morphologies", GalaxyMorphology)
