"""A user's stamps: a four-dimensional array in an HDF5 or FITS file, read a few at a time."""

import json
import logging
import math
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import h5py
import numpy as np

from zcast.config.column_map import ColumnMap
from zcast.core.errors import InputError, prefix_input_errors, translate_read_errors
from zcast.core.partitions import (
    COMPRESSION_SUFFIXES,
    FITS_SUFFIXES,
    HDF5_SUFFIXES,
    get_format_suffix,
)
from zcast.core.types import Array
from zcast.data.observations import Stamps
from zcast.data.spool import RowSpool
from zcast.readers.column_names import MAX_BAND_COUNT, is_recognized_name, match_bands
from zcast.readers.hdf5_tables import read_text_attribute
from zcast.readers.id_columns import find_id_column
from zcast.readers.tables import open_table

logger = logging.getLogger(__name__)

MIN_STAMP_SIZE = 8  # pixels per side
MAX_STAMP_SIZE = 256
DECOMPRESSION_BLOCK_PIXELS = 2**22
MAX_DECOMPRESSION_PIXELS = 2**26
MAX_COMPRESSED_RUNS = 4  # of consecutive rows, per block that is read


class _LazyArray(Protocol):
    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: slice) -> Array: ...


@dataclass(frozen=True)
class _StampFile:
    pixels: _LazyArray
    bands: str  # separated by commas or spaces; empty if they are not named
    unit: str
    has_table: bool
    # The number of consecutive stamps that are decompressed to read one; 1 without compression.
    compressed_run: int = 1


