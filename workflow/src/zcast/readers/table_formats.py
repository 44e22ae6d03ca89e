"""The choice of a table format by file name, and the FITS, Parquet, VOTable and CDS formats."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from zcast.core.errors import InputError, translate_read_errors
from zcast.core.partitions import (
    FITS_SUFFIXES,
    HDF5_SUFFIXES,
    IPAC_SUFFIXES,
    PARQUET_SUFFIXES,
    VOTABLE_SUFFIXES,
    get_format_suffix,
)
from zcast.core.types import Array
from zcast.readers.hdf5_tables import Hdf5Table
from zcast.readers.memory_tables import (
    MemoryTable,
    convert_julian_dates,
    find_list_width,
    get_field_unit,
    get_vector_width,
    is_list_type,
    iter_row_slices,
    make_chunk,
    parse_astropy_units,
)
from zcast.readers.raw_tables import ColumnInfo, NamePredicate, RawChunk, RawTable
from zcast.readers.text_tables import (
    DECOMPRESSORS,
    DelimitedTable,
    IpacTable,
    iter_lines,
    read_first_lines,
)

logger = logging.getLogger(__name__)

CDS_MARKER = "Byte-by-byte Description"
TIME_SCALES = ("UTC", "TAI", "TT", "TDB", "TCG", "TCB", "UT1", "LOCAL")
LIST_SAMPLE_SIZE = 1024  # rows that determine the width of a Parquet list column


def open_table_file(
    path: Path, is_recognized_name: NamePredicate, names: Sequence[str] = ()
) -> RawTable:
    """Read the header of `path`. A file with an unknown suffix is delimited text."""
    suffix = get_format_suffix(path)
    if suffix in FITS_SUFFIXES:
        return FitsTable(path, is_recognized_name)
    if suffix in PARQUET_SUFFIXES:
        return ParquetTable(path)
    if suffix in HDF5_SUFFIXES:
        return Hdf5Table(path)
    if suffix in IPAC_SUFFIXES:
        return IpacTable(path)
    if suffix in VOTABLE_SUFFIXES:
        return _read_votable(path)
    lines = read_first_lines(path)
    if any(line.startswith(CDS_MARKER) for line in lines):
        return _read_cds_table(path)
    return DelimitedTable(path, lines, is_recognized_name, names)


def _read_votable(path: Path) -> MemoryTable:
    from astropy.io import votable

    with translate_read_errors(path, IndexError):  # IndexError: the file has no table
        table = votable.parse_single_table(str(path)).to_table(use_names_over_ids=True)
    return MemoryTable(table)


def _read_cds_table(path: Path) -> MemoryTable:
    from astropy.io import ascii

    lines = [line for _, line in iter_lines(path)]
    if sum(line.startswith(CDS_MARKER) for line in lines) > 1:
        # Astropy would read only the rows below the last description.
        raise InputError("describes several CDS tables; give one table per file")
    with translate_read_errors(path):
        table = ascii.read(lines, format="cds", guess=False)
    return MemoryTable(table)


class FitsTable(RawTable):
    """The first table extension that has a known column, or else the first table extension."""

    def __init__(self, path: Path, is_recognized_name: NamePredicate) -> None:
        from astropy.io import fits

        self._path = path
        with translate_read_errors(path, fits.VerifyError, KeyError), fits.open(path) as hdus:
            tables = {
                index: (hdu.name, hdu.header["NAXIS2"], list(hdu.columns), hdu.columns.dtype)
                for index, hdu in enumerate(hdus)
                if isinstance(hdu, fits.BinTableHDU | fits.TableHDU)
            }
        if not tables:
            raise InputError("has no table extension")
        self._hdu_index = max(
            tables,
            key=lambda index: any(is_recognized_name(c.name.lower()) for c in tables[index][2]),
        )
        hdu_name, self._row_count, self._fits_columns, dtype = tables[self._hdu_index]
        if len(tables) > 1:
            message = "%s: has %d tables; reading HDU %d (%s)"
            logger.info(message, path, len(tables), self._hdu_index, hdu_name or "unnamed")
        self.columns = []
        for index, column in enumerate(self._fits_columns):
            width = get_vector_width(dtype[index].shape)
            if column.format.lstrip("01")[:1] in ("P", "Q"):
                width = None  # a variable-length array; its dtype describes only the heap pointer
            if width == 2 and column.coord_type in TIME_SCALES:
                self.columns.append(ColumnInfo(column.name, is_time=True))
            else:
                self.columns.append(ColumnInfo(column.name, column.unit or "", width))

    def iter_chunks(self, indices: Sequence[int], chunk_size: int) -> Iterator[RawChunk]:
        from astropy.io import fits

        is_compressed = self._path.suffix.lower() in DECOMPRESSORS
        records = None
        for rows in iter_row_slices([self._row_count], chunk_size):
            # Astropy raises TypeError for a truncated file.
            with translate_read_errors(self._path, TypeError):
                # Mapping the file anew for each chunk releases the previous chunk's pages.
                if records is None or not is_compressed:
                    records = fits.getdata(self._path, self._hdu_index, memmap=not is_compressed)
                selection = records[rows]
                arrays = {index: np.array(selection.field(index)) for index in indices}
            yield make_chunk([self._decode_column(*item) for item in arrays.items()], rows)

    def _decode_column(self, index: int, values: Array) -> Array:
        column = self._fits_columns[index]
        if self.columns[index].is_time:
            return convert_julian_dates(values[:, 0], values[:, 1])
        if not isinstance(column.null, int):
            return values
        # TNULL is the stored value, before TSCAL and TZERO. Astropy writes it unshifted, though,
        # for an unsigned column.
        is_null = values == column.null * (column.bscale or 1) + (column.bzero or 0)
        if values.dtype.kind == "u":
            is_null |= values == column.null
        return np.ma.array(values, mask=is_null)


class ParquetTable(RawTable):
    def __init__(self, path: Path) -> None:
        self._path = path
        with translate_read_errors(path, pa.ArrowException):
            self._schema = pq.read_schema(path)
        units = {field.name: get_field_unit(field) for field in self._schema}
        if description := (self._schema.metadata or {}).get(b"table_meta_yaml"):
            units = parse_astropy_units(description.decode(errors="replace").splitlines())
        widths = {}
        if list_names := [field.name for field in self._schema if is_list_type(field.type)]:
            sample = next(self._iter_batches(list_names, LIST_SAMPLE_SIZE))
            widths = {name: find_list_width(sample[name]) for name in list_names}
        self.columns = [
            ColumnInfo(name, units.get(name, ""), widths.get(name)) for name in self._schema.names
        ]

    def get_arrow_types(self) -> dict[int, pa.DataType]:
        return dict(enumerate(self._schema.types))

    def _iter_batches(self, names: list[str], batch_size: int) -> Iterator[Any]:
        with (
            translate_read_errors(self._path, pa.ArrowException),
            pq.ParquetFile(self._path) as file,
        ):
            if file.metadata.num_rows:
                yield from file.iter_batches(batch_size, columns=names, use_threads=False)
            else:
                yield self._schema.empty_table()

    def iter_chunks(self, indices: Sequence[int], chunk_size: int) -> Iterator[RawChunk]:
        names = [self.columns[index].name for index in indices]
        start = 0
        for batch in self._iter_batches(names, chunk_size):
            yield make_chunk([batch[name] for name in names], slice(start, start + len(batch)))
            start += len(batch)
