"""A user's labelled objects as a `Dataset`: every row, unfiltered, in the order of the input."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zcast.config.column_map import ColumnMap, Role
from zcast.core.duplicates import find_repeated_id
from zcast.core.errors import InputError, prefix_input_errors
from zcast.core.partitions import PartitionedTable
from zcast.core.types import Array, DataKind, Target
from zcast.data.dataset import Dataset, DatasetMetadata
from zcast.data.observations import Observations, SpooledStamps
from zcast.data.spool import RowSpool
from zcast.readers.catalog import CatalogChunk, CatalogReader, open_mapped_table
from zcast.readers.inputs import InputReader, InputSources, TableInput, resolve_table
from zcast.readers.measurements import mask_sentinels
from zcast.readers.partition_layout import (
    PartitionLayout,
    describe_layout,
    suppress_layout_log,
    validate_layout,
)
from zcast.readers.partition_readers import apply_hats_properties, iter_readers
from zcast.readers.tables import TableSource

MAX_MEDIAN_REDSHIFT = 10  # labels with a higher median are magnitudes, velocities or codes
DEGREES_PER_UNIT = {"rad": np.degrees(1), "radian": np.degrees(1), "hourangle": 15.0, "h": 15.0}


class _Part(NamedTuple):
    catalog: CatalogReader
    objects: Dataset


def read_labelled_objects(sources: InputSources, target: Target, data_kind: DataKind) -> Dataset:
    """Read a table's labels with all of the objects' measurements.

    An unlabelled row has a redshift of NaN or a class index of -1. The annotation `passes_cuts`
    holds the result of the map's cuts, and the classes are those of the rows that pass. `split` is
    the table's own column as text, if it has one. Positions are in degrees, or NaN. With the map's
    `redshift_fallback`, the annotation `has_fallback_label` marks the rows that it labelled.
    """
    if sources.table is None:
        raise InputError(f"training needs a table with a column '{target}'")
    get_spool = cache(RowSpool)  # all partitions share one
    parts = []
    for _, reader in iter_readers(sources, None, [target, "weight", "split"]):
        assert reader.catalog
        blocks = list(_spool_stamps(reader.iter_blocks(), get_spool))
        parts.append(_Part(reader.catalog, _join_blocks(reader, blocks, target, data_kind)))
    return _join_partitions(parts)


def _join_blocks(
    reader: InputReader,
    blocks: Sequence[tuple[CatalogChunk, Observations]],
    target: Target,
    data_kind: DataKind,
) -> Dataset:
    catalog = reader.catalog
    assert catalog
    rows = CatalogChunk.concatenate_rows([chunk for chunk, _ in blocks])
    observations = Observations.concatenate_rows([observations for _, observations in blocks])

    units = {}
    if observations.photometry:
        units["flux"] = observations.photometry.unit
    if observations.stamps:
        units["stamps"] = observations.stamps.unit
    if observations.light_curves:
        units["mag"] = "AB"
    metadata = DatasetMetadata(
        bands=reader.bands,
        data_kind=data_kind,
        target=target,
        units=units,
        extinction=reader.extinction,
        has_ids=reader.has_ids,
    )
    if observations.photometry and (observations.stamps or observations.light_curves):
        metadata = metadata.model_copy(update={"catalog_bands": reader.catalog_bands})
    if catalog.measurement:
        metadata = metadata.model_copy(update={"measurement": catalog.measurement})
    with prefix_input_errors(catalog.table.origin):
        if reader.light_curves and (rows.ra is None or rows.dec is None):
            _validate_distinct_curves(rows, reader.light_curves.find_curve_rows(rows.join_keys))
        return _build_dataset(catalog, rows, observations, metadata)


def _spool_stamps(
    blocks: Iterable[tuple[CatalogChunk, Observations]],
    get_spool: Callable[[tuple[int, ...]], RowSpool],
) -> Iterator[tuple[CatalogChunk, Observations]]:
    """Move each block's pixels to one temporary file, since a survey's may exceed the memory."""
    for chunk, observations in blocks:
        if stamps := observations.stamps:
            spool = get_spool(stamps.pixels.shape[1:])
            spooled = SpooledStamps(
                spool.append_rows(stamps.pixels), spool, stamps.bands, stamps.unit
            )
            observations = replace(observations, stamps=spooled)
        yield chunk, observations


def read_truth(
    source: TableInput, column_map: ColumnMap, target: Target, data_kind: DataKind
) -> Dataset:
    """Read a table's ids, positions and labels as `read_labelled_objects` does, but no fallback."""
    column_map = column_map.model_copy(update={"redshift_fallback": None})
    table = resolve_table(source)
    if not isinstance(table, PartitionedTable):
        return _read_truth_part(table, column_map, target, data_kind).objects
    column_map = apply_hats_properties(column_map, table)
    parts = []
    for index, partition in enumerate(table.partitions):
        with suppress_layout_log(index > 0):
            parts.append(_read_truth_part(partition.path, column_map, target, data_kind))
    return _join_partitions(parts)


