"""Stand-in ACS tiles: Sersic galaxies and stars in drizzled noise, on one tangent plane."""

from dataclasses import dataclass

import numpy as np
from astropy.wcs import WCS
from numpy.random import Generator
from scipy.ndimage import convolve1d, gaussian_filter

from zcast.config.galaxies import TileGridConfig
from zcast.core.records import Records
from zcast.core.types import Array
from zcast.surveys.csst.morphology import FWHM_PER_SIGMA

ACS_PIXEL_SCALE = 0.03  # arcsec
ACS_ZERO_POINT = 25.936
ACS_NOISE = 0.0027  # counts/s per pixel
TILE_OVERLAP = 480  # pixels shared with each adjacent tile
PROFILE_EXTENT = 7  # half-light radii


@dataclass(frozen=True, eq=False)
class SersicSources(Records):
    west: Array  # arcsec from the field's centre
    north: Array
    magnitude: Array  # AB, in F814W
    half_light: Array  # radius along the major axis, arcsec
    sersic_index: Array
    axis_ratio: Array
    angle: Array  # radians


def make_wcs(grid: TileGridConfig, origin: tuple[float, float] = (0.0, 0.0)) -> WCS:
    """Return a WCS whose pixel (0, 0) lies `origin` pixels west and north of the grid's centre."""
    wcs = WCS(naxis=2)
    wcs.wcs.ctype = ["RA---TAN", "DEC--TAN"]
    wcs.wcs.crval = [grid.ra, grid.dec]
    wcs.wcs.crpix = 1 - np.array(origin)
    wcs.wcs.cd = np.diag([-1, 1]) * ACS_PIXEL_SCALE / 3600
    return wcs


def draw_drizzled_noise(shape: tuple[int, ...], correlation: float, rng: Generator) -> Array:
    """Draw unit noise with this `correlation` between adjacent pixels, and none beyond."""
    angle = np.arcsin(2 * correlation) / 2
    noise = rng.standard_normal(shape, np.float32)
    for axis in (0, 1):
        noise = convolve1d(noise, [np.cos(angle), np.sin(angle)], axis, mode="wrap")
    return noise


def render_sources(
    sources: SersicSources, origin: tuple[float, float], size: int, psf_fwhm: float
) -> Array:
    """Return the noiseless `size` x `size` image, in counts/s.

    `origin` is that of `make_wcs`, and `psf_fwhm` is in arcsec.
    """
    image = np.zeros((size, size), np.float32)
    for index in range(sources.row_count):
        x = sources.west[index] / ACS_PIXEL_SCALE - origin[0]
        y = sources.north[index] / ACS_PIXEL_SCALE - origin[1]
        half_light = sources.half_light[index] / ACS_PIXEL_SCALE
        extent = int(PROFILE_EXTENT * half_light) + 3
        if not (-extent < x < size + extent and -extent < y < size + extent):
            continue
        rows = round(y) + np.arange(-extent, extent + 1)
        columns = round(x) + np.arange(-extent, extent + 1)
        rotated = (columns - x + 1j * (rows[:, None] - y)) * np.exp(-1j * sources.angle[index])
        radius = np.hypot(rotated.real, rotated.imag / sources.axis_ratio[index]).clip(0.3)
        sersic_index = sources.sersic_index[index]
        profile = np.exp(-(2 * sersic_index - 1 / 3) * (radius / half_light) ** (1 / sersic_index))
        profile *= 10 ** (0.4 * (ACS_ZERO_POINT - sources.magnitude[index])) / profile.sum()
        has_row = (rows >= 0) & (rows < size)
        has_column = (columns >= 0) & (columns < size)
        image[np.ix_(rows[has_row], columns[has_column])] += profile[np.ix_(has_row, has_column)]
    return gaussian_filter(image, psf_fwhm / FWHM_PER_SIGMA / ACS_PIXEL_SCALE)


def draw_tile(
    sources: SersicSources,
    grid: TileGridConfig,
    column: int,
    row: int,
    rng: Generator,
    *,
    psf_fwhm: float,
    noise_correlation: float,
) -> tuple[Array, Array, WCS]:
    """Return a tile's image, weights and WCS. It has a shallow stripe, and a hole without data."""
    spacing = grid.spacing * 3600 / ACS_PIXEL_SCALE
    size = round(spacing) + TILE_OVERLAP
    origin = (
        spacing * (column - grid.columns / 2) - TILE_OVERLAP / 2,
        spacing * (row - grid.rows / 2) - TILE_OVERLAP / 2,
    )
    exposure = np.ones((size, size), np.float32)
    exposure[:, size // 3 : size // 3 + 80] = 0.6
    image = render_sources(sources, origin, size, psf_fwhm)
    noise = draw_drizzled_noise(image.shape, noise_correlation, rng)
    image += ACS_NOISE / np.sqrt(exposure) * noise
    hole = np.s_[size // 2 : size // 2 + 120, size // 2 : size // 2 + 120]
    image[hole] = 0
    exposure[hole] = 0
    return image, exposure / ACS_NOISE**2, make_wcs(grid, origin)
