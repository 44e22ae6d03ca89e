"""Mosaic tiles: reading them in strips, and cut-outs with their local sky level and noise."""

import gzip
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from astropy.io import fits
from astropy.stats import mad_std
from astropy.wcs import WCS, FITSFixedWarning
from astropy.wcs.utils import proj_plane_pixel_scales
from photutils.background import Background2D

from zcast.core.errors import InputError, translate_read_errors
from zcast.core.types import Array

SKY_STRIDE = 8  # sky and noise are measured on every eighth pixel, whose noise is independent
SKY_BOX_SIZE = 128  # subsampled pixels
STRIP_HEIGHT = 32 * SKY_STRIDE  # rows
DTYPE_BY_BITPIX = {-32: ">f4", -64: ">f8"}


@dataclass(frozen=True, eq=False)
class Tile:
    image: Array  # counts/s; NaN where there is no data
    weight: Array  # proportional to inverse variance, subsampled by SKY_STRIDE
    wcs: WCS

    @property
    def pixel_scale(self) -> float:
        """Arcsec per pixel."""
        return float(3600 * proj_plane_pixel_scales(self.wcs).mean())


class Cutout(NamedTuple):
    image: Array  # square and sky-subtracted; NaN where there is no data
    noise: float  # per pixel


def read_tile(science_path: Path, weight_path: Path) -> Tile:
    """Read a tile and its weight map, gzipped or not. Pixels without weight become NaN.

    Both are read in strips, so that only one full image is ever in memory.
    """
    with _open_strips(science_path) as (header, strips):
        with translate_read_errors(science_path, KeyError), warnings.catch_warnings():
            warnings.simplefilter("ignore", FITSFixedWarning)
            wcs = WCS(header)
        if not wcs.has_celestial:
            raise InputError(f"{science_path}: has no celestial WCS in its header")
        image = np.empty(_get_shape(header), np.float32)
        for rows, strip in strips:
            image[rows] = strip
    weight_strips = []
    with _open_strips(weight_path) as (header, strips):
        if _get_shape(header) != image.shape:
            raise InputError(
                f"{weight_path}: differs in shape from {science_path.name}: "
                f"{_get_shape(header)} and {image.shape}"
            )
        for rows, strip in strips:
            image[rows][~(strip > 0)] = np.nan
            weight_strips.append(strip[::SKY_STRIDE, ::SKY_STRIDE].astype(np.float32))
    return Tile(image, np.concatenate(weight_strips), wcs)


def _get_shape(header: fits.Header) -> tuple[int, int]:
    return header.get("NAXIS2", 0), header.get("NAXIS1", 0)


@contextmanager
def _open_strips(path: Path) -> Iterator[tuple[fits.Header, Iterator[tuple[slice, Array]]]]:
    """Yield the primary header, and an iterator over each strip's rows and pixels."""
    # Astropy's own sections seek backwards, which restarts a gzipped file for every strip.
    with translate_read_errors(path):
        stream = gzip.GzipFile(path) if path.suffix.lower() == ".gz" else path.open("rb")
    with stream:
        with translate_read_errors(path):
            header = fits.Header.fromfile(stream)
        height, width = _get_shape(header)
        is_image = header.get("NAXIS") == 2 and height > 0 and width > 0
        is_scaled = (header.get("BSCALE", 1), header.get("BZERO", 0)) != (1, 0)
        if not is_image or is_scaled or header.get("BITPIX") not in DTYPE_BY_BITPIX:
            raise InputError(f"{path}: needs an unscaled floating-point image in its first HDU")
        dtype = np.dtype(DTYPE_BY_BITPIX[header["BITPIX"]])

        def iter_strips() -> Iterator[tuple[slice, Array]]:
            for start in range(0, height, STRIP_HEIGHT):
                stop = min(start + STRIP_HEIGHT, height)
                byte_count = (stop - start) * width * dtype.itemsize
                with translate_read_errors(path):
                    data = stream.read(byte_count)
                if len(data) < byte_count:
                    raise InputError(f"{path}: is truncated; delete it and fetch it again")
                yield slice(start, stop), np.frombuffer(data, dtype).reshape(-1, width)
            with translate_read_errors(path):
                stream.read()  # gzip verifies its checksum at the end

        yield header, iter_strips()


def iter_cutouts(tile: Tile, ra: Array, dec: Array, width: Array) -> Iterator[Cutout | None]:
    """Yield a square of `width` arcsec about each position, or None where there is no data.

    `ra` and `dec` are in degrees. The weights give the noise's variation; its level is measured,
    since drizzling makes the noise per pixel lower than the weights imply.
    """
    samples = tile.image[::SKY_STRIDE, ::SKY_STRIDE]
    is_missing = ~np.isfinite(samples)
    if is_missing.all():
        yield from [None] * len(ra)
        return
    box_size = min(SKY_BOX_SIZE, *samples.shape)
    sky = Background2D(
        samples, box_size, coverage_mask=is_missing, exclude_percentile=100
    ).background
    unit_weight_noise = mad_std((samples - sky)[~is_missing] * np.sqrt(tile.weight[~is_missing]))

    columns, rows = tile.wcs.world_to_pixel_values(ra, dec)
    sizes = np.ceil(width / tile.pixel_scale - 1e-3).astype(int).tolist()
    for x, y, size in zip(columns, rows, sizes, strict=True):
        image = _cut_square(tile.image, x, y, size)
        weight = _cut_square(tile.weight, x / SKY_STRIDE, y / SKY_STRIDE, size // SKY_STRIDE + 1)
        if np.isnan(image[size // 2, size // 2]) or not (weight > 0).any():
            yield None
            continue
        local_sky = sky[int(y) // SKY_STRIDE, int(x) // SKY_STRIDE]
        noise = unit_weight_noise / np.sqrt(np.median(weight[weight > 0]))
        yield Cutout(image - local_sky, float(noise))


def _cut_square(image: Array, x: float, y: float, size: int) -> Array:
    """Return the `size` x `size` pixels centred nearest (x, y), with NaN beyond `image`."""
    rows = round(y - (size - 1) / 2) + np.arange(size)
    columns = round(x - (size - 1) / 2) + np.arange(size)
    has_row = (rows >= 0) & (rows < image.shape[0])
    has_column = (columns >= 0) & (columns < image.shape[1])
    square = np.full((size, size), np.nan, np.float32)
    square[np.ix_(has_row, has_column)] = image[np.ix_(rows[has_row], columns[has_column])]
    return square