def _read_truth_part(
    source: TableSource,
    column_map: ColumnMap,
    target: Target,
    data_kind: DataKind,
) -> _Part:
    table = open_mapped_table(source, column_map)
    catalog = CatalogReader(table, column_map, [target, "ra", "dec"])
    id_dtype = catalog.summarize_ids().dtype
    rows = CatalogChunk.concatenate_rows(list(catalog.iter_chunks()))
    observations = Observations(ids=rows.ids.astype(id_dtype), has_ids=catalog.has_ids)
    metadata = DatasetMetadata(
        bands=(), data_kind=data_kind, target=target, has_ids=catalog.has_ids
    )
    with prefix_input_errors(catalog.table.origin):
        return _Part(catalog, _build_dataset(catalog, rows, observations, metadata))


def _describe_part(part: _Part) -> PartitionLayout:
    metadata = part.objects.metadata
    return describe_layout(part.catalog, converts_positions=True) | {
        "the type of the ids": "text" if part.objects.ids.dtype.kind == "U" else "numbers",
        "the kind of photometry": metadata.measurement or "unknown",
        "the extinction coefficients": str(metadata.extinction),
        "the bands of the light curves or stamps": ", ".join(metadata.bands),
    }


def _join_partitions(parts: Sequence[_Part]) -> Dataset:
    """Concatenate the partitions' objects, with one list of classes and unique ids."""
    parts = [part for part in parts if part.objects.row_count] or parts[:1]
    if len(parts) == 1:
        return parts[0].objects
    paths = [Path(part.catalog.table.origin) for part in parts]
    first_layout = _describe_part(parts[0])
    for path, part in zip(paths, parts, strict=True):
        validate_layout(path, _describe_part(part), paths[0], first_layout)
    datasets = [part.objects for part in parts]
    objects = Dataset.concatenate_rows(datasets)
    if objects.class_index is not None:
        # Index -1, for no class, selects the empty name.
        names = [np.array([*(d.metadata.classes or ()), ""])[d.class_index] for d in datasets]
        classes, class_index = _encode_classes(
            np.concatenate(names), objects.annotations["passes_cuts"]
        )
        metadata = objects.metadata.model_copy(update={"classes": classes})
        objects = replace(objects, class_index=class_index, metadata=metadata)
    if not objects.has_ids:
        return replace(objects, ids=np.arange(objects.row_count))
    if objects.ids.dtype.kind == "f" and any(d.ids.dtype.kind != "f" for d in datasets):
        # Mixed dtypes were promoted to float64, which rounds large ids.
        objects = replace(objects, ids=np.concatenate([d.ids.astype(np.int64) for d in datasets]))
    if (repeated_id := find_repeated_id(lambda: [objects.ids])) is not None:
        sources = [str(p) for p, d in zip(paths, datasets, strict=True) if repeated_id in d.ids]
        raise InputError(
            f"id {repeated_id} occurs in both {' and '.join(sources[:2])}; remove the repeats, "
            "name a unique column as 'id' in `columns=`, or put 'id: null' there to number the rows"
        )
    return objects


