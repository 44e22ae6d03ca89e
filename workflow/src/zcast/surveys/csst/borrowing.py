"""Morphologies for galaxies that have no image of their own, from a few real donors.

A donor is chosen, and resized, from the galaxy's magnitude and random draws alone. Its redshift
and colours play no part.
"""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.ndimage import affine_transform
from scipy.spatial import KDTree

from zcast.config.galaxies import BorrowingConfig, SizesConfig
from zcast.core.errors import InputError
from zcast.core.provenance import Provenance
from zcast.core.rng import make_rng
from zcast.core.sky import RADIANS_PER_ARCSEC, compute_unit_vectors
from zcast.core.types import Array
from zcast.core.units import convert_to_flux
from zcast.imaging.resampling import rebin_image
from zcast.imaging.segmentation import IsolatedSource, isolate_source
from zcast.surveys.csst.camera import Camera
from zcast.surveys.csst.galsim import StampIndex, iter_stamp_images
from zcast.surveys.csst.morphology import (
    FWHM_PER_SIGMA,
    ExtractionResult,
    Morphology,
    StampExtractor,
)
from zcast.surveys.csst.seds import SedFits
from zcast.surveys.csst.stamp_files import Stamp, read_stamps, write_stamps

logger = logging.getLogger(__name__)

# Assigned round-robin in order of brightness, so that each pool has some of the few bright donors.
POOL_CYCLE = ("train", "test", "tuning", "train")
POOL_BY_SPLIT = {"train": "train", "validation": "tuning", "calibration": "tuning", "test": "test"}
MAX_ZOOM = 2.0  # beyond this the enlarged ACS PSF would approach the survey's


@dataclass(frozen=True, eq=False)
class Donor(Stamp):
    """`image` is in counts/s, with NaN for a neighbour or no data. Lengths are in its pixels."""

    number: int  # the row among the distinct stamps
    x: float
    y: float
    semi_major: float
    half_light: float  # radius along the major axis, without the PSF
    flux: float
    noise: float
    pixel_scale: float  # arcsec
    flags: int


def measure_donor(
    source: IsolatedSource, number: int, *, noise: float, pixel_scale: float, psf_fwhm: float
) -> Donor:
    """Measure a source's flux and half-light radius. `pixel_scale` and `psf_fwhm` are in arcsec."""
    ellipse = source.ellipse
    y, x = np.indices(source.image.shape) - np.array([ellipse.y, ellipse.x])[:, None, None]
    rotated = (x + 1j * y) * np.exp(-1j * ellipse.theta)
    radius = np.hypot(rotated.real, rotated.imag * ellipse.a / ellipse.b).ravel()
    order = radius.argsort()
    enclosed_flux = np.nan_to_num(source.image).ravel()[order].cumsum(dtype=float)
    observed_half_light = radius[order][(enclosed_flux >= enclosed_flux[-1] / 2).argmax()]
    psf_half_light = np.sqrt(2 * np.log(2)) * psf_fwhm / FWHM_PER_SIGMA / pixel_scale
    return Donor(
        image=source.image,
        number=number,
        x=ellipse.x,
        y=ellipse.y,
        semi_major=ellipse.a,
        half_light=float(np.sqrt(max(observed_half_light**2 - psf_half_light**2, 1.0))),
        flux=enclosed_flux[-1],
        noise=noise,
        pixel_scale=pixel_scale,
        flags=source.flags,
    )


def find_distinct_positions(ra: Array, dec: Array, *, radius: float) -> Array:
    """Return the mask of rows that have no earlier row within `radius` arcsec."""
    tree = KDTree(compute_unit_vectors(ra, dec))
    pairs = tree.query_pairs(radius * RADIANS_PER_ARCSEC, output_type="ndarray")
    return ~np.isin(np.arange(len(ra)), pairs[:, 1])


def collect_donors(index: StampIndex, *, radius: float, psf_fwhm: float) -> Iterator[Donor]:
    """Yield the usable stamps of `index`, counting those within `radius` arcsec as one.

    Raises `InputError` at the end if they are too few to fill every pool.
    """
    # A galaxy that two catalogues list could otherwise serve both training and test.
    index = index.select_rows(find_distinct_positions(index.ra, index.dec, radius=radius))
    donor_count = 0
    for row, image in iter_stamp_images(index):
        source = isolate_source(image, index.noise[row])
        if source is None:
            continue
        donor = measure_donor(
            source,
            row,
            noise=index.noise[row],
            pixel_scale=index.pixel_scale[row],
            psf_fwhm=psf_fwhm,
        )
        if donor.flux > 0:
            donor_count += 1
            yield donor
    logger.info("%d donors from %d distinct stamps", donor_count, index.row_count)
    if donor_count < len(POOL_CYCLE):
        raise InputError(
            f"only {donor_count} stamps can be borrowed; at least {len(POOL_CYCLE)} are needed"
        )


def write_donors(path: Path, donors: Iterable[Donor], provenance: Provenance) -> None:
    write_stamps(path, "donors", donors, provenance)


