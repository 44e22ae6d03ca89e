"""zcast's own HDF5 files: named arrays, JSON metadata, provenance, a kind and a format version."""

import io
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from zcast.core.errors import InputError, prefix_input_errors, translate_read_errors
from zcast.core.files import write_atomically
from zcast.core.provenance import Provenance
from zcast.core.types import Array, Columns, JsonObject

FORMAT_VERSION = 1

type Metadata = BaseModel | JsonObject | None


def validate_header(header: Mapping[str, Any], kind: str) -> None:
    """Refuse a file of another `kind`, or of a later format version."""
    if header.get("kind") != kind or "format_version" not in header:
        raise InputError(f"is not a zcast {kind} file")
    if header["format_version"] > FORMAT_VERSION:
        raise InputError(f"has format version {header['format_version']}; upgrade zcast to read it")


class _DeferredErrorFile(io.FileIO):
    """Holds back a write error until HDF5 has closed the file, since HDF5 crashes on one."""

    error: OSError | None = None

    def write(self, data: Any) -> int:
        unwritten = memoryview(data).cast("B")
        try:
            while unwritten and not self.error:
                unwritten = unwritten[super().write(unwritten) :]
        except OSError as error:
            self.error = error
        return len(data)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.error = self.error or error
            return 0


@contextmanager
def create_store(
    path: Path, kind: str, provenance: Provenance, metadata: Metadata = None
) -> Iterator[h5py.File]:
    """Yield a new HDF5 file, which appears at `path` when the block succeeds."""
    with write_atomically(path) as temporary_path, _DeferredErrorFile(temporary_path, "w+") as raw:
        try:
            with h5py.File(raw, "w") as file:
                file.attrs.update(
                    kind=kind,
                    format_version=FORMAT_VERSION,
                    meta=json.dumps(to_jsonable_python(metadata or {}, by_alias=True)),
                    provenance=provenance.model_dump_json(),
                )
                yield file
        finally:
            if raw.error:
                raise raw.error


@contextmanager
def open_store(path: Path, kind: str) -> Iterator[h5py.File]:
    """Yield the file, open for reading without a lock, after checking its kind and version."""
    with translate_read_errors(path):
        file = h5py.File(path, "r", locking=False)
    with file:
        with prefix_input_errors(path):
            validate_header(file.attrs, kind)
        yield file


def encode_text(array: Array) -> Array:
    """Return a text array as UTF-8 bytes, and any other array unchanged."""
    return np.strings.encode(array, "utf-8") if array.dtype.kind == "U" else array


def add_arrays(group: h5py.Group, arrays: Columns) -> None:
    """Add `arrays` to `group`: text as UTF-8, and an array of arrays as variable-length rows."""
    for name, array in arrays.items():
        if array.dtype.kind == "O":
            ragged = np.empty(len(array), h5py.vlen_dtype(array[0].dtype))
            ragged[:] = array
            group.create_dataset(name, data=ragged)
        else:
            group[name] = encode_text(array)


def read_array(file: h5py.File, name: str, rows: slice = slice(None)) -> Array:
    """Read `rows` of the array `name`, decoding text."""
    with translate_read_errors(file.filename, KeyError):
        array: Array = file[name][rows]
    return np.strings.decode(array, "utf-8").astype(str) if array.dtype.kind == "S" else array


def list_arrays(file: h5py.File) -> list[str]:
    """Return the names of the arrays at the top level of `file`."""
    return [name for name, node in file.items() if isinstance(node, h5py.Dataset)]


def write_store(
    path: Path, kind: str, arrays: Columns, provenance: Provenance, metadata: Metadata = None
) -> None:
    """Write `arrays` atomically to a new file of this `kind`."""
    with create_store(path, kind, provenance, metadata) as file:
        add_arrays(file, arrays)


def read_store(path: Path, kind: str, names: Iterable[str] | None = None) -> Columns:
    """Read the arrays `names`, or all those at the top level."""
    with open_store(path, kind) as file:
        names = list_arrays(file) if names is None else names
        return {name: read_array(file, name) for name in names}


def read_metadata(path: Path, kind: str) -> JsonObject:
    """Return the file's `meta` attribute."""
    with open_store(path, kind) as file:
        metadata: JsonObject = json.loads(file.attrs["meta"])
    return metadata
