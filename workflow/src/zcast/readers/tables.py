"""Named columns from any table, in any letter case, whole or in chunks.

A reader gives one row for each row of its source, or raises `InputError` (docs/tables.md).
"""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from zcast.core.errors import InputError, prefix_input_errors
from zcast.core.records import concatenate_columns
from zcast.core.types import Array, Columns, PathLike
from zcast.readers.hints import format_columns
from zcast.readers.memory_tables import MemoryTable, convert_julian_dates
from zcast.readers.raw_tables import (
    TEXT_TYPES,
    ColumnInfo,
    NamePredicate,
    RawColumn,
    RawTable,
    cast_text,
    convert_to_identifiers,
    convert_to_mjd,
    convert_to_numbers,
    convert_to_text,
    infer_text_type,
)
from zcast.readers.table_formats import open_table_file

if TYPE_CHECKING:
    from astropy.table import Table

type TableSource = PathLike | pd.DataFrame | Table | pa.Table | Mapping[str, ArrayLike]

CHUNK_SIZE = 2**15  # rows
MEMORY_ORIGIN = "the table"


@dataclass(frozen=True)
class _ColumnSource:
    """Where the values of a scalar column are stored, as indices into `RawTable.columns`."""

    info: ColumnInfo
    value_index: int
    mask_index: int | None = None  # Astropy's `<name>.mask`
    day_fraction_index: int | None = None  # Astropy's `<name>.jd2`; the values are `<name>.jd1`
    element_index: int | None = None  # within a vector column

    @property
    def indices(self) -> set[int]:
        indices = (self.value_index, self.mask_index, self.day_fraction_index)
        return {index for index in indices if index is not None}


class TableReader:
    """A table whose header has been read. It can be iterated repeatedly and needs no closing.

    Attributes
    ----------
    origin
        What a message calls the table: its path, or "the table" if it is in memory.
    units
        Each column's lower-case name, in order, with its declared unit or "".
    """

    def __init__(self, table: RawTable, origin: str, element_names: Sequence[str] = ()) -> None:
        """`element_names` replace the indices of each vector column that has that many."""
        self.origin = origin
        self._table = table
        self._sources: dict[str, list[_ColumnSource]] = defaultdict(list)
        for source in _find_column_sources(table.columns, element_names):
            self._sources[source.info.name.lower()].append(source)
        self.units = {name: sources[-1].info.unit for name, sources in self._sources.items()}

    def iter_chunks(
        self,
        numeric: Collection[str] = (),
        identifiers: Collection[str] = (),
        text: Collection[str] = (),
        times: Collection[str] = (),
    ) -> Iterator[Columns]:
        """Yield at least one chunk of at most `CHUNK_SIZE` rows, keyed by the names as passed.

        Parameters
        ----------
        numeric
            Columns to read as float64, with NaN for a blank or masked value.
        identifiers
            Columns to read exactly, such as ids. A blank or rounded value is refused. In a text
            file, a chunk of plain integers is int64 and any other chunk is strings.
        text
            Columns to read as strings, empty for a blank or masked value.
        times
            Columns to read as float64: timestamps as MJD, and numbers unchanged.
        """
        converters: dict[str, Callable[[RawColumn], Array]] = {
            **dict.fromkeys(numeric, convert_to_numbers),
            **dict.fromkeys(times, convert_to_mjd),
            **dict.fromkeys(text, convert_to_text),
            **dict.fromkeys(identifiers, convert_to_identifiers),
        }
        return self.iter_converted_chunks(converters)

    def iter_converted_chunks[T](
        self, converters: Mapping[str, Callable[[RawColumn], T]]
    ) -> Iterator[dict[str, T]]:
        """Yield the chunks of `iter_chunks`, with a function to convert each named column."""
        with prefix_input_errors(self.origin):
            self._validate_names(converters)
            sources = {name: self._sources[name.lower()][0] for name in converters}
            indices = sorted({index for source in sources.values() for index in source.indices})
            for chunk in self._table.iter_chunks(indices, CHUNK_SIZE):
                raw_columns = {
                    index: RawColumn(
                        self._table.columns[index],
                        _decode_dictionary(values),
                        chunk.row_numbers,
                        self._table.is_text,
                        self._table.allows_decimal_comma,
                    )
                    for index, values in zip(indices, chunk.arrays, strict=True)
                }
                yield {
                    name: convert(_assemble_column(sources[name], raw_columns))
                    for name, convert in converters.items()
                }

    def iter_arrow_chunks(self, names: Sequence[str]) -> Iterator[pa.Table]:
        """Yield the columns `names` with their own types, in the chunks of `iter_chunks`.

        A text file's column is int64 or float64 if all its values are, and otherwise strings.
        """
        if not self._table.is_text:
            chunks = self.iter_converted_chunks(dict.fromkeys(names, lambda column: column.values))
            return map(pa.table, chunks)
        converters = dict.fromkeys(names, infer_text_type)
        ranks = dict.fromkeys(names, 0)
        for chunk in self.iter_converted_chunks(converters):
            ranks = {name: max(ranks[name], TEXT_TYPES.index(chunk[name])) for name in names}
        casts = {n: partial(cast_text, data_type=TEXT_TYPES[rank]) for n, rank in ranks.items()}
        return map(pa.table, self.iter_converted_chunks(casts))

    def read_columns(
        self,
        numeric: Collection[str] = (),
        identifiers: Collection[str] = (),
        text: Collection[str] = (),
        times: Collection[str] = (),
    ) -> Columns:
        """Return all rows at once. The parameters are those of `iter_chunks`."""
        return concatenate_columns(list(self.iter_chunks(numeric, identifiers, text, times)))

    def _validate_names(self, names: Collection[str]) -> None:
        missing_names = [name for name in names if name.lower() not in self._sources]
        for name in missing_names:
            if f"{name.lower()}_0" in self._sources:
                raise InputError(
                    f"column '{name}' holds arrays; name their elements, as in '{name}_0'"
                )
        if missing_names:
            raise InputError(
                f"has no column {', '.join(missing_names)}; correct the column map "
                f"(the columns are {format_columns(self.units)})"
            )
        if repeated_names := [name for name in names if len(self._sources[name.lower()]) > 1]:
            raise InputError(f"has more than one column named {', '.join(repeated_names)}")


