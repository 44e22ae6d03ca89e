"""Labelled objects with their splits, in memory and as dataset.h5 (docs/formats.md)."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

import h5py
import numpy as np
from pydantic import BaseModel, ConfigDict, JsonValue

from zcast.core.provenance import Provenance
from zcast.core.types import Array, Columns, DataKind, Split, Target
from zcast.data import store
from zcast.data.observations import (
    LIGHT_CURVE_FIELDS,
    LightCurves,
    Observations,
    Photometry,
    Stamps,
)

type Part = Literal["photometry", "stamps", "light_curves"]

PART_COLUMNS: dict[Part, tuple[str, ...]] = {
    "photometry": ("flux", "flux_err"),
    "stamps": ("stamps",),
    "light_curves": LIGHT_CURVE_FIELDS,
}
FIELD_COLUMNS = {
    "ids": "id",
    "ra": "ra",
    "dec": "dec",
    "split": "split",
    "redshift": "redshift",
    "class_index": "class",
    "sample_weight": "weight",
}
# The units of a dataset whose metadata declare none: the mock's, and Stripe 82's.
DEFAULT_UNITS = {
    "flux": "uJy",
    "stamps": "electron",
    "mjd": "d",
    "mag": "AB, free of Galactic extinction",
}
READ_BLOCK_SIZE = 2048  # rows, so that the stamps of other splits are never all in memory


class DatasetMetadata(BaseModel):
    """What describes a dataset as a whole. A survey may add keys, such as its camera's gain."""

    model_config = ConfigDict(frozen=True, extra="allow")

    bands: tuple[str, ...]  # of the stamps or light curves if there are any, else of the fluxes
    data_kind: DataKind
    target: Target | None = None  # None before a Stripe 82 fold has chosen one
    catalog_bands: tuple[str, ...] = ()  # of fluxes that are independent of the stamps or curves
    classes: tuple[str, ...] | None = None
    highest_redshift: float | None = None
    units: dict[str, str] = {}  # by column, where it differs from DEFAULT_UNITS
    extinction: dict[str, float] | None = None  # by band: mag per E(B-V), if it was removed
    measurement: str | None = None  # the survey and kind of the photometry, as in "lsst/gaap1p0"
    flux_limit: tuple[float, ...] | None = None  # 5 sigma, by band of the photometry
    background: tuple[float, ...] | None = None  # noise per pixel, by band of the stamps
    first_mjd: float | None = None
    has_ids: bool = True
    counts: dict[str, JsonValue] = {}  # for the report

    def get_unit(self, column: str) -> str:
        return (DEFAULT_UNITS | self.units)[column]


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset(Observations):
    """Observations with labels and splits.

    `class_index` indexes `metadata.classes`. `annotations` holds a survey's further columns, such
    as `snr` or `paper_subset`, which no model sees.
    """

    metadata: DatasetMetadata
    split: Array | None = None
    redshift: Array | None = None
    class_index: Array | None = None
    sample_weight: Array | None = None
    annotations: Columns = field(default_factory=dict)

    @property
    def labels(self) -> Array:
        """`class_index` or `redshift`, whichever `metadata.target` names."""
        labels = self.class_index if self.metadata.target == "class" else self.redshift
        if labels is None:
            raise ValueError(f"the dataset has no labels for the target {self.metadata.target}")
        return labels

    def select_splits(self, *splits: Split) -> Self:
        """Return the objects of each of `splits` in turn, in the dataset's order within each."""
        rows = [np.flatnonzero(self.split == split) for split in splits]
        return self.select_rows(np.concatenate(rows))

    def to_columns(self) -> Columns:
        """Return every array under its name in dataset.h5."""
        columns = {column: getattr(self, name) for name, column in FIELD_COLUMNS.items()}
        columns = {name: values for name, values in columns.items() if values is not None}
        for part in (self.photometry, self.light_curves):
            if part is not None:
                columns |= part.to_columns()
        if self.stamps is not None:
            columns["stamps"] = self.stamps.pixels
        return columns | self.annotations


def write_dataset(path: Path, dataset: Dataset, provenance: Provenance) -> None:
    """Write `dataset` atomically to the HDF5 file `path`."""
    metadata = dataset.metadata.model_dump(mode="json", exclude_unset=True)
    store.write_store(path, "dataset", dataset.to_columns(), provenance, metadata)


def read_dataset_metadata(path: Path) -> DatasetMetadata:
    """Read the metadata of the dataset at `path`, and none of its arrays."""
    return DatasetMetadata.model_validate(store.read_metadata(path, "dataset"))


def read_dataset(
    path: Path,
    *,
    parts: Collection[Part] = tuple(PART_COLUMNS),
    splits: Collection[Split] | None = None,
) -> Dataset:
    """Read a dataset, in its stored order.

    Parameters
    ----------
    path
        A dataset.h5 file.
    parts
        The measurements to read, if the file has them. Labels and annotations are always read.
    splits
        The splits whose objects to read; None for every object.
    """
    metadata = read_dataset_metadata(path)
    skipped = {name for part, names in PART_COLUMNS.items() if part not in parts for name in names}
    with store.open_store(path, "dataset") as file:
        names = [name for name in store.list_arrays(file) if name not in skipped]
        if splits is None:
            columns = {name: store.read_array(file, name) for name in names}
        else:
            is_selected = np.isin(store.read_array(file, "split"), list(splits))
            columns = {name: _read_selected_rows(file, name, is_selected) for name in names}
    return _build_dataset(columns, metadata)


def _read_selected_rows(file: h5py.File, name: str, is_selected: Array) -> Array:
    starts = range(0, max(len(is_selected), 1), READ_BLOCK_SIZE)
    blocks = [slice(start, start + READ_BLOCK_SIZE) for start in starts]
    return np.concatenate([store.read_array(file, name, b)[is_selected[b]] for b in blocks])


def _build_dataset(columns: Columns, metadata: DatasetMetadata) -> Dataset:
    photometry = stamps = light_curves = None
    if "flux" in columns:
        photometry = Photometry(
            columns.pop("flux"),
            columns.pop("flux_err"),
            metadata.catalog_bands or metadata.bands,
            metadata.get_unit("flux"),
        )
    if "stamps" in columns:
        stamps = Stamps(columns.pop("stamps"), metadata.bands, metadata.get_unit("stamps"))
    if "mjd" in columns:
        points = {name: columns.pop(name) for name in LIGHT_CURVE_FIELDS}
        light_curves = LightCurves(**points, bands=metadata.bands)
    arrays = {name: columns.pop(key) for name, key in FIELD_COLUMNS.items() if key in columns}
    return Dataset(
        **arrays,
        has_ids=metadata.has_ids,
        metadata=metadata,
        photometry=photometry,
        stamps=stamps,
        light_curves=light_curves,
        annotations=columns,
    )
