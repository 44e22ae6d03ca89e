"""HDF5 tables: one dataset per column, compound datasets, and pandas' fixed format."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from zcast.core.errors import InputError, translate_read_errors
from zcast.core.types import Array
from zcast.readers.memory_tables import (
    get_vector_width,
    iter_row_slices,
    make_chunk,
    parse_astropy_units,
)
from zcast.readers.raw_tables import ColumnInfo, RawChunk, RawTable

ASTROPY_METADATA_SUFFIX = ".__table_column_meta__"
PICKLED_NONE = "N."
PICKLE_ADVICE = "and unpickling can run code; save the table with DataFrame.to_parquet instead"


@dataclass(frozen=True)
class _Hdf5Column:
    info: ColumnInfo
    dataset_path: str
    row_count: int
    selector: tuple[str | int, ...] = ()  # a compound dataset's field, or a pandas block's column
    time_dtype: str | None = None  # of the timestamps that pandas stores as integers
    is_pickled: bool = False


class Hdf5Table(RawTable):
    """The columns of every group of a file, by their base names."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._locations: list[_Hdf5Column] = []
        with self._open_file() as file:
            nodes: dict[str, h5py.HLObject] = {}
            with translate_read_errors(path, RuntimeError, KeyError):
                file.visititems(nodes.__setitem__)
            # The matrices of zcast's own datasets, such as `flux`, would be taken for bands.
            is_zcast_file = {"kind", "format_version"} <= set(file.attrs)
            max_ndim = 1 if is_zcast_file else 2
            for name, node in nodes.items():
                if _is_pandas_frame(node):
                    self._locations.extend(_find_pandas_columns(node))
                elif _is_pandas_frame(node.parent) or name.endswith(ASTROPY_METADATA_SUFFIX):
                    continue
                elif isinstance(node, h5py.Dataset) and 1 <= node.ndim <= max_ndim:
                    self._locations.extend(self._find_dataset_columns(node))
        self.columns = [location.info for location in self._locations]

    def iter_chunks(self, indices: Sequence[int], chunk_size: int) -> Iterator[RawChunk]:
        columns = [self._locations[index] for index in indices]
        with self._open_file() as file:
            for rows in iter_row_slices([column.row_count for column in columns], chunk_size):
                yield make_chunk([self._read_rows(file, column, rows) for column in columns], rows)

    def _open_file(self) -> h5py.File:
        with translate_read_errors(self._path):
            return h5py.File(self._path, "r", locking=False)

    def _find_dataset_columns(self, dataset: h5py.Dataset) -> Iterator[_Hdf5Column]:
        if dataset.dtype.names is None:
            name = dataset.name.rpartition("/")[2]
            unit = read_text_attribute(dataset, "unit")
            info = ColumnInfo(name, unit, get_vector_width(dataset.shape[1:]))
            yield _Hdf5Column(info, dataset.name, len(dataset))
            return
        if "values_block_0" in dataset.dtype.names:
            raise InputError(f"is a pandas table whose column names are pickled, {PICKLE_ADVICE}")
        units = {}
        if description := dataset.file.get(dataset.name + ASTROPY_METADATA_SUFFIX):
            with translate_read_errors(self._path):
                yaml_lines = list(description.asstr()[()])
            units = parse_astropy_units(yaml_lines)
        for name in dataset.dtype.names:
            width = get_vector_width(dataset.shape[1:] + dataset.dtype[name].shape)
            info = ColumnInfo(name, units.get(name, ""), width)
            yield _Hdf5Column(info, dataset.name, len(dataset), (name,))

    def _read_rows(self, file: h5py.File, column: _Hdf5Column, rows: slice) -> Array:
        if column.is_pickled:
            raise InputError(f"column '{column.info.name}' is pickled, {PICKLE_ADVICE}")
        with translate_read_errors(self._path):
            values: Array = file[column.dataset_path][rows, *column.selector]
        return values.astype(column.time_dtype) if column.time_dtype else values


def read_text_attribute(node: h5py.HLObject, name: str) -> str:
    """Return an HDF5 attribute as text, with commas between any items; "" if there is none."""
    return ",".join(np.atleast_1d(node.attrs.get(name, "")).astype(str))


def _is_pandas_frame(node: h5py.HLObject) -> bool:
    return read_text_attribute(node, "pandas_type") == "frame"


def _find_pandas_columns(group: h5py.Group) -> Iterator[_Hdf5Column]:
    """Yield a named index, and the columns of each block of equal dtype."""
    if (index := group.get("axis1")) is not None:
        if "shape" in index.attrs:  # pandas stores one arbitrary row in place of none
            raise InputError("is an empty pandas table")
        if (index_name := read_text_attribute(index, "name")) != PICKLED_NONE:
            yield _describe_pandas_column(index_name, index, "kind", ())
    for block_index in range(group.attrs["nblocks"]):
        block = group[f"block{block_index}_values"]
        for column_index, name in enumerate(group[f"block{block_index}_items"][()]):
            selector = (column_index,) if block.ndim == 2 else ()
            name = name.decode(errors="replace") if isinstance(name, bytes) else str(name)
            yield _describe_pandas_column(name, block, "value_type", selector)


def _describe_pandas_column(
    name: str, dataset: h5py.Dataset, type_attribute: str, selector: tuple[int, ...]
) -> _Hdf5Column:
    value_type = read_text_attribute(dataset, type_attribute)
    time_dtype = None
    if value_type.startswith(("datetime64", "timedelta64")):
        time_dtype = value_type if "[" in value_type else f"{value_type}[ns]"
    is_pickled = dataset.dtype.kind == "O"
    row_count = len(dataset.parent.get("axis1", dataset)) if is_pickled else len(dataset)
    return _Hdf5Column(ColumnInfo(name), dataset.name, row_count, selector, time_dtype, is_pickled)