def read_donors(path: Path) -> list[Donor]:
    return list(read_stamps(path, "donors", Donor))


def partition_donors(donors: Sequence[Donor]) -> dict[str, list[Donor]]:
    """Divide `donors` into disjoint pools for training, tuning and test galaxies."""
    pools: dict[str, list[Donor]] = {name: [] for name in POOL_CYCLE}
    for rank, donor in enumerate(sorted(donors, key=lambda donor: -donor.flux)):
        pools[POOL_CYCLE[rank % len(POOL_CYCLE)]].append(donor)
    return pools


def choose_donor(
    pool: Sequence[Donor],
    half_light: float,
    max_relative_noise: float,
    extractor: StampExtractor,
    rng: Generator,
) -> Donor:
    """Draw a donor that is bright and large enough, or else take the one that adds least noise.

    Parameters
    ----------
    half_light
        The half-light radius that the donor will be resized to, in arcsec.
    max_relative_noise
        The maximum noise per survey pixel, as a fraction of the donor's flux.
    """
    donor_half_light, pixel_scale, noise, flux = np.array(
        [(donor.half_light, donor.pixel_scale, donor.noise, donor.flux) for donor in pool]
    ).T
    zoom = half_light / (donor_half_light * pixel_scale)
    pixel_ratio = extractor.pixel_scale / (pixel_scale * zoom)
    relative_noise = extractor.compute_binned_noise(noise, pixel_ratio) / flux
    eligible = np.flatnonzero((relative_noise <= max_relative_noise) & (zoom <= MAX_ZOOM))
    if len(eligible):
        return pool[int(rng.choice(eligible))]
    return pool[np.lexsort((relative_noise, zoom > MAX_ZOOM))[0]]


def resample_donor(
    donor: Donor, half_light: float, extractor: StampExtractor, rng: Generator
) -> Morphology | None:
    """Resize `donor` to `half_light` arcsec, with a random angle, parity and subpixel offset."""
    zoom = half_light / (donor.half_light * donor.pixel_scale)
    size = extractor.compute_size(donor.semi_major * donor.pixel_scale * zoom)
    pixel_ratio = extractor.pixel_scale / (donor.pixel_scale * zoom)
    # Sample the donor at least once in each of its pixels, or its noise would alias.
    step = pixel_ratio / np.ceil(pixel_ratio)
    max_extent = np.hypot(*donor.image.shape) + 2 * pixel_ratio
    sample_count = 2 * int(np.ceil(min(size * pixel_ratio, max_extent) / step / 2))
    angle = rng.uniform(0, 2 * np.pi)
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    matrix = step * rotation * [1, rng.choice([-1, 1])]
    centre = [donor.y, donor.x] + pixel_ratio * rng.uniform(-0.5, 0.5, 2)
    origin = centre - matrix @ np.full(2, (sample_count - 1) / 2)
    samples = affine_transform(
        donor.image, matrix, origin, (sample_count, sample_count), order=1, cval=np.nan
    )
    image, coverage = rebin_image(samples * step**2, size, pixel_ratio / step)
    return extractor.complete_morphology(
        image,
        coverage,
        rng,
        noise=donor.noise,
        pixel_ratio=pixel_ratio,
        flags=donor.flags,
        zoom=zoom,
    )


def draw_half_light_radius(magnitude: float, sizes: SizesConfig, rng: Generator) -> float:
    """Draw a major-axis half-light radius, in arcsec, from the size-magnitude relation."""
    median = sizes.radius * 10 ** (sizes.slope * (magnitude - 24))
    return median * rng.lognormal(0.0, sizes.scatter)


def borrow_morphologies(
    fits: SedFits,
    splits: Array,
    donors: Sequence[Donor],
    extractor: StampExtractor,
    camera: Camera,
    config: BorrowingConfig,
    *,
    reference_band: str,
    rows: slice,
    seed: int,
) -> Iterator[ExtractionResult]:
    """Yield a borrowed morphology for each selected galaxy of one shard.

    Parameters
    ----------
    splits
        The split of each row of `fits`, which determines its pool of donors.
    reference_band
        The band of `fits.magnitude`, whose background limits a donor's noise.
    rows
        The shard, as a slice of the galaxies that `fits` selects.
    """
    band_index = camera.bands.index(reference_band)
    # In microjansky per pixel.
    max_noise = config.max_noise * camera.background[band_index] / camera.gain[band_index]
    pools = partition_donors(donors)
    for row in np.flatnonzero(fits.selected)[rows]:
        rng = make_rng(seed, "morphology", fits.ids[row])
        magnitude = fits.magnitude[row]
        half_light = draw_half_light_radius(magnitude, config.sizes, rng)
        max_relative_noise = max_noise / convert_to_flux(magnitude)
        pool = pools[POOL_BY_SPLIT[splits[row]]]
        donor = choose_donor(pool, half_light, max_relative_noise, extractor, rng)
        morphology = resample_donor(donor, half_light, extractor, rng)
        yield ExtractionResult(row, morphology, donor.number)
