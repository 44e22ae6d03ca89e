"""Workloads of speed.py: the mock's stages, with LePhare, Astropy and photutils as baselines."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from astropy import units
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.nddata import Cutout2D, block_reduce, block_replicate
from astropy.stats import sigma_clipped_stats
from astropy.wcs import WCS
from full_tile import PATCH_SIZE, SEMI_MAJOR, compute_positions, write_tile
from photutils.segmentation import SourceCatalog, detect_sources
from scipy.ndimage import gaussian_filter

from sed_fits import compute_lephare_magnitudes, compute_zcast_magnitudes, read_zcosmos
from support import CAMERA, EXTRACTOR, GALAXIES
from zcast.imaging.tiles import iter_cutouts, read_tile
from zcast.surveys.csst.observing import observe_galaxy
from zcast.surveys.csst.photometry import measure_galaxy
from zcast.surveys.synthetic.cosmos_images import ACS_PIXEL_SCALE, make_wcs

STAMP_SIZE = EXTRACTOR.compute_size(SEMI_MAJOR * ACS_PIXEL_SCALE)  # survey pixels
TRUE_FLUX = np.linspace(1, 3, 7)  # microjansky, per band
# A survey pixel is 5 / 2 ACS pixels wide.
UPSAMPLING_FACTOR = 2
DOWNSAMPLING_FACTOR = 5


def prepare_sed_fits(paths, galaxy_count, implementation):
    """The workload builds the library and fits real galaxies, repeated to `galaxy_count`."""
    catalog = read_zcosmos(paths.data_directory)
    ids = np.arange(galaxy_count)
    galaxies = replace(catalog.select_rows(ids % catalog.row_count), ids=ids)

    def run_zcast():
        compute_zcast_magnitudes(paths.data_directory, galaxies)

    def run_lephare():
        with tempfile.TemporaryDirectory(dir=paths.work_directory) as directory:
            compute_lephare_magnitudes(paths.data_directory, galaxies, Path(directory))

    return run_zcast if implementation == "zcast" else run_lephare


def prepare_tile_photometry(paths, galaxy_count, implementation):
    """The workload reads a simulated tile's files, and measures seven fluxes per galaxy."""
    patches_per_side = int(np.ceil(np.sqrt(galaxy_count)))
    tile_directory = paths.work_directory / f"tile_{galaxy_count}"
    wcs = make_wcs(GALAXIES.mosaic.grid)
    if not tile_directory.exists():
        tile_directory.mkdir()
        write_tile(tile_directory, wcs, patches_per_side * PATCH_SIZE)
    ra, dec = compute_positions(wcs, galaxy_count, patches_per_side)
    iter_fluxes = iter_zcast_fluxes if implementation == "zcast" else iter_baseline_fluxes

    def run_workload():
        flux = np.array(list(iter_fluxes(tile_directory, ra, dec, np.random.default_rng(0))))
        return {"of the true flux": float(np.median(flux / TRUE_FLUX))}

    return run_workload


def iter_zcast_fluxes(tile_directory, ra, dec, rng):
    """Yield each galaxy's measured fluxes in microjansky, shape (band_count,)."""
    tile = read_tile(tile_directory / "sci.fits", tile_directory / "wht.fits")
    width = np.full(len(ra), STAMP_SIZE * EXTRACTOR.pixel_scale)
    for cutout in iter_cutouts(tile, ra, dec, width):
        morphology = EXTRACTOR.extract_morphology(*cutout, STAMP_SIZE, tile.pixel_scale, rng)
        cube, _ = observe_galaxy(morphology, TRUE_FLUX, CAMERA, rng)
        yield measure_galaxy(cube, CAMERA, GALAXIES.aperture).flux


def iter_baseline_fluxes(tile_directory, ra, dec, rng):
    """Like `iter_zcast_fluxes`, with Astropy and photutils alone, and without deblending."""
    cutout_size = STAMP_SIZE * DOWNSAMPLING_FACTOR // UPSAMPLING_FACTOR
    with (
        fits.open(tile_directory / "sci.fits") as science_file,
        fits.open(tile_directory / "wht.fits") as weight_file,
    ):
        wcs = WCS(science_file[0].header)
        x, y = wcs.world_to_pixel(SkyCoord(ra, dec, unit=units.deg))
        for position in zip(x, y, strict=True):
            image = Cutout2D(science_file[0].data, position, cutout_size).data
            weight = Cutout2D(weight_file[0].data, position, cutout_size).data
            yield measure_baseline_flux(observe_baseline_cutout(image, weight, rng))


def detect_central_source(image, threshold, kron_radii):
    """Return the mask of the other sources' pixels, and the central source's catalogue entry."""
    segments = detect_sources(gaussian_filter(image, 1), threshold, 10)
    centre = len(image) // 2
    label = segments.data[centre, centre]
    catalog = SourceCatalog(image, segments, kron_params=(kron_radii, 1.4))
    return (segments.data > 0) & (segments.data != label), catalog.select_label(label)


def observe_baseline_cutout(image, weight, rng):
    """Convert an ACS cut-out to electrons in the survey's bands, shape (band_count, size, size)."""
    is_missing = weight <= 0
    _, sky, noise = sigma_clipped_stats(image, mask=is_missing)
    image = image - sky
    is_neighbour, source = detect_central_source(image, 1.5 * noise, GALAXIES.stamps.kron_radii)
    is_masked = is_missing | is_neighbour
    image[is_masked] = rng.normal(0, noise, is_masked.sum())
    resampled = block_reduce(block_replicate(image, UPSAMPLING_FACTOR), DOWNSAMPLING_FACTOR)
    convolved = gaussian_filter(resampled, CAMERA.psf_sigma / CAMERA.pixel_scale)
    signal = (TRUE_FLUX * CAMERA.gain / source.kron_flux)[:, None, None] * convolved
    return rng.normal(signal, np.sqrt(signal.clip(0) + CAMERA.background[:, None, None] ** 2))


def measure_baseline_flux(cube):
    """Return each band's flux in microjansky, in the Kron aperture of the bands' weighted stack."""
    band_weight = CAMERA.gain / CAMERA.background**2
    stack = np.tensordot(band_weight / np.linalg.norm(band_weight * CAMERA.background), cube, 1)
    _, source = detect_central_source(stack, threshold=0.7, kron_radii=1.0)
    aperture = source.kron_aperture
    electrons = [aperture.do_photometry(band, method="center")[0][0] for band in cube]
    return np.array(electrons) / CAMERA.gain