def open_table(source: TableSource, is_recognized_name: NamePredicate) -> TableReader:
    """Read the header of `source`.

    `is_recognized_name` tells whether the caller can use a lower-case column name. It identifies
    the header of a text file among titles and comments, and the table in a file that has several.
    """
    return TableReader(*open_raw_table(source, is_recognized_name))


def open_raw_table(
    source: TableSource, is_recognized_name: NamePredicate, names: Sequence[str] = ()
) -> tuple[RawTable, str]:
    """Return the table and its origin. `names` are the columns of a text file without a header."""
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        with prefix_input_errors(path):
            return open_table_file(path, is_recognized_name, names), str(path)
    with prefix_input_errors(MEMORY_ORIGIN):
        return MemoryTable(source), MEMORY_ORIGIN


def read_columns(
    source: TableSource,
    numeric: Collection[str] = (),
    identifiers: Collection[str] = (),
    text: Collection[str] = (),
) -> Columns:
    """Read a table whose column names are known in advance; see `TableReader.iter_chunks`."""
    names = {name.lower() for name in (*numeric, *identifiers, *text)}
    return open_table(source, names.__contains__).read_columns(numeric, identifiers, text)


def _find_column_sources(
    columns: list[ColumnInfo], element_names: Sequence[str]
) -> Iterator[_ColumnSource]:
    """Attach Astropy's auxiliary columns to their values, and split vector columns."""
    indices = {column.name: index for index, column in enumerate(columns)}
    for index, column in enumerate(columns):
        stem, _, extension = column.name.rpartition(".")
        if extension == "mask" and (stem in indices or f"{stem}.jd1" in indices):
            continue
        if extension == "jd2" and f"{stem}.jd1" in indices:
            continue
        source = _ColumnSource(column, index, indices.get(f"{column.name}.mask"))
        if extension == "jd1" and f"{stem}.jd2" in indices:
            info = ColumnInfo(stem, is_time=True)
            yield replace(source, info=info, day_fraction_index=indices[f"{stem}.jd2"])
        elif column.width is None:
            yield source
        else:
            suffixes = element_names if len(element_names) == column.width else range(column.width)
            for element_index, suffix in enumerate(suffixes):
                info = ColumnInfo(f"{column.name}_{suffix}", column.unit)
                yield replace(source, info=info, element_index=element_index)


def _assemble_column(source: _ColumnSource, raw_columns: dict[int, RawColumn]) -> RawColumn:
    column = _select_element(raw_columns[source.value_index], source.element_index)
    values = column.values
    if source.day_fraction_index is not None:
        day_fraction = convert_to_numbers(raw_columns[source.day_fraction_index])
        values = pa.array(convert_julian_dates(convert_to_numbers(column), day_fraction))
    if source.mask_index is not None:
        mask = _select_element(raw_columns[source.mask_index], source.element_index)
        values = pc.if_else(np.nan_to_num(convert_to_numbers(mask)) != 0, None, values)
    return replace(column, info=source.info, values=values)


def _select_element(column: RawColumn, element_index: int | None) -> RawColumn:
    if element_index is None:
        return column
    width = column.info.width
    lengths = np.asarray(pc.list_value_length(column.values).fill_null(0))
    column.reject_rows(
        (lengths != width) & (lengths != 0), f"does not have {width} elements, as other rows do"
    )
    vectors = pc.if_else(lengths == 0, None, column.values)
    return replace(column, values=pc.list_element(vectors, element_index))


def _decode_dictionary(values: pa.Array) -> pa.Array:
    return values.dictionary_decode() if pa.types.is_dictionary(values.type) else values
