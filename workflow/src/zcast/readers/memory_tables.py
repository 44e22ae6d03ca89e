"""Tables in memory (pandas, Astropy, Arrow, dict of arrays), and conversion of arrays to Arrow."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from zcast.core.errors import InputError
from zcast.core.types import Array
from zcast.readers.raw_tables import ColumnInfo, RawChunk, RawTable

MJD_ZERO_POINT = 2400000.5  # as a Julian date
TYPE_SAMPLE_SIZE = 256  # rows; an empty list does not show the type of its elements


class MemoryTable(RawTable):
    def __init__(self, source: Any) -> None:
        self.columns = []
        self._values: list[Any] = []
        if isinstance(source, pd.DataFrame):
            if source.index.name not in (None, *source.columns):
                source = source.reset_index()
            for name, series in source.items():
                self._add_column(str(name), series)
        elif isinstance(source, pa.Table | pa.RecordBatch):
            for field, values in zip(source.schema, source.columns, strict=True):
                self._add_column(field.name, values, get_field_unit(field))
        else:
            for name, values in _get_column_mapping(source).items():
                self._add_column(str(name), values)

    def _add_column(self, name: str, values: Any, unit: str = "") -> None:
        is_time = False
        if isinstance(values, list | tuple | range):
            values = pd.Series(values, dtype=object)  # NumPy would round integers beside a None
        elif not isinstance(values, pd.Series | pa.Array | pa.ChunkedArray):
            values, unit, is_time = _unwrap_array(values)
        if isinstance(values, np.ndarray):
            if values.ndim == 0:
                raise InputError(f"column '{name}' is not an array with one value per row")
            width = get_vector_width(values.shape[1:])
        elif isinstance(values, pd.Series):
            width = find_list_width(convert_to_arrow(values.dropna().iloc[:1]))
        else:
            width = find_list_width(values)
        self.columns.append(ColumnInfo(name, unit, width, is_time))
        self._values.append(values)

    def get_arrow_types(self) -> dict[int, pa.DataType]:
        types = {}
        for index, values in enumerate(self._values):
            if isinstance(values, pd.Series):
                sample = values.dropna().iloc[:TYPE_SAMPLE_SIZE]
            else:
                sample = values[:TYPE_SAMPLE_SIZE]
            types[index] = convert_to_arrow(sample).type
        return types

    def iter_chunks(self, indices: Sequence[int], chunk_size: int) -> Iterator[RawChunk]:
        columns = [self._values[index] for index in indices]
        for rows in iter_row_slices([len(values) for values in columns], chunk_size):
            parts = [
                values.iloc[rows] if isinstance(values, pd.Series) else values[rows]
                for values in columns
            ]
            yield make_chunk(parts, rows)


def _get_column_mapping(source: object) -> Mapping[Any, Any]:
    if isinstance(source, Mapping):
        return source
    from astropy.table import Table

    if not isinstance(source, Table):
        raise InputError(
            "is not a path, a pandas DataFrame, an Astropy or Arrow table, or a dict of arrays; "
            f"got {type(source).__name__}"
        )
    return dict(source.columns)


def _unwrap_array(values: Any) -> tuple[Array, str, bool]:
    """Return a NumPy or Astropy array's values with their mask, its unit, and `is_time`."""
    if type(values) in (np.ndarray, np.ma.MaskedArray):
        return values, "", False
    from astropy.table import Column
    from astropy.time import Time
    from astropy.units import Quantity
    from astropy.utils.masked import get_data_and_mask

    is_time = isinstance(values, Time)
    unit = str(values.unit or "") if isinstance(values, Column | Quantity) else ""
    data, mask = get_data_and_mask(values.mjd if is_time else values)
    return np.ma.array(np.asarray(data), mask=False if mask is None else mask), unit, is_time


def iter_row_slices(row_counts: Sequence[int], chunk_size: int) -> Iterator[slice]:
    """Yield at least one slice over columns of `row_counts` rows, which must be equal."""
    if len(set(row_counts)) > 1:
        raise InputError(f"has columns of different lengths, {sorted(set(row_counts))}")
    row_count = max(row_counts, default=0)
    for start in range(0, max(row_count, 1), chunk_size):
        yield slice(start, min(start + chunk_size, row_count))


def make_chunk(columns: Sequence[Any], rows: slice) -> RawChunk:
    """Return the chunk of `columns`, which hold the `rows` of a table."""
    arrays = [convert_to_arrow(values) for values in columns]
    return RawChunk(arrays, range(rows.start + 1, rows.stop + 1))


def convert_to_arrow(values: Any) -> pa.Array:
    """Convert a NumPy, pandas or Arrow array. Masked values become null, and rows become lists."""
    if isinstance(values, np.ndarray):
        if (width := get_vector_width(values.shape[1:])) is not None:
            return pa.FixedSizeListArray.from_arrays(convert_to_arrow(values.ravel()), width)
        data = np.asarray(values, values.dtype.newbyteorder("="))
        is_masked = np.ma.getmaskarray(values)
        if data.dtype.kind == "M":
            data = data.astype("datetime64[us]")  # Arrow lacks some of NumPy's resolutions
            is_masked = is_masked | np.isnat(data)
        values = np.ma.array(data, mask=is_masked)
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        try:
            values = pa.array(values, from_pandas=True)
        except pa.ArrowException, OverflowError:
            # Arrow has no type for a mixture such as [1.5, "--"]; it is parsed as text.
            values = pa.array(pd.Series(values).astype(str))
    return values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values


def convert_julian_dates(whole_days: Array, day_fractions: Array) -> Array:
    """Return the MJD of Julian dates that are split in two parts, as Astropy stores times."""
    mjd: Array = (whole_days - MJD_ZERO_POINT) + day_fractions
    return mjd


def get_vector_width(cell_shape: Sequence[int]) -> int | None:
    """Return the number of elements in a cell of `cell_shape`, or None for a scalar."""
    return int(np.prod(cell_shape)) if cell_shape else None


def is_list_type(data_type: pa.DataType) -> bool:
    return isinstance(data_type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def find_list_width(values: pa.Array | pa.ChunkedArray) -> int | None:
    """Return the length of the longest list in `values`, or None if they are not lists."""
    if not is_list_type(values.type):
        return None
    return int(pc.max(pc.list_value_length(values)).as_py() or 0)


def get_field_unit(field: pa.Field) -> str:
    return str((field.metadata or {}).get(b"unit", b"").decode(errors="replace"))


def parse_astropy_units(yaml_lines: Sequence[str]) -> dict[str, str]:
    """Return each column's unit from the YAML that Astropy stores in ECSV, Parquet and HDF5."""
    from astropy.table.meta import YamlParseError, get_header_from_yaml

    try:
        columns = get_header_from_yaml(yaml_lines)["datatype"]
        return {column["name"]: str(column.get("unit", "")) for column in columns}
    except (YamlParseError, KeyError, TypeError) as error:
        raise InputError("has a damaged description of its columns") from error
