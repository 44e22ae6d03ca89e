"""Predictions for a partitioned table: a Parquet dataset, PDF files, and their index.

docs/formats.md describes the layout. For a HATS catalogue, the output is one too.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel

from zcast.core.duplicates import find_repeated_id
from zcast.core.errors import InputError, prefix_input_errors, translate_read_errors
from zcast.core.outputs import PARTITION_INDEX_NAME
from zcast.core.partitions import (
    DATASET_DIRECTORY,
    HATS_INDEX_COLUMN,
    HATS_PARTITION_INFO_NAME,
    HATS_PROPERTIES_NAMES,
    Partition,
    PartitionedTable,
)
from zcast.core.provenance import Provenance
from zcast.core.types import Array
from zcast.data import store
from zcast.pdf.catalog_file import CATALOG_NAME, count_catalog_rows, read_catalog_header
from zcast.pdf.qp_file import PDFS_NAME

PDFS_DIRECTORY = "pdfs"
HATS_PIXELS_PER_DIRECTORY = 10_000


class PartitionEntry(BaseModel):
    """One partition's input, and its outputs relative to the directory of the predictions."""

    source: str
    catalog: str
    pdfs: str | None
    row_count: int


class PartitionIndex(BaseModel):
    """The content of partitions.json. Entries are in the order of the input."""

    kind: str = "partitions"
    format_version: int = store.FORMAT_VERSION
    provenance: Provenance
    partitions: list[PartitionEntry]


@dataclass(frozen=True)
class _Result:
    partition: Partition
    directory: Path
    row_count: int
    schema: pa.Schema


def read_partition_index(directory: Path) -> PartitionIndex:
    path = directory / PARTITION_INDEX_NAME
    with translate_read_errors(path):
        index = PartitionIndex.model_validate_json(path.read_bytes())
    with prefix_input_errors(path):
        store.validate_header(dict(index), "partitions")
    return index


def link_partitions(
    directory: Path, table: PartitionedTable, results: Sequence[Path], provenance: Provenance
) -> None:
    """Assemble the predictions of `table` in `directory`, which the caller then publishes.

    `results` holds a directory of predictions for each partition. Their files are hard-linked, so
    they stay usable if this fails. Partitions without rows are left out.
    """
    parts = [
        _Result(partition, path, count_catalog_rows(path / CATALOG_NAME), _read_schema(path))
        for partition, path in zip(table.partitions, results, strict=True)
    ]
    parts = [part for part in parts if part.row_count] or parts[:1]
    schema = _unify_schemas(parts)
    has_pixel_directories = max(Counter(part.partition.pixel for part in parts).values()) > 1
    entries = []
    for index, part in enumerate(parts):
        stem = _make_stem(part.partition, index, has_pixel_directories)
        has_pdfs = (part.directory / PDFS_NAME).exists()
        entry = PartitionEntry(
            source=str(part.partition.path),
            catalog=f"{DATASET_DIRECTORY}/{stem}.parquet",
            pdfs=f"{PDFS_DIRECTORY}/{stem}.hdf5" if has_pdfs else None,
            row_count=part.row_count,
        )
        _link_catalog(part, directory / entry.catalog, schema)
        if entry.pdfs:
            (directory / entry.pdfs).parent.mkdir(parents=True, exist_ok=True)
            (directory / entry.pdfs).hardlink_to(part.directory / PDFS_NAME)
        entries.append(entry)
    if read_catalog_header(directory / entries[0].catalog).id_kind == "identifier":
        _validate_unique_ids(directory, entries)

    pq.write_metadata(schema, directory / DATASET_DIRECTORY / "_common_metadata")
    if table.hats_properties is not None:
        _write_hats_files(directory, table.hats_properties, parts, has_pixel_directories)
    text = PartitionIndex(provenance=provenance, partitions=entries).model_dump_json(indent=2)
    (directory / PARTITION_INDEX_NAME).write_text(text, encoding="utf-8")


