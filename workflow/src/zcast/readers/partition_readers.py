"""One `InputReader` for each partition of a table, or one for a table without partitions."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from zcast.config.column_map import ColumnMap, Role
from zcast.core.errors import InputError
from zcast.core.partitions import HATS_INDEX_COLUMN, Partition, PartitionedTable
from zcast.readers.inputs import InputReader, InputRequirements, InputSources
from zcast.readers.partition_layout import suppress_layout_log
from zcast.readers.stamps import StampReader


def iter_readers(
    sources: InputSources,
    requirements: InputRequirements | None,
    label_roles: Collection[Role] = (),
    partitions: Sequence[Partition] | None = None,
) -> Iterator[tuple[Partition | None, InputReader]]:
    """Yield an open reader for each of `partitions`, by default all; or one for a single table.

    Each partition's columns are found and converted on their own. A reader is closed when the
    next one is requested.
    """
    table = sources.table
    if not isinstance(table, PartitionedTable):
        with InputReader(sources, requirements, label_roles) as reader:
            yield None, reader
        return
    with ExitStack() as open_files:
        sources = replace(sources, column_map=apply_hats_properties(sources.column_map, table))
        if isinstance(sources.stamps, Path):
            stamps = StampReader(sources.stamps, sources.column_map, open_files)
            sources = replace(sources, stamps=stamps)
        partitions = table.partitions if partitions is None else partitions
        yield from _iter_partition_readers(sources, requirements, label_roles, partitions)


def _iter_partition_readers(
    sources: InputSources,
    requirements: InputRequirements | None,
    label_roles: Collection[Role],
    partitions: Sequence[Partition],
) -> Iterator[tuple[Partition, InputReader]]:
    curves = sources.light_curves
    has_nested_curves = isinstance(curves, PartitionedTable)
    for index, partition in enumerate(partitions):
        partition_sources = replace(
            sources,
            table=partition.path,
            light_curves=partition.path if has_nested_curves else curves,
        )
        with suppress_layout_log(index > 0):
            reader = InputReader(partition_sources, requirements, label_roles)
        with reader:
            assert reader.catalog
            if reader.stamps and not reader.has_ids:
                raise InputError(f"{partition.path}: has no ids, which join a partition to stamps")
            if partition.pixel and requirements:
                reader.catalog.require_role("ra")
                reader.catalog.require_role("dec")
                if HATS_INDEX_COLUMN in reader.catalog.table.units:
                    names = dict.fromkeys([*sources.keep_columns, HATS_INDEX_COLUMN])
                    reader.catalog.kept_names = tuple(names)
            curves = reader.light_curves  # separate light curves are read only once
            yield partition, reader


def apply_hats_properties(column_map: ColumnMap, table: PartitionedTable) -> ColumnMap:
    """Add the position columns that a HATS catalogue declares, unless the map names others."""
    properties = table.hats_properties or {}
    declared = {
        role: properties[f"hats_col_{role}"]
        for role in ("ra", "dec")
        if f"hats_col_{role}" in properties and role not in column_map.role_columns
    }
    return column_map.model_copy(update={role: name.lower() for role, name in declared.items()})
