"""Galaxy stamps in GalSim's COSMOS layout: a catalogue that points into multi-image files."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from astropy.io import fits

from zcast.core.errors import InputError, translate_read_errors
from zcast.core.records import Records
from zcast.core.rng import make_rng
from zcast.core.types import Array
from zcast.readers.mock_catalog import MockCatalog
from zcast.readers.tables import read_columns
from zcast.surveys.csst.catalog import match_catalog
from zcast.surveys.csst.morphology import ExtractionResult, StampExtractor

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class StampIndex(Records):
    """One row per stamp."""

    ra: Array  # degrees
    dec: Array
    pixel_scale: Array  # arcsec
    noise: Array  # counts/s per pixel
    file: Array  # the path of the FITS file that holds the image
    hdu: Array


def read_stamp_index(catalog_paths: Sequence[Path]) -> StampIndex:
    """Read and join stamp catalogues. Each one's images are in its own directory."""
    parts = []
    for path in catalog_paths:
        table = read_columns(
            path,
            numeric=["ra", "dec", "pixel_scale", "noise_variance", "gal_hdu"],
            text=["gal_filename"],
        )
        part = StampIndex(
            ra=table["ra"],
            dec=table["dec"],
            pixel_scale=table["pixel_scale"],
            noise=np.sqrt(table["noise_variance"]),
            file=np.array([str(path.parent / name) for name in table["gal_filename"]]),
            hdu=table["gal_hdu"].astype(int),
        )
        parts.append(part)
    return StampIndex.concatenate_rows(parts)


def iter_stamp_images(index: StampIndex) -> Iterator[tuple[int, Array]]:
    """Yield each row of `index` with its image, file by file. Zeroed patches become NaN."""
    for path in np.unique(index.file).tolist():
        with translate_read_errors(path):
            hdus = fits.open(path, memmap=False)
        with hdus:
            for row in np.flatnonzero(index.file == path).tolist():
                # Astropy raises IndexError for a missing HDU, and TypeError for a truncated one.
                with translate_read_errors(path, IndexError, TypeError):
                    data = hdus[index.hdu[row]].data
                if np.ndim(data) != 2:
                    raise InputError(f"{path}: HDU {index.hdu[row]} is not a two-dimensional image")
                image = data.astype(np.float32)
                yield row, np.where(image == 0, np.nan, image)


def join_morphologies(
    catalog: MockCatalog,
    index: StampIndex,
    extractor: StampExtractor,
    *,
    radius: float,
    shard: int,
    shard_count: int,
    seed: int,
) -> Iterator[ExtractionResult]:
    """Yield the morphologies of one shard of the galaxies with a stamp within `radius` arcsec."""
    rows, stamp_rows = match_catalog(catalog, index.ra, index.dec, radius=radius)
    logger.info("%d of %d galaxies have a stamp", len(rows), catalog.row_count)
    # A shard takes consecutive rows of the index, which share their files.
    pairs = np.array_split(stamp_rows.argsort(), shard_count)[shard]
    rows = rows[pairs]
    index = index.select_rows(stamp_rows[pairs])
    for stamp_row, image in iter_stamp_images(index):
        row = rows[stamp_row]
        rng = make_rng(seed, "morphology", catalog.ids[row])
        morphology = extractor.extract_morphology(
            image, index.noise[stamp_row], None, index.pixel_scale[stamp_row], rng
        )
        yield ExtractionResult(row, morphology)