class StampReader:
    """Reads stamps by row, as (object_count, size, size, band_count) whatever the file's order.

    The file stays open until `open_files` is closed.
    """

    def __init__(self, path: Path, column_map: ColumnMap, open_files: ExitStack) -> None:
        self.path = path
        with prefix_input_errors(path):
            if get_format_suffix(path) not in (*FITS_SUFFIXES, *HDF5_SUFFIXES):
                raise InputError("is not named as an HDF5 or FITS file")
            open_file = _open_fits if get_format_suffix(path) in FITS_SUFFIXES else _open_hdf5
            file = open_file(path, open_files)
            self.size, band_count = _validate_shape(file.pixels.shape)
            names = column_map.stamp_bands or file.bands.replace(",", " ").split()
            self._band_names = tuple(name.strip().lower() for name in names)
            if names and not len(set(self._band_names)) == len(names) == band_count:
                raise InputError(
                    f"has {band_count} bands, but they are named {', '.join(self._band_names)}"
                )
        self.stamp_count = file.pixels.shape[0]
        self.unit = file.unit
        self.bands = self._band_names or _number_bands(band_count)
        self._pixels = file.pixels
        self._compressed_run = file.compressed_run
        self._next_row = 0
        self._spool: RowSpool | None = None
        self._ids: dict[str, Array] = {}  # by column; every partition of a table needs them
        self._band_order = list(range(band_count))
        self._table = open_table(path, is_recognized_name) if file.has_table else None
        logger.info(
            "%s: %d stamps of %d pixels in bands %s",
            path,
            self.stamp_count,
            self.size,
            ", ".join(self.bands),
        )

    @property
    def column_names(self) -> Collection[str]:
        """The lower-case names of the file's one-dimensional arrays or table columns."""
        return self._table.units if self._table else ()

    def match_model(self, bands: Sequence[str], size: int | None, unit: str) -> None:
        """Read a model's `bands` in its order, refusing stamps of another `size` or `unit`."""
        bands = tuple(bands)
        with prefix_input_errors(self.path):
            if self._band_names and bands != _number_bands(len(bands)):
                matches = match_bands(bands, self._band_names)
                self._band_order = [self._band_names.index(band) for band in matches]
            if (self.size, len(self._band_order)) != (size, len(bands)):
                raise InputError(
                    f"has stamps of {self.size} pixels in {len(self.bands)} bands, and the model "
                    f"needs {size} pixels in {len(bands)}; cut them to that size, or train a "
                    "model on these"
                )
            if self.unit and unit and self.unit.lower().rstrip("s") != unit.lower().rstrip("s"):
                raise InputError(
                    f"has pixels in the unit {self.unit}, and the model's are in {unit}"
                )
        self.bands = bands

    def find_id_column(
        self, preferred_name: str | None, partner_names: Collection[str]
    ) -> str | None:
        """Return `preferred_name` if the file has such a column, and otherwise detect the id."""
        if self._table is None:
            return None
        if preferred_name in self.column_names:
            return preferred_name
        with prefix_input_errors(self.path):
            return find_id_column(self._table, self.column_names, partner_names)

    def read_ids(self, name: str) -> Array:
        """Read the column `name`, which must hold one distinct id per stamp."""
        assert self._table
        if name in self._ids:
            return self._ids[name]
        ids = self._table.read_columns(identifiers=[name])[name]
        if not len(np.unique(ids)) == len(ids) == self.stamp_count:
            raise InputError(
                f"{self.path}: column '{name}' must hold one distinct id for each of the "
                f"{self.stamp_count} stamps; it has {len(np.unique(ids))} in {len(ids)} rows"
            )
        self._ids[name] = ids
        return ids

    def _decompress_stamps(self) -> RowSpool:
        """Copy every stamp to a temporary file, in one pass."""
        logger.info("%s: is compressed and read out of order, so it is unpacked first", self.path)
        spool = RowSpool(self._pixels.shape[1:])
        stamp_pixels = math.prod(spool.row_shape)
        run = self._compressed_run
        block_size = max(DECOMPRESSION_BLOCK_PIXELS // stamp_pixels, 1)
        block_size = min(block_size + -block_size % run, MAX_DECOMPRESSION_PIXELS // stamp_pixels)
        for start in range(0, self.stamp_count, block_size):
            with translate_read_errors(self.path):
                block = np.asarray(self._pixels[start : start + block_size])
            spool.append_rows(block)
        return spool

    def read_stamps(self, rows: Array) -> Stamps:
        """Read `rows` as float32. A row of -1, for an object without a stamp, gives NaN."""
        pixels = np.full((len(rows), self.size, self.size, len(self.bands)), np.nan, np.float32)
        is_band_last = self._pixels.shape[1] == self._pixels.shape[2]
        run_starts = 1 + np.flatnonzero((np.diff(rows) != 1) | (rows[:-1] < 0))
        present_rows = rows[rows >= 0]
        if self._compressed_run > 1 and self._spool is None and len(present_rows):
            # Each run would decompress a whole chunk, or the file from its start, again.
            is_backward = np.diff(present_rows, prepend=self._next_row) < 0
            if is_backward.any() or len(run_starts) > MAX_COMPRESSED_RUNS:
                self._spool = self._decompress_stamps()
            self._next_row = present_rows[-1]
        for run in np.split(np.arange(len(rows)), run_starts):
            if not len(run) or rows[run[0]] < 0:
                continue
            if self._spool:
                block = self._spool.read_rows(rows[run])
            else:
                with translate_read_errors(self.path):
                    block = np.asarray(self._pixels[rows[run[0]] : rows[run[-1]] + 1])
            if not is_band_last:
                block = np.moveaxis(block, 1, 3)
            if self._band_order != list(range(block.shape[-1])):
                block = block[..., self._band_order]
            pixels[run[0] : run[-1] + 1] = block
        return Stamps(pixels, self.bands, self.unit)


def _number_bands(band_count: int) -> tuple[str, ...]:
    return tuple(str(index + 1) for index in range(band_count))


def _validate_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    """Return the stamp size and the band count of an array in either order of axes."""
    _, first, size, last = shape
    if (first == size) == (last == size):
        raise InputError(
            f"has shape {shape}; stamps must be square, as (objects, bands, y, x) or "
            "(objects, y, x, bands), with a side other than the number of bands"
        )
    band_count = last if first == size else first
    if not (MIN_STAMP_SIZE <= size <= MAX_STAMP_SIZE and 2 <= band_count <= MAX_BAND_COUNT):
        raise InputError(
            f"has stamps of {size} pixels in {band_count} bands; the limits are "
            f"{MIN_STAMP_SIZE} to {MAX_STAMP_SIZE} pixels and 2 to {MAX_BAND_COUNT} bands"
        )
    return size, band_count


def _select_array[T](arrays: dict[str, T]) -> T:
    """Return the only one of a file's four-dimensional `arrays`, or the one named `stamps`."""
    names = [name for name in arrays if len(arrays) == 1 or name.lower().endswith("stamps")]
    if len(names) != 1:
        raise InputError(
            f"needs one array of four axes, or one named 'stamps', but has {len(arrays)}"
        )
    return arrays[names[0]]


def _open_hdf5(path: Path, open_files: ExitStack) -> _StampFile:
    nodes: dict[str, h5py.HLObject] = {}
    with translate_read_errors(path, RuntimeError, KeyError):
        file = open_files.enter_context(h5py.File(path, "r", locking=False))
        file.visititems(nodes.__setitem__)
    arrays = {name: node for name, node in nodes.items() if isinstance(node, h5py.Dataset)}
    pixels = _select_array({name: array for name, array in arrays.items() if array.ndim == 4})
    bands = read_text_attribute(pixels, "bands") or read_text_attribute(file, "bands")
    if not bands and file.attrs.get("kind") == "dataset":
        bands = ",".join(json.loads(file.attrs["meta"])["bands"])
    if not bands and "bands" in arrays:
        bands = ",".join(arrays["bands"][()].astype(str))
    has_table = any(array.ndim == 1 for array in arrays.values())
    compressed_run = pixels.chunks[0] if pixels.chunks else 1
    return _StampFile(pixels, bands, read_text_attribute(pixels, "unit"), has_table, compressed_run)


def _open_fits(path: Path, open_files: ExitStack) -> _StampFile:
    from astropy.io import fits

    with translate_read_errors(path):
        hdus = list(open_files.enter_context(fits.open(path, memmap=False)))
    cubes = {f"{i} {hdu.name}": hdu for i, hdu in enumerate(hdus) if hdu.header["NAXIS"] == 4}
    cube = _select_array(cubes)
    has_table = any(isinstance(hdu, fits.BinTableHDU | fits.TableHDU) for hdu in hdus)
    bands = str(cube.header.get("BANDS", ""))
    compressed_run = cube.shape[0] if path.suffix.lower() in COMPRESSION_SUFFIXES else 1
    if isinstance(cube, fits.CompImageHDU):
        compressed_run = max(compressed_run, cube.tile_shape[0])
    return _StampFile(cube.section, bands, cube.header.get("BUNIT", ""), has_table, compressed_run)