def _read_schema(directory: Path) -> pa.Schema:
    with translate_read_errors(directory / CATALOG_NAME):
        return pq.read_schema(directory / CATALOG_NAME)


def _unify_schemas(parts: Sequence[_Result]) -> pa.Schema:
    """Return one schema for the dataset, widening numeric types where partitions differ."""
    schema = parts[0].schema
    for part in parts[1:]:
        try:
            schema = pa.unify_schemas([schema, part.schema], promote_options="permissive")
        except pa.ArrowException as error:
            raise InputError(
                f"{part.partition.path}: a column's type differs from that in "
                f"{parts[0].partition.path} ({error}); make the partitions agree"
            ) from error
    return schema


def _make_stem(partition: Partition, index: int, has_pixel_directories: bool) -> str:
    name = f"part-{index:06d}"
    if partition.pixel is None:
        return name
    order, pixel = partition.pixel
    stem = f"Norder={order}/Dir={pixel - pixel % HATS_PIXELS_PER_DIRECTORY}/Npix={pixel}"
    return f"{stem}/{name}" if has_pixel_directories else stem


def _link_catalog(part: _Result, path: Path, schema: pa.Schema) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if part.schema.equals(schema):
        path.hardlink_to(part.directory / CATALOG_NAME)
        return
    with (
        pq.ParquetFile(part.directory / CATALOG_NAME) as file,
        pq.ParquetWriter(path, schema) as writer,
    ):
        for batch in file.iter_batches():
            try:
                writer.write_batch(batch.cast(schema))
            except pa.ArrowInvalid as error:
                raise InputError(
                    f"{part.partition.path}: a column does not fit the type that it has in other "
                    f"partitions ({error}); make the partitions agree"
                ) from error


def _iter_ids(path: Path) -> Iterator[Array]:
    with pq.ParquetFile(path) as file:
        for batch in file.iter_batches(columns=["id"], use_threads=False):
            yield np.asarray(batch["id"])


def _validate_unique_ids(directory: Path, entries: Sequence[PartitionEntry]) -> None:
    repeated_id = find_repeated_id(
        lambda: (ids for entry in entries for ids in _iter_ids(directory / entry.catalog))
    )
    if repeated_id is not None:
        sources = [
            entry.source
            for entry in entries
            if any((ids == repeated_id).any() for ids in _iter_ids(directory / entry.catalog))
        ]
        raise InputError(
            f"id {repeated_id} occurs in both {' and '.join(sources[:2])}; remove the repeats, "
            "name a unique column as 'id' in `columns=`, or put 'id: null' there to number the rows"
        )


def _write_hats_files(
    directory: Path,
    input_properties: dict[str, str],
    parts: Sequence[_Result],
    has_pixel_directories: bool,
) -> None:
    pixels = dict.fromkeys(part.partition.pixel for part in parts if part.partition.pixel)
    rows = ["Norder,Npix", *(f"{order},{pixel}" for order, pixel in pixels)]
    (directory / HATS_PARTITION_INFO_NAME).write_text("\n".join(rows) + "\n", encoding="utf-8")
    properties = {
        "obs_collection": f"{input_properties.get('obs_collection', 'catalog')}_zcast",
        "dataproduct_type": "object",
        "hats_nrows": sum(part.row_count for part in parts),
        "hats_col_ra": "ra",
        "hats_col_dec": "dec",
        "hats_order": max(order for order, _ in pixels),
        "hats_npix_suffix": "/" if has_pixel_directories else ".parquet",
    }
    if HATS_INDEX_COLUMN in parts[0].schema.names:
        properties |= {"hats_col_healpix": HATS_INDEX_COLUMN, "hats_col_healpix_order": 29}
    text = "".join(f"{key}={value}\n" for key, value in properties.items())
    for name in HATS_PROPERTIES_NAMES:
        (directory / name).write_text(text, encoding="utf-8")
