"""pdfs.hdf5: a zcast store in the layout that qp reads."""

import json
import pickle
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import batched
from pathlib import Path
from typing import IO, Literal

import h5py
import numpy as np

from zcast.core.provenance import Provenance
from zcast.core.records import concatenate_columns
from zcast.core.types import Array, Columns
from zcast.data import store
from zcast.pdf.gaussian import PosteriorPredictive
from zcast.pdf.grid import QUANTILE_LEVELS, GriddedPdfs, Pdfs, QuantilePdfs

type PdfFormat = Literal["grid", "quantiles", "none"]

PDFS_NAME = "pdfs.hdf5"
DENSITY_PATH = "data/yvals"
QUANTILES_PATH = "data/locs"
DELTA_MAG_PATH = "ancil/delta_mag"
PREDICTIVE_GROUP = "predictive"  # qp ignores it
CHUNK_VALUE_COUNT = 2**16
ANCILLARY_BLOCKS_PER_WRITE = 64


def make_qp_tables(pdfs: Pdfs, ancillary: Columns) -> dict[str, Columns]:
    """Return the tables `meta`, `data` and `ancil` that describe `pdfs` to qp."""
    if isinstance(pdfs, GriddedPdfs):
        layout = {"pdf_name": np.array(["interp"]), "xvals": pdfs.grid[None]}
        data = {"yvals": pdfs.density}
    else:
        layout = {
            "pdf_name": np.array(["quant"]),
            "quants": QUANTILE_LEVELS[None],
            "pdf_constructor_name": np.array(["piecewise_constant"]),
            "ensure_extent": np.array([False]),
        }
        data = {"locs": pdfs.quantiles}
    meta = {name: store.encode_text(values) for name, values in layout.items()}
    return {"meta": {"pdf_version": np.array([0]), **meta}, "data": data, "ancil": ancillary}


class PdfWriter:
    """Appends blocks of PDFs, all of one form and on one grid, to an open file."""

    def __init__(self, file: h5py.File, spool: IO[bytes]) -> None:
        """Text ids have a width that is known only after the last block, hence the `spool` file."""
        self._file = file
        self._spool = spool
        self._block_count = 0
        self._dtypes: dict[str, np.dtype] = {}

    def append_block(self, pdfs: Pdfs, ancillary: Columns) -> None:
        tables = make_qp_tables(pdfs, ancillary)
        ((name, values),) = tables["data"].items()
        if not self._block_count:
            store.add_arrays(self._file.create_group("meta"), tables["meta"])
        self._append_rows(f"data/{name}", values)
        encoded = {name: store.encode_text(x) for name, x in ancillary.items()}
        for name, column in encoded.items():
            self._dtypes[name] = np.result_type(self._dtypes.get(name, column.dtype), column.dtype)
        pickle.dump(encoded, self._spool, pickle.HIGHEST_PROTOCOL)
        self._block_count += 1

    def write_ancillary(self) -> None:
        """Copy the ancillary columns of all blocks from the spool."""
        shape = (count_pdf_rows(self._file),)
        group = self._file.create_group("ancil")
        datasets = {n: group.create_dataset(n, shape, dtype) for n, dtype in self._dtypes.items()}
        self._spool.seek(0)
        start = 0
        for indices in batched(range(self._block_count), ANCILLARY_BLOCKS_PER_WRITE):
            columns = concatenate_columns([pickle.load(self._spool) for _ in indices])
            stop = start + len(columns["object_id"])
            for name, dataset in datasets.items():
                dataset[start:stop] = columns[name]
            start = stop

    def append_predictive(self, predictive: PosteriorPredictive) -> None:
        for name, values in predictive.to_columns().items():
            self._append_rows(f"{PREDICTIVE_GROUP}/{name}", values)

    def _append_rows(self, path: str, values: Array) -> None:
        if path not in self._file:
            width = values.shape[1]
            chunk_shape = (max(CHUNK_VALUE_COUNT // width, 1), width)
            self._file.create_dataset(
                path, (0, width), "f4", maxshape=(None, width), chunks=chunk_shape
            )
        data = self._file[path]
        start = len(data)
        data.resize(start + len(values), axis=0)
        data[start:] = values


@contextmanager
def create_pdf_file(path: Path, grid: Array, provenance: Provenance) -> Iterator[PdfWriter]:
    """Yield a writer, which must be given at least one block. The file appears on success."""
    metadata = {"step": float(grid[1]), "points": len(grid)}
    with (
        store.create_store(path, "pdfs", provenance, metadata) as file,
        tempfile.TemporaryFile(dir=path.parent) as spool,
    ):
        writer = PdfWriter(file, spool)
        yield writer
        writer.write_ancillary()


def count_pdf_rows(file: h5py.File) -> int:
    return len(file[DENSITY_PATH if DENSITY_PATH in file else QUANTILES_PATH])


def read_pdf_rows(file: h5py.File, rows: slice) -> Pdfs:
    """Read `rows` of an open pdfs.hdf5, in the form in which they are stored."""
    if DENSITY_PATH in file:
        grid = store.read_array(file, "meta/xvals")[0]
        return GriddedPdfs(grid, store.read_array(file, DENSITY_PATH, rows))
    metadata = json.loads(file.attrs["meta"])
    grid = metadata["step"] * np.arange(metadata["points"])
    return QuantilePdfs(grid, store.read_array(file, QUANTILES_PATH, rows))


def read_delta_mag(file: h5py.File, rows: slice) -> Array | None:
    """Read `rows` of the ancillary column `delta_mag`, which only a network's PDFs have."""
    return store.read_array(file, DELTA_MAG_PATH, rows) if DELTA_MAG_PATH in file else None


def read_predictive(file: h5py.File, rows: slice) -> PosteriorPredictive | None:
    """Read `rows` of the mixture, which only a Bayesian network's gridded PDFs have."""
    if PREDICTIVE_GROUP not in file:
        return None
    return PosteriorPredictive(
        loc=store.read_array(file, f"{PREDICTIVE_GROUP}/loc", rows),
        scale=store.read_array(file, f"{PREDICTIVE_GROUP}/scale", rows),
    )


def read_pdfs(directory: Path) -> GriddedPdfs:
    """Read every PDF of a predictions directory onto a grid, in the order of its catalogue."""
    with store.open_store(directory / PDFS_NAME, "pdfs") as file:
        return read_pdf_rows(file, slice(None)).to_grid()