def _build_dataset(
    catalog: CatalogReader,
    rows: CatalogChunk,
    observations: Observations,
    metadata: DatasetMetadata,
) -> Dataset:
    assert rows.passes_cuts is not None
    class_index = None
    if rows.redshift is not None:
        _validate_redshifts(rows.redshift[rows.passes_cuts], catalog.roles["redshift"])
    if rows.class_name is not None:
        classes, class_index = _encode_classes(rows.class_name, rows.passes_cuts)
        metadata = metadata.model_copy(update={"classes": classes})
    ra = dec = None
    if rows.ra is not None and rows.dec is not None:
        ra, dec = _convert_positions(catalog, {"ra": rows.ra, "dec": rows.dec})
    annotations = {"passes_cuts": rows.passes_cuts}
    weight = rows.weight
    if rows.fallback_weight is not None:
        annotations["has_fallback_label"] = np.isfinite(rows.fallback_weight)
        weight = np.nan_to_num(rows.fallback_weight, nan=1) * (1 if weight is None else weight)
    return Dataset(
        ids=observations.ids,
        has_ids=observations.has_ids,
        ra=ra,
        dec=dec,
        photometry=observations.photometry,
        stamps=observations.stamps,
        light_curves=observations.light_curves,
        metadata=metadata,
        split=rows.split,
        redshift=rows.redshift,
        class_index=class_index,
        sample_weight=weight,
        annotations=annotations,
    )


def _validate_redshifts(redshift: Array, name: str) -> None:
    redshift = redshift[np.isfinite(redshift)]
    if len(redshift) and (median := np.median(redshift)) > MAX_MEDIAN_REDSHIFT:
        raise InputError(
            f"column '{name}' looks like magnitudes or velocities, not redshifts: its median is "
            f"{median:.4g}. Name the column of redshifts as 'redshift' in `columns=`, or if that "
            "value is a code for no redshift, list it under 'missing' there"
        )


def _validate_distinct_curves(rows: CatalogChunk, curve_rows: Array) -> None:
    """Refuse rows that share a light curve, since without positions their splits could differ."""
    distinct_rows, counts = np.unique(curve_rows[curve_rows >= 0], return_counts=True)
    if (counts > 1).any():
        ids = rows.ids[curve_rows == distinct_rows[counts.argmax()]]
        raise InputError(
            f"ids {ids[0]} and {ids[1]} share one light curve, so they are one source; keep one "
            "row per source, or add columns ra and dec"
        )


def _encode_classes(names: Array, passes_cuts: Array) -> tuple[tuple[str, ...], Array]:
    """Return the classes, which ignore letter case, and each row's index there or -1."""
    spellings = np.unique(names[passes_cuts & (names != "")]).tolist()
    spelling_by_key = {spelling.lower(): spelling for spelling in reversed(spellings)}
    keys = sorted(spelling_by_key)
    index_by_key = {key: index for index, key in enumerate(keys)}
    class_index = np.array([index_by_key.get(name.lower(), -1) for name in names.tolist()], int)
    return tuple(spelling_by_key[key] for key in keys), class_index


def _convert_positions(catalog: CatalogReader, columns: Mapping[Role, Array]) -> Sequence[Array]:
    """Return ra and dec in degrees, with NaN for a placeholder such as (0, 0) or (-99, -99)."""
    degrees = {}
    for role, values in columns.items():
        name = catalog.roles[role]
        if values.dtype.kind == "U":
            degrees[role] = _parse_sexagesimal(values, role, name)
        else:
            values = mask_sentinels(values, catalog.column_map.missing, include_defaults=False)
            degrees[role] = values * DEGREES_PER_UNIT.get(catalog.table.units[name].lower(), 1.0)
    ra = degrees["ra"]
    dec = degrees["dec"]
    is_valid = (np.abs(ra) <= 360) & (np.abs(dec) <= 90) & ((ra != 0) | (dec != 0))
    return np.where(is_valid, ra, np.nan), np.where(is_valid, dec, np.nan)


def _parse_sexagesimal(text: Array, role: Role, name: str) -> Array:
    from astropy.coordinates import Angle

    degrees = np.full(len(text), np.nan)
    try:
        angles = Angle(text[text != ""].tolist(), "hourangle" if role == "ra" else "deg")
    except ValueError as error:
        raise InputError(
            f"column '{name}' is neither degrees nor sexagesimal ({error}); correct it, or put "
            f"'{role}: null' in `columns=`"
        ) from error
    degrees[text != ""] = angles.degree
    return degrees
