"""Catalogues as Parquet files, with zcast's header, and their export as FITS or CSV."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from zcast.core.csv_files import escape_formulas, write_csv
from zcast.core.errors import InputError, translate_read_errors
from zcast.core.files import write_atomically
from zcast.core.provenance import Provenance, write_provenance
from zcast.core.types import Columns
from zcast.data import store

type CatalogFormat = Literal["parquet", "fits", "csv"]
# `ambiguous` ids are 0 to n - 1 in a file that does not record whether they are row numbers.
type IdKind = Literal["identifier", "row_number", "ambiguous"]

CATALOG_NAME = "catalog.parquet"
ROW_GROUP_SIZE = 2**17
HAS_IDS_VALUES: dict[IdKind, bytes] = {
    "identifier": b"true",
    "row_number": b"false",
    "ambiguous": b"null",
}


@dataclass(frozen=True)
class CatalogHeader:
    """What a catalogue's Parquet metadata record."""

    provenance: Provenance
    id_kind: IdKind = "identifier"
    kept_names: tuple[str, ...] = ()  # the columns that were copied from the input

    def to_metadata(self) -> dict[bytes, bytes]:
        return {
            b"format_version": str(store.FORMAT_VERSION).encode(),
            b"provenance": self.provenance.model_dump_json().encode(),
            b"has_ids": HAS_IDS_VALUES[self.id_kind],
            b"kept_columns": json.dumps(self.kept_names).encode(),
        }


def write_catalog(
    path: Path, catalog: Columns, provenance: Provenance, units: Mapping[str, str]
) -> None:
    """Write `catalog` atomically as Parquet, with `units` by column name."""
    table = pa.table(catalog)
    fields = [field.with_metadata({"unit": units.get(field.name, "")}) for field in table.schema]
    schema = pa.schema(fields, CatalogHeader(provenance).to_metadata())
    with write_atomically(path) as temporary_path:
        pq.write_table(table.cast(schema), temporary_path)


def write_catalog_blocks(path: Path, blocks: Iterable[Columns], header: CatalogHeader) -> None:
    """Write one or more `blocks` of rows atomically as Parquet, holding one row group at a time."""
    tables = (pa.table(block, metadata=header.to_metadata()) for block in blocks)
    first_table = next(tables)
    with (
        write_atomically(path) as temporary_path,
        pq.ParquetWriter(temporary_path, first_table.schema, use_dictionary=False) as writer,
    ):
        pending: list[pa.Table] = []
        for table in chain([first_table], tables):
            if sum(map(len, pending)) > ROW_GROUP_SIZE:
                writer.write_table(pa.concat_tables(pending))
                pending.clear()
            pending.append(table)
        writer.write_table(pa.concat_tables(pending))


def convert_to_columns(table: pa.Table) -> Columns:
    """Return NumPy arrays, with text as strings."""
    columns = {name: np.asarray(table[name]) for name in table.column_names}
    return {name: x.astype(str) if x.dtype.kind == "O" else x for name, x in columns.items()}


def read_catalog(path: Path, names: list[str] | None = None) -> Columns:
    """Read the columns `names`, or all of them, from a Parquet file."""
    with translate_read_errors(path), pq.ParquetFile(path) as file:
        table = file.read(names)
    return convert_to_columns(table)


def count_catalog_rows(path: Path) -> int:
    with translate_read_errors(path):
        return pq.read_metadata(path).num_rows


def iter_catalog_blocks(path: Path, block_size: int) -> Iterator[pa.Table]:
    """Yield a Parquet file's rows in blocks; a file without rows yields one empty block."""
    with translate_read_errors(path):
        file = pq.ParquetFile(path)
    with file:
        batches = file.iter_batches(block_size) if file.metadata.num_rows else iter([file.read()])
        while True:
            with translate_read_errors(path):
                batch = next(batches, None)
            if batch is None:
                return
            yield pa.table(batch)


def read_catalog_header(path: Path) -> CatalogHeader:
    """Read a catalogue's header, refusing a file of another program or of a later format."""
    with translate_read_errors(path):
        metadata = pq.read_schema(path).metadata or {}
        if not {b"provenance", b"format_version"} <= metadata.keys():
            raise InputError("was not written by zcast")
        version = int(metadata[b"format_version"])
        store.validate_header({"kind": "catalog", "format_version": version}, "catalog")
        provenance = Provenance.model_validate_json(metadata[b"provenance"])
    metadata = _upgrade_metadata(path, metadata)
    id_kinds = {value: id_kind for id_kind, value in HAS_IDS_VALUES.items()}
    kept_names = tuple(json.loads(metadata.get(b"kept_columns", b"[]")))
    return CatalogHeader(provenance, id_kinds[metadata[b"has_ids"]], kept_names)


def _upgrade_metadata(path: Path, metadata: dict[bytes, bytes]) -> dict[bytes, bytes]:
    """Add what zcast 0.3.0 did not record: whether the ids are real or row numbers."""
    if b"has_ids" in metadata:
        return metadata
    ids = read_catalog(path, ["id"])["id"]
    is_row_sequence = ids.dtype.kind in "iu" and np.array_equal(ids, np.arange(len(ids)))
    return metadata | {b"has_ids": HAS_IDS_VALUES["ambiguous" if is_row_sequence else "identifier"]}


def export_catalog(path: Path, format: CatalogFormat) -> None:
    """Copy the Parquet catalogue `path` to a file of `format` beside it, with its provenance."""
    if format == "parquet":
        return
    output_path = path.with_suffix(f".{format}")
    if format == "csv":
        write_csv(output_path, map(_make_csv_block, iter_catalog_blocks(path, ROW_GROUP_SIZE)))
    else:
        _write_fits(output_path, read_catalog(path))
    write_provenance(output_path, read_catalog_header(path).provenance)


def _make_csv_block(catalog: pa.Table) -> pd.DataFrame:
    """Refuse an id that the CSV writer would escape, since it would no longer match the input."""
    block = catalog.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    if pa.types.is_string(catalog["id"].type):
        unsafe_ids = block["id"][escape_formulas(block["id"]) != block["id"]]
        if len(unsafe_ids):
            raise InputError(
                f"a spreadsheet would run the id {unsafe_ids.iloc[0]!r} as a formula; "
                "set `format=` to parquet or fits"
            )
    return block


def _write_fits(path: Path, catalog: Columns) -> None:
    from astropy.table import Table

    encoded = {name: store.encode_text(values) for name, values in catalog.items()}
    for name, values in encoded.items():
        is_ascii = values.dtype.kind != "S" or values.view(np.uint8).max(initial=0) < 128
        if not (is_ascii and name.isascii()):
            raise InputError(
                f"FITS holds only ASCII ids and names, unlike the column {name!r}; "
                "set `format=` to parquet or csv"
            )
    with write_atomically(path) as temporary_path:
        Table(encoded, copy=False, meta={"ZCASTFMT": store.FORMAT_VERSION}).write(temporary_path)
