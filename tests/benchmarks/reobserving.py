"""New observations of a finished mock: with other noise, colour gradients, or no galaxies."""

from dataclasses import dataclass, replace

import numpy as np
from common import DEFAULT_CONFIG
from scipy.ndimage import gaussian_filter

from zcast.core.ids import find_row_indices
from zcast.core.rng import make_rng
from zcast.core.types import Array
from zcast.surveys.csst.camera import Camera
from zcast.surveys.csst.dataset import crop_or_pad
from zcast.surveys.csst.morphology import read_morphologies
from zcast.surveys.csst.observing import apply_survey_psf, observe_galaxy
from zcast.surveys.csst.optimal_photometry import measure_optimal_flux
from zcast.surveys.csst.photometry import measure_galaxy
from zcast.surveys.csst.seds import read_sed_fits

GRADIENT_MEAN = 0.3  # makes the outskirts 1 mag bluer than the centre in NUV - y
GRADIENT_SCATTER = 0.2
MASK_SMOOTHING = 1.5  # pixels
MASK_THRESHOLD = 0.5  # in units of the ACS noise per survey pixel
MAX_NOISE_STAMP_SIZE = 32  # survey pixels


@dataclass(frozen=True, eq=False)
class ReobservedGalaxy:
    """One galaxy's new stamp. Each pair of fluxes and errors is None unless it was measured."""

    pixels: Array
    kron: tuple[Array, Array] | None = None
    optimal: tuple[Array, Array] | None = None


def draw_colour_gradient(morphology, flux, camera, rng):
    """Return the electrons to add for a red centre and blue outskirts; each band's sum is zero.

    `flux` is in microjansky per band, and the result has shape (band_count, size, size).
    """
    image, _ = apply_survey_psf(morphology, camera)
    smoothed = gaussian_filter(image, MASK_SMOOTHING)
    is_inside = smoothed >= min(MASK_THRESHOLD * morphology.noise, smoothed.max())
    profile = image.clip(0) * is_inside
    radius = np.hypot(*(np.indices(profile.shape) - (len(profile) - 1) / 2))
    radial_term = np.tanh(radius / np.average(radius, weights=profile) - 1)
    band_slope = rng.normal(GRADIENT_MEAN, GRADIENT_SCATTER) * np.linspace(1, -1, len(flux))
    factor = np.exp(band_slope[:, None, None] * radial_term)
    factor /= np.sum(factor * profile, axis=(1, 2), keepdims=True) / profile.sum()
    return (flux * camera.gain / morphology.flux)[:, None, None] * profile * (factor - 1)


def draw_acs_noise(morphology, rng):
    """Return an image without a source, with the noise power spectrum of `morphology`."""
    size = min(len(morphology.image), MAX_NOISE_STAMP_SIZE)
    power_y = 1 - 4 * morphology.grain * np.sin(np.pi * np.fft.fftfreq(size)[:, None]) ** 2
    power_x = 1 - 4 * morphology.grain * np.sin(np.pi * np.fft.rfftfreq(size)) ** 2
    white_noise = np.fft.rfft2(rng.standard_normal((size, size)))
    return morphology.noise * np.fft.irfft2(white_noise * np.sqrt(power_y * power_x))


def reobserve_galaxy(morphology, flux, camera, stamp_size, variant, rng):
    """Return a `ReobservedGalaxy`. `variant` is that of `reobserve_dataset`."""
    if variant == "removed":
        # The ACS noise is still scaled by the true colours, which is the leak under test.
        morphology = replace(morphology, image=draw_acs_noise(morphology, rng))
    cube, _ = observe_galaxy(morphology, flux, camera, rng)
    if variant == "gradient":
        cube = (cube + draw_colour_gradient(morphology, flux, camera, rng)).astype("f4")
    pixels = crop_or_pad(cube, stamp_size, camera.background, rng).copy()  # a view retains `cube`
    if variant == "removed":
        return ReobservedGalaxy(pixels)
    kron = measure_galaxy(cube, camera, DEFAULT_CONFIG.galaxies.aperture)
    optimal = measure_optimal_flux(cube, morphology, camera) if variant is None else None
    return ReobservedGalaxy(pixels, (kron.flux, kron.flux_err), optimal)


def reobserve_dataset(mock_directory, dataset, realisation, variant=None):
    """Return `dataset` with new stamps and Kron fluxes.

    Parameters
    ----------
    mock_directory
        The directory `galaxies` of a finished run.
    dataset
        Any rows of that run's dataset.
    realisation
        The seed of the noise.
    variant
        None changes only the noise, and adds the annotations `optimal_flux` and
        `optimal_flux_err`. "gradient" adds colour gradients. "removed" leaves only the sky and the
        scaled ACS noise in the stamps, and sets `photometry` to None.
    """
    camera = Camera.from_dataset(dataset.metadata)
    fits = read_sed_fits(mock_directory / "seds.h5")
    catalog_rows = find_row_indices(fits.ids, dataset.ids).tolist()
    galaxies_by_row = dict.fromkeys(catalog_rows)
    for path in sorted(mock_directory.glob("morphologies/*.h5")):
        for morphology in read_morphologies(path):
            if (row := morphology.row) in galaxies_by_row:
                rng = make_rng(realisation, "again", fits.ids[row])
                galaxies_by_row[row] = reobserve_galaxy(
                    morphology, fits.flux[row], camera, dataset.stamps.size, variant, rng
                )
    galaxies = [galaxies_by_row[row] for row in catalog_rows]

    stamps = replace(dataset.stamps, pixels=np.array([galaxy.pixels for galaxy in galaxies]))
    if variant == "removed":
        return replace(dataset, stamps=stamps, photometry=None)
    flux, flux_err = np.stack([galaxy.kron for galaxy in galaxies], axis=1)
    photometry = replace(dataset.photometry, flux=flux, flux_err=flux_err)
    annotations = dataset.annotations
    if variant is None:
        flux, flux_err = np.stack([galaxy.optimal for galaxy in galaxies], axis=1)
        annotations = annotations | {"optimal_flux": flux, "optimal_flux_err": flux_err}
    return replace(dataset, stamps=stamps, photometry=photometry, annotations=annotations)
