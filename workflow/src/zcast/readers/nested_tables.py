"""Light curves stored as lists, with one row per object, read as one row per point."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from zcast.core.errors import InputError
from zcast.readers.memory_tables import get_field_unit, is_list_type
from zcast.readers.raw_tables import ColumnInfo, NamePredicate, RawChunk, RawTable

OBJECTS_PER_CHUNK = 1024


@dataclass(frozen=True)
class _ListField:
    """A list of values per object: a column, or the field `field_name` of a nested column."""

    info: ColumnInfo
    column_index: int
    field_name: str | None = None


def find_nested_columns(table: RawTable, is_time_name: NamePredicate) -> list[str]:
    """Return the nested columns that have times. "" stands for the table's own list columns."""
    groups = _group_list_fields(table)
    return [
        name
        for name, fields in groups.items()
        if any(is_time_name(field.info.name.lower()) for field in fields)
    ]


def _group_list_fields(table: RawTable) -> dict[str, list[_ListField]]:
    """Find structs of lists, as nested-pandas and LSDB write, lists of structs, and plain lists."""
    groups: dict[str, list[_ListField]] = {"": []}
    for index, data_type in table.get_arrow_types().items():
        column = table.columns[index]
        if pa.types.is_struct(data_type):
            fields = [field for field in data_type if is_list_type(field.type)]
        elif is_list_type(data_type) and pa.types.is_struct(data_type.value_type):
            fields = list(data_type.value_type)
        else:
            if is_list_type(data_type):
                groups[""].append(_ListField(ColumnInfo(column.name, column.unit), index))
            continue
        groups[column.name.lower()] = [
            _ListField(ColumnInfo(field.name, get_field_unit(field)), index, field.name)
            for field in fields
        ]
    return groups


class NestedTable(RawTable):
    """The points of the nested column `name`, beside their object's scalar columns.

    Where a field and a scalar column have one name, the field is read, unless the name is an id's.
    An object without points has one blank point, so that it is still listed.
    """

    def __init__(self, table: RawTable, name: str, is_id_name: NamePredicate) -> None:
        self._table = table
        groups = _group_list_fields(table)
        nested_indices = {field.column_index for fields in groups.values() for field in fields}
        scalars = {
            column.name.lower(): index
            for index, column in enumerate(table.columns)
            if index not in nested_indices and column.width is None
        }
        fields = {field.info.name.lower(): field for field in groups[name]}
        ids = {name: index for name, index in scalars.items() if is_id_name(name)}
        self._sources = list((scalars | fields | ids).values())
        self._first_field = groups[name][0]
        self.columns = [
            table.columns[source] if isinstance(source, int) else source.info
            for source in self._sources
        ]

    def iter_chunks(self, indices: Sequence[int], chunk_size: int) -> Iterator[RawChunk]:
        sources = [self._sources[index] for index in indices]
        fields = [s for s in sources if isinstance(s, _ListField)] or [self._first_field]
        scalar_indices = {source for source in sources if isinstance(source, int)}
        column_indices = sorted(scalar_indices | {field.column_index for field in fields})
        for chunk in self._table.iter_chunks(column_indices, OBJECTS_PER_CHUNK):
            columns = dict(zip(column_indices, chunk.arrays, strict=True))
            points = {field: _flatten_field(columns[field.column_index], field) for field in fields}
            lengths = points[fields[0]][1]
            for field, (_, other_lengths) in points.items():
                if (differs := other_lengths != lengths).any():
                    raise InputError(
                        f"row {chunk.row_numbers[int(differs.argmax())]}: the lists "
                        f"'{fields[0].info.name}' and '{field.info.name}' differ in length"
                    )
            object_rows = np.repeat(np.arange(len(lengths)), np.maximum(lengths, 1))
            is_blank = lengths[object_rows] == 0
            point_rows = pa.array(np.cumsum(~is_blank) - 1, mask=is_blank)
            arrays = [
                columns[source].take(object_rows)
                if isinstance(source, int)
                else points[source][0].take(point_rows)
                for source in sources
            ]
            row_numbers = np.asarray(chunk.row_numbers)[object_rows]
            for start in range(0, max(len(object_rows), 1), chunk_size):
                rows = slice(start, start + chunk_size)
                yield RawChunk([array[rows] for array in arrays], row_numbers[rows].tolist())


def _flatten_field(column: pa.Array, field: _ListField) -> tuple[pa.Array, np.ndarray]:
    """Return the values of every object in one array, and each object's number of values."""
    if pa.types.is_null(column.type):  # a DataFrame's chunk in which no object has a list
        return column[:0], np.zeros(len(column), int)
    is_struct = pa.types.is_struct(column.type)
    lists = pc.struct_field(column, [field.field_name]) if is_struct else column
    values = pc.list_flatten(lists)
    if pa.types.is_struct(values.type):
        values = pc.struct_field(values, [field.field_name])
    return values, np.asarray(pc.list_value_length(lists).fill_null(0))
